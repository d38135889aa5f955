"""Rows as they come from a file or a frame, before their columns are given a meaning."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.ir.errors import DataError, LimitError
from treecompile.ir.limits import MAX_COLUMNS

if TYPE_CHECKING:
    from treecompile.data.engines.relations import Relation


class CellError(Exception):
    """A problem with one cell, raised by code that does not know where the cell came from."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


@dataclass(frozen=True)
class Batch:
    frame: pl.DataFrame
    locate: Callable[[int], str]
    """A row's index → where the user finds it: `loans.csv, row 7`."""
    absent: Mapping[str, str] = field(default_factory=dict)
    """Column → why it cannot be used, such as that a record lacks its key."""
    numbers: Mapping[str, pl.Series] = field(default_factory=dict)
    """For a column of text in which some cells were stored as numbers: those numbers, else null.

    They have no decimal mark to misread, so a number column takes them in place of their text.
    """

    def column(self, name: str) -> pl.Series:
        if name in self.absent:
            raise DataError(self.absent[name])
        return self.frame[name]

    def take(self, rows: NDArray[Any]) -> "Batch":
        locate = self.locate
        numbers = {name: series.gather(rows) for name, series in self.numbers.items()}
        return Batch(self.frame[rows], lambda index: locate(int(rows[index])), self.absent, numbers)

    def keep(self, rows: NDArray[np.bool_]) -> "Batch":
        return self if rows.all() else self.take(np.flatnonzero(rows))

    def spread(self, most: int) -> "Batch":
        """At most this many of the rows, from all through the batch."""
        taken = min(most, self.frame.height)
        return self.take(np.arange(taken) * self.frame.height // max(1, taken))

    @contextmanager
    def naming(self, column: str) -> Iterator[None]:
        """Turns a CellError into a message that names the file, row and column."""
        try:
            yield
        except CellError as error:
            raise DataError(f'{self.locate(error.index)}, column "{column}": {error}') from None


def check_width(name: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise LimitError(f"{name} has more than {MAX_COLUMNS:,} columns, which is the limit.")


def numbered(name: str, numbers: Sequence[int] | NDArray[Any]) -> Callable[[int], str]:
    return lambda index: f"{name}, row {numbers[index]}"


@dataclass(frozen=True)
class Source:
    name: str
    header: Mapping[str, str]
    """Each column's name in the batches → its heading as it was typed."""
    batches: Iterator[Batch]
    """At least one, perhaps empty. Can be read once."""
    typed: bool
    """Made by a program, so it has no title, totals or blank rows to look for."""
    separator: str | None = None
    notes: Sequence[str] = ()
    texts: Sequence[str] = ()
    """The columns that a database declares to be text, whatever they hold."""
    parquet_files: Sequence[str] = ()
    relation: "Relation | None" = None
    """Where a database holds the rows."""

    def whole(self) -> Batch:
        batches = list(self.batches)
        if len(batches) == 1:
            return batches[0]
        starts = [0, *accumulate(batch.frame.height for batch in batches)]
        locators = [batch.locate for batch in batches]

        def locate(index: int) -> str:
            part = bisect_right(starts, index) - 1
            return locators[part](index - starts[part])

        absent = {name: at for batch in reversed(batches) for name, at in batch.absent.items()}
        try:
            frame = pl.concat([batch.frame for batch in batches], how="vertical_relaxed")
        except pl.exceptions.PolarsError as error:
            raise DataError(f"{self.name}: a column changes its type part way ({error}).") from None
        mixed = {name for batch in batches for name in batch.numbers}
        mixed |= {
            column.name
            for batch in batches
            for column in batch.frame
            if column.dtype.is_numeric() and frame[column.name].dtype == pl.String
        }
        numbers = {name: pl.concat(_numbers(batch, name) for batch in batches) for name in mixed}
        return Batch(frame, locate, absent, numbers)


def _numbers(batch: Batch, name: str) -> pl.Series:
    column = batch.numbers.get(name, batch.frame[name])
    if column.dtype.is_numeric():
        return column.cast(pl.Float64)
    return pl.Series(name, dtype=pl.Float64).extend_constant(None, len(column))
