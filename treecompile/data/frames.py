"""Tables that are already in memory: Polars, pandas, Arrow and lists of dicts."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from treecompile.common.threads import in_parallel
from treecompile.data.batch import Batch, Source, numbered
from treecompile.ir.cells import as_text
from treecompile.ir.errors import DataError

_NAME = "the table"
_locate = numbered(_NAME, range(sys.maxsize))


def read_frame(data: Any, only: Collection[str] = ()) -> Source:
    """Rows are numbered from 0 in messages, as Python numbers them."""
    pandas = sys.modules.get("pandas")
    if isinstance(data, Batch):
        batch = data
    elif isinstance(data, pl.DataFrame | pl.LazyFrame):
        batch = Batch(data.lazy().collect(), _locate)
    elif pandas and isinstance(data, pandas.DataFrame):
        _check_distinct(map(str, data.columns))
        given = [data[key] for key in _needed(list(data.columns), only)]
        columns = in_parallel(_from_pandas, given, data.size)
        objects = (
            (column, each.tolist())
            for column, each in zip(columns, given, strict=True)
            if each.dtype.kind == "O"
            and each.dtype.name in ("object", "category")
            and column.dtype == pl.String
        )
        batch = Batch(_frame(columns, len(data)), _locate, numbers=_numbers_among(objects))
    elif hasattr(data, "__arrow_c_stream__") and len(getattr(data, "shape", (0, 0))) == 2:
        _check_distinct(getattr(data, "column_names", ()))
        batch = Batch(pl.DataFrame(data), _locate)
    else:
        records: list[Any] = list(data) if isinstance(data, Iterable) else [None]
        if isinstance(data, Mapping) or not all(isinstance(row, Mapping) for row in records):
            raise DataError(
                f"Cannot read a {type(data).__name__} as a table. Give a path, a pandas, Polars "
                "or Arrow table, or a list of dicts (one row is a list of one)."
            )
        batch = _batch_of_records(records, _needed(keys_of(records), only))
    return Source(_NAME, {name: name for name in batch.frame.columns}, iter([batch]), typed=True)


def _needed(keys: list[Any], only: Collection[str]) -> list[Any]:
    """All of them, unless each name is there as it stands: matching loosely needs the others."""
    return list(only) if only and set(only) <= set(keys) else keys


def _check_distinct(names: Iterable[str]) -> None:
    for name, times in Counter(names).most_common(1):
        if times > 1:
            raise DataError(f'The column name "{name}" is a duplicate. Give each its own name.')


def keys_of(records: Iterable[Mapping[Any, Any]]) -> list[Any]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def _batch_of_records(records: Sequence[Mapping[Any, Any]], keys: Sequence[Any]) -> Batch:
    absent: dict[str, str] = {}
    wanted = set(keys)
    for index, record in enumerate(records):
        if not record.keys() >= wanted:
            for key in wanted - record.keys():
                problem = f'has no key "{key}". Write null or None for a missing value.'
                absent.setdefault(str(key), f"{_locate(index)} {problem}")
    _check_distinct(map(str, keys))
    cells = [[record.get(key) for record in records] for key in keys]
    return _batch_of_objects(list(map(str, keys)), cells, len(records), absent)


def _batch_of_objects(
    names: Sequence[str], cells: Sequence[list[Any]], rows: int, absent: Mapping[str, str]
) -> Batch:
    columns = list(map(series_of, names, cells))
    return Batch(
        _frame(columns, rows), _locate, absent, _numbers_among(zip(columns, cells, strict=True))
    )


def _frame(columns: list[pl.Series], rows: int) -> pl.DataFrame:
    """With no columns at all, a frame would forget how many rows it has."""
    return pl.DataFrame(columns or [pl.repeat(None, rows, eager=True).alias("")])


def _numbers_among(columns: Iterable[tuple[pl.Series, list[Any]]]) -> dict[str, pl.Series]:
    """For `Batch.numbers`, from each column and the objects that it was made of."""
    found = {}
    for column, cells in columns:
        types = set(map(type, cells)) if column.dtype == pl.String else ()
        if numeric := {each for each in types if issubclass(each, Real | Decimal)}:
            numbers = [float(cell) if type(cell) in numeric else None for cell in cells]
            if (series := pl.Series(numbers, dtype=pl.Float64).fill_nan(None)).count():
                found[column.name] = series
    return found


def series_of(name: str, values: list[Any]) -> pl.Series:
    """Python objects as a column. Mixed types become text, to be typed as a file's cells are."""
    types = set(map(type, values)) - {type(None)}
    try:
        if types <= {str}:
            return pl.Series(name, values, pl.String)
        if types == {float}:
            return pl.Series(name, values, pl.Float64)
        if types <= {dict, list}:
            values = [None if v is None else json.dumps(v, default=str) for v in values]
        values = [value if type(value) is int or as_text(value) else None for value in values]
        types = set(map(type, values)) - {type(None)}
        if types and types <= {bool, np.bool_}:
            return _converted(name, values, bool, pl.Boolean)
        if types and bool not in types and all(issubclass(each, Real | Decimal) for each in types):
            whole = all(issubclass(each, Integral) for each in types)
            exact_to = 2**63 if whole else 2**53
            if all(v is None or isinstance(v, float) or abs(float(v)) < exact_to for v in values):
                convert, kind = (int, pl.Int64) if whole else (float, pl.Float64)
                return _converted(name, values, convert, kind)
        return _converted(name, values, as_text, pl.String)
    except (UnicodeError, OverflowError) as error:
        raise DataError(f'Column "{name}" holds a value that cannot be read: {error}.') from None


def _converted(name: str, values: list[Any], convert: Callable[[Any], Any], kind: Any) -> pl.Series:
    return pl.Series(name, [None if value is None else convert(value) for value in values], kind)


def _from_pandas(column: Any) -> pl.Series:
    """Needs no pyarrow, unless the column is already held by it."""
    name, kind = str(column.name), column.dtype
    if kind.name == "category":
        categories = _from_pandas(kind.categories.to_series(name=name))
        codes = pl.Series(column.array.codes)
        if categories.dtype == pl.String and len(set(categories) - {None}) == len(categories):
            categories = categories.cast(pl.Enum(categories))
        return categories.gather(codes.set(codes < 0, None) if column.hasnans else codes)
    if getattr(kind, "storage", None) == "pyarrow":
        return pl.Series(name, column.array.__arrow_array__())
    if getattr(kind, "tz", None):
        column = column.dt.tz_convert("UTC").dt.tz_localize(None)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufM":
        values = column.to_numpy()
        return pl.Series(name, values.astype("datetime64[us]") if kind.kind == "M" else values)
    return series_of(name, column.to_numpy(dtype=object, na_value=None).tolist())


def named_columns(data: Any, names: Sequence[str]) -> Batch:
    """A frame or a two-dimensional array, with its columns under these names.

    A frame that has them all is taken by name, and anything else by position.
    """
    if hasattr(data, "columns") or (
        isinstance(data, list) and data and isinstance(data[0], Mapping)
    ):
        batch = read_frame(data).whole()
        if set(names) <= set(batch.frame.columns):
            return batch
    else:
        data = data.toarray() if hasattr(data, "toarray") else data
        array = np.asarray(data, dtype=None if isinstance(data, np.ndarray) else object)
        cells = list(array.T) if array.ndim == 2 else []
        headings = [str(index) for index in range(len(cells))]
        if array.dtype.kind in "biuf":
            batch = Batch(pl.DataFrame(list(map(pl.Series, headings, cells))), _locate)
        else:
            batch = _batch_of_objects(headings, [each.tolist() for each in cells], 0, {})
    if batch.frame.columns == [""] or batch.frame.width != len(names):
        raise DataError(f"Expected a table of {len(names)} columns, such as {names[0]}.")
    renamed = dict(zip(batch.frame.columns, names, strict=True))
    numbers = {renamed[name]: series for name, series in batch.numbers.items()}
    return Batch(batch.frame.rename(renamed), _locate, numbers=numbers)
