import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from graphlib import TopologicalSorter

import pytest

from taxograft import ConflictError, Engine, Insertion, Settings

WRITERS = 32
STEPS = 4
IDS = [f"P{number:03}" for number in range(1, 17)]


@pytest.fixture(params=["sqlite", "postgres"])
def open_engine(request, data, command, tmp_path, monkeypatch):
    if request.param == "postgres":
        command("backup", tmp_path / "backup", "--data", data)
        monkeypatch.setenv("TAXOGRAFT_DATABASE_URL", request.getfixturevalue("postgres").new_database())
        command("restore", tmp_path / "backup", "--data", data)
    return lambda: Engine(data, Settings())


def graph_of(engine):
    return {entry.id: entry.parents for entry in engine.workspace.snapshot().taxonomy}


def insert_once(engine, step):
    return engine.insert([Insertion(f"Tea {step}", ["P016"])], idempotency_key=f"key {step}")


def test_32_writers_leave_no_cycle_no_gap_and_no_repeat(open_engine):
    def write(engine, seed):
        """All send the same keyed insertions, between moves that would often close a cycle."""
        chance, commits = random.Random(seed), []
        for step in range(STEPS):
            id, parent = chance.sample(IDS, 2)
            with suppress(ConflictError):
                engine.move(id, [parent])
            commits.append(insert_once(engine, step))
        return commits

    with ExitStack() as stack, ThreadPoolExecutor(WRITERS) as pool:
        # An engine each, so that only the database stands between them.
        engines = [stack.enter_context(open_engine()) for _ in range(WRITERS)]
        answers = list(pool.map(write, engines, range(WRITERS)))
        graphs = [graph_of(engine) for engine in engines]
    with open_engine() as restarted:
        assert answers == [[insert_once(restarted, step) for step in range(STEPS)]] * WRITERS
        assert graphs == [graph_of(restarted)] * WRITERS
        with restarted.workspace.database.reading() as log:
            changes = log.changes(0)
    assert len(graphs[0]) == len(IDS) + STEPS
    assert [change.revision for change in changes] == list(range(1, len(changes) + 1))
    assert len(changes) > WRITERS
    graph = {}
    for change in changes:
        graph |= {edit.after.id: edit.after.parents for edit in change.edits}
        TopologicalSorter(graph).prepare()


def test_a_second_process_shares_the_folder(engine, data):
    script = "from taxograft import Engine, Insertion; import sys; engine = Engine(sys.argv[1]); print(flush=True)\n"
    script += "for n in range(30): engine.insert([Insertion(f'Theirs {n}', ['P015'])])"
    with subprocess.Popen([sys.executable, "-c", script, data], stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        for number in range(30):
            engine.insert([Insertion(f"Ours {number}", ["P016"])])
    assert other.returncode == 0
    assert (engine.workspace.catch_up().revision, engine.overview().concepts) == (61, 76)


def test_a_second_training_is_refused(engine, data):
    class Done(Exception):
        pass

    def train_too(stage, done, total):
        with Engine(data) as other, pytest.raises(ConflictError, match="already being trained"):
            other.train("quick")
        raise Done

    with pytest.raises(Done):
        engine.train("quick", progress=train_too)
