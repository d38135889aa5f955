"""`evaluate`: how a model does on new rows, and whether they are like the old ones."""

from typing import Any

from treecompile.common.options import ReadOptions
from treecompile.data import stray_rows
from treecompile.data.batch import Batch
from treecompile.data.matching import Matcher
from treecompile.data.roles import find_column
from treecompile.data.sources import open_rows
from treecompile.ir import Model
from treecompile.ir.errors import DataError, did_you_mean
from treecompile.lowering.lowered import Lowered
from treecompile.scoring.drift import drift_of
from treecompile.scoring.evaluation import evaluation_of
from treecompile.scoring.figures import figures_of
from treecompile.scoring.known_rows import KnownRows
from treecompile.scoring.scorer import Scored
from treecompile.scoring.traffic import Traffic


def watch(
    model: Model, data: Any, options: ReadOptions, target: str | None = None
) -> dict[str, Any]:
    """The figures, as plain data. Rows with no outcome yet count toward all that needs none."""
    traffic, evaluation, problems = Traffic(model), None, list[DataError]()
    with open_rows(data, options) as source:
        matcher = Matcher(model.tested_columns, source, options)

        def count(batch: Batch) -> None:
            if not source.typed:
                batch = stray_rows.without_blank_rows(batch)
            traffic.add(batch, Scored(model, matcher.read(batch)), matcher.names)

        def count_if_readable(batch: Batch) -> None:
            try:
                count(batch)
            except DataError as error:  # such as a line of totals, which is no case to decide
                problems.append(error)

        if target or find_column(model.target, source.header, source.name):
            rows = KnownRows(model, source, options, target, count_if_readable)
            evaluation = evaluation_of(rows, source, traffic)
            lack = f'has no outcome in "{rows.target.name}", so nothing is said of accuracy.'
        else:
            for batch in source.batches:
                count(batch)
            hint = did_you_mean(model.target, source.header)
            lack = f'has no column "{model.target}", so nothing is said of accuracy.{hint}'
    if evaluation is not None:
        figures = figures_of(evaluation)
        figures["notes"] += [f"Some rows with no outcome were not read. {x}" for x in problems[:1]]
    elif problems or not traffic.rows:
        raise problems[0] if problems else DataError(f"{source.name} has no rows.")
    else:
        figures = _without_outcomes(traffic, [*matcher.notes, f"{source.name} {lack}"])
    drift = drift_of(traffic, evaluation)
    for entry, shares in zip(figures["per_rule"], drift.pop("per_rule"), strict=True):
        entry |= shares
    return figures | {"drift": drift}


def _without_outcomes(traffic: Traffic, notes: list[str]) -> dict[str, Any]:
    model, per_rule = traffic.model, []
    if counts := traffic.by_rule:
        per_rule = [
            {"rule": rule.number, "rows": rows, "text": rule.text}
            | ({"name": rule.name} if model.rule_names else {})
            for rule, rows in zip(Lowered(model).rules, counts, strict=True)
        ]
    return {
        "summary": [],
        "warning": None,
        "rows": traffic.rows,
        "notes": notes,
        "per_rule": per_rule,
    }
