"""What the usual names of table columns and JSON keys mean."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from taxograft.formats.sources import FormatError

type Rows = Sequence[Sequence[str]]

HEAD_ROWS = 40
_TITLE_ROWS = 6
NATIVE_HEADER = ("id", "name", "parents", "definition", "synonyms")
ROLES = ("id", "name", "parent", "children", "level", "path", "code", "depth", "definition", "synonyms")
# A column that a table of codes gains when a concept's place no longer follows from its code.
OVERRIDE = "Parent override"

_ID = r"(?:id|identifier|identifiant|uri|iri|uid|uuid|gid|tid|curie|key|code|codigo|notation|number|nr|no|slug)s?"
_NAME = (
    r"(?:pref(?:erred)? ?(?:label|term|name)|name|label|lbl|title|term|text|heading|descriptor|display"
    r"|bezeichnung|nom|libelle|nombre|nome|naam|名称)s?"
)
_THING = (
    r"(?:concept|candidate|category|topic|class|node|subject|keyword|tag|item|product|entity|value"
    r"|kategorie|categorie)s?"
)
_PARENT = (
    r"(?:parent|broader|bt|hypernym|super ?(?:class|category)|sub ?(?:class|type) ?of|is ?a|child of"
    r"|oberbegriff|padre|pid)(?:e?s)?(?:id|code|name)?"
)
_RANK = (
    r"(?:(?:sub|main|top|major|minor|broad|detailed|unit|product) ?)*(?:category|class|group|department|division"
    r"|section|sector|segment|family|commodity|brick|industry|industry group|topic|theme|domain|field|discipline|area"
    r"|type|occupation|kingdom|phylum|order|genus|species|(?:haupt|ober|unter)?kategorie)"
)
_LEVEL = rf"(?:.* )?(?:(?:level|tier|lvl|l|cat|layer|ebene|niveau|nivel|{_RANK}) (\d{{1,2}}))"
# These describe a web page, the sorting or something attached, whatever follows them.
_ASIDE = re.compile(r"(?:meta|seo|page|image|icon|file|url|attribute|seq|row|line|sort) .*|lang(?:uage)? ?code")
_LANGUAGES = "en de fr es it pt nl sv da fi pl cs ru uk zh ja ko ar tr el hu ro bg he".split()  # noqa: SIM905

# The first pattern that matches gives the role. Among columns of one role, the earliest pattern wins.
_MEANINGS = [
    (role, re.compile(pattern))
    for role, pattern in [
        ("override", OVERRIDE.lower()),
        ("parent", rf"(?:direct |primary )?{_PARENT} (?:\w+ ){{0,2}}{_ID}(?: \d)?"),
        ("parent name", rf"{_PARENT} (?:\w+ )?{_NAME}"),
        ("parent", rf"(?:\w+ )?{_PARENT}(?: {_THING})?(?: \d)?"),
        ("children", r"children(?: \w+)?|childs|(?:child|narrower) \w+s|sub ?(?:categories|classes|topics|terms)"),
        ("id", rf"(?:child|narrower|hyponym) (?:\w+ )?{_ID}"),
        ("child", rf"(?:child|narrower|hyponym|nt)(?: (?:{_NAME}|{_THING}))?"),
        ("synonyms", r"(?:\w+ )?(?:synonyms?|alias(?:es)?|alt(?:ernat\w+)? ?(?:label|name|term)s?|uf|use[d]? for)"),
        ("definition", r"(?:\w+ )?def(?:inition)?s?"),
        ("path", r"(?:\w+ )*(?:path|breadcrumbs?|hierarchy|lineage)|full ?name"),
        ("depth", r"(?:\w+ )?(?:level|depth|indent|tier)"),
        ("obsolete", r"(?:is )?(?:obsolete|deprecated|retired)(?: date| on| at)?"),
        ("status", r"status"),
        ("id", r"(?:unique )?id"),
        ("id", rf"(?:{_THING} ?|term ?)(?:id|uri|iri|code)"),
        ("id", r"identifier|uri|iri|code"),
        ("id", rf"(?!order)(?:\w+ )*{_ID}|\w+code"),
        ("name", r"pref(?:erred)? ?(?:label|term|name)|name"),
        ("name", _NAME),
        ("name", rf"(?:\w+ )*{_NAME}|{_THING}name"),
        ("name", _THING),
        ("name", ""),
        (
            "definition",
            r"(?:\w+ )*(?:description|desc|beschreibung|descripcion)(?: value)?|gloss|comment|scope ?notes?|meaning",
        ),
        ("end", r"source|from"),
        ("end", r"target|to"),
    ]
]
_PLAIN = re.compile(
    rf"(?:(?:{_THING}|new) )?(?:(?!(?:label|text|title)s){_NAME}|path|id|code|parent|definition)"
    r"|(?:new )?(?:concept|candidate|category|keyword)s?|product"
)
_TIER = re.compile(
    rf"({_LEVEL}|{_RANK}|(?:sub )?(?:major|minor))"
    rf"(?: (?:(?P<id>(?:news )?{_ID})|{_NAME}|(?P<text>description|desc|definition)))?"
)


@dataclass(frozen=True)
class Meaning:
    role: str
    rank: int
    language: str = ""


@dataclass(frozen=True)
class Tier:
    """A header such as "Level 2 ID" or "Subcategory". `part` is id, name or text."""

    stem: str
    number: int | None
    part: str


def _words(header: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", header[:80]) if not unicodedata.combining(c))
    plain = re.sub(r"^\W*(?:skos|rdfs|dc|dct|dcterms|owl|obo):|\(s\)|\((?:optional|required)\)", "", plain)
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain).lower())


@lru_cache(maxsize=4096)
def meaning(header: str) -> Meaning | None:
    words = _words(re.sub(r"(?<=\b[a-z]{2})[-_][A-Z]{2}\b", "", header))
    if not 0 < len(words) <= 5 or ">" in header:
        return None
    # A language alone heads the names in that language.
    language = words.pop() if words[-1] in _LANGUAGES else ""
    text = " ".join(words)
    found = (Meaning(role, rank, language) for rank, (role, form) in enumerate(_MEANINGS) if form.fullmatch(text))
    return next(found, None) if not _ASIDE.fullmatch(text) else None


def role_of(header: str) -> str | None:
    return found.role if (found := meaning(header)) else None


def rank_of(header: str) -> int:
    """The lower, the better a header suits its role."""
    return found.rank if (found := meaning(header)) else len(_MEANINGS)


def is_plain(header: str) -> bool:
    """Whether it is so bare a header that no concept is likely to be named so."""
    return bool(_PLAIN.fullmatch(" ".join(_words(header))))


@lru_cache(maxsize=4096)
def tier(header: str) -> Tier | None:
    match = _TIER.fullmatch(" ".join(_words(header)))
    if not match:
        return None
    return Tier(
        match[1], int(match[2]) if match[2] else None, "id" if match["id"] else "text" if match["text"] else "name"
    )


def given_roles(option: str | None) -> dict[str, list[str]]:
    """Parses the `columns` option into the columns of each role."""
    roles: dict[str, list[str]] = {}
    for pair in filter(str.strip, (option or "").split(",")):
        role, _, column = (part.strip() for part in pair.partition("="))
        role = {"parents": "parent", "levels": "level"}.get(role.lower(), role.lower())
        if role not in ROLES or not column:
            raise FormatError(f"--columns has {pair!r}. Write ROLE=COLUMN, with a role among {', '.join(ROLES)}.")
        roles.setdefault(role, []).append(column)
    return roles


def says_obsolete(role: str, value: str) -> bool:
    marks = r"true|yes|y|1|x|[12]\d{3}-\d\d-\d\d.*" if role == "obsolete" else "obsolete|deprecated|retired|deleted"
    return bool(re.fullmatch(marks, value.strip().lower()))


def find_header(rows: Rows) -> int | None:
    """The early row with the most kinds of known header. One alone counts only atop its column, and if it is plain."""
    head = [[text.strip() for text in row] for row in rows[:HEAD_ROWS]]
    widths = [sum(map(bool, row)) for row in head]
    scores = [len(set(map(_kind, row)) - {None}) for row in head]
    for n in sorted(range(len(head)), key=lambda n: -scores[n]):
        if scores[n] > 1 and not _is_data(head, n):
            return n
    first = next((n for n, width in enumerate(widths) if width >= min(max(widths), 2) > 0), None)
    if first is None:
        return None
    # Above a lone column, only an empty row tells a title from a first name, unless the header is the native one.
    lone = [n for n, width in enumerate(widths[:_TITLE_ROWS]) if width == 1]
    titled = [n for n in lone if (n and max(widths) == 1 and not widths[n - 1]) or head[n][0].lower() == "name"]
    return next((n for n in (first, *titled) if any(map(is_plain, head[n]))), None)


def count_title_rows(rows: Rows, header: int | None) -> int:
    """Above a table with no header, a lone cell is a title if no row continues it and no root stands as it does."""
    for n in range(min(_TITLE_ROWS, len(rows) - 1), 0, -1):
        titles, body = [row for row in rows[:n] if any(row)], [row for row in rows[n:] if any(row)]
        if not titles or any(any(row[1:]) for row in titles) or not any(rows[n]) or not rows[n][0]:
            continue
        if (header is not None and (header >= n or role_of(rows[header][0]) != "name")) or min(map(len, body)) < 2:
            continue
        starts = tuple(row[0] for row in titles)
        roots = [row for row in body if not any(row[1:])]
        apart = not any(rows[n - 1]) or len(titles[-1]) == 1 or not roots
        if apart and len(roots) < len(body) and not any(row[0].startswith(starts) for row in body):
            return n
    return 0


def _kind(header: str) -> object:
    """Two words for a name, as in "Labels, Tags", are of one kind."""
    found = meaning(header)
    return tier(header) or (found.language if found and found.role == "name" else found)


def _is_data(head: Rows, index: int) -> bool:
    """Concepts have names like "Name Tags" too, but their rows begin with an id or a path, or follow others as full."""
    row = [text for text in head[index] if text]
    above = sum(sum(map(bool, other)) >= len(row) - 1 > 0 for other in head[:index])
    unknown = sum(_kind(text) is None for text in row)
    doubtful = row[0].isdecimal() or " > " in row[0] or (above > 1 and 4 * unknown > len(row))
    return doubtful and not any(map(is_plain, row))
