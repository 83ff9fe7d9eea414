import pytest


@pytest.fixture(scope="session")
def client(serving, copy_of_shop):
    """One server for all the tests that need no settings, since loading models takes seconds."""
    with serving(copy_of_shop()) as client:
        yield client
