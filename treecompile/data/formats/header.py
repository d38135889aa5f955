"""Finds the column names, and where the data starts, in a sheet that people laid out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from treecompile.common.options import ReadOptions
from treecompile.data.formats.first_rows import (
    Verdict,
    is_data,
    is_second_header,
    rows_of_types,
)
from treecompile.ir.errors import DataError

_HEAD_ROWS = 500

Records = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    rows_above_data: int
    headings: dict[str, str]
    notes: list[str]

    @property
    def names(self) -> list[str]:
        return list(self.headings)

    @cached_property
    def named_width(self) -> int:
        return _extent(list(self.headings.values()))


def head_rows(options: ReadOptions) -> int:
    """How many rows `find_header` can use."""
    return (options.header_row or 0) + _HEAD_ROWS


def find_header(name: str, records: Records, options: ReadOptions) -> Header:
    """`records` are the first rows, blank ones too. An option leaves nothing to guess."""
    filled = {row: cells for row, cells in enumerate(records, 1) if _extent(cells)}
    if not filled:
        raise DataError(f"{name} is empty.")
    if options.no_header:
        return _numbered_columns(filled)
    if (row := options.header_row) is None:
        return _guessed(name, records, filled)
    if row not in filled:
        raise DataError(f"--header-row: row {row} of {name} is empty, or past its end.")
    return Header(row, _headings(name, row, filled[row]), [])


def _extent(cells: Sequence[str]) -> int:
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


def _numbered_columns(filled: dict[int, Sequence[str]]) -> Header:
    first = min(filled)
    used = max(map(_extent, filled.values()))
    # With no heading, the empty column after a closing separator is not taken for the class.
    headings = {
        f"x{index}": f"x{index}" if index <= used else ""
        for index in range(1, len(filled[first]) + 1)
    }
    return Header(first - 1, headings, [])


def _guessed(name: str, records: Records, filled: dict[int, Sequence[str]]) -> Header:
    widths = {row: sum(bool(cell.strip()) for cell in cells) for row, cells in filled.items()}
    usual = sorted(widths.values())[len(widths) // 2]
    # A title or a line of export details has a cell or two, and far fewer than a row of data.
    row = next(row for row, width in widths.items() if width > min(2, usual // 2))
    notes = []
    if row > min(filled):
        notes.append(
            f"The header is in row {row}; the title or notes above it were skipped. "
            "--header-row names another row."
        )
    typed = filled[row]
    last = row + rows_of_types([_trimmed(cells, len(typed)) for cells in records[row:]])
    if last > row:
        rows = f"row {last}" if last == row + 1 else f"rows {row + 1} and {last}"
        notes.append(f"Skipped the column types in {rows}. --header-row {row} reads them as data.")
    below = {at: cells for at, cells in filled.items() if at > last}
    if below and min(map(_extent, below.values())) > len(typed):
        raise DataError(
            f"{name}, row {row} has {len(typed)} cells, and the rows below have more. If it is "
            "a title or a note above the header, give --header-row; if it is the header, name "
            "every column, or give --separator."
        )
    data = [_trimmed(cells, len(typed)) for cells in below.values()]
    if last == row:
        notes += _check_names(name, row, _trimmed(typed, len(typed)), data)
    if below:
        notes += _check_first_data(name, row, min(below), data)
    return Header(last, _headings(name, row, typed), notes)


def _trimmed(cells: Sequence[str], width: int) -> list[str]:
    return [cell.strip() for cell in cells[:width]] + [""] * (width - len(cells))


def _check_names(name: str, row: int, names: list[str], data: Records) -> list[str]:
    verdict = is_data(names, data)
    if verdict is Verdict.YES:
        raise DataError(
            f"{name} seems to have no header: row {row} looks like data. If so, give --no-header, "
            f"and the columns are x1, x2 and so on. If it is the header, give --header-row {row}."
        )
    note = f"Row {row} was taken for the column names. If it is data, give --no-header."
    return [note] if verdict is Verdict.PERHAPS else []


def _check_first_data(name: str, header_row: int, row: int, data: Records) -> list[str]:
    verdict = is_second_header(data[0], data[1:])
    remedy = f"If it holds the column names, give --header-row {row}; if units, delete it."
    if verdict is Verdict.YES:
        raise DataError(
            f"{name}, row {row} looks like a second header row or a row of units. {remedy} "
            f"If it is data, give --header-row {header_row}."
        )
    note = f"Row {row} shares no value with the rows below, and was read as data. {remedy}"
    return [note] if verdict is Verdict.PERHAPS else []


def _headings(name: str, row: int, typed: Sequence[str]) -> dict[str, str]:
    names = [cell.strip() or f"(column {index})" for index, cell in enumerate(typed, 1)]
    [(commonest, times)] = Counter(names).most_common(1)
    if times > 1:
        raise DataError(
            f'{name}, row {row}: the column name "{commonest}" is a duplicate. Give each column '
            "its own name. If this row is not the header, give --header-row or --no-header."
        )
    return dict(zip(names, typed, strict=True))
