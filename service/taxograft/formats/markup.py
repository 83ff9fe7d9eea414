"""XML elements with their places in the text, so that one can change while the rest stays as it was."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape

from taxograft.formats.sources import FormatError, check_nesting

_MAX_ENTITY_LENGTH = 2000
_OPEN_TAG = re.compile(r"""<([^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*+>""")


@dataclass(eq=False, slots=True)
class Element:
    """Names are a namespace and a local name run together. The content lies from `inside` to `close`."""

    name: str
    tag: str
    attributes: dict[str, str]
    prefixes: dict[str, str]
    start: int
    inside: int
    close: int = 0
    end: int = 0
    text: str = ""
    children: list[Element] = field(default_factory=list)

    @property
    def local(self) -> str:
        return self.tag.rpartition(":")[2]

    def find(self, local: str) -> Iterator[Element]:
        """The outermost descendants of that name."""
        for child in self.children:
            if child.local == local:
                yield child
            else:
                yield from child.find(local)


@dataclass(frozen=True)
class Prologue:
    """`end` is where the root element starts. `entities` are expanded."""

    end: int
    entities: dict[str, str]


def _run(parser: expat.XMLParserType, data: bytes) -> None:
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise FormatError(f"the XML is broken: {error}.") from error


def scan(text: str, on_start: Callable[[str, dict[str, str]], None] | None = None) -> Prologue:
    """Checks that the XML is well formed and harmless, without building it."""
    parser = expat.ParserCreate("utf-8")
    data = text.encode()
    entities: dict[str, str] = {}
    depth, root = 0, -1

    def declare(name: str, _: bool, value: str | None, *rest: str | None) -> None:
        if value is None:
            raise FormatError(
                f"the entity {name} refers to another file, which is never read. Write its text in place."
            )
        entities[name] = re.sub(
            r"&([^&;]+);", lambda used: entities.get(used[1], used[0]), value[: _MAX_ENTITY_LENGTH + 1]
        )
        if len(entities[name]) > _MAX_ENTITY_LENGTH or "<" in value:
            raise FormatError(
                f"the entity {name} holds markup or over {_MAX_ENTITY_LENGTH} characters. Write it in place."
            )

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth, root
        check_nesting(depth := depth + 1)
        root = parser.CurrentByteIndex if root < 0 else root
        if on_start:
            on_start(name, attributes)

    def end(_: str) -> None:
        nonlocal depth
        depth -= 1

    parser.EntityDeclHandler, parser.StartElementHandler, parser.EndElementHandler = declare, start, end
    _run(parser, data)
    return Prologue(len(data[:root].decode()), entities)


def parse(text: str) -> Element:
    """The root of XML that passed `scan`."""
    parser = expat.ParserCreate("utf-8", "")
    parser.buffer_text = True
    data = text.encode()
    stack = [Element("", "", {}, {}, 0, 0)]
    declared: dict[str, str] = {}
    bytes_seen = characters_seen = 0

    def position() -> int:
        nonlocal bytes_seen, characters_seen
        characters_seen += len(data[bytes_seen : parser.CurrentByteIndex].decode())
        bytes_seen = parser.CurrentByteIndex
        return characters_seen

    def start(name: str, attributes: dict[str, str]) -> None:
        tag = _OPEN_TAG.match(text, position())
        assert tag
        prefixes = stack[-1].prefixes | declared if declared else stack[-1].prefixes
        declared.clear()
        element = Element(name, tag[1], attributes, prefixes, tag.start(), tag.end())
        stack[-1].children.append(element)
        stack.append(element)

    def end(_: str) -> None:
        element = stack.pop()
        if text[element.inside - 2] == "/":
            element.close = element.end = element.inside
        else:
            element.close = position()
            element.end = text.index(">", element.close) + 1

    def characters(content: str) -> None:
        if not stack[-1].children:
            stack[-1].text += content

    parser.StartNamespaceDeclHandler = lambda prefix, namespace: declared.update({prefix or "": namespace})
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, characters
    _run(parser, data)
    return stack[0].children[0]


def opening(text: str, element: Element, without: str = "") -> str:
    """The start tag less its closing bracket, and less the attributes whose names match `without`."""
    tag = text[element.start : element.inside].removesuffix(">").removesuffix("/")
    return re.sub(rf"""\s(?:{without})\s*=\s*(?:"[^"]*"|'[^']*')""", "", tag) if without else tag


def quote(text: str) -> str:
    if match := re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", text):
        raise FormatError(f"{text[:60]!r} holds the control character {match[0]!r}, which XML forbids")
    return escape(text, {'"': "&quot;"})
