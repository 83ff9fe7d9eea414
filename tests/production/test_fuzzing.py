from contextlib import suppress

import hypothesis
import schemathesis
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from taxograft.results import TrainingStatus
from taxograft.training import Trainer

EXAMPLES = 8


def fuzz(operation, mode):
    """Driven by Hypothesis itself, since Schemathesis's `from_fixture` fails under pytest 9.2."""

    @hypothesis.given(operation.as_strategy(generation_mode=mode))
    @hypothesis.settings(
        max_examples=EXAMPLES, derandomize=True, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
    )
    def send(case):
        response = case.call(timeout=120)
        statuses.append(response.status_code)
        assert response.status_code < 500, response.text

    statuses = []
    send()
    return statuses


def test_no_request_meets_a_server_error(serving, data, monkeypatch):
    # A real training would take a process, and minutes.
    monkeypatch.setattr(Trainer, "start", lambda self, effort: TrainingStatus("running"))
    statuses = []
    with serving(data) as client:
        api = schemathesis.openapi.from_url(f"{client.base_url}/openapi.json")
        for found in api.get_all_operations():
            operation = found.ok()
            takes_input = operation.body or list(operation.iter_parameters())
            for mode in GenerationMode if takes_input else [GenerationMode.POSITIVE]:
                with suppress(Unsatisfiable):
                    statuses += fuzz(operation, mode)
    assert {200, 404, 422} <= set(statuses)
