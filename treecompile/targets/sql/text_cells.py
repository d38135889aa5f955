"""What SQLite's SQL must read from text, since `sqlite3 .import` makes every column text.

It reads the spellings that a column recorded, and raises on the others.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from treecompile.ir import Column, cells
from treecompile.ir.errors import LimitError
from treecompile.lowering.reading import TIME_OF_DAY
from treecompile.targets.environment import render
from treecompile.targets.sql import layout
from treecompile.targets.sql.cases import too_large
from treecompile.targets.sql.dialects import DIALECTS

_SQLITE = DIALECTS["sqlite"]
_MOST_COLUMNS = 2_000
_PARTS = {"d": "day", "m": "month", "b": "month", "B": "month", "y": "year", "Y": "year"}
_WIDTHS = {"d": 2, "m": 2, "b": 3, "y": 2, "Y": 4}
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)


class DateLayout(NamedTuple):
    parts: list[str]
    """Day, month and year, in the order written."""
    separators: list[str]
    """The two between them, or none."""
    widths: list[int]
    """For a format with no separators."""
    short_year: bool
    month_names: list[str]
    """Every name that stands for a month. Its first three letters say which."""


def with_readers(sql: str, columns: Mapping[str, Column], qualifier: str) -> str:
    """`sql`, run on these columns' values. They are given by their quoted names."""
    if len(columns) > _MOST_COLUMNS:
        raise too_large(_SQLITE, _MOST_COLUMNS, "columns", len(columns))
    return render(
        "sql/text_cells.sql.j2",
        sql=sql,
        columns=columns,
        qualifier=qualifier,
        cells=cells,
        text=_SQLITE.quote_text,
        trimmed=_SQLITE.trim.format,
        indented=layout.indented,
        number_shapes=number_shapes,
        date_layout=date_layout,
    )


def number_shapes(column: Column) -> dict[int, list[str]]:
    """By their sign: what may stand round a number's digits, which are shown as a 1."""
    unit, shapes = column.unit, dict[int, list[str]]()
    bare = ["1", f"{unit}1", f"{unit} 1", f"1{unit}", f"1 {unit}"] if unit else ["1"]
    signs = ["{}", "+{}", "-{}", "{}-", "({})"]
    outside = [sign.format(each) for each in bare for sign in signs]
    inside = [each.replace("1", sign.format(1), 1) for each in bare for sign in signs]
    for shape in dict.fromkeys(outside + inside):
        its_unit, readings = cells.number_readings(shape)
        if readings and its_unit in ("", unit):
            shapes.setdefault(1 if readings["."] > 0 else -1, []).append(shape)
    return shapes


def date_layout(column: Column) -> DateLayout | None:
    if not column.date_format:
        return None
    code, gap = "%([dmbByY])", "([-/., ]*)"
    match = re.fullmatch(f"{code}{gap}{code}{gap}{code}{TIME_OF_DAY}", column.date_format)
    codes, separators = (match.groups()[::2], match.groups()[1::2]) if match else ((), ())
    parts = [_PARTS[each] for each in codes]
    if len(set(parts)) < 3 or not (all(separators) or (not any(separators) and "B" not in codes)):
        raise LimitError(
            f'SQLite cannot read dates written like {column.date_format}, as "{column.name}" is. '
            "For a table that holds ISO dates, compile with --date-format %Y-%m-%d."
        )
    short, full = cells.MONTHS.split(), _MONTH_NAMES.split()
    names = short if "b" in codes else full if "B" in codes else []
    if names and "Y" in codes and all(separators):
        names = list(dict.fromkeys([*short, *full, "sept"]))
    widths = [_WIDTHS.get(each, 0) for each in codes]
    return DateLayout(parts, list(filter(None, separators)), widths, "y" in codes, names)
