"""Rows among the data that are not data: blanks, repeated headers and totals."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.data.batch import Batch, Source
from treecompile.ir.errors import DataError

_TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|sum|summe|gesamt|totaal|totale)\b.{0,12}", re.I)


def without_blank_rows(batch: Batch) -> Batch:
    blank = blank_rows(batch)
    return batch.take(np.delete(np.arange(batch.frame.height), blank)) if len(blank) else batch


def filled_rows(source: Source) -> Source:
    """A file's blank row is no case to decide."""
    if source.typed:
        return source
    return replace(source, batches=map(without_blank_rows, source.batches))


def blank_rows(batch: Batch) -> NDArray[np.intp]:
    blank = np.arange(batch.frame.height)
    for column in batch.frame:
        if column.dtype != pl.String or not len(blank):
            return blank[:0]
        cells = column if len(blank) == len(column) else column.gather(blank)
        maybe = (cells < "!").fill_null(True).to_numpy()  # far quicker than the pattern
        blank = blank[maybe][_is_blank(cells.filter(maybe)).to_numpy()]
    return blank


def _is_blank(cells: pl.Series) -> pl.Series:
    return ~cells.str.contains(r"\S").fill_null(False)


def is_empty(column: pl.Series) -> bool:
    return all(_is_blank(part.cast(pl.String)).all() for part in (column.head(100), column))


def refuse_repeated_header(batch: Batch) -> None:
    first = batch.frame.to_series()
    if first.dtype != pl.String:
        return
    # Where a column is named after one of its own values, other rows start with that name too.
    suspects = (first == first.name).arg_true().head(100)
    rows = ([str(cell).strip() for cell in batch.frame.row(index)] for index in suspects)
    if len(suspects) and all(row == batch.frame.columns for row in rows):
        raise DataError(
            f"{batch.locate(suspects[0])} repeats the header. Delete that row; or, if the file "
            "has no header, give --no-header."
        )


def refusing_totals(batches: Iterator[Batch]) -> Iterator[Batch]:
    """The same batches, unless they end in a totals row."""
    for batch, following in pairwise(chain(batches, [None])):
        assert batch is not None
        if following is None:
            refuse_totals(without_blank_rows(batch))
        yield batch


def refuse_totals(batch: Batch) -> None:
    """Among the last rows, since notes may follow it."""
    for height in range(batch.frame.height, max(2, batch.frame.height - 4), -1):
        _refuse_totals_at_end(replace(batch, frame=batch.frame.head(height)))


def _refuse_totals_at_end(batch: Batch) -> None:
    """A last row that is headed Total, or that holds nothing but its columns' sums."""
    last = [str(cell).strip() if cell is not None else "" for cell in batch.frame.row(-1)]
    filled = [(column, cell) for column, cell in zip(batch.frame, last, strict=True) if cell]
    if not filled:
        return
    column, cell = filled[0]
    headed = _TOTAL.fullmatch(cell) and (column.cast(pl.String) == cell).sum() == 1
    if headed:
        totals = len(filled) < len(last) or any(_is_sum(*each) for each in filled[1:])
    else:
        totals = batch.frame.height > 5 and all(_is_sum(*each) for each in reversed(filled))
    if totals:
        where = batch.locate(batch.frame.height - 1)
        raise DataError(f"{where} looks like a totals row, not data. Delete it.")


def _is_sum(column: pl.Series, cell: str) -> bool:
    if not re.fullmatch(r"-?\d+\.?\d*", cell):
        return False
    above = column.head(-1).cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    return bool(np.count_nonzero(above) > 1 and np.isclose(above.sum(), float(cell), rtol=1e-6))
