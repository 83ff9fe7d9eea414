import difflib
import random
from collections import Counter
from dataclasses import replace

import pytest

from taxograft.changes import by_id
from taxograft.formats import IdMinter, patch_source, read_taxonomy
from taxograft.reconciliation import Reconciliation
from taxograft_models.taxonomy import Concept, Entry, Taxonomy

AWKWARD = ['Say "when"', "A, B; C", "=1+1", "Ünï 茶", "it's <b>&", "50% #1 ! {x}", "back\\slash", "Oolong"]


def is_text(sample):
    return not sample.source.data.startswith(b"PK")


def change_at_random(entries, minter, chance, name, several_parents):
    """One insertion, renaming, move, extra parent or removal."""
    taxonomy = Taxonomy(entries.values())
    id = chance.choice(list(entries))
    entry = entries[id]
    below = {id, *(taxonomy.ids[row] for row in taxonomy.descendants(taxonomy.rows[id]))}
    elsewhere = chance.choice([other for other in entries if other not in below] or [None])
    kind = chance.choice(["leaf", "inner", "root", "rename", "move", "promote", "parent", "remove"])
    if kind in ("leaf", "inner", "root"):
        parents = {"leaf": (id,), "inner": entry.parents[:1], "root": ()}[kind]
        new = minter.mint(name, next(iter(parents), None))
        entries[new] = Entry(new, Concept(name), parents)
        if kind == "inner":
            entries[id] = replace(entry, parents=(new, *entry.parents[1:]))
    elif kind == "rename":
        entries[id] = replace(entry, concept=replace(entry.concept, name=name))
    elif kind == "promote":
        entries[id] = replace(entry, parents=())
    elif kind == "remove":
        del entries[id]
        for child in [child for child in entries.values() if id in child.parents]:
            parents = dict.fromkeys(parent for parent in (*child.parents, *entry.parents) if parent != id)
            entries[child.id] = replace(child, parents=tuple(parents))
    elif elsewhere:
        kept = entry.parents if kind == "parent" and several_parents else ()
        entries[id] = replace(entry, parents=tuple(dict.fromkeys((*kept, elsewhere))))


def test_every_kind_of_file_gives_the_same_taxonomy(sample, links):
    assert links(read_taxonomy(sample.source).entries) == sample.links


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_encoding_and_line_ends_are_read_and_kept(sample, links, encoding, newline):
    source = sample.source
    if is_text(sample):
        source = replace(source, data=newline.join([*source.text.splitlines(), ""]).encode(encoding))
    entries = read_taxonomy(source).entries
    assert links(entries) == sample.links
    entries.append(
        Entry(IdMinter(e.id for e in entries).mint("Maté", entries[0].id), Concept("Maté"), (entries[0].id,))
    )
    patched = replace(source, data=patch_source(source, entries))
    assert links(read_taxonomy(patched).entries) == links(entries)
    if is_text(sample):
        assert patched.encoding == encoding
        assert all(line.endswith(newline) for line in patched.lines)


def test_no_change_gives_the_same_bytes(sample):
    assert patch_source(sample.source, read_taxonomy(sample.source).entries) == sample.source.data


@pytest.mark.parametrize(
    "name",
    [
        *("parents.csv", "parents-and-tiers.tsv", "edges.csv", "codes.csv", "levels.csv", "stairs.csv", "depths.csv"),
        *("paths.txt", "paths-with-ids.txt", "outline.txt", "records.jsonl", "terms.obo"),
        *("broader.ttl", "narrower.ttl", "broader.nt", "classes.owl", "nested.rdf"),
    ],
)
def test_a_new_leaf_only_adds_its_own_lines(source, name):
    original = source(name)
    entries = read_taxonomy(original).entries
    tea = next(entry.id for entry in entries if entry.concept.name == "Tea")
    id = IdMinter(entry.id for entry in entries).mint("Oolong", tea)
    patched = replace(original, data=patch_source(original, [*entries, Entry(id, Concept("Oolong"), (tea,))]))
    diff = [line for line in difflib.ndiff(original.lines, patched.lines) if line[0] in "+-"]
    assert all(line[0] == "+" for line in diff)
    assert 1 <= len(diff) <= 5
    assert sum("Oolong" in line for line in diff) == 1


def test_any_run_of_changes_reads_back(sample, links):
    reading = read_taxonomy(sample.source)
    for seed in range(25):
        chance = random.Random(seed)
        entries = {entry.id: entry for entry in reading.entries}
        minter = IdMinter(entries)
        for name in chance.sample(AWKWARD, chance.randint(1, 5)):
            change_at_random(entries, minter, chance, name, sample.several_parents)
        patched = replace(sample.source, data=patch_source(sample.source, entries.values()))
        assert links(read_taxonomy(patched).entries) == links(entries.values()), seed


def test_importing_an_export_changes_no_concept(sample, links):
    base = by_id(read_taxonomy(sample.source).entries)
    for seed in range(5):
        chance, ours, minter = random.Random(seed), dict(base), IdMinter(base)
        for name in chance.sample(AWKWARD, 3):
            change_at_random(ours, minter, chance, name, sample.several_parents)
        id = minter.mint("Maté", None)
        ours[id] = Entry(id, Concept("Maté", "Few files have a place for this."))
        child = minter.mint("Iced", id)
        ours[child] = Entry(child, Concept("Iced"), (id,))
        reading = read_taxonomy(replace(sample.source, data=patch_source(sample.source, ours.values())))
        merged = Reconciliation(base, ours, reading, ours.values(), minter.mint).merged
        assert links(merged.values()) == links(ours.values()), seed
        assert Counter(entry.concept for entry in merged.values()) == Counter(e.concept for e in ours.values()), seed
