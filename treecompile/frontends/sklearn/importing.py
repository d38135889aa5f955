"""A fitted tree or ensemble, alone or ending a pipeline → a model on the raw columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl
from scipy.sparse import csr_matrix, issparse

from treecompile.common.allocation import collector_paused
from treecompile.common.options import ReadOptions
from treecompile.data.batch import Batch
from treecompile.data.frames import named_columns, read_frame
from treecompile.data.matching import Matcher
from treecompile.data.typed import Table
from treecompile.frontends.boosters.assembly import assembled
from treecompile.frontends.boosters.checking import (
    Allowed,
    Answers,
    answers_of,
    check_probes,
    first_difference,
    probe_rows,
)
from treecompile.frontends.boosters.ensemble import Ensemble
from treecompile.frontends.boosters.objects import answers_on, booster_answers, ensemble_of
from treecompile.frontends.boosters.stretches import only
from treecompile.frontends.sklearn.ensembles import read_estimator
from treecompile.frontends.sklearn.origins import traced_origins
from treecompile.frontends.sklearn.parts import Parts
from treecompile.frontends.sklearn.probing import Domain, Prober
from treecompile.frontends.sklearn.rounding import rounded
from treecompile.frontends.sklearn.steps import Feature, RawColumn, record_named, through
from treecompile.ir import Column, Condition, Kind, Model
from treecompile.ir.conditions import following_stand_in
from treecompile.ir.errors import DataError, ModelError, OptionError, TreecompileError
from treecompile.passes import simplify
from treecompile.scoring.scorer import Scored


@collector_paused()
def import_fitted(
    fitted: Any,
    data: Any = None,
    target: str | None = None,
    feature_names: Sequence[str] | None = None,
    round_thresholds: bool = False,
) -> Model:
    if round_thresholds and data is None:
        raise OptionError("round_thresholds needs data: the rows whose answers must not change.")
    parts = Parts.of(fitted)
    names = parts.column_names(None if feature_names is None else list(feature_names), data)
    raws = [RawColumn(name) for name in names]
    features = through(parts.steps, [Feature(raw) for raw in raws])
    rows = None if data is None else parts.rows_of(data, names, target)
    batch = None if rows is None else named_columns(rows, names)
    if parts.library:
        ensemble = ensemble_of(parts.estimator, _on_data(parts.categories_in, rows))
    else:
        ensemble = read_estimator(parts.estimator)
    if len(features) != len(ensemble.features):
        raise ModelError("The pipeline's steps do not give the features that it was fitted on.")
    for feature, categories in ensemble.categories.items():
        record_named(parts.estimator, features[feature], categories)
    truths = {each.name for each in batch.frame if each.dtype == pl.Boolean} if batch else set()
    domains = [Domain.of(raw, raw.name in truths) for raw in raws]
    prober = Prober(parts.steps, domains, by_name=parts.own_names()[1] is not None)
    sparse = issparse(prober.transformed(prober.table_of([{}])) if parts.steps else rows)
    if sparse and parts.library == "xgboost":
        ensemble = ensemble.counting_as_missing(only(0.0))  # as it does what is not stored

    def answers(probes: Sequence[Mapping[str, Any]]) -> Answers:
        table = prober.table_of(probes)
        if not parts.library:
            return answers_of(fitted, prober.as_input(table))
        made = csr_matrix(table.astype(float)) if sparse and not parts.steps else table
        return answers_on(parts.estimator, ensemble, prober.transformed(made))

    origins, allowed = traced_origins(ensemble, features, prober)
    model = _finished(assembled(ensemble, origins, target), raws)
    probes = probe_rows(model, _taken(allowed, answers))
    check_probes(model, ensemble, probes, answers(probes))
    if batch:
        table = _read([origin.column for origin in origins.values()], batch)
        if round_thresholds:
            model = _finished(assembled(ensemble, rounded(ensemble, origins, table), target), raws)
        _check_data(Scored(model, table), ensemble, fitted, parts, rows)
    return model


def _on_data(work: Callable[[Any], Any], rows: Any) -> Any:
    try:
        return work(rows)
    except (TreecompileError, MemoryError):
        raise
    except Exception as error:  # each library has its own
        raise DataError(f"The fitted object cannot score data: {error}") from error


def _read(columns: Sequence[Column], batch: Batch) -> Table:
    distinct = {column.name: column for column in columns}
    return Matcher(list(distinct.values()), read_frame(batch), ReadOptions()).read(batch)


def _finished(model: Model, raws: Sequence[RawColumn]) -> Model:
    if model.sum is None:
        model = simplify(model)
    fills = {raw.name: raw.fill for raw in raws if raw.fill is not None}
    tests: dict[str, list[Condition]] = {}
    for condition in dict.fromkeys(model.conditions() if fills else ()):
        tests.setdefault(condition.column, []).append(condition)
    columns = (
        _with_stand_in(column, fills[column.name], tests[column.name])
        if column.name in fills
        else column
        for column in model.tested_columns
    )
    return replace(model, columns=tuple(columns))


def _with_stand_in(column: Column, fill: Any, conditions: list[Condition]) -> Column:
    """An imputer's value is declared once, if it does explain every route of a missing value."""
    if column.kind is Kind.TEXT:
        fill = fill if fill in column.values else None
    else:
        fill = float(fill) if column.kind is Kind.NUMBER or fill in (0, 1) else None
    declared = replace(column, stand_in=fill)
    explains = all(following_stand_in(test, declared) == test for test in conditions)
    return declared if explains else column


def _taken(
    by_steps: Mapping[str, Allowed], answers: Callable[[Sequence[Mapping[str, Any]]], Answers]
) -> dict[str, Allowed]:
    """Less the missing values that get past the steps, only for the estimator to refuse them."""
    allowed = dict(by_steps)
    groups = [[name for name, values in allowed.items() if values.missing]]
    while groups:
        group = groups.pop()
        try:
            answers([dict.fromkeys(group)])
        except (ValueError, TypeError):
            if len(group) > 1:
                groups += [group[::2], group[1::2]]
            elif group:
                allowed[group[0]] = allowed[group[0]]._replace(missing=False)
    return allowed


def _check_data(scored: Scored, ensemble: Ensemble, fitted: Any, parts: Parts, rows: Any) -> None:
    def answers(rows: Any) -> Answers:
        if parts.library:
            return booster_answers(parts.estimator, ensemble, parts.features_of(rows))
        return answers_of(fitted, rows)

    if (wrong := first_difference(scored, ensemble, _on_data(answers, rows))) is not None:
        raise ModelError(
            f"The fitted object answers row {wrong} of data otherwise than a model can. It may"
            ' scale float32 columns in float32, or treat None, NaN and "" differently. Use'
            " float64, and one kind of missing."
        )
