"""Works out how a column's numbers are written: their decimal mark, and their unit."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.common.options import DECIMAL_MARKS, DecimalMark
from treecompile.data.axes import AMBIGUOUS_NUMBER
from treecompile.data.raw import RawColumn, matching
from treecompile.ir import Column, Kind, cells

_WITH_A_POINT = ("$", "£", "¥", "₹")
"""Currencies that are written in front of a number with a decimal point."""


class WrittenNumbers:
    """What a column's distinct cells say when taken for numbers.

    Cells that differ only in their digits are written alike, so just one of them is looked at.
    """

    def __init__(self, raw: RawColumn) -> None:
        self.raw = raw
        shapes = RawColumn(raw.trimmed.str.replace_all("[2-9]", "1")).distinct
        self._shape_of = shapes.codes
        self._shapes = shapes.values.to_list()
        self._rows = np.bincount(shapes.codes, raw.distinct.counts * raw.present, len(self._shapes))
        parsed = [cells.number_readings(shape) for shape in self._shapes]
        self._units = [unit for unit, _ in parsed]
        self._readings = [readings for _, readings in parsed]

    @cached_property
    def units(self) -> Counter[str]:
        """The rows that have a number in each unit."""
        units = Counter[str]()
        for unit, readings, rows in zip(self._units, self._readings, self._rows, strict=True):
            if readings and rows:
                units[unit] += int(rows)
        return units

    def in_units(self, *units: str) -> NDArray[np.bool_]:
        """Which distinct cells are numbers in one of these."""
        pairs = zip(self._units, self._readings, strict=True)
        return np.array([bool(read) and unit in units for unit, read in pairs])[self._shape_of]

    @cached_property
    def shown_marks(self) -> Counter[str]:
        """The rows whose cells can only have each decimal mark."""
        marks = Counter[str]()
        for readings, rows in zip(self._readings, self._rows, strict=True):
            if len(readings) == 1 and rows:
                marks[next(iter(readings))] += int(rows)
        return marks

    @property
    def ambiguous(self) -> NDArray[np.bool_]:
        return np.array([len(set(each.values())) > 1 for each in self._readings])[self._shape_of]

    def decorated(self, decimal: str) -> bool:
        """Whether some number has more than digits, a sign, the decimal mark and its unit."""
        parts = zip(self._shapes, self._units, self._readings, strict=True)
        bare = (shape.replace(unit, "").strip() for shape, unit, readings in parts if readings)
        swap = str.maketrans(",.", ".,") if decimal == "," else {}
        return not all(cells.IS_PLAIN(text.translate(swap)) for text in bare)


@dataclass(frozen=True)
class NumberStyle:
    """What a whole table says of `1.234` and `1,234`, where their own column does not."""

    head: pl.DataFrame
    separator: str | None
    stated: DecimalMark

    @cached_property
    def mark(self) -> str:
        """The one decimal mark that the table's other columns show, if there is one."""
        marks = set[str]()
        for column in self.head:
            if column.dtype == pl.String and (raw := RawColumn(column)).present.any():
                written = WrittenNumbers(raw)
                if written.in_units(*written.units)[raw.present].all():
                    marks.update(written.shown_marks)
        return marks.pop() if len(marks) == 1 else ""

    @property
    def may_group_with_points(self) -> bool:
        """Where commas do not divide the cells, they are free to be decimal marks."""
        alone = self.separator is not None and self.head.width == 1
        return alone or self.separator in (";", "\t")

    def doubtful(self, trimmed: pl.Series) -> NDArray[np.bool_]:
        """The cells such as `1.500`, which in a file like this may well be thousands."""
        if not self.may_group_with_points:
            return np.zeros(len(trimmed), dtype=bool)
        # Semicolons go with decimal commas. Elsewhere, only a needless last zero raises the doubt.
        last_digit = "[0-9]" if self.separator == ";" else "0"
        return matching(trimmed, r"[+-]?[1-9][0-9]{0,2}\.[0-9]{2}" + last_digit)


def plain_column(name: str, numbers: NDArray[np.float64]) -> Column:
    """Whole numbers show no decimal mark, so a later `1,250` is not guessed at."""
    parts = (numbers[:1_000], numbers)
    return Column(name, Kind.NUMBER, decimal="." if any(map(has_fractions, parts)) else "")


def has_fractions(numbers: NDArray[np.float64]) -> bool:
    return bool((numbers > np.floor(numbers)).any())


def written_column(written: WrittenNumbers, unit: str, style: NumberStyle) -> Column:
    """Raises CellError where the decimal mark matters and nothing shows it."""
    raw, ambiguous, marks = written.raw, written.ambiguous, written.shown_marks
    decimal = DECIMAL_MARKS[style.stated]
    if not decimal and (len(marks) == 1 or (marks and not ambiguous.any())):
        decimal = max(sorted(marks), key=marks.__getitem__)
    elif not decimal and ambiguous.any():
        in_front = unit in _WITH_A_POINT and raw.trimmed.str.ends_with(unit).not_().all()
        if not marks:
            decimal = "." if in_front or raw.numbers is not None else style.mark
        plain = matching(raw.trimmed, f"{cells.PLAIN_NUMBER} ?({pl.escape_regex(unit)})?")
        without_unit = raw.trimmed.str.strip_suffix(unit).str.strip_chars()
        doubtful = ambiguous & (bool(marks) | ~plain | style.doubtful(without_unit))
        if not decimal and doubtful.any():
            raise raw.distinct.error(doubtful, AMBIGUOUS_NUMBER)
        decimal = decimal or "."
    decorated = written.decorated(decimal)
    return Column(raw.name, Kind.NUMBER, decimal=decimal, unit=unit, decorated=decorated)


def is_symbol(unit: str) -> bool:
    return unit == "%" or bool(re.fullmatch(cells.CURRENCY, unit))
