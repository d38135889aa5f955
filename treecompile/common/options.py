"""The options that the CLI, the API and the estimator share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias, get_args

from treecompile.ir import Column, Kind, Label, Model
from treecompile.ir.errors import OptionError, did_you_mean
from treecompile.ir.validation import is_date_format

Algorithm: TypeAlias = Literal["auto", "id3", "compact", "rules", "scorecard"]
Goal: TypeAlias = Literal["auto", "label", "risk"]
Criterion: TypeAlias = Literal["gain", "gain-ratio", "gini"]
TextCase: TypeAlias = Literal["auto", "exact", "merge"]
DecimalMark: TypeAlias = Literal["auto", "point", "comma"]
Engine: TypeAlias = Literal["auto", "memory", "duckdb"]
Select: TypeAlias = Literal["prediction", "rule", "confidence", "probability", "score", "reasons"]
NameCase: TypeAlias = Literal["keep", "lower", "upper"]

DECIMAL_MARKS = {"auto": "", "point": ".", "comma": ","}
ID3_BELOW_ROWS = 30
"""With fewer rows there is too little evidence to prune on."""


@dataclass(frozen=True)
class CutoffOptions:
    """Which rows a model of two classes flags. Each share is a fraction."""

    positive: Label | None = None
    cutoff: float | None = None
    flag_rate: float | None = None
    min_precision: float | None = None
    min_recall: float | None = None

    def __post_init__(self) -> None:
        for name, share in self.demands.items():
            if not (isinstance(share, Real) and 0 < share <= 1):
                raise OptionError(
                    f"{flag(name)} must be a share above 0 and up to 1, such as 0.05 or on the "
                    f"command line 5%; not {share!r}."
                )
        if len(self.demands) > 1:
            first, second, *_ = map(flag, self.demands)
            raise OptionError(f"{first} and {second} each set the cut-off. Give one of them.")

    @property
    def demands(self) -> dict[str, float]:
        names = ("cutoff", "flag_rate", "min_precision", "min_recall")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}


@dataclass(frozen=True)
class LearnOptions(CutoffOptions):
    """What to learn, and how."""

    target: str | None = None
    algorithm: Algorithm = "auto"
    goal: Goal = "auto"
    criterion: Criterion = "gain"
    max_depth: int | None = None
    max_leaves: int | None = None
    min_rows: int = 1
    ignore: Sequence[str] = ()
    include: Sequence[str] = ()
    categorical: Sequence[str] = ()
    number: Sequence[str] = ()
    increasing: Sequence[str] = ()
    decreasing: Sequence[str] = ()
    time: str | None = None
    group: str | None = None
    weight: str | None = None
    class_weight: Literal["balanced"] | Mapping[Label, float] | None = None
    base_points: float | None = None
    base_odds: float | None = None
    doubling_points: float | None = None
    points_for: Label | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_choice("algorithm", self.algorithm, get_args(Algorithm))
        _check_choice("goal", self.goal, get_args(Goal))
        _check_choice("criterion", self.criterion, get_args(Criterion))
        if self.time is not None and self.group is not None:
            raise OptionError("--time and --group each choose the held-out rows. Give one of them.")
        for name, least in (("base_points", -1e6), ("base_odds", 1e-6), ("doubling_points", 1)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and least <= float(value) <= 1e6):
                raise OptionError(f"{flag(name)} must be a number from {least:g} to a million.")
        for name in ("max_depth", "max_leaves"):
            if getattr(self, name) is not None:
                _check_size(name, getattr(self, name))
        _check_size("min_rows", self.min_rows)
        for name in ("target", "weight", "time", "group"):
            if not isinstance(getattr(self, name), str | Integral | None):
                raise OptionError(f"{name} must be the name of a column of the table.")
        for name in ("ignore", "include", "categorical", "number", "increasing", "decreasing"):
            object.__setattr__(self, name, as_names(getattr(self, name)))
        if isinstance(self.class_weight, Mapping):
            for label, weight in self.class_weight.items():
                if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
                    raise OptionError(f"The weight of class {label!r} must be a number from 0.")
        elif self.class_weight not in (None, "balanced"):
            raise OptionError('--class-weight must be "balanced", or a weight for each label.')


@dataclass(frozen=True)
class ReadOptions:
    """How to read DATA."""

    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None
    no_header: bool = False
    header_row: int | None = None
    date_format: str | None = None
    decimal: DecimalMark = "auto"
    text_case: TextCase = "auto"
    table: str | None = None
    query: str | None = None
    engine: Engine = "auto"
    memory_limit: str | None = None

    def __post_init__(self) -> None:
        _check_choice("decimal", self.decimal, get_args(DecimalMark))
        _check_choice("text_case", self.text_case, get_args(TextCase))
        _check_choice("engine", self.engine, get_args(Engine))
        if self.header_row is not None:
            _check_size("header_row", self.header_row)
            if self.no_header:
                raise OptionError("Give either --no-header or --header-row.")
        if self.date_format is not None and not is_date_format(str(self.date_format)):
            raise OptionError(
                f'--date-format takes codes such as %d/%m/%Y, not "{self.date_format}".'
            )

    def applied_to_column(self, column: Column) -> Column:
        """An option outweighs what the column recorded in training."""
        if column.kind is Kind.NUMBER and self.decimal != "auto":
            return replace(column, decimal=DECIMAL_MARKS[self.decimal])
        if column.kind is Kind.DATE and self.date_format is not None:
            return replace(column, date_format=self.date_format)
        if column.kind is Kind.TEXT and self.text_case != "auto":
            return replace(column, exact=self.text_case == "exact" or not column.folds_cleanly)
        return column

    def applied_to(self, model: Model) -> Model:
        """For outputs, which take no options when they run."""
        columns = tuple(map(self.applied_to_column, model.columns))
        return model if columns == model.columns else replace(model, columns=columns)


@dataclass(frozen=True)
class OutputOptions:
    """What an output takes besides its model. All but the last two are for SQL."""

    table: str | None = None
    view: str | None = None
    select: Select | Sequence[Select] = "prediction"
    columns: Mapping[str, str] = field(default_factory=dict)
    """The model's name → the table's."""
    name_case: NameCase = "keep"
    package: str | None = None
    """Of a Java class."""
    title: str | None = None
    """Of a report."""

    def __post_init__(self) -> None:
        if not self.selected:
            raise OptionError("--select needs at least one thing to select.")
        for select in self.selected:
            _check_choice("select", select, get_args(Select))
        _check_choice("name_case", self.name_case, get_args(NameCase))
        if self.view is not None and self.table is None:
            raise OptionError("--view needs --table: the table that the view reads.")

    @property
    def selected(self) -> Sequence[Select]:
        return self.select if isinstance(self.select, list | tuple) else [self.select]  # type: ignore[list-item]

    def sql_name(self, name: str) -> str:
        cased = {"keep": name, "lower": name.lower(), "upper": name.upper()}[self.name_case]
        return self.columns.get(name, cased)


def as_names(given: Any) -> tuple[str, ...]:
    """A repeatable option, which in the API takes one name or several."""
    names = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(str(name) for name in names if name is not None)


def from_keywords(keywords: Mapping[str, Any], *records: type[Any]) -> list[Any]:
    """Deal the API's keyword arguments out to one of each kind of record."""
    names = [[each.name for each in fields(record)] for record in records]
    known = [name for group in names for name in group]
    for name in keywords:
        if name not in known:
            raise OptionError(f'There is no option "{name}".{did_you_mean(name, known)}')
    return [
        record(**{name: keywords[name] for name in group if name in keywords})
        for record, group in zip(records, names, strict=True)
    ]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check_size(name: str, size: object) -> None:
    if not (isinstance(size, Integral) and int(size) >= 1):
        raise OptionError(f"{flag(name)} must be a whole number from 1, not {size!r}.")


def _check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise OptionError(f"{flag(name)} must be one of {', '.join(choices)}; not {value!r}.")
