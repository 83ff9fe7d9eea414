from taxograft_models.splits import draw, hold_out
from taxograft_models.taxonomy import Concept, Entry, Taxonomy


def held_out(taxonomy, *ids):
    split = hold_out(taxonomy, [taxonomy.rows[id] for id in ids])
    name = dict(enumerate(split.rest.ids)).get
    positions = {taxonomy.ids[row]: {(name(p), name(c)) for p, c in ends} for row, ends in split.positions.items()}
    return {entry.id: entry.parents for entry in split.rest}, positions


def test_the_gap_is_closed_across_several_held_out_levels(graph):
    rest, positions = held_out(graph(a="", b="a", c="b", d="c"), "b", "c")
    assert rest == {"a": (), "d": ("a",)}
    assert positions == {"b": {("a", "d")}, "c": {("a", "d")}}


def test_an_edge_that_a_longer_path_implies_is_not_added(graph):
    rest, positions = held_out(graph(a="", b="a", c="a", d="b c"), "b")
    assert rest["d"] == ("c",)
    assert positions == {"b": {("a", "d")}}


def test_roots_leaves_and_several_parents_give_their_own_positions(graph):
    _, positions = held_out(graph(top="", a="top", b="top", leaf="a b"), "top", "leaf")
    assert positions == {"top": {(None, "a"), (None, "b")}, "leaf": {("a", None), ("b", None)}}


def test_holding_out_a_family_leaves_its_parent_a_leaf(grocery_entries):
    taxonomy = Taxonomy(grocery_entries)
    groups = draw(taxonomy, range(len(taxonomy)), 30, "salt", family_share=1)
    split = hold_out(taxonomy, [row for group in groups for row in group])
    assert len(split.positions) >= 30
    assert not any(split.rest.children[ends[0][0]] for ends in split.positions.values())


def test_a_draw_takes_no_other_old_concepts_when_the_taxonomy_grows(grocery_entries):
    def drawn(entries):
        taxonomy = Taxonomy(entries)
        return {taxonomy.ids[row] for (row,) in draw(taxonomy, range(len(taxonomy)), 30, "salt", family_share=0)}

    added = {f"new {n}" for n in range(50)}
    grown = [*(Entry(id, Concept(id)) for id in added), *grocery_entries]
    assert drawn(grown) - added < drawn(grocery_entries)
