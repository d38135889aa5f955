"""Compares new rows with those that a model's counts are of. docs/watching.md describes it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from treecompile.ir import Label, Leaf, Model, RuleList
from treecompile.lowering import wording
from treecompile.scoring.evaluation import Evaluation
from treecompile.scoring.evidence import (
    SELECTION_PENALTY,
    Share,
    Stability,
    enough_evidence,
    evidence_of_shift,
    stability,
)
from treecompile.scoring.tally import counted_rules
from treecompile.scoring.traffic import Traffic

_SHIFTED_INDEX = 0.1
"""By custom, a population with a lower stability index is stable."""
_SCORE_BANDS, _RULE_GROUPS = 10, 1_000
_SPREAD_PER_ERROR = 1.5
"""A standard deviation, in mean absolute errors: 1.25 for a bell curve, more with long tails."""
_LEAST_ERRORS = 0.25
"""A mean that is off by less of the typical error does not matter."""
_SHOWN_VALUES = 3


class Comparison(NamedTuple):
    kind: str
    subject: Any
    """A rule's number, a column's name or a class."""
    before: float
    now: float
    evidence: float
    text: str


def has_baseline(model: Model) -> bool:
    return bool(model.score_counts) or (model.counted and not model.is_ensemble)


def drift_of(traffic: Traffic, evaluation: Evaluation | None) -> dict[str, Any]:
    """As plain data. `evaluation` is of the rows that have an outcome."""
    model, index = traffic.model, _stability(traffic)
    comparisons = [*_overall(index), *_cells(traffic), *_shares(traffic)]
    if evaluation is not None:
        comparisons += [*_outcomes(evaluation), *_rules_outcomes(evaluation)]
    enough = enough_evidence(len(comparisons))
    alarms = sorted(
        (each for each in comparisons if each.evidence > enough), key=lambda each: -each.evidence
    )
    return {
        "rows": traffic.rows,
        "baseline_rows": _baseline_rows(model) if has_baseline(model) else None,
        "stability_index": index and index.value,
        "index_by_chance": index and index.by_chance,
        "alarms": [
            {key: value for key, value in each._asdict().items() if key != "evidence"}
            for each in alarms
        ],
        "per_rule": [
            {
                "share": new.rate,
                "share_before": _rate(old),
                "hit_rate_before": _rate(_hits(model, leaf)),
            }
            for _, leaf, old, new in _rule_shares(traffic)
        ],
        "per_column": [
            {
                "column": name,
                "gaps": traffic.gaps[name],
                "unknown": traffic.unknown[name],
                "values": [value for value, _ in values.most_common(_SHOWN_VALUES)],
            }
            for name, values in traffic.new_values.items()
            if traffic.gaps[name] or traffic.unknown[name]
        ],
    }


def _title(model: Model, number: int) -> str:
    return wording.rule_title(number, model.rule_names.get(number, ""))


def _rate(share: Share) -> float | None:
    return share.rate if share.whole else None


def _baseline_rows(model: Model) -> int:
    if model.counted:
        return sum(leaf.rows or 0 for leaf in model.members[0].leaves)
    return sum(sum(rows) for _, *rows in model.score_counts)


def _moved(kind: str, subject: Any, what: str, old: Share, new: Share) -> Iterator[Comparison]:
    if old.whole and new.whole:
        text = (
            f"{what}: {wording.percent(old.rate)} before, and now {wording.percent(new.rate)} "
            f"of {wording.counted(int(new.whole), 'row')}."
        )
        yield Comparison(kind, subject, old.rate, new.rate, evidence_of_shift(old, new), text)


def _stability(traffic: Traffic) -> Stability | None:
    model = traffic.model
    if model.score_counts:
        old = [sum(rows) for _, *rows in model.score_counts]
        return stability(old, traffic.by_score.tolist(), _SCORE_BANDS)
    if model.sum is None and model.counted:
        old = [leaf.rows or 0 for leaf in model.leaves]
        return stability(old, traffic.by_rule, _RULE_GROUPS)
    return None


def _overall(index: Stability | None) -> Iterator[Comparison]:
    if index is not None:
        evidence = index.evidence if index.value - index.by_chance >= _SHIFTED_INDEX else 0.0
        text = f"The rows as a whole have shifted: their stability index is {index.value:.2f}."
        yield Comparison("stability", None, index.by_chance, index.value, evidence, text)


def _rule_shares(traffic: Traffic) -> Iterator[tuple[int, Leaf, Share, Share]]:
    whole = _baseline_rows(traffic.model) if traffic.model.counted else 0
    for (_, number, leaf), rows in zip(counted_rules(traffic.model), traffic.by_rule, strict=True):
        yield number, leaf, Share(leaf.rows or 0, whole), Share(rows, traffic.rows)


def _shares(traffic: Traffic) -> Iterator[Comparison]:
    for number, _, old, new in _rule_shares(traffic):
        what = f"Rows that meet rule {_title(traffic.model, number)}"
        yield from _moved("share", number, what, old, new)


def _learner_saw_all(model: Model) -> bool:
    """A list that no list learner made starts with kept rules, which took some of the rows."""
    is_list = model.sum is None and isinstance(model.logic, RuleList)
    return model.training is not None and (not is_list or model.training.algorithm == "rules")


def _odd_cells(model: Model) -> dict[str, tuple[int | None, int | None]]:
    """By column, the counted rows with a gap, and with an unknown value. None if nobody knows."""
    if model.training is None:
        return {name: (gaps, unknown) for name, gaps, unknown in model.odd_cells}
    if not _learner_saw_all(model):
        return {}
    # The learner gives a stand-in to the columns that had no gaps.
    return {
        column.name: (None if column.stand_in is None else 0, None if column.pooled else 0)
        for column in model.tested_columns
    }


def _cells(traffic: Traffic) -> Iterator[Comparison]:
    model, rows = traffic.model, traffic.rows
    whole, before = _baseline_rows(model), _odd_cells(model)
    for column in model.tested_columns:
        name, (gaps, unknown) = column.name, before.get(column.name, (None, None))
        if gaps is not None:
            old, new = Share(gaps, whole), Share(traffic.gaps[name], rows)
            yield from _moved("gaps", name, f"Gaps in {wording.name(name)}", old, new)
        if unknown is not None and (values := traffic.new_values[name].most_common(1)):
            what = f"New values in {wording.name(name)}, such as {wording.literal(values[0][0])}"
            new = Share(traffic.unknown[name], rows)
            # New values turn up as often as old rows had a value of their own, and no more rows
            # can have had one than there are values.
            allowed = Share(min(unknown + len(column.values), whole), whole)
            for each in _moved("new_values", name, what, Share(unknown, whole), new):
                rose = new.rate > allowed.rate
                yield each._replace(evidence=evidence_of_shift(allowed, new) if rose else 0.0)


def _outcomes(evaluation: Evaluation) -> Iterator[Comparison]:
    """Of all the rows: these show a change that is spread over many small rules."""
    model, now = evaluation.model, evaluation.assessment
    if not model.classes:
        return
    counts = [leaf.counts or () for member in model.members[:1] for leaf in member.leaves]
    if model.score_counts:
        counts = [tuple(rows) for _, *rows in model.score_counts]
    if counts and len(counts[0]) == len(model.classes):
        totals, by_class = list(map(sum, zip(*counts, strict=True))), now.per_class
        watched = model.classes if len(model.classes) > 2 else [_watched_class(model)]
        for label in watched:
            at = model.class_index[label]
            old, new = Share(totals[at], sum(totals)), Share(by_class[at].rows, now.rows)
            yield from _moved("class", label, f"Rows that are {wording.literal(label)}", old, new)
    held_out = model.training and model.training.assessment
    if held_out and held_out.confusion and model.positive is None and _learner_saw_all(model):
        old, new = (Share(each.accuracy * each.rows, each.rows) for each in (held_out, now))
        for each in _moved("accuracy", None, "Accuracy on unseen rows", old, new):
            yield each._replace(
                evidence=each.evidence - SELECTION_PENALTY if new.rate < old.rate else 0.0
            )


def _watched_class(model: Model) -> Label:
    if model.positive is not None:
        return model.positive
    return model.classes[model.sum.favoured if model.sum else -1]


def _rules_outcomes(evaluation: Evaluation) -> Iterator[Comparison]:
    model, tally = evaluation.model, evaluation.by_rule
    if tally is None:
        return
    for index, number, leaf in counted_rules(model):
        counts = tally.rows[index].tolist()
        if not (leaf.rows and sum(counts)):
            continue
        if len(leaf.counts or ()) == len(model.classes):
            yield from _hit_rate(model, number, leaf, counts)
        elif leaf.error is not None and tally.totals is not None and tally.errors is not None:
            mean, error = (float(x[index, 0]) / counts[0] for x in (tally.totals, tally.errors))
            yield _mean(model, number, leaf, counts[0], mean, error)


def _hit_class(model: Model, leaf: Leaf) -> Label:
    return _watched_class(model) if leaf.label is None or model.positive is not None else leaf.label


def _hits(model: Model, leaf: Leaf) -> Share:
    if not leaf.counts or len(leaf.counts) != len(model.classes):
        return Share(0, 0)
    return Share(leaf.counts[model.class_index[_hit_class(model, leaf)]], sum(leaf.counts))


def _hit_rate(model: Model, number: int, leaf: Leaf, counts: list[int]) -> Iterator[Comparison]:
    label = _hit_class(model, leaf)
    at = model.class_index[label]
    what = f"Rows of rule {_title(model, number)} that are {wording.literal(label)}"
    old, new = _hits(model, leaf), Share(counts[at], sum(counts))
    for each in _moved("hit_rate", number, what, old, new):
        evidence = each.evidence - SELECTION_PENALTY
        if leaf.chances:  # it is no news that rows bear out a stated chance
            stated = Share(leaf.chances[at] * old.whole, old.whole)
            evidence = min(each.evidence, evidence_of_shift(stated, new) - SELECTION_PENALTY / 2)
        yield each._replace(evidence=evidence)


def _mean(
    model: Model, number: int, leaf: Leaf, rows: int, mean: float, error: float
) -> Comparison:
    assert leaf.rows and leaf.error is not None
    amount, evidence = leaf.numbers[0], 0.0
    if abs(mean - amount) > max(_LEAST_ERRORS * leaf.error, 1e-9 * abs(amount)):
        spread = _SPREAD_PER_ERROR * max(leaf.error, error)
        evidence = ((mean - amount) / spread) ** 2 / (1 / leaf.rows + 1 / rows)
    text = (
        f"Rule {_title(model, number)} gives {wording.amount(amount)}, and the true mean is now "
        f"{wording.amount(mean)} on {wording.counted(rows, 'row')}."
    )
    return Comparison("mean", number, amount, mean, evidence, text)
