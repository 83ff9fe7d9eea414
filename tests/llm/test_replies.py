import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taxograft import Concept
from taxograft.llm import prompts, replies
from taxograft.llm.errors import ReplyError


def checked(content, parent="Cheese", child="Goat cheese", **message):
    concepts = Concept(parent), Concept(child)
    completion = json.dumps({"choices": [{"message": {"content": content, **message}, "finish_reason": "stop"}]})
    return replies.text_about(replies.answer(completion.encode(), prompts.description(*concepts)), *concepts)


@pytest.mark.parametrize(
    "content",
    [
        '{"description": " Goat cheese is\\n a tangy\\u0000cheese."}',
        '```json\n{"description": "Goat cheese is a tangy cheese."}\n```',
        '<think>Hm.</think>\n{"description": "Goat cheese is a tangy cheese."}',
        "Goat cheese is a tangy cheese.",
    ],
)
def test_the_wrapping_is_taken_off(content):
    assert checked(content) == "Goat cheese is a tangy cheese."


@pytest.mark.parametrize(
    ("parent", "child", "text"),
    [
        ("Berries", "Strawberries", "A strawberry is a red berry."),
        ("Cheeses", "Gruyère", "GRUYERE is a Swiss cheese."),
        ("Home & Garden", "Lawn Mowers", "A mower is a garden machine."),
        ("水果", "苹果", "苹果是一种常见的水果。"),
        ("Фрукты", "Яблоки", "Яблоко относится к фруктам."),
        ("Songs", "I Can't Dance", "I Can't Dance is a rock song."),
    ],
)
def test_a_name_may_be_inflected_or_in_any_script(parent, child, text):
    assert checked(text, parent, child) == text


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (None, "empty"),
        ('{"description": " ... "}', "empty"),
        ('{"description": "Goat cheese is a che', "not the JSON"),
        ('{"answer": "Goat cheese is a cheese."}', "not the JSON"),
        ('{"description": ["Goat cheese"]}', "not text"),
        ("Goat cheese is a cheese that", "mid-sentence"),
        ('{"description": "Goat cheese is a cheese known as "}', "mid-sentence"),
        ("I’m sorry, but goat cheese is beyond me.", "refusal"),
        ("Cheese is made from milk.", "did not name"),
        ("Paris is in France.", "did not name"),
        ("Goat cheese.", "only repeated"),
        ("Goat cheese is cheese. " * 100, "longer than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_reply_is_rejected_for_its_fault(content, fault):
    with pytest.raises(ReplyError, match=fault):
        checked(content)


def test_a_refusal_that_the_server_flags_is_rejected():
    with pytest.raises(ReplyError, match="refusal"):
        checked(None, refusal="No.")


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 5), min_size=1))
def test_repeats_and_omissions_still_give_a_permutation(reply):
    order = replies.order(reply, 5)
    assert sorted(order) == list(range(5))
    assert order[0] == reply[0] - 1


@pytest.mark.parametrize("reply", [[], [0, 1], [1, 6], [True], [1.0], ["1"], "1, 2.", {"1": 2}, None])
def test_anything_but_the_numbers_given_is_no_order(reply):
    with pytest.raises(ReplyError, match="not an order"):
        replies.order(reply, 5)
