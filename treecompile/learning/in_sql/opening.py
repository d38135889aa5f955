"""Turns a table in an engine into a dataset, by the same rules as a table in memory."""

from collections import Counter
from typing import Any, NamedTuple

from treecompile.common.options import LearnOptions, ReadOptions
from treecompile.data.batch import Source
from treecompile.data.labels import MAX_AMOUNT, is_amount, read_labels
from treecompile.data.profile import UNUSABLE, Profile
from treecompile.data.reading import SHOWN_UNLABELLED, Reading
from treecompile.data.training import BAD_TIME, BAD_WEIGHT, MAX_WEIGHT, profiler_for
from treecompile.ir import Kind, Label
from treecompile.ir.errors import DataError
from treecompile.learning.amounts import AmountRange
from treecompile.learning.bins import COARSE_BINS, Bins
from treecompile.learning.dataset import Dataset
from treecompile.learning.in_sql.dataset import InEngine
from treecompile.learning.in_sql.expressions import Expressions
from treecompile.learning.in_sql.survey import Survey
from treecompile.learning.in_sql.user_table import UserTable
from treecompile.learning.trees import SMALL_ROWS
from treecompile.learning.weighting import RowWeights

_MOST_LABEL_SPELLINGS = 20_000
_ID3_BINS = 1_000
_DISTINCT_SHARE = 0.5


class _Target(NamedTuple):
    classes: tuple[Label, ...]
    label: str
    """SQL for a row's class, which is 0 for any amount; or -1 where the target is unknown."""
    amount: str | None


def open_in_engine(
    table: UserTable, source: Source, read_options: ReadOptions, options: LearnOptions
) -> tuple[Dataset, Reading]:
    """`source` is what the user named: the table, or the file behind it."""
    sql, roles, reading = table.sql, table.roles, Reading.of(source)
    target = _target(table, reading, read_options)
    weights, amounts = _ranges(table, target, reading)
    if reading.unlabelled_rows:
        reading.unlabelled = table.first_rows(f"{target.label} < 0", SHOWN_UNLABELLED)
    mass = "1"
    if roles.weight is not None:
        mass = f"GREATEST(FLOOR({table.weight} * {sql.number(weights.scale)} + 0.5), 1)"
    others = {"label": target.label, "weight": sql.dialect.as_number.format(f"({mass})")}
    optional = {"amount": target.amount, "held_out_by": table.held_out_by}
    others |= {name: value for name, value in optional.items() if value}
    values = {alias: table.value(each.name, each.kind) for alias, each in table.inputs.items()}
    chosen = ", ".join(f"{value} AS {alias}" for alias, value in (values | others).items())
    known = (
        f"(SELECT {chosen} FROM {table.source} WHERE {table.weight} > 0 AND {target.label} >= 0)"
    )
    axes = [alias for alias, column in table.inputs.items() if column.kind is not Kind.TEXT]
    columns = ", ".join([*values, *others])
    distinct, extents = _first_look(sql, known, columns, axes)
    rows, copies = _hashed(sql, known, columns, merge=distinct < _DISTINCT_SHARE * reading.rows)

    exact = options.algorithm == "id3" or reading.rows <= SMALL_ROWS
    profiler = profiler_for(reading.rows, roles, read_options, options)
    most_bins = _ID3_BINS if exact else COARSE_BINS
    survey = Survey(sql, rows, profiler, max(1, len(target.classes)), most_bins, extents)
    surveyed = survey.columns(table.inputs)
    aliases = {column.name: alias for alias, column in table.inputs.items()}
    unusable = Profile(None, 0, UNUSABLE)
    profiles = {
        name: surveyed[aliases[name]].profile if name in aliases else unusable
        for name in roles.inputs
    }
    reading.take_in(profiles, roles, source)
    used = {
        alias: bins
        for name, alias in aliases.items()
        if (bins := surveyed[alias].bins) and name in reading.columns
    }
    dataset = InEngine(
        sql,
        _with_codes(sql, rows, [*others, "copies", "row_hash"], used),
        copies,
        list(used.values()),
        aliases,
        roles.target,
        target.classes,
        weights,
        weighted=roles.weight is not None,
        amounts=amounts,
        has_groups=roles.group is not None,
        distinct_rows=distinct,
    )
    return dataset, reading


def _with_codes(sql: Expressions, rows: str, others: list[str], inputs: dict[str, Bins]) -> str:
    """A staged relation with each input's value and code, and the other columns as they are."""
    stored, restored = list(others), ["*"]
    # DuckDB pays for each byte that it writes to disk, so there text is looked up from its code.
    on_disk = sql.engine.dialect == "duckdb"
    for alias, bins in inputs.items():
        kind = "UTINYINT" if on_disk and bins.size <= 256 else "SMALLINT"
        stored.append(f"CAST({sql.code(alias, bins)} AS {kind}) AS {alias}_code")
        if on_disk and bins.is_text:
            by_code = "", bins.column.unseen_value(), *bins.column.values
            listed = ", ".join(map(sql.dialect.quote_text, by_code))
            restored.append(f"[{listed}][CAST({alias}_code AS BIGINT) + 1] AS {alias}")
        else:
            stored.append(alias)
    staged = sql.engine.stage(f"SELECT {', '.join(stored)} FROM {rows} AS source")
    return f"(SELECT {', '.join(restored)} FROM {staged})" if len(restored) > 1 else staged


def _target(table: UserTable, reading: Reading, options: ReadOptions) -> _Target:
    roles, counts = table.roles, Counter[str]()
    text = table.value(roles.target, Kind.TEXT)
    if roles.target not in roles.numeric:
        found = table.sql.engine.query(f"""
            SELECT y, COUNT(*)
            FROM (SELECT {text} AS y, {table.weight} AS w FROM {table.source}) AS classes
            WHERE w <> 0 GROUP BY y LIMIT {_MOST_LABEL_SPELLINGS}
        """)
        if not (counts := Counter(dict(found))):
            raise DataError(f"{reading.name} has no rows to learn from.")
    as_text = roles.target in roles.categorical
    if roles.target in roles.numeric or (not as_text and is_amount(counts, counts.total())):
        amount = table.value(roles.target, Kind.NUMBER)
        return _Target((), f"CASE WHEN {amount} IS NULL THEN -1 ELSE 0 END", amount)
    labels = read_labels(roles.target, counts, as_text, options.text_case)
    reading.notes += labels.notes
    return _Target(labels.classes, table.sql.lookup(text, labels.class_of, -1), None)


def _ranges(
    table: UserTable, target: _Target, reading: Reading
) -> tuple[RowWeights, AmountRange | None]:
    """Of weights and amounts. Also counts the rows into `reading`."""
    roles, time = table.roles, table.held_out_by if table.roles.time is not None else "0"
    found = table.sql.engine.query(f"""
        SELECT known, COUNT(*), MIN(w), SUM(w), MAX(w - FLOOR(w)), MIN(y), MAX(y), COUNT(t)
        FROM (
            SELECT {target.label} >= 0 AS known, {table.weight} AS w,
                {target.amount or "0"} AS y, {time} AS t
            FROM {table.source}
        ) AS ranged
        WHERE w <> 0 GROUP BY known
    """)
    facts = {bool(known): list(rest) for known, *rest in found}
    if True not in facts:
        raise DataError(f'{reading.name} has no row with an amount in "{roles.target}".')
    reading.rows, lightest, total, fraction, least, most, times = facts[True]
    reading.unlabelled_rows = facts.get(False, [0])[0]
    for sound, name, problem in (
        (lightest > 1 / MAX_WEIGHT and total < MAX_WEIGHT, roles.weight, BAD_WEIGHT),
        (times == reading.rows, roles.time, BAD_TIME),
        (
            max(-least, most) <= MAX_AMOUNT,
            roles.target,
            f"an amount must be within ±{MAX_AMOUNT:g}.",
        ),
    ):
        if not sound:
            raise DataError(f'{reading.name}, column "{name}": {problem}')
    mean = float(total) / reading.rows
    weights = RowWeights.of(float(lightest), mean, not fraction)
    return weights, AmountRange.of(least, most, mean * weights.scale) if target.amount else None


def _first_look(
    sql: Expressions, rows: str, columns: str, axes: list[str]
) -> tuple[int, dict[str, list[Any]]]:
    """About how many rows differ, and `Survey.extents`."""
    counting = sql.engine.counting
    wanted = [f"{function}({name})" for name in axes for function in ("COUNT", "MIN", "MAX")]
    count = counting.distinct_count.format(counting.row_hash.format(columns))
    distinct, *found = sql.aggregates(rows, [count, *wanted])
    return int(distinct), {name: found[3 * at : 3 * at + 3] for at, name in enumerate(axes)}


def _hashed(sql: Expressions, rows: str, columns: str, merge: bool) -> tuple[str, str]:
    """The rows with `copies` and `row_hash`, and SQL for a row's copies.

    Samples and folds go by the hash, which equal rows share. Where many rows are equal, they are
    merged, so that their copies can be shared out instead.
    """
    row_hash = sql.engine.counting.row_hash.format(columns)
    copies, grouping = ("COUNT(*)", f" GROUP BY {columns}") if merge else ("1", "")
    select = f"SELECT {columns}, {copies} AS copies, {row_hash} AS row_hash"
    return f"({select} FROM {rows} AS source{grouping})", "copies" if merge else "1"
