"""CSV and its kin."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from taxograft.formats.grids import Row, filled, guard, unguard
from taxograft.formats.headers import HEAD_ROWS, meaning, tier
from taxograft.formats.sources import FormatError, Source


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    spaced: bool = False
    quoted: bool = True

    def read(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the number of lines read up to its end."""
        reader = csv.reader(
            lines,
            delimiter=self.delimiter,
            skipinitialspace=self.spaced,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=True,
        )
        done = 0
        try:
            for row in reader:
                done = reader.line_num
                yield done, [unguard(text) for text in row]
        except csv.Error as error:
            raise FormatError(
                f"line {done + 1} is not a table row ({error}). Close its quotes, and double those in a cell."
            ) from error


def sniff(lines: Sequence[str]) -> Dialect:
    """The delimiter that reveals the most known headers, or else the most rows of one width."""

    def score(delimiter: str) -> tuple[int, int]:
        rows = [
            row for line in lines[:HEAD_ROWS] for row in csv.reader([line[:4096].strip("\r\n")], delimiter=delimiter)
        ]
        known = max((sum(bool(meaning(text) or tier(text)) for text in row) for row in rows if len(row) > 1), default=0)
        return known if known > 1 else 0, max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    delimiter = max("\t,;|", key=score)
    # Below a first row without them, spaces are a name's indentation, unless they lead to a quote.
    head = [line for line in lines[:HEAD_ROWS] if delimiter in line]
    telling = head[:1] + [line for line in head if f'{delimiter} "' in line]
    spaced = any(line.count(delimiter + " ") == line.count(delimiter) for line in telling)
    return Dialect(delimiter, spaced)


def write_rows(rows: Iterable[Iterable[str]], delimiter: str, newline: str = "\n", quote_all: bool = False) -> str:
    text = io.StringIO()
    csv.writer(
        text, delimiter=delimiter, lineterminator=newline, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    ).writerows(map(guard, r) for r in rows)
    return text.getvalue()


class DelimitedGrid:
    movable = True

    def __init__(self, source: Source) -> None:
        self._source = source
        self._dialect = sniff(source.lines)
        self.format = "tsv" if self._dialect.delimiter == "\t" else "csv"
        try:
            read = list(self._dialect.read(source.lines))
        except FormatError:
            if self.format == "csv":
                raise
            # Most programs that write tabs never quote, so a quote is then part of the text.
            self._dialect = replace(self._dialect, quoted=False)
            read = list(self._dialect.read(source.lines))
        self.rows = [row for _, row in read]
        self._spans = list(pairwise([0, *(end for end, _ in read)]))

    def where(self, index: int) -> str:
        return f"line {self._spans[index][0] + 1}"

    def write(self, rows: Sequence[Row]) -> bytes:
        return self._source.join(map(self._spell, rows))

    def _spell(self, row: Row) -> str:
        text = "".join(self._source.lines[slice(*self._spans[row.origin])])
        if not row.cells:
            return text
        delimiter, cells = self._dialect.delimiter, filled(self, row)
        if not self._dialect.quoted:
            return delimiter.join(" ".join(guard(text).splitlines()).replace("\t", " ") for text in cells)
        quote_all = text.startswith('"') and text.count(f'"{delimiter}"') >= len(self.rows[row.origin]) - 1
        return write_rows([cells], delimiter, self._source.newline, quote_all)
