"""Chooses which rows a model flags, from its chances and counts alone. Standard library only."""

import math
from collections import defaultdict
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from treecompile.common.options import CutoffOptions, flag
from treecompile.ir import Link, Model
from treecompile.ir.errors import OptionError
from treecompile.ir.evaluator import shares_for
from treecompile.learning.classes import class_named
from treecompile.learning.estimates import with_chances
from treecompile.lowering import wording

_MARGIN = 1.645
"""In standard deviations: enough 19 times in 20, for a count that nothing was fitted to."""


class UnmetCutoff(OptionError):
    def __init__(self, message: str, nearest: Model) -> None:
        super().__init__(message)
        self.nearest = nearest


class _Band(NamedTuple):
    """Counted rows with one chance; or all those with at least that chance."""

    chance: float
    rows: float
    positives: float
    score: float = 0.0


def with_new_cutoff(model: Model, options: CutoffOptions) -> tuple[Model, list[str]]:
    """For a model that has been saved. Figures that depend on the old cut-off are dropped."""
    if options == CutoffOptions():
        return model, []
    option = flag(next(iter(options.demands), "positive"))
    if len(model.classes) != 2 or (model.sum and len(model.sum.base) > 1):
        raise OptionError(f"{option} needs a model that gives one chance for two classes.")
    if options.positive is not None:
        positive = model.classes[class_named("--positive", options.positive, model.classes)]
        model = replace(model, positive=positive)
    if not options.demands:
        return model, []
    if model.sum is None and not all(leaf.chances for leaf in model.leaves) and model.counted:
        model = with_chances(_with_positive(model))
    if not model.has_shares or not (model.sum or all(each.shares for each in model.outcomes)):
        remedy = "" if model.sum else " Count them with --data DATA."
        raise OptionError(
            f"{option} needs a chance for every rule, and the model lacks some.{remedy}"
        )
    changed, notes = with_cutoff(_with_positive(model), options)
    if changed != model and model.training and (measured := model.training.assessment):
        ranking = replace(measured, confusion=()) if measured.ranking else None
        changed = replace(changed, training=replace(model.training, assessment=ranking))
    return changed, notes


def _with_positive(model: Model) -> Model:
    if model.positive is not None:
        return model
    if model.sum:
        return replace(model, positive=model.classes[model.sum.favoured])
    masses = [leaf.mass for leaf in model.leaves if leaf.mass]
    if not masses:
        raise OptionError("The model does not say which class it flags. Give --positive LABEL.")
    first, second = map(sum, zip(*masses, strict=True))
    return replace(model, positive=model.classes[0 if first < second else 1])


def with_cutoff(
    model: Model, options: CutoffOptions, even_chance: float = 0.5
) -> tuple[Model, list[str]]:
    """With no demand, rows are flagged above `even_chance`, where either mistake costs alike."""
    assert model.positive is not None
    bands, label = _flagged_from(model), wording.literal(model.positive)
    if options.cutoff is not None:
        flagging = _from_chance(model, options.cutoff)
        if bands and bands[0].chance < options.cutoff:
            highest = wording.percent(bands[0].chance)
            return flagging, [
                f"The model flags no row: its highest chance of {label} is {highest}."
            ]
        return flagging, []
    if options.demands:
        return _on_demand(model, bands, *options.demands.popitem())
    if len(bands) < 2 or bands[0].chance > even_chance:
        return _from_chance(model, math.nextafter(even_chance, 1)), []
    band = min(bands[:-1], key=lambda each: abs(each.rows - bands[-1].positives))
    return _from_band(model, band), [
        f"No row is likely enough to be {label} to be flagged as such, so the cut-off is a chance "
        f"of {wording.percent(band.chance)}, which flags about as many rows as really are. Choose "
        "another with --cutoff, --flag-rate, --min-precision or --min-recall."
    ]


def flag_rate_of(model: Model) -> float:
    """Among its counted rows."""
    if output := model.sum:
        rising = model.classes[output.favoured] == model.positive
        groups = [
            (sum(rows), (score >= output.threshold) == rising)
            for score, *rows in model.score_counts
        ]
    else:
        groups = [(leaf.rows or 0, leaf.label == model.positive) for leaf in model.leaves]
    return sum(rows for rows, flagged in groups if flagged) / sum(rows for rows, _ in groups)


def contradicted_chances(model: Model) -> list[str]:
    """A note, if counted rows are far from the chances that their rules state."""
    if model.sum or not model.counted or len(model.classes) != 2:
        return []
    wrong = [
        rule.number
        for rule in model.rules
        if rule.leaf.chances and (counts := rule.leaf.counts)
        if any(
            _at_least(hits, sum(counts), 2 * _MARGIN) > chance + 0.01
            for hits, chance in zip(counts, rule.leaf.chances, strict=True)
        )
    ]
    if not wrong:
        return []
    return [
        f"These rows do not bear out the stated chance of {wording.rule_numbers(wrong)}. evaluate "
        "shows the rate found. Correct the chance, or delete it to use that rate."
    ]


def _on_demand(
    model: Model, bands: list[_Band], name: str, share: float
) -> tuple[Model, list[str]]:
    if not bands:
        raise OptionError(f"{flag(name)} needs counted rows. Give --data DATA.")
    everyone, asked = bands[-1], f"{flag(name)} {wording.percent(share)}"
    # The model may have been fitted to these outcomes: the more rules, the more closely.
    rules = len(model.members) if model.sum else len(model.leaves)
    wider = 1.5 * _MARGIN + (2 * rules / math.sqrt(everyone.positives + 1) if model.training else 0)
    if name == "flag_rate":
        sure = [1 - _at_least(everyone.rows - band.rows, everyone.rows, _MARGIN) for band in bands]
        met = [band for band, rate in zip(bands, sure, strict=True) if rate <= share][-1:]
        nearest = bands[0]
        best = f"the fewest rows that it can flag are up to {wording.percent(sure[0])}"
    elif name == "min_precision":
        sure = [_at_least(band.positives, band.rows, wider) for band in bands]
        met = [band for band, rate in zip(bands, sure, strict=True) if rate >= share][-1:]
        nearest = bands[sure.index(max(sure))]
        best = f"the best precision that its rows make sure of is {wording.percent(max(sure))}"
    else:
        sure = [_at_least(band.positives, everyone.positives, wider) for band in bands[:-1]] + [1.0]
        met = [band for band, rate in zip(bands, sure, strict=True) if rate >= share][:1]
        nearest, best = everyone, ""
    if not met:
        raise UnmetCutoff(
            f"{asked} cannot be met by this model: {best}. Ask for less, or learn a model with "
            "finer steps: a scorecard, or a larger --max-leaves.",
            _from_band(model, nearest),
        )
    [band] = met
    further = ""
    if name == "flag_rate" and band != everyone:
        following = bands[bands.index(band) + 1]
        further = f" The next step would flag {wording.percent(following.rows / everyone.rows)}."
    return _from_band(model, band), [
        f"For {asked} to hold on new rows, the cut-off is a chance of "
        f"{wording.percent(band.chance)}, which flags {wording.percent(band.rows / everyone.rows)} "
        f"of the counted rows.{further}"
    ]


def _at_least(hits: float, trials: float, z: float) -> float:
    """The lower end of Wilson's interval."""
    if not trials:
        return 0.0
    hits = min(max(hits, 0), trials)
    margin = z * math.sqrt(hits * (1 - hits / trials) + z * z / 4)
    return (hits + z * z / 2 - margin) / (trials + z * z)


def _flagged_from(model: Model) -> list[_Band]:
    """What each possible cut-off flags, from the highest down."""
    positive, bands = model.class_index[model.positive], list[_Band]()
    if model.sum:
        rising = model.sum.favoured == positive
        for score, *counts in reversed(model.score_counts) if rising else model.score_counts:
            chance = (shares_for(model, [score]) or ())[positive]
            bands.append(_Band(chance, sum(counts), counts[positive], score))
    elif model.counted:
        rows, positives = defaultdict[float, float](float), defaultdict[float, float](float)
        masses = [leaf.mass or (0, 0) for leaf in model.leaves]
        unit = sum(leaf.rows or 0 for leaf in model.leaves) / (sum(map(sum, masses)) or 1)
        for outcome, mass in zip(model.outcomes, masses, strict=True):
            chance = (outcome.shares or ())[positive]
            rows[chance] += unit * sum(mass)
            # A rule's own training rows flatter it, and its chance allows for that.
            positives[chance] += unit * (chance * sum(mass) if model.training else mass[positive])
        bands = [_Band(chance, rows[chance], positives[chance]) for chance in sorted(rows)[::-1]]

    def joined(above: _Band, band: _Band) -> _Band:
        return band._replace(
            rows=above.rows + band.rows, positives=above.positives + band.positives
        )

    return list(accumulate((band for band in bands if band.rows), joined))


def _from_band(model: Model, band: _Band) -> Model:
    if model.sum is None:
        return _from_chance(model, band.chance)
    if model.classes[model.sum.favoured] == model.positive:
        return replace(model, sum=replace(model.sum, threshold=band.score))
    # A band starts at its score and runs up to the next.
    higher = (score for score, *_ in model.score_counts if score > band.score)
    return replace(model, sum=replace(model.sum, threshold=next(higher, band.score + 1)))


def _from_chance(model: Model, chance: float) -> Model:
    """Flags the rows whose chance is at least this."""
    positive = model.class_index[model.positive]
    if model.sum is None:
        flagged = [(outcome.shares or ())[positive] >= chance for outcome in model.outcomes]
        return model.with_leaves(
            replace(leaf, label=model.classes[positive if is_flagged else 1 - positive])
            for leaf, is_flagged in zip(model.leaves, flagged, strict=True)
        )
    output, rising = model.sum, model.sum.favoured == positive
    if output.link is Link.MEAN:
        score = (chance if rising else 1 - chance) * len(model.members)
    else:
        log_odds = math.log(chance) - math.log(max(1 - chance, 1e-300))
        score = log_odds if rising else -log_odds
        if output.scale:
            score = output.scale.even_points + score / output.scale.log_odds_per_point
    points = [*output.base, *(member.leaves[0].numbers[0] for member in model.members)]
    if model.is_card and all(each == int(each) for each in points):
        score = math.ceil(round(score, 9)) if rising else math.floor(round(score, 9)) + 1
    elif not rising:
        score = math.nextafter(score, math.inf)
    return replace(model, sum=replace(output, threshold=float(score)))
