"""Random edits, beside a model of the graph that is too simple to be wrong."""

import random
from graphlib import CycleError, TopologicalSorter

import pytest

from taxograft import ConflictError, Engine, Insertion


def graph_of(engine):
    with engine.workspace.reading() as replica:
        graph = {entry.id: (entry.concept.name, set(entry.parents)) for entry in replica.taxonomy}
    for id in graph:
        assert {child.id for child in engine.concept(id).children} == {c for c in graph if id in graph[c][1]}
    return graph


def is_sound(graph):
    try:
        TopologicalSorter({id: parents for id, (_, parents) in graph.items()}).prepare()
    except CycleError:
        return False
    return all(parents <= graph.keys() for _, parents in graph.values())


def random_edit(random, graph, new):
    """The engine's method, its arguments, and the graph that should result."""
    ids = sorted(graph)
    id, others = random.choice(ids), random.sample(ids, random.randint(0, 2))
    name, parents = graph[id]
    match random.choice(["insert", "insert", "rename", "move", "add_parent", "remove"]):
        case "insert":
            children = random.sample(ids, random.randint(0, 2))
            adopted = {child: (graph[child][0], graph[child][1] - set(others) | {new}) for child in children}
            return "insert", ([Insertion(new, others, children, new)],), graph | adopted | {new: (new, set(others))}
        case "rename":
            return "rename", (id, new), graph | {id: (new, parents)}
        case "move":
            return "move", (id, others), graph | {id: (name, set(others))}
        case "add_parent":
            parent = random.choice(ids)
            return "add_parent", (id, parent), graph | {id: (name, parents | {parent})}
        case _:
            rest = {c: (n, above - {id} | parents if id in above else above) for c, (n, above) in graph.items()}
            del rest[id]
            return "remove", (id,), rest


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_agree_with_a_simple_model_and_can_all_be_undone(engine, data, seed):
    chance = random.Random(seed)
    graphs = {1: graph_of(engine)}
    for step in range(80):
        graph = graphs[max(graphs)]
        method, arguments, expected = random_edit(chance, graph, f"new{step}")
        if is_sound(expected):
            graphs[getattr(engine, method)(*arguments).revision] = graph = expected
        else:
            with pytest.raises(ConflictError, match="cycle"):
                getattr(engine, method)(*arguments)
        assert graph_of(engine) == graph
    with Engine(data) as reopened:
        assert graph_of(reopened) == graph
    for revision in range(max(graphs), 1, -1):
        engine.undo(revision)
        assert graph_of(engine) == graphs[revision - 1]


@pytest.mark.parametrize("seed", range(3))
def test_undoing_in_any_order_keeps_the_graph_sound(engine, seed):
    chance = random.Random(seed)
    for step in range(100):
        before = graph_of(engine)
        assert is_sound(before)
        method, arguments, _ = random_edit(chance, before, f"new{step}")
        if step % 2:
            method, arguments = "undo", (chance.randint(1, engine.overview().revision),)
        try:
            getattr(engine, method)(*arguments)
        except ConflictError:
            assert graph_of(engine) == before
