"""A column that has no kind yet. Most questions about it are asked of its distinct values."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.common.threads import lazy_property
from treecompile.data.batch import Batch, CellError
from treecompile.data.typed import count_codes
from treecompile.ir.cells import MISSING_MARKERS, as_text
from treecompile.ir.errors import shortened

TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)


class Distinct(NamedTuple):
    values: pl.Series
    """Text, with "" for a missing cell."""
    counts: NDArray[np.intp]
    codes: NDArray[Any]
    """For each row, its index in `values`."""

    def error(self, bad: NDArray[np.bool_], problem: str) -> CellError:
        """About the first row that holds a bad value. `{}` in `problem` stands for the cell."""
        row = int(bad[self.codes].argmax())
        cell = self.values[int(self.codes[row])]
        return CellError(row, problem.replace("{}", f'"{shortened(cell)}"', 1))


class RawColumn:
    def __init__(self, series: pl.Series, numbers: pl.Series | None = None) -> None:
        self.series = series
        self.numbers = numbers
        """As in `Batch.numbers`."""
        self.name = series.name
        self.is_text = series.dtype in (*TEXT_TYPES, pl.Null)

    @classmethod
    def of(cls, batch: Batch, name: str) -> "RawColumn":
        return cls(batch.column(name), batch.numbers.get(name))

    @lazy_property
    def distinct(self) -> Distinct:
        values, codes = _factorize(self.series)
        counts = count_codes(codes, len(values))
        if not counts.all():
            used = counts > 0
            values, counts, codes = values.filter(used), counts[used], (used.cumsum() - 1)[codes]
        return Distinct(values, counts, codes)

    @property
    def counts(self) -> Counter[str]:
        """Rows by distinct value."""
        counts = Counter[str]()
        for value, rows in zip(
            self.distinct.values.to_list(), self.distinct.counts.tolist(), strict=True
        ):
            counts[value] += rows  # "" can stand twice: for itself, and for null
        return counts

    @lazy_property
    def trimmed(self) -> pl.Series:
        """The distinct values without the spaces round them."""
        return self.distinct.values.str.strip_chars()

    @lazy_property
    def present(self) -> NDArray[np.bool_]:
        """Which distinct values are not markers of a missing number, date or truth value."""
        return ~is_marker(self.trimmed).to_numpy()

    @lazy_property
    def plain_numbers(self) -> NDArray[np.float64] | None:
        """The quick way through a long column of text that is all plain numbers and markers."""
        if self.series.dtype != pl.String or _plain_numbers(self.series.head(100)) is None:
            return None
        return _plain_numbers(self.series)


def is_marker(trimmed: pl.Series) -> pl.Series:
    return trimmed.str.to_lowercase().is_in(sorted(MISSING_MARKERS))


def matching(text: pl.Series, pattern: str) -> NDArray[np.bool_]:
    return text.str.contains(f"^(?:{pattern})$").to_numpy()


def _plain_numbers(text: pl.Series) -> NDArray[np.float64] | None:
    numbers = text.cast(pl.Float64, strict=False).to_numpy()
    finite = np.isfinite(numbers)
    if len(text) - np.count_nonzero(finite) == text.null_count():
        return numbers
    odd = text.filter(~finite).drop_nulls()
    if (
        is_marker(odd.head(100).str.strip_chars()).all()
        and is_marker(odd.unique().str.strip_chars()).all()
    ):
        return numbers
    stripped = text.str.strip_chars()
    return None if stripped.equals(text) else _plain_numbers(stripped)


def _factorize(series: pl.Series) -> tuple[pl.Series, NDArray[Any]]:
    if series.dtype in (pl.String, pl.Categorical, pl.Null):
        # Categories of its own keep the codes dense, and the user's text out of a global table.
        categories = pl.Categories.random()
        series = series.cast(pl.String).cast(pl.Categorical(categories))
        values = categories.to_series()
    elif isinstance(series.dtype, pl.Enum):
        values = series.dtype.categories
    elif series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        return _factorize(pl.Series([as_text(cell) for cell in series.to_list()], dtype=pl.String))
    else:
        seen = series.drop_nulls().unique().sort()
        values = pl.Series([as_text(value) for value in seen.to_list()], dtype=pl.String)
        series = series.rank("dense") - 1
    codes = series.to_physical()
    if codes.has_nulls():
        codes = codes.cast(pl.UInt32).fill_null(len(values))
        values = pl.concat([values.alias(""), pl.Series([""])])
    return values, codes.to_numpy()
