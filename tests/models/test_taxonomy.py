from taxograft_models.taxonomy import Concept, Entry


def test_a_move_touches_the_concept_and_both_parents(graph):
    taxonomy = graph(a="", b="a", c="a", d="b")
    touched = taxonomy.apply([Entry("d", Concept("d"), ("c",))])
    assert {taxonomy.ids[row] for row in touched} == {"b", "c", "d"}
    assert [taxonomy.ids[row] for row in taxonomy.path(taxonomy.rows["d"])] == ["a", "c", "d"]
    assert taxonomy.edge_count == 3


def test_a_removed_row_is_not_reused(graph):
    taxonomy = graph(a="", b="a")
    taxonomy.apply([], ["b"])
    taxonomy.apply([Entry("b", Concept("b again"), ("a",))])
    assert (len(taxonomy), taxonomy.rows["b"], taxonomy.is_live(1), taxonomy.children[0]) == (2, 2, False, [2])


def test_an_ancestor_reached_twice_is_listed_once(graph):
    taxonomy = graph(a="", b="a", c="a", d="b c")
    assert list(taxonomy.ancestors(3)) == [1, 2, 0]
