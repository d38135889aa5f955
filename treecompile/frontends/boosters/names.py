"""What a booster's file lacks and its user supplies: names of columns, categories and classes."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from treecompile.ir.errors import ModelError, OptionError, did_you_mean

GivenNames: TypeAlias = Mapping[str, Any] | str | os.PathLike[str] | None
"""A mapping, or the path of a JSON file that holds one."""

CODES = "codes"
"""In place of a column's categories: it holds the codes themselves."""

_EXPECTED = {
    "target": "text",
    "columns": "a list of names, or a mapping from the model's names to yours",
    "categories": f'a mapping from a column to a list of its values, or to "{CODES}"',
    "classes": "a list of labels",
    "missing": "a number",
}


@dataclass(frozen=True)
class Names:
    target: str | None = None
    columns: Sequence[str] | Mapping[str, str] = field(default_factory=dict)
    categories: Mapping[str | int, Sequence[Any]] = field(default_factory=dict)
    """By a column's name or position."""
    classes: Sequence[Any] | None = None
    missing: float | None = None
    """XGBoost's `missing=`."""
    from_rows: bool = False
    """The categories were found in some rows, so they yield to any that the model names."""

    @classmethod
    def read(cls, given: GivenNames) -> "Names":
        if isinstance(given, str | os.PathLike):
            given = _from_file(Path(given))
        elif given is None:
            return cls()
        if not isinstance(given, Mapping):
            raise OptionError(f"The names must be a mapping with any of: {', '.join(_EXPECTED)}.")
        fields = {key: _plain(value) for key, value in given.items() if value is not None}
        for key, value in fields.items():
            if key not in _EXPECTED:
                hint = did_you_mean(str(key), _EXPECTED)
                raise OptionError(
                    f'The names have no part "{key}".{hint} Choose from {", ".join(_EXPECTED)}.'
                )
            if not _is_sound(key, value):
                raise OptionError(f'In the names, "{key}" must be {_EXPECTED[key]}.')
        return cls(**fields)

    def of_features(self, own: Sequence[str]) -> list[str]:
        """Each feature's column, given the names that the model has for them."""
        if isinstance(self.columns, Mapping):
            for name in self.columns:
                _position(name, own)
            columns = [self.columns.get(name, name) for name in own]
        elif len(self.columns) == len(own):
            columns = list(self.columns)
            if columns != list(own) and set(columns) == set(own):
                raise OptionError(
                    "The names list the model's own columns in another order. Leave them out."
                )
        else:
            raise OptionError(
                f"The model has {len(own):,} columns, but the names list {len(self.columns):,}."
            )
        if repeated := _repeated(columns):
            raise OptionError(f'Two columns are named "{repeated[0]}". Give each its own name.')
        return columns

    def by_feature(self, columns: Sequence[str]) -> dict[int, Sequence[Any]]:
        """The categories that were given."""
        return {
            key if isinstance(key, int) else _position(key, columns): values
            for key, values in self.categories.items()
        }

    def with_own(
        self, columns: Sequence[str], own: Mapping[int, Sequence[Any]]
    ) -> dict[int, Sequence[Any]]:
        """Each feature's categories. Where the model lists them itself, its order stands."""
        given = self.by_feature(columns)
        merged = {feature: values for feature, values in given.items() if values != CODES}
        for feature, values in own.items():
            merged[feature] = values
            if feature in given and not self.from_rows:
                if None in set(given[feature]):
                    merged[feature] = [None if value == "" else value for value in values]
                if set(given[feature]) != set(merged[feature]):
                    raise OptionError(
                        f'The model names the categories of "{columns[feature]}" itself, and '
                        "the given ones differ. Leave them out."
                    )
        return merged


def lacking_categories(problem: str, column: str, order: str = "") -> ModelError:
    example = json.dumps({"categories": {column: ["first", "second"]}}, ensure_ascii=False)
    return ModelError(
        f"{problem} Give them{order} with --names FILE (in Python, names=, or data= for "
        f"from_sklearn), as in {example}."
    )


def _from_file(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise OptionError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise OptionError(f"{path} should hold names as JSON, in UTF-8 ({error}).") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := _repeated(key for key, _ in pairs):
        raise ValueError(f'it gives "{repeated[0]}" twice')
    return dict(pairs)


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, times in Counter(names).items() if times > 1]


def _plain(value: Any, levels: int = 3) -> Any:
    """Arrays and pandas' indexes as lists."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if levels and isinstance(value, Mapping):
        return {key: _plain(each, levels - 1) for key, each in value.items()}
    if levels and isinstance(value, list | tuple | range):
        return [_plain(each, levels - 1) for each in value]
    return value


def _is_list(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, kind) for each in value)


def _is_sound(key: str, value: Any) -> bool:
    match key, value:
        case "target", str():
            return bool(value)
        case "missing", int() | float():
            return not (isinstance(value, bool) or abs(value) > 1e308)
        case "columns", dict():
            return _is_list([*value, *value.values()], str) and all(value.values())
        case "columns", list():
            return _is_list(value, str) and all(value)
        case "classes", list():
            return _is_list(value, str | int | float)
        case "categories", dict():
            lists = (each for each in value.values() if each != CODES)
            return _is_list(list(value), str) and all(
                _is_list(each, str | int | float | None) for each in lists
            )
    return False


def _position(name: str, columns: Sequence[str]) -> int:
    if name not in columns:
        raise OptionError(
            f'The names mention "{name}", which is not a column of the model.'
            f"{did_you_mean(name, columns)}"
        )
    return columns.index(name)
