"""The cells of an xlsx workbook.

openpyxl finds the workbook's parts and knows its dates, but the cells are taken from the XML here.
Its own reading of them is slower, and gives either a formula or its value, so it takes two passes.
"""

import io
import re
import string
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TypeAlias
from xml.etree.ElementTree import Element, fromstring, iterparse

import polars as pl
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.xml.constants import ARC_STYLE, ARC_WORKBOOK, SHARED_STRINGS, SHEET_MAIN_NS

from treecompile.common.allocation import collector_paused
from treecompile.data.batch import check_width
from treecompile.data.formats.sheets import Sheet, chosen_sheet
from treecompile.data.formats.shown import number_text, time_text

_NAMESPACE = {"": SHEET_MAIN_NS}
_ROW, _VALUE, _FORMULA, _INLINE, _SHARED, _RUN, _TEXT = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "v", "f", "is", "si", "r", "t")
)
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f]|005[Ff])_")
"""How a control character is stored, or an underscore that could be taken for such an escape."""
_is_date_format = cache(is_date_format)

_Cell: TypeAlias = tuple[str | None, float | None]
"""Its text, and its number if it holds one."""
_EMPTY: _Cell = None, None


def is_xlsx(content: bytes) -> bool:
    """Of the usual kind. A "strict" one has other namespaces, which openpyxl does not know."""
    if not content.startswith(b"PK"):
        return False
    archive = zipfile.ZipFile(io.BytesIO(content))
    if ARC_WORKBOOK not in archive.namelist():
        return False
    return fromstring(archive.read(ARC_WORKBOOK)).tag == f"{{{SHEET_MAIN_NS}}}workbook"


@collector_paused()
def load_xlsx(name: str, content: bytes, wanted: str | None) -> Sheet:
    with warnings.catch_warnings(action="ignore"):  # about parts that it could not save again
        book = _Book(content)
    chosen = chosen_sheet(name, list(book.sheet_paths), wanted)
    read = lru_cache(maxsize=2**16)(book.cell)
    columns = defaultdict[int, dict[int, _Cell]](dict)
    formulas, unsaved = [], []
    for row, cells in book.rows(chosen):
        column = -1
        for cell in cells:
            if address := cell.get("r"):
                column = column_index_from_string(address.rstrip(string.digits)) - 1
            else:
                column += 1
            kind = cell.get("t", "n")
            stored = _text_in(cell.find(_INLINE)) if kind == "inlineStr" else cell.findtext(_VALUE)
            if stored:
                columns[column][row] = read(kind, cell.get("s", "0"), stored)
            if cell.find(_FORMULA) is not None:
                formulas.append((row, column))
                columns[column].setdefault(row, _EMPTY)
                if not stored and kind == "n":  # empty text is of another kind
                    unsaved.append((row, column))
    width = max(columns, default=-1) + 1
    height = max(map(max, columns.values()), default=-1) + 1
    check_width(name, width)
    texts, numbers = [], []
    for column in range(width):
        filled = [columns[column].get(row, _EMPTY) for row in range(height)]
        texts.append(pl.Series([text for text, _ in filled], dtype=pl.String))
        numbers.append(pl.Series([number for _, number in filled], dtype=pl.Float64))
    return Sheet(chosen, list(book.sheet_paths), texts, numbers, formulas, unsaved)


class _Book:
    def __init__(self, content: bytes) -> None:
        reader = ExcelReader(io.BytesIO(content), keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        self._archive, self._epoch = reader.archive, reader.wb.epoch
        self.sheet_paths = {
            sheet.name: part.target
            for sheet, part in reader.parser.find_sheets()
            if part.target in reader.valid_files and "chartsheet" not in part.Type
        }
        self._strings: list[str] = []
        if part := reader.package.find(SHARED_STRINGS):
            self._strings = list(map(_text_in, self._elements(part.PartName[1:], _SHARED)))
        self._formats = self._number_formats() if ARC_STYLE in reader.valid_files else {}

    def rows(self, sheet: str) -> Iterator[tuple[int, Element]]:
        """Each with its index. Empty rows need not be stored."""
        number = 0
        for row in self._elements(self.sheet_paths[sheet], _ROW):
            number = int(float(row.get("r", number + 1)))
            yield number - 1, row

    def cell(self, kind: str, style: str, stored: str) -> _Cell:
        if kind == "s":
            return self._strings[int(stored)], None
        if kind == "b":
            return "TRUE" if int(stored) else "FALSE", None
        form = self._formats.get(style, "General")
        if kind == "d":
            return time_text(from_ISO8601(stored), form), None
        if kind != "n":  # an error, or text that is not shared
            return stored if kind == "inlineStr" else _unescaped(stored), None
        number = int(stored) if stored.lstrip("-").isdigit() else float(stored)
        if not _is_date_format(form):
            return number_text(number, form), float(number)
        try:
            return time_text(from_excel(number, self._epoch, is_timedelta_format(form)), form), None
        except (OverflowError, ValueError):
            return "#VALUE!", None

    def _number_formats(self) -> dict[str, str]:
        """By the index of the style that has each."""
        styles = fromstring(self._archive.read(ARC_STYLE))
        by_id = {str(number): form for number, form in BUILTIN_FORMATS.items()}
        for own in styles.iterfind("numFmts/numFmt", _NAMESPACE):
            by_id[own.attrib["numFmtId"]] = own.get("formatCode") or "General"
        return {
            str(index): by_id.get(style.get("numFmtId", "0"), "General")
            for index, style in enumerate(styles.iterfind("cellXfs/xf", _NAMESPACE))
        }

    def _elements(self, path: str, tag: str) -> Iterator[Element]:
        with self._archive.open(path) as part:
            for _, element in iterparse(part):
                if element.tag == tag:
                    yield element
                    element.clear()


def _text_in(element: Element | None) -> str:
    """Text may be in runs, each with its own font. A guide to its pronunciation is left out."""
    if element is None:
        return ""
    return _unescaped("".join(run.findtext(_TEXT, "") for run in (element, *element.findall(_RUN))))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
