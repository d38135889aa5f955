"""`round_thresholds`: moves each cut to the roundest number between the rows on either side."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treecompile.data.typed import Table
from treecompile.frontends.boosters.ensemble import Ensemble
from treecompile.frontends.boosters.origins import Origin
from treecompile.learning.thresholds import roundest


def rounded(ensemble: Ensemble, origins: Mapping[int, Origin], table: Table) -> dict[int, Origin]:
    """With cuts as round as they can be while every row of the table stays on its side."""
    changed = dict(origins)
    for feature, origin in origins.items():
        if origin.others is None:
            values = np.unique(table.cells[origin.column.name].data)
            raw_cuts = {
                cut: _rounder(origin.raw_cuts.get(cut, cut), values)
                for cut in ensemble.cuts_of(feature)
            }
            changed[feature] = replace(origin, raw_cuts=raw_cuts)
    return changed


def _rounder(cut: float, values: NDArray[Any]) -> float:
    above = int(np.searchsorted(values, cut, "right"))
    between = 0 < above < len(values) and not np.isnan(values[above])
    return roundest(float(values[above - 1]), float(values[above])) + 0.0 if between else cut
