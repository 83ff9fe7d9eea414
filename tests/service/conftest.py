import io
import sys
import time

import pytest

from taxograft.cli import main


@pytest.fixture(scope="session")
def client(serving, copy_of_shop):
    """One server for all the tests that need no settings, since loading models takes seconds."""
    with serving(copy_of_shop()) as client:
        yield client


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=60.0):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, f"not within {seconds} s"
            time.sleep(0.02)
        return found

    return wait


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command in this process, which has torch loaded already. Returns its output, or raises its error."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["taxograft", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin.encode()))))
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)
        try:
            main()
        except SystemExit as exit:
            if exit.code:
                raise
        return capsys.readouterr().out

    return run
