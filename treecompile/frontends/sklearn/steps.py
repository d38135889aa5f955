"""Follows each feature of a scikit-learn pipeline back to the raw column that it comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)

from treecompile.ir.errors import ModelError

_SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler)
_ENCODERS = (OneHotEncoder, OrdinalEncoder, TargetEncoder)
_FOLDED = (ColumnTransformer, SimpleImputer, *_ENCODERS, *_SCALERS)


@dataclass(eq=False)
class RawColumn:
    name: str
    named: list[Any] = field(default_factory=list)
    """The values that some step treats apart: an encoder's categories, an imputer's marker."""
    fill: Any = None
    """What an imputer puts in its gaps."""


class Feature(NamedTuple):
    column: RawColumn
    state: Literal["raw", "scaled", "encoded"] = "raw"


def through(step: Any, features: list[Feature]) -> list[Feature]:
    """The features that a fitted step makes of these. A subclass may differ, so is refused."""
    kind = type(step)
    if step is None or step == "passthrough" or (kind is FunctionTransformer and step.func is None):
        return features
    if kind is Pipeline:
        for _, inner in step.steps:
            features = through(inner, features)
        return features
    if kind in _FOLDED and not hasattr(step, "n_features_in_"):
        raise ModelError(f"The step {kind.__name__} is not fitted. Call fit first.")
    if kind is ColumnTransformer:
        parts = ((inner, _selected(step, key, features)) for _, inner, key in step.transformers_)
        return [
            made
            for inner, given in parts
            if given and inner != "drop"
            for made in through(inner, given)
        ]
    if kind in _SCALERS:
        return [each._replace(state="scaled") if each.state == "raw" else each for each in features]
    if kind is SimpleImputer:
        return _imputed(step, features)
    if kind in _ENCODERS:
        return _encoded(step, features)
    known = ", ".join(each.__name__ for each in _FOLDED)
    raise ModelError(
        f"Cannot compile the step {kind.__name__}. The steps that can be folded away are {known}."
    )


def _selected(step: Any, key: Any, features: list[Feature]) -> list[Feature]:
    names = list(getattr(step, "feature_names_in_", ()))
    if isinstance(key, slice):
        start, stop = key.start, key.stop
        start = names.index(start) if isinstance(start, str) else start
        return features[start : names.index(stop) + 1 if isinstance(stop, str) else stop : key.step]
    keys = np.atleast_1d(key)
    if keys.dtype == bool:
        keys = np.flatnonzero(keys)
    return [
        features[names.index(each) if isinstance(each, str) else each] for each in keys.tolist()
    ]


def record_named(step: Any, feature: Feature, values: Sequence[Any]) -> None:
    """Record that a step treats these values of a feature apart."""
    values = [np.nan if type(value).__name__ == "NAType" else value for value in values]
    if feature.state == "raw":
        feature.column.named += values
    elif feature.state == "scaled" and any(value == value for value in values):
        raise ModelError(
            f"Cannot compile a {type(step).__name__} that looks for exact values of"
            f' "{feature.column.name}" after it has been scaled.'
        )


def _imputed(step: Any, features: list[Feature]) -> list[Feature]:
    kept = []
    for feature, fill in zip(features, step.statistics_.tolist(), strict=True):
        record_named(step, feature, [step.missing_values])
        if fill == fill or step.keep_empty_features:  # a column with no values is dropped
            kept.append(feature)
            feature.column.fill = fill if feature.state == "raw" else None
    flagged = step.indicator_.features_ if step.add_indicator else ()
    return kept + [features[index]._replace(state="encoded") for index in flagged]


def _encoded(step: Any, features: list[Feature]) -> list[Feature]:
    made = []
    rare = getattr(step, "infrequent_categories_", [None] * len(features))
    for index, (feature, categories) in enumerate(zip(features, step.categories_, strict=True)):
        record_named(step, feature, categories.tolist())
        if categories.dtype.kind == "M":
            raise ModelError(f'Cannot compile an encoder of the dates in "{feature.column.name}".')
        width = 1
        if type(step) is OneHotEncoder:
            width = len(categories) - (0 if rare[index] is None else len(rare[index]) - 1)
            if step.drop_idx_ is not None and step.drop_idx_[index] is not None:
                width -= 1
        elif type(step) is TargetEncoder and step.target_type_ == "multiclass":
            width = len(step.classes_)
        made += [feature._replace(state="encoded")] * width
    return made
