"""A library's trees in one neutral form: tests on its numbered features, not yet on raw columns."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from treecompile.frontends.boosters.stretches import sending
from treecompile.ir import Leaf, Link, Range, Sum
from treecompile.ir.errors import LimitError, ModelError
from treecompile.ir.limits import MAX_CLASSES

_ABOVE_ZERO = math.nextafter(0.0, math.inf)
"""The threshold of a library that gives an even chance to its first class. Outputs write `> 0`."""
_MAX_FEATURES = 1_000_000
_LARGEST_CODE = 2**31


class Fork(NamedTuple):
    feature: int
    goes_left: Range
    """Of the feature's doubles, before the library has rounded them. A category is its code."""
    left: int
    right: int


class ForkedTree(NamedTuple):
    nodes: Sequence[Fork | Leaf]
    """The root is first."""
    first_sum: int = 0


@dataclass(frozen=True)
class Ensemble:
    library: str
    features: Sequence[str]
    trees: Sequence[ForkedTree]
    sum: Sum | None
    """None for a single tree, whose leaves decide."""
    classes: Sequence[Any] = ()
    """In the library's order."""
    categories: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    """By feature, the values that its codes stand for. Any other value counts as missing."""
    notes: Sequence[str] = ()

    @cached_property
    def tests(self) -> dict[int, set[Range]]:
        """The distinct tests of each feature that has any."""
        tests: dict[int, set[Range]] = {}
        for tree in self.trees:
            for node in tree.nodes:
                if isinstance(node, Fork):
                    tests.setdefault(node.feature, set()).add(node.goes_left)
        return dict(sorted(tests.items()))

    def cuts_of(self, feature: int) -> list[float]:
        return sorted({cut for test in self.tests[feature] for cut in test.cuts})

    def counting_as_missing(self, values: Range) -> "Ensemble":
        """The same trees, with some values of every feature going where a missing one goes."""
        changed = {
            test: sending(test, values, test.missing)
            for tests in self.tests.values()
            for test in tests
        }

        def rerouted(node: Fork | Leaf) -> Fork | Leaf:
            if isinstance(node, Leaf):
                return node
            return node._replace(goes_left=changed[node.goes_left])

        trees = [tree._replace(nodes=list(map(rerouted, tree.nodes))) for tree in self.trees]
        return replace(self, trees=trees)


def numbered_classes(link: Link, sums: int) -> range:
    """The classes of a file that does not name them."""
    if sums > MAX_CLASSES:
        raise LimitError(f"The model has more than {MAX_CLASSES:,} classes, which is the limit.")
    if link is Link.SOFTMAX:
        return range(sums)
    if sums != 1:
        raise unsupported("several targets")
    return range(2 if link is Link.LOGISTIC else 0)


def numbered_features(count: int) -> list[str]:
    if count > _MAX_FEATURES:
        raise LimitError(f"The model has more than {_MAX_FEATURES:,} features, which is the limit.")
    return [f"f{feature}" for feature in range(count)]


def boosted_sum(base: Iterable[float], link: Link) -> Sum:
    return Sum(tuple(base), link, threshold=_ABOVE_ZERO if link is Link.LOGISTIC else 0.0)


def weighed_leaf(numbers: Iterable[float], weight: float) -> Leaf:
    """The weight is the library's own, and serves only to rank columns and rules."""
    return Leaf(numbers=tuple(numbers), weights=(max(0.0, float(f"{weight:.4g}")),))


def unsupported(what: str, remedy: str = "") -> ModelError:
    return ModelError(
        f"The model has {what}, which treecompile cannot reproduce exactly. {remedy}".rstrip()
    )


def refuse_unknown(fields: Iterable[str], known: Iterable[str]) -> None:
    """A field from a later version of a library might change the answers."""
    if unknown := sorted(set(fields).difference(known)):
        raise unsupported(f'the unknown field "{unknown[0]}"')


def refuse_unfit_categories(ensemble: Ensemble) -> None:
    """A split on a code past the last, or one that parts no values, shows that a list is wrong."""
    for feature, categories in ensemble.categories.items():
        count = len(categories)
        for test in ensemble.tests.get(feature, ()):
            # XGBoost parts the missing values from all others at about twice the last code.
            limit = count if len(test.cuts) > 1 else 2 * count
            goes_past = any(limit < cut < _LARGEST_CODE for cut in test.cuts)
            if goes_past or all(test.holds(code) == test.missing for code in range(count)):
                raise ModelError(
                    f'The model splits "{ensemble.features[feature]}" on values that are not the '
                    f"codes of its {count:,} categories. List them all in the names or, if the "
                    'column holds numbers, give "codes" in place of the list.'
                )


def refuse_blank_category(ensemble: Ensemble) -> None:
    """For a library that takes missing values, and does not say whether training had any."""
    for feature, categories in ensemble.categories.items():
        blank = [code for code, value in enumerate(categories) if value == ""]
        tests = ensemble.tests.get(feature, ())
        if any(test.holds(code) != test.missing for code in blank for test in tests):
            raise ModelError(
                f'The model tells "" from a missing value in "{ensemble.features[feature]}", but '
                "treecompile has one kind of missing value. Make them one before fitting. Or, to "
                'score both as "", list its categories in the names with null in place of "".'
            )
