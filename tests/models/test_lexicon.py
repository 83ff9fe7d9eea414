import numpy as np
import pytest

from taxograft_models.lexicon import COLUMNS, POSTINGS, Lexicon
from taxograft_models.taxonomy import Concept
from taxograft_models.terms import terms_of


def overlap(query, name):
    lexicon = Lexicon(terms_of([Concept(name), Concept("something else")]))
    return dict(zip(COLUMNS, lexicon.overlap(terms_of([query])[0], np.array([0])).columns[0], strict=True))


@pytest.mark.parametrize(
    ("query", "name"), [("Car Battery", "BATTERIES"), ("wine glass", "Glasses"), ("无线耳机", "耳机")]
)
def test_a_name_is_found_as_the_head_of_another(query, name):
    found = overlap(Concept(query), name)
    assert (found["in_name"], found["same_head"]) == pytest.approx((1, 1), abs=1e-4)
    assert 0 < found["covers_name"] < 1


def test_a_compound_shares_its_ending():
    compound, unrelated = (overlap(Concept(query), "Schuhe") for query in ("Wanderschuhe", "Wanderkarte"))
    assert compound["same_ending"] > unrelated["same_ending"] + 0.3


def test_an_early_mention_in_a_definition_counts_for_more():
    early = overlap(Concept("brie", "cheese from the north of France"), "cheese")
    late = overlap(Concept("fondue", "a Swiss dish made of melted cheese"), "cheese")
    assert early["in_gloss_early"] > late["in_gloss_early"] > 0 == late["in_name"]


def test_a_bare_name_is_found_among_many_that_share_its_word():
    names = [f"model{n} lamp" for n in range(3 * POSTINGS)] + ["lamp"]
    lexicon = Lexicon(terms_of([Concept(name) for name in names]))
    (best,) = lexicon.mentioned(terms_of([Concept("desk lamp")])[0], 1, np.ones(len(names), bool))
    assert names[best] == "lamp"
