"""Finds what each tested feature is for the values of its raw column, by probing the steps."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.frontends.boosters.checking import Allowed
from treecompile.frontends.boosters.ensemble import Ensemble
from treecompile.frontends.boosters.objects import coded
from treecompile.frontends.boosters.origins import Origin, on_axis
from treecompile.frontends.sklearn.probing import Prober
from treecompile.frontends.sklearn.steps import Feature
from treecompile.ir import Kind

_POWERS = np.append(4.0 ** np.arange(-16, 33), 1e100)
"""The last is far past what float32 holds, yet too small for a scaler to overflow."""
_GRID = np.concatenate([-_POWERS[::-1], [0.0], _POWERS])
_VALUES_PER_CALL = 2_000

_Doubles = NDArray[np.float64]


def traced_origins(
    ensemble: Ensemble, features: Sequence[Feature], prober: Prober
) -> tuple[dict[int, Origin], dict[str, Allowed]]:
    """Each tested feature's origin, and the values that the steps take in its column."""
    places = {domain.column.name: at for at, domain in enumerate(prober.domains)}
    by_column: dict[int, list[int]] = {}
    for feature in ensemble.tests:
        by_column.setdefault(places[features[feature].column.name], []).append(feature)
    origins, allowed, scaled = {}, {}, {}
    for column, own in by_column.items():
        domain = prober.domains[column]
        named, kind = list(map(on_axis, domain.named)), domain.column.kind
        takes_missing = prober.accepts(column, domain.missing)
        takes_others = kind is not Kind.BOOLEAN and prober.accepts(column, domain.other)
        allowed[domain.column.name] = Allowed(named, takes_missing, takes_others)
        values = [*domain.named, *([domain.other] if takes_others else [])]
        values += [domain.missing] if takes_missing else []
        made = prober.features(np.full(len(values), column), values, np.tile(own, (len(values), 1)))
        for feature, cells in zip(own, made.T, strict=True):
            numbers = coded(cells.tolist(), ensemble.categories.get(feature)).tolist()
            seen = [None if math.isnan(number) else number for number in numbers]
            state = "encoded" if feature in ensemble.categories else features[feature].state
            keeps_order = kind is Kind.NUMBER and takes_others and state != "encoded"
            others = [seen[len(named)]] if takes_others else []
            origins[feature] = Origin(
                domain.column,
                dict(zip(named, seen, strict=False)),
                seen[-1] if takes_missing else None,
                None if keeps_order else others,
            )
            if keeps_order and state == "scaled":
                scaled[feature] = column
    for feature, raw_cuts in _unscaled_cuts(ensemble, scaled, prober).items():
        origins[feature] = replace(origins[feature], raw_cuts=raw_cuts)
    return origins, allowed


def _unscaled_cuts(
    ensemble: Ensemble, column_of: Mapping[int, int], prober: Prober
) -> dict[int, dict[float, float]]:
    """For each cut of each feature, the greatest raw value that is scaled to no more than it."""
    pairs = [(feature, cut) for feature in column_of for cut in ensemble.cuts_of(feature)]
    if not pairs:
        return {}
    named = {at: set(prober.domains[at].named) for at in column_of.values()}

    def scaled(features: NDArray[np.intp], values: _Doubles) -> _Doubles:
        """For a row of values for each feature. One that a step names is stepped round."""
        flat = features.repeat(values.shape[1])
        columns = [column_of[feature] for feature in flat.tolist()]
        unnamed = [
            math.nextafter(value, -math.inf) if value in named[column] else value
            for column, value in zip(columns, values.ravel().tolist(), strict=True)
        ]
        made = prober.features(np.array(columns), unnamed, flat[:, None])
        return made.astype(np.float64).reshape(values.shape)

    features, cuts = (np.array(each) for each in zip(*pairs, strict=True))
    on_grid = scaled(np.array(list(column_of)), np.tile(_GRID, (len(column_of), 1)))
    above, guesses = np.empty(len(cuts), dtype=np.intp), np.empty(len(cuts))
    for feature, heights in zip(column_of, on_grid, strict=True):
        own = features == feature
        above[own] = np.searchsorted(heights, cuts[own], "right")
        guesses[own] = np.interp(cuts[own], heights, _GRID)
    found = np.where(above == 0, -np.inf, np.inf)
    inside = np.flatnonzero((above > 0) & (above < len(_GRID)))
    found[inside] = _last_passing(
        lambda at, values: scaled(features[inside[at]], values) <= cuts[inside[at], None],
        _GRID[above[inside] - 1],
        _GRID[above[inside]],
        guesses[inside],
    )
    raw_cuts: dict[int, dict[float, float]] = {}
    for (feature, cut), raw in zip(pairs, found.tolist(), strict=True):
        raw_cuts.setdefault(feature, {})[cut] = raw
    return raw_cuts


def _last_passing(
    passes: Callable[[NDArray[np.intp], _Doubles], NDArray[np.bool_]],
    passing: _Doubles,
    failing: _Doubles,
    guesses: _Doubles,
) -> _Doubles:
    """Many searches at once, each over all the doubles between two bounds, and so exact."""
    low, high = _ranks(passing), _ranks(failing)
    trials: NDArray[Any] = _ranks(guesses)[:, None] + [-4, 4]
    at = np.arange(len(low))
    while len(at):
        trials = trials.clip(low[at, None], high[at, None])
        passed = passes(at, _doubles(trials))
        low[at] = np.where(passed, trials, low[at, None]).max(axis=1)
        high[at] = np.where(passed, high[at, None], trials).min(axis=1)
        at = at[low[at] + 1 < high[at]]
        parts = max(2, min(256, _VALUES_PER_CALL // max(1, len(at))))
        steps = np.maximum((high[at] - low[at]) // parts, 1)
        trials = low[at, None] + steps[:, None] * np.arange(1, parts)
    return _doubles(low)


def _ranks(values: _Doubles) -> NDArray[np.int64]:
    """Neighbouring doubles have neighbouring ranks."""
    return np.abs(values).view(np.int64) * np.sign(values).astype(np.int64)


def _doubles(ranks: NDArray[np.int64]) -> _Doubles:
    return np.copysign(np.abs(ranks).view(np.float64), ranks)
