"""A decision table or a scorecard as an Excel workbook, laid out to be read and edited."""

import io
import math
import re
import textwrap
import zipfile
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from datetime import datetime
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.writer.excel import ExcelWriter

from treecompile.ir.errors import LimitError, OptionError
from treecompile.lowering import sentences, wording
from treecompile.lowering import sheet_words as words
from treecompile.lowering.lowered import Lowered
from treecompile.targets.workbook_cells import Content, Field, fields_of, number_cell, result_cell

_MOST_CHARACTERS = 32_767
"""In a cell of Excel's."""
_WIDEST, _WIDE_SENTENCES = 36, 120
_LINE_HEIGHT, _TALLEST = 15, 409
_MOST_CELLS = 500_000
_SPARE_ROWS = 1_000
_HEADING_COLOURS = {"key": "44546A", "test": "1F4E79", "result": "2E6B4F", "figure": "6B6B6B"}
_GREY = Font(name="Calibri", size=11, color="6B6B6B")
_BOLD = Font(name="Calibri", size=11, bold=True)
_LINE = Side("thin", color="D0D5DB")
_HOW_TO_EDIT = (
    'Write tests as in rule text: > 30, between 1000 and 5000, is "North", is one of "a", "b", '
    "is missing."
)


def workbook_of(view: Lowered) -> bytes:
    if view.is_ensemble:
        raise OptionError(
            f"A workbook holds one tree, rule list or scorecard, and this is {view.size}. "
            "Use --to html for a summary, or --to rules."
        )
    book = Workbook()
    sheet = book.active
    sheet.title = words.RULES_SHEET
    fields, top = fields_of(view), _introduce(sheet, view)
    if (cells := len(fields) * len(fields[0].cells)) > _MOST_CELLS:
        raise LimitError(
            f"A workbook may have {_MOST_CELLS:,} cells, and this needs {cells:,}. Use --to rules."
        )
    for column, field in enumerate(fields, 1):
        _fill_column(sheet, top, column, field)
    _lay_out(sheet, top, fields)
    _declare(book.create_sheet(words.DECLARATIONS_SHEET), view)
    own = book.create_sheet(words.OWN_SHEET)
    own.sheet_state = "hidden"
    if view.classes and not view.is_card:
        _offer_labels(sheet, own, view, top, fields)
    return _saved(book)


def _put(sheet: Any, row: int, column: int, content: Content) -> Any:
    cell = sheet.cell(row, column)
    if not isinstance(content, str):
        cell.value = content
    elif content:
        # Excel would read _x0041_ as an escape for A.
        text = re.sub(r"_(?=x[0-9a-fA-F]{4}_)", "_x005F_", content)
        if len(text) > _MOST_CHARACTERS:
            raise LimitError(
                f"A cell holds {_MOST_CHARACTERS:,} characters, and one would need {len(text):,}: "
                f"{content[:60]}... Use --to rules."
            )
        cell.value = text
        cell.data_type = "s"  # never a formula or an error, whatever it starts with
    return cell


def _introduce(sheet: Any, view: Lowered) -> int:
    """Fills the rows above the table, and returns that of its headings."""
    title = f"{'Scorecard' if view.is_card else 'Rules'} for {wording.plain(view.target)}"
    _put(sheet, 1, 1, title).font = Font(name="Calibri", size=14, bold=True)
    sheet.row_dimensions[1].height = 22
    if view.is_card:
        meaning = "Every rule that matches counts."
    else:
        meaning = (
            f"The first rule that matches decides, by {words.ORDER}. An empty test matches all."
        )
    figures = f" Grey figures are for the {view.counted_rows}." if view.counted else ""
    _put(sheet, 2, 1, meaning + figures).font = _GREY
    _put(sheet, 3, 1, _HOW_TO_EDIT).font = _GREY
    if view.ir.sum is None:
        return 5
    rows = [(words.START, number_cell(view.ir.sum.base[0]))]
    rows += [(words.RESULT, sentence) for sentence in view.conclusion]
    for row, (word, content) in enumerate(rows, 4):
        _put(sheet, row, 1, word).font = _BOLD
        _put(sheet, row, 2, content).alignment = Alignment(horizontal="left")
    return 5 + len(rows)


def _width(field: Field) -> int:
    longest = max((len(str(cell)) for cell in field.cells if cell is not None), default=0)
    if field.role == "figure":
        longest = min(longest, 10)  # shares are shown rounded
    return min(max(longest + 3, len(field.heading) + 6), _WIDEST)  # a heading has its button


def _fill_column(sheet: Any, top: int, column: int, field: Field) -> None:
    side = "left" if field.number_format == "@" else "center" if field.role == "key" else "right"
    heading = _put(sheet, top, column, field.heading)
    heading.font = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
    heading.fill = PatternFill("solid", fgColor=_HEADING_COLOURS[field.role])
    heading.alignment = Alignment("left", "center", wrap_text=True)
    dimensions = sheet.column_dimensions[get_column_letter(column)]
    dimensions.width = _width(field)
    # In a new row too, a typed `=5` or `1-5` must stay text, and 31 be 31%.
    dimensions.number_format = field.number_format
    first = sheet.cell(top + 1, column)
    first.number_format = field.number_format
    first.alignment = Alignment(side, "top", wrap_text=True)
    first.border = Border(_LINE, _LINE, _LINE, _LINE)
    if field.role == "result":
        first.font, first.fill = _BOLD, PatternFill("solid", fgColor="EAF4EE")
    elif field.role == "figure":
        first.font = _GREY
    for row, content in enumerate(field.cells, top + 1):
        _put(sheet, row, column, content)._style = copy(first._style)


def _lay_out(sheet: Any, top: int, fields: list[Field]) -> None:
    last = top + len(fields[0].cells)
    widths = list(map(_width, fields))
    for row, cells in enumerate(
        zip(*([each.heading, *each.cells] for each in fields), strict=True), top
    ):
        _make_room(sheet, row, max(map(_lines, cells, widths)))
    keys = sum(field.role == "key" for field in fields)
    sheet.freeze_panes = sheet.cell(top + 1, keys + 1)
    sheet.auto_filter.ref = f"A{top}:{get_column_letter(len(fields))}{last}"
    sheet.sheet_view.showGridLines = False
    sheet.print_title_rows = f"{top}:{top}"
    _fit_to_page(sheet)


def _lines(content: Content, width: int) -> int:
    fits = not isinstance(content, str) or len(content) < width
    return 1 if fits else len(textwrap.wrap(str(content), width - 1))


def _make_room(sheet: Any, row: int, lines: int) -> None:
    """LibreOffice does not make a row taller for wrapped text as it opens a file."""
    if lines > 1:
        sheet.row_dimensions[row].height = min(lines * _LINE_HEIGHT, _TALLEST)


def _fit_to_page(sheet: Any) -> None:
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0


def _declare(sheet: Any, view: Lowered) -> None:
    remark = "# What the rules rely on. These sentences count, as the rules do."
    _put(sheet, 1, 1, remark).font = _GREY
    sheet.column_dimensions["A"].width = _WIDE_SENTENCES
    for row, sentence in enumerate(_declarations(view), 2):
        _put(sheet, row, 1, sentence).alignment = Alignment(vertical="top", wrap_text=True)
        _make_room(sheet, row, _lines(sentence, _WIDE_SENTENCES))
    _fit_to_page(sheet)


def _declarations(view: Lowered) -> Iterator[str]:
    """A column with more values than a cell holds is declared in parts."""
    columns = {sentences.declaration(column): column for column in view.ir.tested_columns}
    for sentence in sentences.relied_on(view.ir, view.disjoint):
        if sentence not in columns or len(sentence) <= _MOST_CHARACTERS // 2:
            yield sentence
            continue
        column, parts = columns[sentence], math.ceil(4 * len(sentence) / _MOST_CHARACTERS)
        for part in range(parts):
            yield sentences.declaration(replace(column, values=column.values[part::parts]))


def _offer_labels(sheet: Any, own: Any, view: Lowered, top: int, fields: list[Field]) -> None:
    for row, label in enumerate(view.classes, 1):
        _put(own, row, 1, result_cell(label))
    choice = DataValidation(
        "list",
        f"{words.OWN_SHEET}!$A$1:$A${len(view.classes)}",
        allow_blank=True,
        showErrorMessage=True,
        errorStyle="warning",
        error="The model has no such class. Keep it as a new one?",
    )
    letter = get_column_letter([field.role for field in fields].index("result") + 1)
    choice.add(f"{letter}{top + 1}:{letter}{top + len(fields[0].cells) + _SPARE_ROWS}")
    sheet.add_data_validation(choice)


def _saved(book: Any) -> bytes:
    """With no time in it, so that a model always gives the same bytes."""
    book.properties.creator = "treecompile"
    book.properties.created = book.properties.modified = datetime(2000, 1, 1)
    dated, timeless = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(dated, "w")).save()
    if (size := dated.getbuffer().nbytes) > words.MOST_UNPACKED_BYTES:
        raise LimitError(f"This workbook, of {size >> 20} MB unpacked, could not be read back.")
    with zipfile.ZipFile(dated) as parts, zipfile.ZipFile(timeless, "w") as archive:
        for name in parts.namelist():
            archive.writestr(zipfile.ZipInfo(name), parts.read(name), zipfile.ZIP_DEFLATED)
    return timeless.getvalue()
