import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taxograft_models.gantee.duplicates import KnownNames, fold
from taxograft_models.taxonomy import Concept, Entry, Taxonomy


def known(*names):
    taxonomy = Taxonomy(Entry(str(row), Concept(name)) for row, name in enumerate(names))
    return KnownNames(taxonomy, {"complaint", "dessert"}.__contains__)


@pytest.mark.parametrize(
    ("existing", "candidate"),
    [
        ("Running Shoes", "  RUNNING   shoes "),
        ("Night Stands", "nightstands"),
        ("T-Shirts", "t shirt"),
        ("Bags & Boxes", "bag and box"),
        ("Men's Watches", "mens watch"),
        ("Batteries", "battery"),
        ("Cookies", "cookie"),
        ("Tomatoes", "tomato"),
        ("Straße", "STRASSE"),
        ("USB 线", "ＵＳＢ线"),
        ("Gruyère", "gruyere"),
        ("Broccoli", "brocoli"),
        ("Water Sterilizers", "water sterilisers"),
        ("Cheddar Cheese", "chedar cheese"),
        ("Audio Receivers", "audio recievers"),
        ("Refrigerators", "refridgerators"),
    ],
)
def test_a_respelling_names_the_existing_concept(existing, candidate):
    assert known("Something Else", existing).match(candidate).row == 1


@pytest.mark.parametrize(
    ("existing", "candidate"),
    [
        ("vitamin b6", "vitamin b12"),
        ("vitamin c", "vitamin d"),
        ("inductor", "indicator"),
        ("sodium nitrate", "sodium nitrite"),
        ("ethanol", "methanol"),
        ("retail", "redtail"),
        ("C++", "C#"),
        ("1.5 mm cable", "15 mm cable"),
        ("size 1 2", "size 12"),
        ("type ii error", "type iii error"),
        ("optic", "optics"),
        ("compliant", "complaint"),
        ("desert", "dessert"),
        ("低音吉他弦和配件", "低音吉他和配件"),
        ("...", "   "),
    ],
)
def test_a_concept_that_only_looks_alike_is_new(existing, candidate):
    assert known(existing).match(candidate) is None


def test_a_name_wins_over_a_synonym_and_a_plural():
    entries = [Entry("a", Concept("Aubergines", synonyms=("Eggplant", "Brinjal"))), Entry("b", Concept("Eggplant"))]
    names = KnownNames(Taxonomy(entries), lambda word: False)
    assert names.match("eggplant").row == 1
    assert (names.match("brinjal").row, names.match("brinjals").row) == (0, 0)
    assert "synonym" in names.match("brinjal").reason


def test_follows_additions_renamings_and_removals():
    taxonomy = Taxonomy([Entry("a", Concept("Mandarins")), Entry("b", Concept("Mandarins"))])
    names = KnownNames(taxonomy, lambda word: False)
    names.update(taxonomy.apply([Entry("a", Concept("Clementines")), Entry("c", Concept("Limes"))]))
    assert [names.match(name).row for name in ("clemmentine", "mandarin", "lime")] == [0, 1, 2]
    names.update(taxonomy.apply([], removed=["b"]))
    assert names.match("Mandarins") is None


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(st.characters(max_codepoint=0x52F, categories=["L", "N", "Zs"])))
def test_folding_ignores_letter_case(text):
    assert fold(text) == fold(text.upper()) == fold(text.lower())
