"""Sheets of XLSX, ODS and XLS workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from datetime import datetime, time

from python_calamine import CalamineError, SheetTypeEnum, SheetVisibleEnum, load_workbook

from taxograft.formats import markup, sheet_xml
from taxograft.formats.grids import Row
from taxograft.formats.records import Note
from taxograft.formats.sources import MAX_CELLS, MAX_UNPACKED_BYTES, FormatError, Source


class Workbook:
    """`sheets` are the names of the visible sheets, or the one that the options ask for."""

    def __init__(self, source: Source) -> None:
        self.data = source.data
        self.parts: dict[str, bytes] = {}
        try:
            if source.data.startswith(b"PK"):
                self._unpack()
            self._book = load_workbook(io.BytesIO(source.data))
        except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
            raise FormatError(
                f"this is no workbook that can be opened ({error}). If it is an archive, unpack it; "
                "if it has a password, save it without."
            ) from error
        self.format = "ods" if "content.xml" in self.parts else "xlsx" if "xl/workbook.xml" in self.parts else "xls"
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if wanted := source.options.sheet:
            self.sheets = [sheet.name for sheet in sheets if sheet.name.casefold() == wanted.casefold()]
            if not self.sheets:
                raise FormatError(f"no sheet is named {wanted!r}. The sheets are {', '.join(s.name for s in sheets)}.")
        self._footnoted = self._footnote_marks()

    def _unpack(self) -> None:
        with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise FormatError(f"the workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MiB.")
            self.parts = {name: archive.read(name) for name in archive.namelist()}
        for name, data in self.parts.items():
            if re.fullmatch(r"content\.xml|xl/worksheets/[^/]+\.xml", name):
                # The library allocates the whole rectangle up to the last cell, however empty it is.
                extent = sheet_xml.Extent()
                markup.scan(data.decode(errors="replace"), extent.note)
                if extent.cells > MAX_CELLS:
                    raise FormatError(f"a sheet spans more than the limit of {MAX_CELLS:,} cells. Clear its far cells.")

    def _footnote_marks(self) -> dict[str, str]:
        """Texts that end in a raised capital or asterisk, such as NAICS titles, each with its form without."""
        marked = {}
        for name, data in self.parts.items():
            if re.match(r"xl/(?:sharedStrings|worksheets/)", name) and b"superscript" in data:
                root = sheet_xml.open_part(self.parts, name)[1]
                for item in (*root.find("si"), *root.find("is")):
                    runs = list(item.find("r"))
                    words = ["".join(part.text for part in run.find("t")) for run in runs]
                    last = max((n for n, text in enumerate(words) if text.strip()), default=0)
                    if last and re.fullmatch(r"\s*[A-Z*†‡]\s*", words[last]) and _is_raised(runs[last]):
                        marked["".join(words).strip()] = "".join(words[:last])
        return marked

    def rows(self, sheet: str, notes: list[Note]) -> list[list[str]]:
        try:
            values = self._book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(skip_empty_area=False)
        except CalamineError as error:
            raise FormatError(f"the sheet {sheet!r} is damaged ({error}).") from error
        rows = [[_text(value) for value in row] for row in values]
        if count := sum(text.strip() in self._footnoted for row in rows for text in row) if self._footnoted else 0:
            notes.append(Note("file", f"cells that end in a raised footnote mark: {count:,}; they are read without it"))
            return [[self._footnoted.get(text.strip(), text) for text in row] for row in rows]
        return rows

    def repack(self, changed: dict[str, str]) -> bytes:
        packed = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(self.data)) as old, zipfile.ZipFile(packed, "w") as new:
            for member in old.infolist():
                name = member.filename
                new.writestr(member, changed[name].encode() if name in changed else self.parts[name])
        return packed.getvalue()


def _is_raised(run: markup.Element) -> bool:
    return any(way.attributes.get("val") == "superscript" for way in run.find("vertAlign"))


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


class SheetGrid:
    def __init__(self, workbook: Workbook, sheet: str, notes: list[Note]) -> None:
        self._workbook, self.sheet, self.format = workbook, sheet, workbook.format
        self.rows = workbook.rows(sheet, notes)
        self.movable = sheet_xml.is_movable(workbook.parts)

    def where(self, index: int) -> str:
        return f"row {index + 1}"

    def write(self, rows: Sequence[Row]) -> bytes:
        if self.format == "xls":
            raise FormatError("this kind of workbook cannot be changed, as XLSX and ODS can")
        if not self.movable:
            # A removed row is left empty, so that no other row shifts.
            kept = {row.origin: row for row in rows if not row.is_new}
            rows = [kept.get(n, Row(n, is_new=True)) for n in range(len(self.rows))] + [r for r in rows if r.is_new]
        patch = sheet_xml.patch_ods if self.format == "ods" else sheet_xml.patch_xlsx
        return self._workbook.repack(patch(self._workbook.parts, self.sheet, rows, len(self.rows)))
