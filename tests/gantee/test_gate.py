import copy

import pytest
import torch
from safetensors.torch import load, save

from taxograft_models.encoder import Encoder
from taxograft_models.gantee.discriminators import Discriminators
from taxograft_models.gantee.verdicts import NOT_A_CONCEPT, OTHER_FIELD, TOO_SMALL
from taxograft_models.taxonomy import Concept, Entry

REAL = ["blackberries", "white chocolate", "smoked salmon", "iced tea", "pumpkin seeds", "goat cheese", "figs"]
JUNK = ["how do i store it overnight", "which were then sent to", "of the cheese and", "click to see more", "!!!", ""]
FOREIGN = ["kidney disease", "constitutional law", "graph theory", "Copenhagen"]


def verdicts(screenings):
    return [screening.verdict for screening in screenings]


def test_keeps_real_concepts_and_says_why_it_drops_the_rest(shop, gate):
    assert set(verdicts(shop.screen(gate, REAL))) == {"accept"}
    assert {(one.verdict, one.reason) for one in shop.screen(gate, JUNK)} == {("reject", NOT_A_CONCEPT)}
    foreign = shop.screen(gate, FOREIGN)
    assert set(verdicts(foreign)) == {"reject"}
    assert [one.reason for one in foreign].count(OTHER_FIELD) >= 3


def test_a_known_name_is_a_duplicate_and_order_is_kept(shop, gate):
    results = shop.screen(gate, ["figs", "lemon", "of the cheese and"])
    assert verdicts(results) == ["accept", "duplicate", "reject"]
    assert [one.existing for one in results] == [None, shop.taxonomy.rows["lemons"], None]
    assert shop.screen(gate, []) == []


def test_neither_letter_case_nor_company_changes_a_probability(shop, gate):
    names = [*REAL, *JUNK, *FOREIGN, "Weißwurst", "pear " * 5000]
    alone = [shop.screen(gate, [name])[0].probability for name in names]
    together = shop.screen(gate, [name.upper() for name in names] * 4)
    assert [one.probability for one in together] == pytest.approx(alone * 4, abs=1e-3)


def test_a_request_overrides_the_threshold(shop, gate):
    assert set(verdicts(shop.screen(gate, JUNK + FOREIGN, threshold=0))) == {"accept"}
    assert set(verdicts(shop.screen(gate, REAL, threshold=1))) == {"reject"}


def test_only_doubtful_names_reach_the_encoder(shop, model):
    hasty = copy.deepcopy(model)
    hasty.doubt.copy_(torch.tensor([0.02, 1.0]))
    encoded = []

    def encode(names):
        encoded.extend(names)
        return shop.encoder.encode(names)

    shop.gate(hasty).screen([Concept(name) for name in ("Lemons", "white chocolate", *JUNK[:3])], None, encode)
    assert encoded == ["white chocolate"]


def test_a_saved_model_gives_the_same_verdicts(shop, model, gate):
    loaded = Discriminators(shop.encoder.width)
    loaded.load_state_dict(load(saved := save(model.state_dict())))
    assert len(saved) < 2_000_000
    assert shop.screen(shop.gate(loaded), REAL + FOREIGN) == shop.screen(gate, REAL + FOREIGN)


def test_an_updated_gate_agrees_with_a_new_one(shop_of, demo, model):
    shop = shop_of(demo)
    gate = shop.gate(model)
    (before,) = shop.screen(gate, ["oil painting brushes"])
    added = ("Painting Brushes", "Oil Painting Canvas", "Oil Paints", "Acrylic Painting Brushes")
    shop.write(gate, [*(Entry(name, Concept(name)) for name in added), Entry("lemons", Concept("Citrons"))])
    names = ["oil painting brushes", "oil paint", "lemons"]
    after = shop.screen(gate, names)
    assert after == shop.screen(shop.gate(model), names)
    assert verdicts(after[1:]) == ["duplicate", "accept"]
    assert after[0].probability > before.probability


def test_judges_untrained_once_the_taxonomy_has_grown_to_fifty_concepts(shop_of, demo):
    shop = shop_of(demo[:5])
    gate = shop.gate(shop.train(60))
    assert [(one.verdict, one.reason) for one in shop.screen(gate, ["graph theory"])] == [("accept", TOO_SMALL)]
    shop.write(gate, demo[5:50])
    assert set(verdicts(shop.screen(gate, ["blackberries", "sweet potatoes", "figs"]))) == {"accept"}
    assert set(verdicts(shop.screen(gate, JUNK + FOREIGN))) == {"reject"}


def test_screens_chinese(shop_of):
    families = {
        "水果": "苹果 香蕉 橙子 葡萄 西瓜 草莓 桃子 菠萝 柠檬 樱桃",
        "蔬菜": "白菜 菠菜 胡萝卜 土豆 黄瓜 茄子 南瓜 洋葱 芹菜 西红柿",
        "饮料": "绿茶 红茶 苹果汁 橙汁 咖啡 牛奶 啤酒 矿泉水 酸奶 葡萄酒",
        "零食": "饼干 薯片 巧克力 花生 瓜子 葡萄干 牛肉干 果冻 蛋糕 糖果",
    }
    entries = [Entry(name, Concept(name)) for name in families]
    entries += [Entry(name, Concept(name), (parent,)) for parent, names in families.items() for name in names.split()]
    shop = shop_of(entries, Encoder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"))
    results = shop.screen(shop.gate(None), ["葡萄汁", "芒果", "苹果", "他们在那里住了", "为什么会这样呢", "宪法修正案"])
    assert verdicts(results) == ["accept", "accept", "duplicate", "reject", "reject", "reject"]
