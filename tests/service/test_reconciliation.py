import random
from graphlib import TopologicalSorter

import pytest

from taxograft.formats import Reading
from taxograft.reconciliation import Reconciliation
from taxograft_models.taxonomy import Concept, Entry


def entries(text):
    """From "id:name<parent<parent", separated by spaces."""
    found = {}
    for word in text.split():
        head, *parents = word.split("<")
        id, _, name = head.partition(":")
        found[id] = Entry(id, Concept(name or id), tuple(parents))
    return found


def reconcile(base, ours, theirs, committed="", obsolete=()):
    reading = Reading("tsv", list(entries(theirs).values()), frozenset(obsolete), [])
    return Reconciliation(entries(base), entries(ours), reading, entries(committed).values(), lambda *_: "minted")


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged", "noted"),
    [
        pytest.param("a", "a b<a", "a c<a", "a b<a c<a", False, id="both add"),
        pytest.param("a b<a", "a", "a b<a", "a", False, id="removed here"),
        pytest.param("a b<a", "a b<a", "a", "a", False, id="removed there"),
        pytest.param("a b c<a", "a b c:x<a", "a b c<b", "a b c:x<b", False, id="renamed here, moved there"),
        pytest.param("a", "a:x", "a:y", "a:x", True, id="renamed on both sides"),
        pytest.param("a b<a", "a b<a c<b", "a", "a c<a", True, id="parent removed there"),
        pytest.param("a b<a", "a", "a b<a c<b", "a c<a", True, id="parent removed here"),
        pytest.param("a", "a b<a", "a b<a", "a b<a", False, id="commit comes back"),
        pytest.param("a", "a b:x<a c<b", "a b:y<a", "a b:y<a minted:x<a c<minted", True, id="one id, two concepts"),
        pytest.param("a", "a b:x<a c<b", "a d:x<a", "a d:x<a c<d", True, id="one concept, two ids"),
        pytest.param("a b c d<a", "a b c d<b", "a b c d<c", "a b c d<b", True, id="moved on both sides"),
        pytest.param("a b c d<a", "a b c d<a<b", "a b c d<a<c", "a b c d<a<b<c", False, id="a parent on each side"),
        pytest.param("r a<r b<r", "r a<b b<r", "r a<r b<a", "r a<b b<r", True, id="moves that make a cycle"),
    ],
)
def test_both_sides_changes_are_kept(base, ours, theirs, merged, noted):
    result = reconcile(base, ours, theirs)
    assert (result.merged, bool(result.notes)) == (entries(merged), noted)


def test_a_commit_that_was_exported_and_then_renamed_is_still_one_concept():
    assert reconcile("a", "a b:new<a", "a b:old<a", committed="b:old<a").merged == entries("a b:new<a")


def test_a_move_that_was_exported_and_then_undone_stays_undone():
    assert reconcile("a b c<a", "a b c<a", "a b c<b", committed="c<b").merged == entries("a b c<a")


def test_what_the_file_calls_obsolete_goes():
    assert reconcile("a b<a", "a b:x<a", "a", obsolete={"b"}).merged == entries("a")


def test_any_three_versions_merge_into_a_sound_graph():
    chance = random.Random(0)

    def version():
        ids = chance.sample("abcdefgh", chance.randint(1, 8))
        return " ".join(
            "<".join([id, *chance.sample(ids[:at], min(at, chance.randint(0, 2)))]) for at, id in enumerate(ids)
        )

    for _ in range(2000):
        base, ours = version(), version()
        merged = reconcile(base, ours, version()).merged
        assert set(TopologicalSorter({id: entry.parents for id, entry in merged.items()}).static_order()) == set(merged)
        assert entries(ours).keys() - entries(base).keys() <= merged.keys()


@pytest.mark.parametrize(
    ("ours", "committed", "theirs", "merged"),
    [
        pytest.param("a a/b:y<a a/b/c:c<a/b", "a/b:x<a", "a a/x:x<a a/x/c:c<a/x", "a a/x:y<a a/x/c:c<a/x", id="again"),
        pytest.param("a a/b:x<a a/b/c:y<a/b", "a/b:x<a", "a a/x:x<a a/x/c:c<a/x", "a a/x:x<a a/x/c:y<a/x", id="child"),
        pytest.param(
            "a a/b:x<a/b/c a/b/c:c<a", "a/b:x<a", "a a/x:x<a a/x/c:c<a/x", "a a/x:x<a/x/c a/x/c:c<a", id="moved"
        ),
        pytest.param("a a/b/c:c<a", "a/b:x<a", "a a/x:x<a a/x/c:c<a/x", "a a/x/c:c<a", id="removed"),
    ],
)
def test_where_paths_are_ids_a_change_after_the_export_duplicates_nothing(ours, committed, theirs, merged):
    result = reconcile("a a/b:b<a a/b/c:c<a/b", ours, theirs, committed)
    assert result.merged == entries(merged)
    assert result.notes
