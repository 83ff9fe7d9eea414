import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taxograft import Concept
from taxograft.review.ordering import after_their_needs, general_first


def ordered(*candidates):
    concepts = [Concept(*candidate.split(": ")) for candidate in candidates]
    return [concepts[at].name for at in general_first(concepts).sequence]


@pytest.mark.parametrize(
    ("given_order", "expected"),
    [
        (["Dry Ginger Kombucha", "Figs", "ginger kombucha", "Kombuchas"], ["ginger kombucha", "Dry Ginger Kombucha"]),
        (["Cotija: a Mexican cheese", "Mexican Cheese"], ["Mexican Cheese", "Cotija"]),
        (["Kombucha: such as ginger kombucha", "Ginger Kombucha"], ["Kombucha", "Ginger Kombucha"]),
        (["冻顶乌龙茶", "乌龙茶"], ["乌龙茶", "冻顶乌龙茶"]),
        (["Fromage de chèvre", "Fromage"], ["Fromage", "Fromage de chèvre"]),
        (["Pineapple", "Apple"], ["Pineapple", "Apple"]),
    ],
)
def test_a_candidate_follows_those_that_it_mentions(given_order, expected):
    assert [name for name in ordered(*given_order) if name in expected] == expected


def test_only_the_end_of_a_name_is_its_head():
    order = general_first([Concept("Milk Chocolate"), Concept("Milk"), Concept("Oat Milk"), Concept("Sweet Oat Milk")])
    assert order.heads == {2: 1, 3: 2}


def test_definitions_that_mention_each_other_lose_no_candidate():
    assert sorted(ordered("Hen: lays an egg", "Egg: from a hen", "?")) == ["?", "Egg", "Hen"]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.permutations(range(12)), st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11))))
def test_every_need_is_met_where_there_is_no_cycle(rank, pairs):
    needs = [[need for at, need in pairs if at == index and rank[need] < rank[at]] for index in range(12)]
    sequence = after_their_needs(needs)
    assert sorted(sequence) == list(range(12))
    assert all(sequence.index(need) < sequence.index(at) for at in range(12) for need in needs[at])


def test_a_long_chain_does_not_overflow_the_stack():
    assert after_their_needs([[at + 1] for at in range(9_999)] + [[]]) == list(range(9_999, -1, -1))
