"""Settles what the options mean for one table: the algorithm, the goal and the objective."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from treecompile.common.options import ID3_BELOW_ROWS, LearnOptions, flag
from treecompile.data.roles import find_named
from treecompile.ir import Kind
from treecompile.ir.errors import OptionError
from treecompile.learning.arrays import Floats, Ints
from treecompile.learning.classes import class_named
from treecompile.learning.dataset import Dataset
from treecompile.learning.objectives import Errors, LogLoss, Objective, SquaredError
from treecompile.learning.weighting import Weighting, class_weights, steady

_RARE_SHARE = 1 / 3
_OF_SCALE = ("base_points", "base_odds", "doubling_points", "points_for")
_OF_CUTOFF = ("cutoff", "flag_rate", "min_precision", "min_recall")
_OF_DIRECTION = ("increasing", "decreasing")


@dataclass(frozen=True)
class Task:
    options: LearnOptions
    """With nothing left at `auto`, so that they mean the same on any part of the table."""
    goal: Literal["label", "risk", "amount"]
    objective: Objective
    weighting: Weighting
    min_mass: float
    costs: Floats | None
    """Of missing a row of each class."""
    positive: int | None
    directions: dict[str, int]
    """Column → 1 if the positive class's chance, or the amount, may only rise with it; else -1."""

    @classmethod
    def of(cls, data: Dataset, options: LearnOptions) -> "Task":
        if data.amounts is not None:
            return cls._of_amounts(data, options)
        options = _settled(data, options)
        costs = class_weights(data.totals.weight, data.classes, options)
        for_risk = options.goal == "risk"
        # Chances are real frequencies, so for risk the class weights are only costs on the label.
        weighting = Weighting.of(
            data.totals, data.weights, None if for_risk else costs, options.min_rows
        )
        objective = (LogLoss if for_risk else Errors)(options.criterion, weighting.evidence)
        named = options.positive
        positive = None if named is None else class_named("--positive", named, data.classes)
        goal: Literal["label", "risk"] = "risk" if for_risk else "label"
        directions = _directions(data, options)
        return cls(
            options, goal, objective, weighting, weighting.min_mass, costs, positive, directions
        )

    @classmethod
    def _of_amounts(cls, data: Dataset, options: LearnOptions) -> "Task":
        assert data.amounts is not None
        reason = f'"{data.target}" is an amount'
        if options.target is None:
            reason += ", and the target since it is the last column (--target names another)"
        _refuse(options, reason, "goal", "criterion", "class_weight", "positive", *_OF_CUTOFF)
        _refuse(options, reason, *_OF_SCALE)
        if options.algorithm in ("id3", "rules"):
            raise OptionError(
                f"{reason}, which --algorithm {options.algorithm} cannot learn. Use compact or "
                f'scorecard; or, to take its values as classes, give --categorical "{data.target}".'
            )
        if options.algorithm == "auto":
            options = replace(options, algorithm="compact")
        totals, unit = data.totals, data.amounts.unit
        weighting = Weighting.of(totals, data.weights, None, options.min_rows)
        evidence = 1.0 if weighting.evidence is None else float(weighting.evidence[0])
        mass = float(totals.weight.sum())
        mean, square = (moment / mass for moment in totals.moments)
        variance = steady(max(square - mean**2, 0.0))
        objective = SquaredError(
            "gain", np.full(2, evidence / unit), steady(mean), variance, variance, evidence * mass
        )
        min_mass, directions = weighting.min_mass * unit, _directions(data, options)
        return cls(options, "amount", objective, weighting, min_mass, None, None, directions)

    def directions_of(self, names: list[str]) -> Ints | None:
        """For `Splitter.directions`."""
        signs = np.array([self.directions.get(name, 0) for name in names])
        return (-signs if self.positive == 0 else signs) if signs.any() else None


def _settled(data: Dataset, options: LearnOptions) -> LearnOptions:
    mass, classes = data.totals.weight, len(data.classes)
    rows = (mass if data.weights.repeats else data.totals.rows).sum()
    about_risk = _given(options, *_OF_CUTOFF, *_OF_DIRECTION)
    algorithm, goal = options.algorithm, options.goal
    if algorithm == "auto":
        is_small = rows < ID3_BELOW_ROWS and goal != "risk" and not about_risk
        algorithm = "id3" if is_small else "compact"
    if classes != 2:
        reason = f'"{data.target}" does not have two classes but {classes}'
        _refuse(options, reason, "positive", *_OF_CUTOFF, *_OF_DIRECTION)
        if algorithm == "scorecard":
            raise OptionError(f"A scorecard decides between two classes, and {reason}.")
    if algorithm == "scorecard":
        _refuse(options, "the model is a scorecard", "criterion")
        if goal == "label":
            raise OptionError("A scorecard always ranks risk, so --goal label does not apply.")
    else:
        _refuse(options, "the model is not a scorecard", *_OF_SCALE)
    if algorithm == "id3" and (about_risk or goal == "risk"):
        option = flag(about_risk[0]) if about_risk else "--goal risk"
        raise OptionError(f"id3 reproduces labels, so {option} needs another --algorithm.")
    if goal == "label":
        _refuse(options, "--goal is label", *_OF_CUTOFF, *_OF_DIRECTION)
    if goal == "auto":
        is_rare = classes == 2 and mass.min() < _RARE_SHARE * mass.sum() and algorithm != "id3"
        goal = "risk" if is_rare or about_risk or algorithm == "scorecard" else "label"
    positive = options.positive
    if positive is None and goal == "risk" and classes == 2:
        positive = data.classes[0 if mass[0] < mass[1] else 1]
    return replace(options, algorithm=algorithm, goal=goal, positive=positive)


def _given(options: LearnOptions, *names: str) -> list[str]:
    defaults = LearnOptions()
    return [name for name in names if getattr(options, name) != getattr(defaults, name)]


def _refuse(options: LearnOptions, reason: str, *names: str) -> None:
    if given := _given(options, *names):
        raise OptionError(f"{flag(given[0])} does not apply, since {reason}.")


def _directions(data: Dataset, options: LearnOptions) -> dict[str, int]:
    directions: dict[str, int] = {}
    for option, sign in (("increasing", 1), ("decreasing", -1)):
        wanted = getattr(options, option)
        for name in find_named(flag(option), wanted, list(data.kinds), "the table's inputs"):
            if data.kinds[name] is Kind.TEXT:
                raise OptionError(f'{flag(option)}: "{name}" is text, which has no order.')
            if directions.setdefault(name, sign) != sign:
                raise OptionError(f'"{name}" cannot be both --increasing and --decreasing.')
    return directions
