import re

import pytest

from taxograft.formats import FormatError, IdMinter


@pytest.mark.parametrize(
    ("ids", "parent", "expected"),
    [
        ([], None, "1"),
        (["007", "008"], "007", "009"),
        ([str(n) for n in range(1, 400)], "34", "400"),
        ([f"GO:{n:07}" for n in range(600)] + ["BFO:0009000"], "BFO:0009000", "GO:0000600"),
        (["GO:0001", "GO:9999"], "GO:0001", "GO:0002"),
        ([f"http://x.org/c{n}" for n in range(1, 300)], "http://x.org/c29", "http://x.org/c300"),
        (["data_01", "data_02", "data_03", "topic_07", "topic_08"], "topic_07", "topic_09"),
        (["ap", "ap-1", "ap-2", "ap-2-1"], "ap-2", "ap-2-2"),
        (["ap", "ap-1", "ap-2", "ap-2-1"], "ap-2-1", "ap-2-1-1"),
        (["31-33", "311", "3111", "312"], "31-33", "313"),
        (["01", "0101", "0102", "010121"], "01", "0103"),
        (["100000", "101000", "101010", "102000"], "100000", "103000"),
        (["Food", "Food > Bread"], "Food", "Food > Oat milk"),
        (["http://x.org/#GreenTea", "http://x.org/#Tea"], None, "http://x.org/#OatMilk"),
        (["green_tea", "oat_milk"], None, "oat_milk_2"),
    ],
)
def test_a_new_id_follows_the_pattern(ids, parent, expected):
    assert IdMinter(ids).mint("Oat milk", parent) == expected


def test_uuids_stay_uuids():
    minter = IdMinter(f"urn:x:{n:08x}-aaaa-4bbb-8ccc-0123456789ab" for n in range(3))
    assert re.fullmatch(r"urn:x:[0-9a-f-]{36}", minter.mint("Tea", None))


def test_a_range_is_kept_to_until_it_is_spent():
    minter = IdMinter(["GO:0001", "GO:0002", "GO:0500"], (500, 502))
    minter.claim("GO:0501")
    assert minter.mint("Tea", None) == "GO:0502"
    with pytest.raises(FormatError, match="500 to 502"):
        minter.mint("Coffee", None)


@pytest.mark.parametrize("ids", [["1", "11", "111", "12"], ["A", "A > B"], ["1000", "1100", "1110"], ["tea"]])
def test_no_id_is_given_twice(ids):
    minter = IdMinter(ids)
    minted = [minter.mint("Tea", ids[n % len(ids)]) for n in range(300)]
    assert len({*minted, *ids}) == 300 + len(ids)


def test_a_new_code_differs_by_more_than_its_check_digit():
    minter = IdMinter(["03000000-1", "03100000-2", "03110000-5", "03111000-2"])
    assert minter.mint("Seeds", "03110000-5").startswith("03112000")
