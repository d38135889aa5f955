"""An evaluation as plain data, for JSON and for printing."""

from typing import Any

import numpy as np

from treecompile.ir.evaluator import shares_for
from treecompile.lowering import verdict
from treecompile.lowering.lowered import Lowered
from treecompile.scoring.evaluation import Evaluation
from treecompile.scoring.metrics import ClassResults
from treecompile.scoring.tally import Tally, counted_rules

_CALIBRATION_BANDS = 10


def figures_of(evaluation: Evaluation) -> dict[str, Any]:
    model, overall = evaluation.model, evaluation.assessment
    figures: dict[str, Any] = {
        "summary": verdict.verdict(model, overall),
        "warning": verdict.warning(overall),
        "rows": overall.rows,
    }
    if model.positive is not None:
        own = overall.per_class[model.class_index[model.positive]]
        figures |= {
            "positive": model.positive,
            "flag_rate": own.predicted / overall.rows,
            "recall": own.recall,
            "precision": own.precision,
        }
    if overall.ranking:
        figures |= {"auc": overall.ranking.auc, "auc_error": overall.ranking.standard_error}
    if overall.errors:
        figures |= {
            "mean_absolute_error": overall.errors.mean_error,
            "baseline": overall.errors.baseline_error,
            "r_squared": overall.errors.r_squared,
        }
    else:
        figures |= {
            "accuracy": overall.accuracy,
            "baseline": overall.baseline,
            "classes": list(evaluation.classes),
            "confusion": [list(row) for row in overall.confusion],
            "per_class": [
                {"class": label, **own._asdict()}
                for label, own in zip(evaluation.classes, overall.per_class, strict=True)
            ],
        }
    if model.sum and model.positive is not None and model.has_shares and len(model.sum.base) == 1:
        figures["calibration"] = _calibration(evaluation)
    per_rule = [] if evaluation.by_rule is None else _per_rule(evaluation, evaluation.by_rule)
    return figures | {"notes": evaluation.notes, "per_rule": per_rule}


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _per_rule(evaluation: Evaluation, tally: Tally) -> list[dict[str, Any]]:
    model, overall = evaluation.model, evaluation.assessment
    entries = []
    for rule, (at, _, _) in zip(Lowered(model).rules, counted_rules(model), strict=True):
        counts = tally.rows[at].tolist()
        rows = sum(counts)
        entry: dict[str, Any] = {"rule": rule.number, "rows": rows}
        if model.rule_names:
            entry["name"] = rule.name
        if rule.label is None:
            entry["adds" if model.is_card else "amount"] = rule.numbers[0]
        else:
            right = counts[model.class_index[rule.label]]
            entry |= {"class": rule.label, "right": right, "accuracy": _ratio(right, rows)}
        if model.positive is not None:
            positive = model.class_index[model.positive]
            rate = _ratio(counts[positive], rows)
            average = overall.per_class[positive].rows / overall.rows
            if not model.is_card:
                shares = model.outcomes[at].shares
                entry["chance"] = shares[positive] if shares else None
            entry |= {"rate": rate, "lift": None if rate is None else _ratio(rate, average)}
        if tally.totals is not None and tally.errors is not None:
            entry["mean"] = _ratio(float(tally.totals[at, 0]), rows)
            entry["mean_absolute_error"] = _ratio(float(tally.errors[at, 0]), rows)
        entries.append(entry | {"text": rule.text})
    return entries


def _calibration(evaluation: Evaluation) -> list[dict[str, Any]]:
    """For bands of rows from the riskiest down: the mean chance given, and the rate found."""
    model, results = evaluation.model, evaluation.results
    assert model.sum is not None and isinstance(results, ClassResults)
    positive = model.class_index[model.positive]
    leanings, counts = results.merged()
    sums = leanings if model.sum.favoured else -leanings
    if positive:
        sums, counts = sums[::-1], counts[::-1]
    rows = counts.sum(axis=1)
    chances = np.array([(shares_for(model, [total]) or ())[positive] for total in sums.tolist()])
    band = (rows.cumsum() - rows) * _CALIBRATION_BANDS // max(1, rows.sum())
    average = counts[:, positive].sum() / max(1, rows.sum())
    entries = []
    for own in (band == each for each in np.unique(band[rows > 0])):
        rate = float(counts[own, positive].sum() / rows[own].sum())
        entries.append(
            {
                "scores": [float(sums[own].min()), float(sums[own].max())],
                "rows": int(rows[own].sum()),
                "chance": float(np.average(chances[own], weights=rows[own])),
                "rate": rate,
                "lift": _ratio(rate, float(average)),
            }
        )
    return entries
