"""Reads a table as the columns of a model that already exists."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.common.options import ReadOptions
from treecompile.common.threads import in_parallel
from treecompile.data.axes import AMBIGUOUS_NUMBER, read_axis
from treecompile.data.batch import Batch, Source
from treecompile.data.kinds import Typing
from treecompile.data.labels import UNKNOWN, integer_label, read_amounts
from treecompile.data.numbers import NumberStyle
from treecompile.data.raw import RawColumn
from treecompile.data.roles import find_column
from treecompile.data.spellings import encode, loose_key, tidy
from treecompile.data.stray_rows import refuse_repeated_header
from treecompile.data.typed import OTHER_CODE, Cells, Table
from treecompile.ir import Column, Kind, Label, Model
from treecompile.ir.cells import MISSING_MARKERS, as_text
from treecompile.ir.errors import DataError, LimitError, did_you_mean
from treecompile.ir.limits import MAX_CLASSES


def _required_column(name: str, source: Source, need: str) -> str:
    found = find_column(name, source.header, source.name)
    if found is None:
        raise DataError(
            f'{source.name} has no column "{name}", {need}.{did_you_mean(name, source.header)}'
        )
    return found


class Matcher:
    """Reads one source's batches, and keeps what the user should be told of them."""

    def __init__(self, columns: Sequence[Column], source: Source, options: ReadOptions) -> None:
        self._columns = [options.applied_to_column(column) for column in columns]
        self._source = source
        self.names = {
            c.name: _required_column(c.name, source, "which the model tests") for c in columns
        }
        self._unseen: dict[str, tuple[int, str]] = {}

    def read(self, batch: Batch) -> Table:
        def read(column: Column) -> Cells:
            raw = RawColumn.of(batch, self.names[column.name])
            if column.kind is Kind.TEXT:
                return Cells(column, self._codes(column, raw))
            with batch.naming(raw.name):
                if column.kind is Kind.NUMBER and not column.decimal:
                    self._refuse_doubtful_points(raw, batch.frame)
                return Cells(column, read_axis(raw, column))

        rows = batch.frame.height
        cells = in_parallel(read, self._columns, rows * len(self._columns))
        return Table(rows, {each.column.name: each for each in cells})

    @property
    def notes(self) -> list[str]:
        values = {column.name: column.values for column in self._columns}
        unseen = (
            f'"{name}" has {rows:,} {"cell" if rows == 1 else "cells"} with an unseen value, '
            f'such as "{example}".{did_you_mean(example, values[name], 0.85)}'
            for name, (rows, example) in sorted(self._unseen.items())
        )
        return [*self._source.notes, *unseen]

    def _refuse_doubtful_points(self, raw: RawColumn, frame: pl.DataFrame) -> None:
        """Training did not show a decimal mark, so `1.500` is not taken on trust in such a file."""
        style = NumberStyle(frame, self._source.separator, "auto")
        if style.may_group_with_points and raw.series.str.contains(".", literal=True).any():
            doubtful = style.doubtful(raw.trimmed)
            if doubtful.any():
                raise raw.distinct.error(doubtful, AMBIGUOUS_NUMBER)

    def _codes(self, column: Column, raw: RawColumn) -> NDArray[Any]:
        values = raw.distinct.values.to_list()
        codes = encode(column, values)
        if not column.pooled and len(unseen := np.flatnonzero(codes == OTHER_CODE)):
            rows, example = self._unseen.get(column.name, (0, min(values[at] for at in unseen)))
            self._unseen[column.name] = (rows + int(raw.distinct.counts[unseen].sum()), example)
        return codes.take(raw.distinct.codes)


class AmountMatcher:
    """Reads the column that a model's amounts are compared with."""

    def __init__(self, source: Source, options: ReadOptions, target: str) -> None:
        self.name = _required_column(target, source, "which should hold the true amounts")
        self._source, self._options = source, options
        self._column: Column | None = None

    def read(self, batch: Batch) -> NDArray[np.float64]:
        raw = RawColumn.of(batch, self.name)
        with batch.naming(self.name):
            if self._column is None or not self._column.decimal:
                self._column = Typing.of(self._source, batch, self._options).numbers(raw)
            return read_amounts(raw, self._column)


class LabelMatcher:
    """Reads a class column as a model's classes, adding any that the model lacks."""

    def __init__(self, model: Model, source: Source, options: ReadOptions, target: str) -> None:
        self.name = _required_column(target, source, "which should hold the classes")
        self.classes: list[Label] = list(model.classes)
        self._source = source
        self._type = type(model.classes[0])
        self._known = {as_text(label): index for index, label in enumerate(model.classes)}
        if self._type is bool:
            self._known |= {str(int(label)): index for index, label in enumerate(model.classes)}
        any_case = options.text_case != "exact" or self._type is not str
        self._keys = (tidy, loose_key) if any_case else (tidy,)
        self._by_key = [defaultdict[str, set[int]](set) for _ in self._keys]
        for key, by_key in zip(self._keys, self._by_key, strict=True):
            for spelling, index in self._known.items():
                by_key[key(spelling)].add(index)

    def read(self, batch: Batch) -> NDArray[np.intp]:
        """Each row's index in `classes`; -1 where its class is unknown."""
        if not self._source.typed:
            refuse_repeated_header(batch)  # it would count as a row that the model got wrong
        values, _, codes = RawColumn(batch.column(self.name)).distinct
        return np.array([self._index(value) for value in values], dtype=np.intp).take(codes)

    def _index(self, cell: str) -> int:
        if cell in self._known:
            return self._known[cell]
        for key, by_key in zip(self._keys, self._by_key, strict=True):
            if len(alike := by_key.get(key(cell), ())) == 1:
                return next(iter(alike))
        text = tidy(cell)
        if text in UNKNOWN or (self._type is not str and text.lower() in MISSING_MARKERS):
            return -1
        label = self._typed(text)
        if (spelling := as_text(label)) not in self._known:
            if len(self.classes) >= MAX_CLASSES:
                raise LimitError(f'"{self.name}" has more than {MAX_CLASSES:,} classes, the limit.')
            self._known[spelling] = len(self.classes)
            self.classes.append(label)
        return self._known[spelling]

    def _typed(self, text: str) -> Label:
        if self._type is bool and text.lower() in ("true", "false"):
            return text.lower() == "true"
        if self._type is int and (number := integer_label(loose_key(text))) is not None:
            return number
        return text
