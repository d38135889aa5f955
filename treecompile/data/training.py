"""Turns a table into examples to learn from."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from treecompile.common.options import ID3_BELOW_ROWS, LearnOptions, ReadOptions
from treecompile.common.threads import in_parallel
from treecompile.data import stray_rows
from treecompile.data.axes import read_axis
from treecompile.data.batch import Batch, CellError, Source
from treecompile.data.kinds import Typing
from treecompile.data.labels import is_amount, read_amounts, read_labels
from treecompile.data.profile import IDENTIFIER, UNUSABLE, Profile, Profiler, WholeNumbers
from treecompile.data.raw import RawColumn
from treecompile.data.reading import Reading, require_name
from treecompile.data.roles import Roles
from treecompile.data.spellings import encode
from treecompile.data.typed import Cells, Examples, Table
from treecompile.ir import Column, Kind
from treecompile.ir.errors import DataError

MAX_WEIGHT = 1e100
BAD_WEIGHT = "a weight must be 0, or a positive number from 1e-100 to 1e100."
BAD_TIME = "--time needs a date or a number in every row."
_HEAD_ROWS = 2_000


def read_examples(
    source: Source, read_options: ReadOptions, options: LearnOptions, sample_rows: int = 0
) -> tuple[Examples, Reading]:
    batch = data_rows(source, source.whole(), last=True)
    if not batch.frame.height:
        raise DataError(f"{source.name} has no rows to learn from.")
    roles, reading = roles_in(source, batch, options), Reading.of(source)
    typing = Typing.of(source, batch, read_options)
    weights = None
    if roles.weight is not None:
        weights = read_numbers(batch, roles.weight, typing)
        if not weights.any():
            raise DataError(f'Every weight in "{roles.weight}" is zero.')
        batch, weights = batch.keep(weights != 0), weights[weights != 0]

    examples = replace(_targets(batch, roles, typing, read_options, reading), weights=weights)
    if (unknown := examples.labels < 0).any():
        reading.unlabelled, reading.unlabelled_rows = batch.keep(unknown), int(unknown.sum())
        batch, examples = batch.keep(~unknown), examples.take(np.flatnonzero(~unknown))
    if (weights := examples.weights) is not None:
        bad = ~((weights > 1 / MAX_WEIGHT) & (weights < MAX_WEIGHT))
        if bad.any():
            where = batch.locate(int(bad.argmax()))
            raise DataError(f'{where}, column "{roles.weight}": {BAD_WEIGHT}')
    reading.rows = rows = len(examples.labels)
    reading.sample = batch.spread(sample_rows) if sample_rows else None
    if roles.held_out_by is not None:
        examples = replace(examples, held_out_by=_held_out_by(batch, roles, typing))

    # Letting go of each column as it is read keeps a large file from being in memory twice.
    unread = {name: batch.column(name) for name in roles.inputs}
    batch = replace(batch, frame=pl.DataFrame())
    profiler = profiler_for(rows, roles, read_options, options)

    def read(name: str) -> tuple[Profile, NDArray[Any]]:
        with batch.naming(name):
            raw = RawColumn(unread.pop(name), batch.numbers.get(name))
            column = column_of(raw, roles, typing)
            if column is None:
                return Profile(None, 0, UNUSABLE), np.empty(0)
            if column.kind is Kind.TEXT:
                return _text(raw, profiler, examples.labels, alone=len(roles.inputs) == 1)
            values = read_axis(raw, column)
            return _axis(column, values, profiler), values

    inputs = dict(
        zip(roles.inputs, in_parallel(read, roles.inputs, rows * len(unread)), strict=True)
    )
    reading.take_in({name: profile for name, (profile, _) in inputs.items()}, roles, source)
    reading.notes += typing.notes_on(roles.inputs)
    cells = {name: Cells(column, inputs[name][1]) for name, (column, _) in reading.columns.items()}
    return replace(examples, inputs=Table(rows, cells)), reading


def profiler_for(
    rows: int, roles: Roles, read_options: ReadOptions, options: LearnOptions
) -> Profiler:
    # ID3 is there to reproduce a table, so it keeps every value.
    is_id3 = options.algorithm == "id3" or rows < ID3_BELOW_ROWS or roles.weight is not None
    return Profiler(rows, roles.included, read_options.text_case, pool_rare=not is_id3)


def data_rows(source: Source, batch: Batch, last: bool) -> Batch:
    """A batch without its blank rows, once sure that the others are data."""
    if source.typed:
        return batch
    batch = stray_rows.without_blank_rows(batch)
    if batch.frame.height:
        stray_rows.refuse_repeated_header(batch)
        if last:
            stray_rows.refuse_totals(batch)  # again, since a sum shows only in the whole table
    return batch


def roles_in(source: Source, batch: Batch | None, options: LearnOptions) -> Roles:
    names = [
        name
        for name, heading in source.header.items()
        if heading.strip() or not batch or not stray_rows.is_empty(batch.frame[name])
    ]
    roles = Roles.of(names, source.name, options)
    require_name(roles.target, source)
    return replace(roles, categorical=roles.categorical | (set(source.texts) - roles.numeric))


def column_of(raw: RawColumn, roles: Roles, typing: Typing) -> Column | None:
    if raw.name in roles.categorical:
        return Column(raw.name, Kind.TEXT)
    return typing.numbers(raw) if raw.name in roles.numeric else typing.column(raw)


def read_numbers(batch: Batch, name: str, typing: Typing) -> NDArray[np.float64]:
    with batch.naming(name):
        raw = RawColumn.of(batch, name)
        return read_axis(raw, typing.numbers(raw))


def has_amounts(target: RawColumn, roles: Roles) -> bool:
    if roles.target in roles.numeric or roles.target in roles.categorical:
        return roles.target in roles.numeric
    # The first rows usually settle it, which spares counting a great many different amounts.
    heads = (RawColumn(target.series.head(rows)) for rows in (_HEAD_ROWS // 10, _HEAD_ROWS))
    parts = (*heads, target)
    return any(is_amount(part.counts, len(target.series)) for part in parts)


def _targets(
    batch: Batch, roles: Roles, typing: Typing, options: ReadOptions, reading: Reading
) -> Examples:
    """With no inputs yet, and the label -1 for a row whose target is unknown."""
    raw, nothing = RawColumn.of(batch, roles.target), Table(batch.frame.height, {})
    if has_amounts(raw, roles):
        with batch.naming(roles.target):
            amounts = read_amounts(raw, typing.numbers(raw))
        if np.isnan(amounts).all():
            raise DataError(
                f'No row has an amount in "{roles.target}". Name another with --target.'
            )
        labels = -np.isnan(amounts).astype(np.int16)
        return Examples(nothing, roles.target, (), labels, amounts=amounts)
    found = read_labels(
        roles.target, raw.counts, roles.target in roles.categorical, options.text_case
    )
    reading.notes += found.notes
    by_value = [found.class_of.get(value, -1) for value in raw.distinct.values.to_list()]
    labels = np.array(by_value, dtype=np.int16).take(raw.distinct.codes)
    return Examples(nothing, roles.target, found.classes, labels)


def _held_out_by(batch: Batch, roles: Roles, typing: Typing) -> NDArray[np.float64]:
    """Each row's time; or a number for its group, which no order of the rows changes."""
    name = str(roles.held_out_by)
    raw = RawColumn.of(batch, name)
    if roles.time is None:
        keys = raw.trimmed.str.to_lowercase()
        groups = keys.rank("dense").cast(pl.Float64).to_numpy()
        return np.where((keys == "").to_numpy(), np.nan, groups).take(raw.distinct.codes)
    with batch.naming(name):
        return read_times(raw, column_of(raw, roles, typing))


def read_times(raw: RawColumn, column: Column | None) -> NDArray[np.float64]:
    if column is None or column.kind not in (Kind.NUMBER, Kind.DATE):
        raise CellError(0, BAD_TIME)
    times = read_axis(raw, column)
    if np.isnan(times).any():
        raise CellError(int(np.isnan(times).argmax()), BAD_TIME)
    return times


def _text(
    raw: RawColumn, profiler: Profiler, labels: NDArray[Any], alone: bool
) -> tuple[Profile, NDArray[Any]]:
    values, _, codes = raw.distinct
    many = len(values) > 100_000 and not alone  # not worth a look at each value
    if many and profiler.text_identifies(raw.name, len(values), profiler.rows):
        return Profile(None, 0, IDENTIFIER), np.empty(0)

    def by_class() -> dict[str, NDArray[Any]]:
        classes = int(labels.max()) + 1
        keys = codes.astype(np.intp) * classes + labels
        table = np.bincount(keys, minlength=len(values) * classes).reshape(-1, classes)
        shares: dict[str, NDArray[Any]] = {}
        for value, row in zip(values, table, strict=True):
            shares[value] = shares.get(value, 0) + row
        return shares

    counts = raw.counts
    profile = profiler.text(raw.name, counts, len(counts), by_class)
    if profile.column is None:
        return profile, np.empty(0)
    return profile, encode(profile.column, values.to_list()).take(codes)


def _axis(column: Column, values: NDArray[np.float64], profiler: Profiler) -> Profile:
    missing = np.isnan(values)
    gaps, unique = int(np.count_nonzero(missing)), None
    heads = values[: _HEAD_ROWS // 10], values[:_HEAD_ROWS]
    if column.kind is Kind.NUMBER and gaps < len(values) and all(map(_are_whole_and_unique, heads)):
        present = values[~missing]
        if _are_whole_and_unique(present):
            steps = np.diff(present)
            in_order = bool((steps > 0).all() or (steps < 0).all())
            unique = WholeNumbers(len(present), present.min(), present.max(), in_order)
    return profiler.axis(column, gaps, unique)


def _are_whole_and_unique(values: NDArray[np.float64]) -> bool:
    present = values[~np.isnan(values)]
    whole = bool((present == np.floor(present)).all())
    return whole and pl.Series(present).n_unique() == len(present)
