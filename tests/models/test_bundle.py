import json
import shutil

import pytest

from taxograft_models.bundle import MANIFEST, STARTER, WEIGHTS, Bundle
from taxograft_models.errors import ModelError
from taxograft_models.language import ENGLISH, MULTILINGUAL, encoder_for
from taxograft_models.taxonomy import Concept, Entry, Taxonomy


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STARTER, tmp_path / "model")


def test_the_starter_is_under_three_megabytes():
    assert sum(file.stat().st_size for file in STARTER.iterdir()) < 3_000_000


def test_one_flipped_bit_is_reported_as_damage(folder):
    weights = bytearray((folder / WEIGHTS).read_bytes())
    weights[-1] ^= 1
    (folder / WEIGHTS).write_bytes(weights)
    with pytest.raises(ModelError, match=r"damaged.*taxograft train"):
        Bundle.load(folder)


def test_a_later_format_is_refused_by_number(folder):
    manifest = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(ModelError, match="version 99"):
        Bundle.load(folder)


@pytest.mark.parametrize(
    ("names", "encoder"),
    [
        ("Garden Tools, Lawn Mowers, Watering Cans, Glycoproteins, Crème Fraîche", ENGLISH),
        ("Gartengeräte, Rasenmäher, Schaufeln und Spaten, Sport", MULTILINGUAL),
        ("Tuingereedschap, Grasmaaiers, Gieters", MULTILINGUAL),
        ("园艺工具, 割草机, USB 线", MULTILINGUAL),
    ],
)
def test_the_encoder_follows_the_language(names, encoder):
    assert encoder_for(Taxonomy(Entry(name, Concept(name)) for name in names.split(", "))) == encoder


def test_an_encoder_folder_is_remembered_by_its_whole_path(tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    monkeypatch.chdir(tmp_path)
    assert Bundle.starter(Taxonomy(), "mine").encoder == str(tmp_path.resolve() / "mine")
