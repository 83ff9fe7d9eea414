"""Changes to the text of Turtle and N-Triples. This finds where terms stand; the parser says what they mean."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyoxigraph
from pyoxigraph import Literal, NamedNode, Quad, RdfFormat

from taxograft.formats.sources import Source, check_nesting
from taxograft.formats.splices import Splice, deletion, indentation, splice
from taxograft.formats.triples import LOCAL, TYPE, Change, Changes, Term

_WORD = r"""(?:[^\s<>"'\#;,.\[\]()\\{}]|\\.|\.++(?=[\w:%\\-]))++"""
_TOKEN = re.compile(
    rf"""\#[^\r\n]*+
    | (?:\"\"\"(?:[^"\\]|\\.|"(?!""))*+\"\"\" | '''(?:[^'\\]|\\.|'(?!''))*+'''
       | "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+')
      (?:\s*@[\w-]+ | \s*\^\^\s*(?:<[^>]*+>|{_WORD}))?
    | << | >> | <[^<>]*+> | {_WORD} | \S""",
    re.VERBOSE | re.DOTALL,
)
_OPENERS, _CLOSERS = {"[", "(", "<<", "{"}, {"]", ")", ">>", "}"}


@dataclass(frozen=True, slots=True)
class _Span:
    start: int
    end: int


@dataclass(slots=True)
class _Pair:
    """A predicate with its objects. `end` is past the semicolon that follows them, if one does."""

    predicate: _Span
    objects: list[_Span] = field(default_factory=list)
    end: int = 0


@dataclass(slots=True)
class _Statement:
    """`directives` is the text of those since the statement before."""

    directives: str
    subject: _Span
    pairs: list[_Pair] = field(default_factory=list)
    end: int = 0


def check_depth(text: str) -> None:
    """The parser recurses into quoted triples."""
    if "<<" in text:
        for _ in _terms(text):
            pass


def _terms(text: str) -> Iterator[_Span]:
    """Each term and mark outside brackets. A bracketed group counts as one term."""
    depth = start = 0
    for token in _TOKEN.finditer(text):
        word = token[0]
        start = start if depth else token.start()
        if word in _OPENERS:
            check_nesting(depth := depth + 1)
        elif word in _CLOSERS:
            depth -= 1
        if not depth and word[0] != "#":
            yield _Span(start, token.end())


def _statements(text: str) -> Iterator[_Statement]:
    terms, directives = _terms(text), ""
    for first in terms:
        word = text[first.start : first.end].lower()
        if arguments := {"@prefix": 3, "prefix": 2, "@base": 2, "base": 1, "@version": 2, "version": 1}.get(word):
            directives += text[first.start : [next(terms) for _ in range(arguments)][-1].end] + "\n"
            continue
        statement, directives = _Statement(directives, first), ""
        pair = None
        for term in terms:
            mark = text[term.start] if term.end - term.start == 1 else ""
            if mark == ".":
                statement.end = term.end
                break
            if mark == ";":
                statement.pairs[-1].end, pair = term.end, None
            elif not pair:
                statement.pairs.append(pair := _Pair(term))
            elif mark != ",":
                pair.objects.append(term)
        yield statement


def _parse(text: str) -> pyoxigraph.QuadParser:
    return pyoxigraph.parse(text, RdfFormat.TURTLE, base_iri=LOCAL, lenient=True)


def _is_plain(term: str) -> bool:
    return not term.startswith(("[", "(", "<<", "{", "~"))


@dataclass(frozen=True)
class Style:
    """`indent` is None where each statement is one full triple."""

    prefixes: Mapping[str, str]
    indent: str | None = "    "
    newline: str = "\n"

    def iri(self, iri: str) -> str:
        for prefix, namespace in self.prefixes.items():
            if iri.startswith(namespace) and re.fullmatch(r"\w(?:[\w.-]*[\w-])?", iri[len(namespace) :], re.ASCII):
                return f"{prefix}:{iri[len(namespace) :]}"
        return f"<{iri}>"

    def term(self, term: Term) -> str:
        if isinstance(term, NamedNode):
            return self.iri(term.value)
        return "true" if term == Literal(True) and self.indent is not None else str(term)

    def pair(self, predicate: str, term: Term) -> str:
        return f"{'a' if predicate == TYPE and self.indent is not None else self.iri(predicate)} {self.term(term)}"

    def statement(self, subject: str, values: Iterable[tuple[str, Term]]) -> str:
        pairs = [self.pair(predicate, term) for predicate, term in values]
        if self.indent is None:
            return "".join(f"{self.iri(subject)} {pair} .{self.newline}" for pair in pairs)
        return f"{self.newline}{self.iri(subject)} {f' ;{self.newline}{self.indent}'.join(pairs)} .{self.newline}"


def edit(source: Source, changes: Changes) -> str:
    text = source.text
    statements = list(_statements(text))

    def words(span: _Span) -> str:
        return text[span.start : span.end]

    subjects = (words(s.subject) if _is_plain(words(s.subject)) else "_:other" for s in statements)
    probe = "".join(f"{s.directives}{subject} a <a:a> .\n" for s, subject in zip(statements, subjects, strict=True))
    owners = [quad.subject.value if isinstance(quad.subject, NamedNode) else "" for quad in _parse(probe)]
    parts, spans = [], []
    for statement, owner in zip(statements, owners, strict=True):
        parts.append(statement.directives)
        for pair in statement.pairs if owner in changes else ():
            plain = [span for span in pair.objects if _is_plain(words(span))]
            parts += [f"_:it {words(pair.predicate)} {words(span)} .\n" for span in plain]
            spans += plain
    meanings = dict(zip(spans, _parse("".join(parts)), strict=True))

    head = _parse(statements[0].directives)
    list(head)
    indents = (indentation(text, pair.predicate.start) for statement in statements for pair in statement.pairs[1:])
    flat = not statements[0].directives and all(len(statement.pairs) == 1 for statement in statements)
    style = Style(head.prefixes, None if flat else next(filter(None, indents), "    "), source.newline)

    pending = {
        subject: [(c.predicate, c.new) for c in items if c.new and not c.old] for subject, items in changes.items()
    }
    splices: list[Splice] = []
    for statement, owner in zip(statements, owners, strict=True):
        if owner in changes:
            splices += _edit_statement(text, statement, changes[owner], meanings, style, pending[owner])
    tail = "".join(style.statement(subject, values) for subject, values in pending.items() if values)
    ended = text.endswith(("\n", "\r")) or not tail
    return splice(text, splices) + (tail if ended else source.newline + tail.removesuffix(source.newline))


def _edit_statement(
    text: str,
    statement: _Statement,
    changes: Sequence[Change],
    meanings: Mapping[_Span, Quad],
    style: Style,
    pending: list[tuple[str, Term]],
) -> Iterator[Splice]:
    """Takes the `pending` additions too, if they fit in as lines of their own."""
    replacements = {(change.predicate, change.old): change.new for change in changes if change.old}
    kept: list[_Pair] = []
    emptied: list[_Pair] = []
    for pair in statement.pairs:
        staying = []
        for span in pair.objects:
            quad = meanings.get(span)
            key = (quad.predicate.value, quad.object) if quad and isinstance(quad.object, NamedNode | Literal) else None
            if key not in replacements or key is None:
                staying.append(span)
            elif new := replacements[key]:
                staying.append(span)
                yield Splice(span.start, span.end, style.term(new))
        (kept if staying else emptied).append(pair)
        stays = set(staying)
        for n, span in enumerate(pair.objects if staying else ()):
            if span not in stays:
                before_last = span.start < staying[-1].start
                yield (
                    Splice(span.start, pair.objects[n + 1].start)
                    if before_last
                    else Splice(pair.objects[n - 1].end, span.end)
                )
    if not kept:
        yield deletion(text, statement.subject.start, statement.end)
        return
    for pair in emptied:
        if pair.predicate.start < kept[-1].predicate.start or pair.end:
            yield deletion(text, pair.predicate.start, pair.end)
        else:
            # The last pair shares its line with the full stop, which a dangling semicolon may precede.
            yield Splice(pair.predicate.start, pair.objects[-1].end)
    if (indent := indentation(text, kept[-1].predicate.start)) is not None:
        lines = "".join(f"{indent}{style.pair(predicate, term)} ;{style.newline}" for predicate, term in pending)
        yield Splice(kept[-1].predicate.start - len(indent), kept[-1].predicate.start - len(indent), lines)
        pending.clear()
