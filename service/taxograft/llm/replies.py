"""The checks that a reply must pass. They catch one that is broken or off the subject, not one that is untrue."""

import re
import unicodedata

import orjson

from taxograft.llm.errors import ReplyError
from taxograft.llm.prompts import Prompt
from taxograft_models.taxonomy import Concept

TEXT_CHARACTERS = 1_500
STEM_LETTERS = 5

_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
# Thai ends a sentence with no mark.
_SENTENCE_END = re.compile(r"[.!?。！？؟।۔։።\u0e00-\u0e7f][\"'”’»)]?$")
_REFUSAL = re.compile(
    r"\bi(?:['’]m| am) (?:sorry|unable|not able)|\bi (?:can['’]?t|cannot|won['’]t|apologi[sz]e)\b|\bas an ai\b",
    re.IGNORECASE,
)
# Thai, kana and Han are written without spaces, so each of their characters counts as a word.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ENDING = re.compile(r"(?<=...)(?:ies|es|s|y|e)$")


def answer(completion: bytes, prompt: Prompt) -> object:
    """What a chat completion gives for the prompt's field."""
    try:
        document = orjson.loads(completion)
    except orjson.JSONDecodeError:
        document = None
    match document:
        case {"choices": [{"finish_reason": "length"}, *_]}:
            raise ReplyError("was cut off")
        case {"choices": [{"finish_reason": "content_filter"}, *_]}:
            raise ReplyError("was a refusal")
        case {"choices": [{"message": {"refusal": str(refusal)}}, *_]} if refusal:
            raise ReplyError("was a refusal")
        case {"choices": [{"message": {"content": str() | None as content}}, *_]}:
            return _field((content or "").rpartition("</think>")[2].strip(), prompt.field)
    raise ReplyError("was not a chat completion")


def _field(content: str, field: str) -> object:
    if fenced := _FENCE.fullmatch(content):
        content = fenced[1].strip()
    if not content.startswith("{"):
        # A server that ignores `response_format` answers in prose.
        return content
    try:
        return orjson.loads(content)[field]
    except orjson.JSONDecodeError, KeyError:
        raise ReplyError("was not the JSON asked for") from None


def text_about(reply: object, *concepts: Concept) -> str:
    """One line that names each of `concepts`, and says something more."""
    if not isinstance(reply, str):
        raise ReplyError("was not text")
    text = " ".join("".join(c if unicodedata.category(c) != "Cc" else " " for c in reply).split())
    if len(text) > TEXT_CHARACTERS:
        raise ReplyError(f"was longer than {TEXT_CHARACTERS:,} characters")
    if not (said := _stems(text)):
        raise ReplyError("was empty")
    if _REFUSAL.search(text) and not any(_REFUSAL.search(concept.name) for concept in concepts):
        raise ReplyError("was a refusal")
    # A model held to a schema ends its JSON string by accident when it opens a quotation.
    if not _SENTENCE_END.search(text):
        raise ReplyError("stopped in mid-sentence")
    names = [_stems(concept.name) for concept in concepts]
    for concept, name in zip(concepts, names, strict=True):
        # "Cheese" must not pass for a mention of "goat cheese".
        own = name.difference(*(other for other in names if other is not name)) or name
        if not any(2 * len(label & said) >= len(label) for label in (own, *map(_stems, concept.synonyms))):
            raise ReplyError("did not name the concepts that it was asked about")
    if not said.difference(*names):
        raise ReplyError("only repeated the names")
    return text


def order(reply: object, count: int) -> list[int]:
    """A permutation of `range(count)`. Positions that the reply leaves out follow, in the order that they had."""
    if not (isinstance(reply, list) and reply and all(type(n) is int and 1 <= n <= count for n in reply)):
        raise ReplyError("was not an order of the positions given")
    return list(dict.fromkeys([*(number - 1 for number in reply), *range(count)]))


def _stems(text: str) -> set[str]:
    """Blind to letter case, accents and most inflection."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return {_ENDING.sub("", word)[:STEM_LETTERS] for word in _WORD.findall(plain)}
