"""Kills a process with SIGKILL during commits, imports and model swaps, and checks what the next one starts with.

    python benchmarks/crashes.py [--rounds 200] [--seed 0]

The libraries are imported once, and each round is a fork.
"""

import argparse
import contextlib
import importlib
import json
import multiprocessing
import random
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path

import torch
from sqlalchemy import event

from taxograft import Engine, Insertion, Settings
from taxograft.formats import Source
from taxograft.store.database import SQLITE_FILE
from taxograft_models.bundle import Bundle
from taxograft_models.encoder import Encoder
from taxograft_models.gantee.training import train_discriminators
from taxograft_models.retrieval import VectorIndex
from taxograft_models.taxonomy import Taxonomy

# About the seconds that one step of each kind takes.
KINDS = {"commit": 0.03, "import": 0.5, "swap": 0.5}
TRANSACTION_SECONDS = 0.02
CHAIN = 4
ITEMS = 200
EDITIONS = ("cheese", "tea", "bread")
PATIENCE_SECONDS = 300
IMPORTED_LATE = ("huggingface_hub.file_download", "taxograft_models.int8", "taxograft_models.runtime")
FORK = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class State:
    """What the store should hold: `graph` is id -> (name, parents), and `model` counts the swaps."""

    revision: int
    graph: dict[str, tuple[str, tuple[str, ...]]]
    model: int

    def after(self, kind: str) -> State:
        if kind == "swap":
            return replace(self, model=self.model + 1)
        revision = self.revision + 1
        if kind == "import":
            return State(revision, self.graph | edition(revision), self.model)
        ids = [f"c{revision}-{link}" for link in range(CHAIN)]
        chain = {id: ("sort", (parent,)) for id, parent in zip(ids, ["root", *ids], strict=False)}
        return State(revision, self.graph | chain, self.model)


def edition(revision: int) -> dict[str, tuple[str, tuple[str, ...]]]:
    """The imported file. Its root's name changes each time, and the others recur so that their vectors are cached."""
    word = EDITIONS[revision % len(EDITIONS)]
    return {"root": (f"food {revision}", ())} | {f"i{n}": (f"{word} {n}", ("root",)) for n in range(ITEMS)}


def source(revision: int) -> Source:
    rows = (f"{id},{name},{'|'.join(parents)}\n" for id, (name, parents) in edition(revision).items())
    return Source("food.csv", "".join(["id,name,parents\n", *rows]).encode())


def ready_bundle(taxonomy: Taxonomy) -> Bundle:
    """A whole model in seconds: the starter's placement, with a briefly trained screen."""
    starter = Bundle.starter(taxonomy)
    encoder = Encoder(starter.encoder)
    names = encoder.encode([concept.name for concept in taxonomy.concepts])
    screen = train_discriminators(taxonomy, encoder, names, VectorIndex(names), steps=40)
    return replace(starter, discriminators=screen, width=encoder.width)


def open_engine(folder: Path) -> Engine:
    return Engine(folder, Settings(database_url=None, encoder=None, device="cpu"))


def prepare(folder: Path) -> None:
    with open_engine(folder) as engine:
        engine.import_file(source(1))
        engine.workspace.shelf.switch(1, replace(ready_bundle(engine.workspace.snapshot().taxonomy), facts={"swap": 0}))


def start(engine: Engine) -> State:
    """Loads the model, answers a request, and says what it found."""
    assert engine.expand("feta")[0].positions
    with engine.workspace.reading() as replica, engine.workspace.database.reading() as log:
        changes = log.changes(0)
        assert [change.revision for change in changes] == list(range(1, replica.revision + 1))
        assert all(len(change.edits) == change.edit_count for change in changes)
        imported = max(change.revision for change in changes if change.kind == "import")
        assert log.source(replica.lineage) == source(imported)
        graph = {entry.id: (entry.concept.name, entry.parents) for entry in replica.taxonomy}
        return State(replica.revision, graph, replica.models.bundle.facts["swap"])


def step(engine: Engine, kind: str, state: State, following: State) -> None:
    if kind == "commit":
        added = {id: value for id, value in following.graph.items() if id not in state.graph}
        engine.insert([Insertion(name, parents, id=id) for id, (name, parents) in added.items()])
    elif kind == "import":
        engine.import_file(source(following.revision), mode="merge")
    else:
        with engine.workspace.reading() as replica:
            bundle = replica.models.bundle
        engine.workspace.shelf.switch(1, replace(bundle, facts={"swap": following.model}))


def work(folder: Path, kind: str, parent: Connection) -> None:
    """Reports the state it starts with, and then the start of each transaction and each finished step."""
    engine = open_engine(folder)
    parent.send(state := start(engine))

    @event.listens_for(engine.workspace.database.engine, "after_cursor_execute")
    def announce(connection: object, cursor: object, statement: str, *rest: object) -> None:
        if statement == "BEGIN IMMEDIATE":
            parent.send("writing")

    while True:
        step(engine, kind, state, state := state.after(kind))
        parent.send("acknowledged")
        engine.refresh()


def receive(child: Connection) -> object:
    if not child.poll(PATIENCE_SECONDS):
        raise TimeoutError("The process has hung.")
    return child.recv()


def play(folder: Path, kind: str, chance: random.Random) -> tuple[State, int]:
    """One life of a process: the state that it found, and the steps that it acknowledged before it was killed."""
    reader, writer = FORK.Pipe(duplex=False)
    child = FORK.Process(target=work, args=(folder, kind, writer))
    child.start()
    writer.close()
    messages = []
    try:
        found = receive(reader)
        if chance.random() < 0.5:
            time.sleep(chance.uniform(0, 3 * KINDS[kind]))
        else:
            # Transactions are a small part of the time, so half of the kills are aimed at one.
            transactions = chance.randint(1, 2)
            while messages.count("writing") < transactions:
                messages.append(receive(reader))
            time.sleep(TRANSACTION_SECONDS * chance.random() ** 2)
    finally:
        child.kill()
        child.join()
    if child.exitcode >= 0:
        raise RuntimeError("The process failed before it was killed.")
    with reader, contextlib.suppress(EOFError):
        while True:
            messages.append(reader.recv())
    return found, messages.count("acknowledged")


def run(folder: Path, rounds: int, seed: int) -> Counter[str]:
    """Fails unless each start finds all that was acknowledged, and the step under way either whole or not at all."""
    chance, counts = random.Random(seed), Counter()
    preparation = FORK.Process(target=prepare, args=(folder,))
    preparation.start()
    preparation.join()
    allowed = [State(1, edition(1), 0)]
    # One more start than rounds, to check the last kill.
    for number in range(rounds + 1):
        kind = list(KINDS)[number % len(KINDS)]
        state, steps = play(folder, kind, chance)
        if state not in allowed:
            raise AssertionError(
                f"Start {number} found revision {state.revision} and model {state.model}; the last acknowledged were "
                f"{allowed[0].revision} and {allowed[0].model}. Something is lost or half applied."
            )
        counts["steps found whole though not acknowledged"] += state != allowed[0]
        if number < rounds:
            for _ in range(steps):
                state = state.after(kind)
            allowed = [state, state.after(kind)]
            counts.update({"rounds": 1, f"{kind}s acknowledged": steps})
            journal = folder / f"{SQLITE_FILE}-journal"
            counts["kills that left a rollback journal"] += journal.exists() and journal.stat().st_size > 0
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for module in IMPORTED_LATE:
        importlib.import_module(module)
    # A thread pool does not survive a fork.
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        # A killed process leaves its temporary files behind.
        tempfile.tempdir = folder
        counts = run(Path(folder) / "data", arguments.rounds, arguments.seed)
    print(json.dumps(counts, indent=2, sort_keys=True))


if __name__ == "__main__":
    main()
