"""The user's file, the options that say how to read it, and the limits on it."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

from taxograft_models.errors import TaxograftError

MAX_FILE_BYTES = 256 * 2**20
MAX_UNPACKED_BYTES = 512 * 2**20
MAX_CELLS = 20_000_000
MAX_LINE_LENGTH = 1_000_000
MAX_NESTING = 200

# How ZIP files (XLSX, ODS) and OLE files (XLS) begin.
WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

# Where a file has no ids, the path of a concept is its id.
PATH_SEPARATOR = " > "


class FormatError(TaxograftError):
    """A file cannot be read, or cannot hold what is to be written into it."""


def _option(help: str) -> str | None:
    return field(default=None, metadata={"help": help})


@dataclass(frozen=True)
class ReadOptions:
    language: str | None = _option("Language of the labels, such as fr. Default: English, else the commonest.")
    columns: str | None = _option(
        "Roles of a table's columns or a JSON record's keys, such as id=Code,name=Title,parent=3. "
        "Roles: id, name, parent, children, level (repeat it), path, code, depth, definition, synonyms."
    )
    sheet: str | None = _option("Sheet of a workbook. Default: the one that holds a taxonomy.")
    encoding: str | None = _option("Text encoding of a file that is not Unicode, such as cp1252.")
    syntax: str | None = _option(
        "Syntax of a text file whose name and content mislead: table, list, json, obo, turtle or rdfxml."
    )


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes = field(repr=False)
    options: ReadOptions = ReadOptions()

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def encoding(self) -> str:
        return self.options.encoding or json.detect_encoding(self.data)

    @cached_property
    def text(self) -> str:
        with decoding():
            return self.data.decode(self.encoding)

    @cached_property
    def newline(self) -> str:
        match = re.search(r"\r\n|\r|\n", self.text)
        return match[0] if match else "\n"

    @cached_property
    def lines(self) -> list[str]:
        """With their endings. `str.splitlines` would also break at characters that labels may hold."""
        return io.StringIO(self.text, newline="").readlines()

    def join(self, lines: Iterable[str]) -> bytes:
        """Ends the lines that lack an ending, except the last if the file's own last line does."""
        text = "".join(line if line.endswith(("\n", "\r")) else line + self.newline for line in lines)
        return self.encode(text if self.text.endswith(("\n", "\r")) else text.removesuffix(self.newline))

    def encode(self, text: str) -> bytes:
        try:
            return text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise FormatError(
                f"{text[error.start]!r} cannot be written in {self.encoding}. Save the file as UTF-8 and import it."
            ) from error


@contextmanager
def decoding() -> Iterator[None]:
    """Rewords a failure to turn bytes into text."""
    try:
        yield
    except UnicodeDecodeError as error:
        near = error.object[max(error.start - 20, 0) : error.end + 20].decode(errors="replace")
        raise FormatError(
            f"the text near {near!r} is not {error.encoding.upper()}. Save the file as UTF-8, "
            "or name its encoding, such as --encoding cp1252 for Excel's plain CSV."
        ) from error
    except KeyError, IndexError:
        raise
    except LookupError as error:
        raise FormatError(f"{error}. Give --encoding a name such as cp1252.") from error


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Puts the file's name before the message of any refusal."""
    try:
        yield
    except FormatError as error:
        raise FormatError(f"{name}: {error}") from error


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise FormatError(f"the file is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB. Split it.")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise FormatError(f"the file nests deeper than the limit of {MAX_NESTING} levels. List parents by id instead.")
