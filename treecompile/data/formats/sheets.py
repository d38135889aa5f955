"""One sheet of a workbook: each cell's text, and its number where it holds one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from treecompile.data.batch import check_width
from treecompile.ir.errors import DataError, did_you_mean


@dataclass(frozen=True)
class Sheet:
    name: str
    names: Sequence[str]
    """Of all the workbook's sheets."""
    texts: list[pl.Series]
    """Column by column, from row 1."""
    numbers: list[pl.Series]
    formulas: list[tuple[int, int]] = field(default_factory=list)
    """The row and column, from 0, of each formula."""
    unsaved: list[tuple[int, int]] = field(default_factory=list)
    """Those that have no saved value."""


def chosen_sheet(name: str, sheets: Sequence[str], wanted: str | None) -> str:
    if wanted is not None and wanted not in sheets:
        hint = did_you_mean(wanted, sheets)
        raise DataError(f'{name} has no sheet "{wanted}".{hint} It has: {", ".join(sheets)}.')
    return sheets[0] if wanted is None else wanted


def load_bare_values(name: str, content: bytes, wanted: str | None) -> Sheet:
    """For what openpyxl cannot open: xls, xlsb, ods and strict xlsx. Formats are not seen."""
    import fastexcel

    book = fastexcel.read_excel(content)
    chosen = chosen_sheet(name, book.sheet_names, wanted)
    rounded, floats = (
        book.load_sheet(chosen, header_row=None, skip_rows=0, dtypes=kind).to_polars()
        for kind in ("string", "float")
    )
    check_width(name, rounded.width)
    texts, numbers = [], []
    for text, number in zip(rounded, floats, strict=True):
        written = text.cast(pl.Float64, strict=False)
        text = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
        texts.append(number.cast(pl.String).zip_with((written != number).fill_null(False), text))
        numbers.append(number.set(written.is_null() | ~number.is_finite(), None))
    return Sheet(chosen, book.sheet_names, texts, numbers)
