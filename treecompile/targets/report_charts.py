"""The report's charts, as points between 0 and 1 on each axis. A template draws them."""

import math
from itertools import groupby
from typing import NamedTuple

from treecompile.ir import Assessment, Model, Tree
from treecompile.lowering.counted import RiskGroup, in_bands, joined
from treecompile.lowering.wording import counted, percent

_MOST_CURVE_POINTS = 200
_LEAST_QUALITY_SPAN = 0.05
"""On a shorter axis, a difference that is only noise would fill the chart."""
_SHARES = [(step / 4, percent(step / 4)) for step in range(5)]


class Mark(NamedTuple):
    x: float
    y: float
    title: str
    span: tuple[float, float] | None = None
    """Its interval, in y."""
    hollow: bool = False
    label: str = ""
    """Written above it."""


class Chart(NamedTuple):
    x_title: str
    y_title: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    curve: list[tuple[float, float]]
    marks: list[Mark]
    diagonal: bool = True


def gains_chart(model: Model, groups: list[RiskGroup], held_out: Assessment | None) -> Chart:
    """How many of the positive rows are found by flagging the riskiest rows first."""
    whole, curve = joined(groups), [(0.0, 0.0)]
    if model.sum is None:  # no cut-off can part rules with the same chance
        groups = [joined(list(run)) for _, run in groupby(groups, lambda group: group.chance)]
    for band in in_bands(groups, _MOST_CURVE_POINTS):
        x, y = curve[-1]
        curve.append((x + band.rows / whole.rows, y + band.positives / whole.positives))

    def cut_off(flagged: float, found: float, hollow: bool) -> Mark:
        title = f"Flags {percent(flagged)} and finds {percent(found)}"
        return Mark(flagged, found, title, hollow=hollow)

    found = sum(group.flagged * group.rate for group in groups) / whole.positives
    marks = [cut_off(whole.flagged / whole.rows, found, hollow=False)]
    if held_out and held_out.confusion:
        own = held_out.per_class[model.class_index[model.positive]]
        marks.append(cut_off(own.predicted / held_out.rows, own.recall or 0, hollow=True))
    return Chart("Rows flagged, riskiest first", "Cases found", _SHARES, _SHARES, curve, marks)


def calibration_chart(bands: list[RiskGroup]) -> Chart | None:
    """The chance that the model gives, against the rate that was counted."""
    stated = [(band.chance, band) for band in bands if band.chance is not None]
    if not stated:
        return None
    ticks = _round_numbers(0, max(max(chance, band.interval[1]) for chance, band in stated))
    top = ticks[-1]
    marks = [
        Mark(
            chance / top,
            band.rate / top,
            f"Chance {percent(chance)}, rate {percent(band.rate)}, on {counted(band.rows, 'row')}",
            (band.interval[0] / top, band.interval[1] / top),
        )
        for chance, band in stated
    ]
    axis = [(tick / top, percent(tick)) for tick in ticks]
    return Chart("Chance given", "Rate counted", axis, axis, [], marks)


def size_chart(model: Model) -> Chart | None:
    """Held-out quality under each limit on size that the learner tried, in equal steps across."""
    points = sorted(model.training.by_size) if model.training else []
    if len(points) < 2:
        return None
    quality = "R²" if not model.classes else "Accuracy" if model.positive is None else "AUC"
    is_tree = model.sum is None and isinstance(model.logic, Tree)
    noun, nouns = ("leaf", "leaves") if is_tree else ("rule", "rules")
    own_size = len(model.members) if model.sum else len(model.leaves)
    best = max(value for _, value in points)
    ticks = _round_numbers(min(best - _LEAST_QUALITY_SPAN, *(value for _, value in points)), best)

    def up(value: float) -> float:
        return (value - ticks[0]) / (ticks[-1] - ticks[0])

    def written(value: float, places: int) -> str:
        return percent(value) if quality == "Accuracy" else f"{value:.{places}f}"

    marks, x_ticks = [], []
    for position, (limit, value) in enumerate(points):
        across, label = (position + 0.5) / len(points), written(value, 3)
        title = f"At most {counted(limit, noun, nouns)}: {label}"
        marks.append(Mark(across, up(value), title, hollow=limit != own_size, label=label))
        x_ticks.append((across, f"{limit:,}"))
    y_ticks = [(up(tick), written(tick, 2)) for tick in ticks]
    curve = [(mark.x, mark.y) for mark in marks]
    return Chart(f"Most {nouns} allowed", quality, x_ticks, y_ticks, curve, marks, diagonal=False)


def _round_numbers(low: float, high: float) -> list[float]:
    """A few, evenly spaced, from `low` or below to `high` or above."""
    least_step = (high - low or abs(high) or 1) / 5
    power = 10 ** math.floor(math.log10(least_step))
    step = next(power * each for each in (1, 2, 5, 10) if power * each >= least_step)
    first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
    return [float(f"{count * step:.12g}") for count in range(first, max(last, first + 1) + 1)]
