"""Measures a model on rows whose target is known."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from treecompile.common.options import ReadOptions
from treecompile.data.batch import Batch, Source
from treecompile.data.sources import open_rows
from treecompile.data.typed import Examples
from treecompile.ir import Assessment, Label, Model
from treecompile.ir.errors import DataError
from treecompile.scoring.known_rows import KnownRows
from treecompile.scoring.metrics import AmountResults, ClassResults, assess_amounts, assess_classes
from treecompile.scoring.scorer import Scored, classes_by_sum
from treecompile.scoring.tally import Tally, tally, typical_errors, with_counts
from treecompile.scoring.traffic import Traffic

_KEPT_ROWS = 10_000
_MOST_SCORES = 1_000


@dataclass(frozen=True)
class Evaluation:
    model: Model
    classes: tuple[Label, ...]
    """The model's, then any others that the rows have."""
    results: ClassResults | AmountResults
    by_rule: Tally | None
    """None for an ensemble."""
    notes: list[str]
    first_rows: Batch
    traffic: Traffic

    @cached_property
    def assessment(self) -> Assessment:
        if isinstance(self.results, AmountResults):
            return assess_amounts("the given rows", [self.results])
        return assess_classes("the given rows", [self.results])

    def under(self, changed: Model) -> Assessment:
        """The figures of the same model of two classes, with another cut-off."""
        assert isinstance(self.results, ClassResults)
        if (output := changed.sum) is None:
            assert self.by_rule is not None
            results = ClassResults.of_rules(changed, self.by_rule.rows)
        else:
            assert self.results.leaning is not None
            sums = self.results.leaning if output.favoured else -self.results.leaning
            results = self.results._replace(predicted=classes_by_sum(output, sums))
        return assess_classes(self.assessment.method, [results])

    def recounted(self) -> Model:
        """The model with these counts in place of its own."""
        model = replace(self.model, training=None, odd_cells=self.traffic.odd_cells)
        order = [0]  # a tally counts amounts as one class
        if model.classes:
            order = self._class_order()
            model = replace(model, classes=tuple(self.classes[index] for index in order))
        if model.sum and isinstance(self.results, ClassResults):
            model = with_score_counts(model, self.results)
        if self.by_rule is None:
            return model
        errors = typical_errors(model, self.by_rule)
        return with_counts(model, self.by_rule.rows[:, order], errors=errors)

    def _class_order(self) -> list[int]:
        model = self.model
        if others := self.classes[len(model.classes) :]:
            if strange := [each for each in others if type(each) is not type(model.classes[0])]:
                raise DataError(
                    f'The class "{strange[0]}" is not of the same type as the model\'s.'
                )
            if model.sum or model.positive is not None or any(x.chances for x in model.leaves):
                raise DataError(f'The rows have the class "{others[0]}", which the model lacks.')
            return sorted(range(len(self.classes)), key=lambda index: self.classes[index])
        return list(range(len(self.classes)))


def with_score_counts(model: Model, results: ClassResults) -> Model:
    """Keeps the rows at each sum, from which another cut-off can be chosen later."""
    assert model.sum is not None
    if len(model.sum.base) > 1:
        return model
    sums, counts = results.merged()
    if not model.sum.favoured:
        sums, counts = -sums[::-1] + 0.0, counts[::-1]
    starts = np.unique(np.linspace(0, len(sums), _MOST_SCORES, endpoint=False).astype(np.intp))
    bands = zip(sums[starts].tolist(), np.add.reduceat(counts, starts).tolist(), strict=True)
    return replace(model, score_counts=tuple((least, *rows) for least, rows in bands))


def results_for(scored: Scored, examples: Examples, copies: Any = None) -> Any:
    """`copies` says how many rows each stands for."""
    if examples.amounts is not None:
        each = np.ones(len(examples.amounts)) if copies is None else copies
        return AmountResults(scored.amounts, examples.amounts, each)
    if scored.model.sum is not None:
        return ClassResults.of_sums(scored, examples, copies)
    counts = tally(scored, replace(examples, weights=copies)).mass
    return ClassResults.of_rules(scored.model, counts.astype(np.int64))


def evaluate(
    model: Model, data: Any, options: ReadOptions, target: str | None = None
) -> Evaluation:
    with open_rows(data, options) as source:
        rows = KnownRows(model, source, options, target)
        evaluation = evaluation_of(rows, source, Traffic(model))
    if evaluation is None:
        what = "a class" if model.classes else "an amount"
        raise DataError(f'{source.name} has no row with {what} in "{rows.target.name}".')
    return evaluation


def evaluation_of(rows: KnownRows, source: Source, traffic: Traffic) -> Evaluation | None:
    """None if no row has an outcome. Those that have one are added to `traffic`."""
    model, results, first = traffic.model, [], list[Batch]()
    by_rule: Tally | None = None
    for batch, examples in rows:
        if not batch.frame.height:
            continue
        scored = Scored(model, examples.inputs)
        traffic.add(batch, scored, rows.inputs.names)
        results.append(results_for(scored, examples))
        if not model.is_ensemble:
            counted = tally(scored, examples)
            by_rule = counted if by_rule is None else by_rule.plus(counted)
        if sum(each.frame.height for each in first) < _KEPT_ROWS:
            first.append(batch.spread(_KEPT_ROWS))
    if not results:
        return None
    joined = ClassResults.join(results) if model.classes else AmountResults.join(results)
    known = len(model.classes)
    if isinstance(joined, ClassResults) and known > 1 and not joined.counts[:, :known].any():
        raise DataError(
            f"No row of {source.name} has a class that the model knows. It has "
            f'"{rows.classes[-1]}", and the model "{model.classes[0]}". Check --target; or give a '
            "booster its classes with --names."
        )
    sample = replace(source, batches=iter(first)).whole().spread(_KEPT_ROWS)
    return Evaluation(model, rows.classes, joined, by_rule, rows.notes, sample, traffic)
