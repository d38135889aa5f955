"""Checks an imported model against the fitted object that it came from."""

import math
import random
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treecompile.frontends.boosters.ensemble import Ensemble
from treecompile.ir import Column, Condition, Kind, Link, Model, Range, Split, Tree, Value
from treecompile.ir.errors import ModelError
from treecompile.ir.logic import Reach, narrowed
from treecompile.scoring.scorer import Scored

_PROBE_ROWS = 1_000
_LARGEST_PROBE = 1e30
"""The libraries refuse a number that overflows float32, after scaling too."""


class Allowed(NamedTuple):
    """The values of a column that a fitted object takes."""

    named: Sequence[Value]
    missing: bool = True
    others: bool = True


class Answers(NamedTuple):
    """A library's, with classes in its own order."""

    values: NDArray[Any] | None
    """By row: an amount, the second class's share, or each class's."""
    classes: NDArray[Any] | None = None


def probe_rows(model: Model, allowed: Mapping[str, Allowed]) -> list[dict[str, Value | None]]:
    """Each row follows one path of one tree, as near to its thresholds as a double can be."""
    draw = random.Random(0)
    tests: dict[str, list[Condition]] = {column.name: [] for column in model.columns}
    for condition in dict.fromkeys(model.conditions()):
        tests[condition.column].append(condition)
    pools = {c.name: _values(c, allowed[c.name], tests[c.name]) for c in model.columns}
    rows = []
    for _ in range(_PROBE_ROWS):
        row = {name: draw.choice(pool) for name, pool in pools.items()}
        for name, condition in _random_path(model, draw).items():
            values = _values(model.column[name], allowed[name], [condition])
            row[name] = draw.choice(list(filter(condition.holds, values)) or values)
        rows.append(row)
    return rows


def _random_path(model: Model, draw: random.Random) -> Reach:
    reach: Reach = {}
    if model.members and isinstance(tree := draw.choice(model.members).logic, Tree):
        node = tree.nodes[0]
        while isinstance(node, Split):
            condition, child = draw.choice(node.branches)
            reach, node = narrowed(reach, condition), tree.nodes[child]
    return reach


def _values(column: Column, allowed: Allowed, tests: Sequence[Condition]) -> list[Value | None]:
    values: list[Value | None] = [*allowed.named, None] if allowed.missing else [*allowed.named]
    if allowed.others and column.kind is Kind.TEXT:
        values.append(column.unseen_value())
    elif allowed.others and column.kind is Kind.NUMBER:
        cuts = (cut for test in tests if isinstance(test, Range) for cut in test.cuts)
        usable = [cut for cut in cuts if abs(cut) < _LARGEST_PROBE] or [0.0]
        values += [*usable, *(math.nextafter(cut, math.inf) for cut in usable)]
    return values


def answers_of(fitted: Any, rows: Any) -> Answers:
    """Of anything with scikit-learn's interface."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about names, and unknown values tried on purpose
        predictions = np.asarray(fitted.predict(rows)).ravel()
        if not hasattr(fitted, "predict_proba"):
            return Answers(predictions)
        shares = np.asarray(fitted.predict_proba(rows))
    if len(predictions) != len(shares):  # XGBoost's softmax of two classes gives a flag for each
        return Answers(shares)
    return Answers(shares, places_among(fitted.classes_, predictions))


def places_among(classes: Any, labels: Any) -> NDArray[np.intp]:
    places = {label: index for index, label in enumerate(np.asarray(classes).tolist())}
    return np.array([places[label] for label in np.ravel(labels).tolist()])


def first_difference(scored: Scored, ensemble: Ensemble, theirs: Answers) -> int | None:
    """The first row whose answers differ by more than rounding explains."""
    model, tolerance = scored.model, _tolerance(scored.model, ensemble)
    same = np.ones(scored.table.rows, dtype=bool)
    places = np.array([model.class_index[label] for label in ensemble.classes], dtype=np.intp)
    if theirs.values is not None:
        ours = scored.shares[:, places] if model.classes else scored.amounts[:, None]
        values = theirs.values.reshape(len(ours), -1)
        ours = ours[:, 1:] if values.shape[1] == 1 and len(places) == 2 else ours
        if ours.shape != values.shape:
            return 0
        relative = tolerance if model.sum and model.sum.link is Link.EXP else 0.0
        same &= np.isclose(ours, values, rtol=relative, atol=tolerance).all(axis=1)
    if theirs.classes is not None:
        same &= (scored.classes == places[theirs.classes]) | _nearly_tied(scored, tolerance)
    return None if same.all() else int(same.argmin())


def _tolerance(model: Model, ensemble: Ensemble) -> float:
    """Rounding grows with the size of a sum, and with the root of the number of its terms."""
    size = 1 + max(map(abs, model.sum.base)) if model.sum else 1.0
    for member in model.members:
        size += max((abs(n) for leaf in member.leaves for n in leaf.numbers), default=0.0)
    # XGBoost adds in float32, and the others in doubles.
    precision = 2.0**-23 if ensemble.library == "XGBoost" else 2.0**-44
    return precision * size * (4 + math.sqrt(len(model.members)))


def _nearly_tied(scored: Scored, tolerance: float) -> Any:
    if scored.model.sum is None:
        return False
    if len(scored.sums) == 1:
        return np.abs(scored.sums[0] - scored.model.sum.threshold) <= tolerance
    second, best = np.sort(scored.sums, axis=0)[-2:]
    return best - second <= tolerance


def check_probes(
    model: Model, ensemble: Ensemble, rows: Sequence[Mapping[str, Any]], theirs: Answers
) -> None:
    wrong = first_difference(Scored.of_frame(model, rows), ensemble, theirs)
    if wrong is not None:
        raise ModelError(
            f"The import was abandoned: {ensemble.library} answers the row {dict(rows[wrong])} "
            "otherwise than the imported model would. The fitted object has a setting, a subclass "
            "or a version that treecompile does not know."
        )
