"""Options that several commands share. A command asks for a group by a parameter of its type."""

import inspect
from collections.abc import Callable
from decimal import Decimal
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from typer import Argument, BadParameter, Option

from treecompile.common.options import (
    Algorithm,
    Criterion,
    CutoffOptions,
    DecimalMark,
    Engine,
    Goal,
    LearnOptions,
    NameCase,
    ReadOptions,
    TextCase,
)
from treecompile.ir import Label
from treecompile.ir.errors import OptionError

_DATA_HELP = (
    "A CSV, Parquet, xlsx, JSON or ARFF file, a pattern, - for standard input, or a database."
)
ModelArgument: TypeAlias = Annotated[
    Path, Argument(metavar="MODEL", help="A model.json, a rules file, or a booster's saved file.")
]
NamesOption: TypeAlias = Annotated[
    Path | None,
    Option("--names", metavar="FILE", help="JSON with the names that a booster's file lacks."),
]
EncodingOption: TypeAlias = Annotated[
    str | None, Option(metavar="NAME", help="A text file's encoding. Default: UTF-8.")
]
ForceOption: TypeAlias = Annotated[
    bool, Option("--force", help="Overwrite built files that someone has edited.")
]
TestOption: TypeAlias = Annotated[
    str | None, Option("--test", metavar="DATA", help="Measure the model on these other rows.")
]
KeepOption: TypeAlias = Annotated[
    Path | None,
    Option(metavar="RULES", help="Put these rules first, and learn on the rows they leave."),
]
TitleOption: TypeAlias = Annotated[str | None, Option(metavar="TEXT", help="The report's heading.")]
PackageOption: TypeAlias = Annotated[str | None, Option(metavar="NAME", help="The Java package.")]
DataArgument: TypeAlias = Annotated[str, Argument(metavar="DATA", help=_DATA_HELP)]
OptionalData: TypeAlias = Annotated[str | None, Argument(metavar="[DATA]", help=_DATA_HELP)]
OutputOption: TypeAlias = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Write here, not to standard output."),
]
RecountOption: TypeAlias = Annotated[
    str | None,
    Option("--data", metavar="DATA", help="Count each rule's rows and confidence on these rows."),
]
ColumnsOption: TypeAlias = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="NAME=SQL_NAME",
        help="A column that the table names otherwise. Repeatable.",
    ),
]
NameCaseOption: TypeAlias = Annotated[
    NameCase, Option(help="Change the case of column names in SQL.")
]


def _option(metavar: str, help_text: str) -> Any:
    return Option(metavar=metavar, help=help_text)


def _share(text: str) -> float:
    try:
        return float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
    except ArithmeticError:
        raise BadParameter(f"{text} is not a share such as 0.05 or 5%.") from None


def _share_option(help_text: str) -> Any:
    return Option(metavar="SHARE", parser=_share, help=help_text)


def _cutting_off(
    positive: Annotated[
        str | None, _option("LABEL", "The class to flag. Default: the rarer.")
    ] = None,
    cutoff: Annotated[float | None, _share_option("Flag from this chance up, such as 30%.")] = None,
    flag_rate: Annotated[float | None, _share_option("Flag at most this share of rows.")] = None,
    min_precision: Annotated[
        float | None, _share_option("Be right on at least this share of flagged rows.")
    ] = None,
    min_recall: Annotated[
        float | None, _share_option("Find at least this share of the positive rows.")
    ] = None,
) -> CutoffOptions:
    return CutoffOptions(**locals())


_Columns: TypeAlias = list[str] | None


def _learning(
    *,
    target: Annotated[
        str | None, _option("COLUMN", "The class or amount to predict. Default: the last column.")
    ] = None,
    algorithm: Annotated[
        Algorithm, Option(help="auto is id3 below 30 rows, and compact from there.")
    ] = "auto",
    goal: Annotated[
        Goal, Option(help="auto is risk where one of two classes is under a third of the rows.")
    ] = "auto",
    criterion: Annotated[Criterion, Option(help="How splits are ranked.")] = "gain",
    max_depth: Annotated[
        int | None, _option("N", "At most N tests on a path, or in a rule.")
    ] = None,
    max_leaves: Annotated[
        int | None, _option("N", "The best model of at most N leaves or rules.")
    ] = None,
    min_rows: Annotated[int, _option("N", "At least N training rows in each leaf or rule.")] = 1,
    ignore: Annotated[_Columns, _option("COLUMN", "Leave a column out. Repeatable.")] = None,
    include: Annotated[
        _Columns, _option("COLUMN", "Keep an identifier or a date that would be left out.")
    ] = None,
    categorical: Annotated[_Columns, _option("COLUMN", "Read a column as text.")] = None,
    number: Annotated[_Columns, _option("COLUMN", "Read a column as numbers.")] = None,
    cutting_off: CutoffOptions,
    increasing: Annotated[
        _Columns, _option("COLUMN", "The chance or amount never falls as this rises.")
    ] = None,
    decreasing: Annotated[
        _Columns, _option("COLUMN", "The chance or amount never rises as this does.")
    ] = None,
    time: Annotated[
        str | None, _option("COLUMN", "Measure on the latest rows by this, and never test it.")
    ] = None,
    group: Annotated[
        str | None, _option("COLUMN", "Keep the rows that share this in one fold.")
    ] = None,
    weight: Annotated[
        str | None, _option("COLUMN", "The column that holds each row's weight.")
    ] = None,
    class_weight: Annotated[
        list[str] | None, _option("balanced|LABEL=W", "What it costs to miss a class. Repeatable.")
    ] = None,
    base_points: Annotated[
        float | None, _option("N", "A scorecard's points at --base-odds. Default: 500.")
    ] = None,
    base_odds: Annotated[float | None, _option("N", "Odds of N to 1. Default: 1.")] = None,
    doubling_points: Annotated[
        float | None, _option("N", "The points that double the odds. Default: 20.")
    ] = None,
    points_for: Annotated[
        str | None,
        _option("LABEL", "The class whose odds rise with points. Default: the positive."),
    ] = None,
) -> LearnOptions:
    given = {**locals(), "class_weight": _class_weights(class_weight)}
    return LearnOptions(**vars(given.pop("cutting_off")), **given)


def _reading(
    encoding: EncodingOption = None,
    sheet: Annotated[str | None, _option("NAME", "A workbook's sheet. Default: the first.")] = None,
    separator: Annotated[
        str | None, _option("MARK", 'What divides the cells, such as ";", "tab" or " ".')
    ] = None,
    no_header: Annotated[
        bool, Option("--no-header", help="The first row is data. Columns are x1, x2 and so on.")
    ] = False,
    header_row: Annotated[int | None, _option("N", "The row that holds the column names.")] = None,
    date_format: Annotated[
        str | None, _option("FORMAT", "How dates are written, such as %d/%m/%Y.")
    ] = None,
    decimal: Annotated[DecimalMark, Option(help="The decimal mark.")] = "auto",
    text_case: Annotated[
        TextCase, Option(help="Whether text that differs in case is one value.")
    ] = "auto",
    table: Annotated[
        str | None, _option("NAME", "A database table, as TABLE or SCHEMA.TABLE.")
    ] = None,
    query: Annotated[str | None, _option("SQL", "A query that gives a database's rows.")] = None,
) -> ReadOptions:
    return ReadOptions(**locals())


EngineOption: TypeAlias = Annotated[
    Engine, Option(help="Where a file's rows are counted. auto is duckdb above 1 GB.")
]
MemoryLimitOption: TypeAlias = Annotated[
    str | None, _option("SIZE", "DuckDB's memory, such as 4GB. Default: 1GB.")
]

_GROUPS: dict[Any, Callable[..., Any]] = {
    CutoffOptions: _cutting_off,
    LearnOptions: _learning,
    ReadOptions: _reading,
}


def with_option_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command as Typer should see it, with each group's options in the place of its record."""
    parameters: list[inspect.Parameter] = []
    groups = {}
    for parameter in inspect.signature(command).parameters.values():
        members = [parameter]
        if isinstance(parameter.annotation, type) and parameter.annotation in _GROUPS:
            make = with_option_groups(_GROUPS[parameter.annotation])
            members = list(inspect.signature(make).parameters.values())
            groups[parameter.name] = make, [member.name for member in members]
        parameters += [member.replace(kind=inspect.Parameter.KEYWORD_ONLY) for member in members]

    @wraps(command)
    def run(**arguments: Any) -> Any:
        for name, (make, members) in groups.items():
            arguments[name] = make(**{member: arguments.pop(member) for member in members})
        return command(**arguments)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def pairs(option: str, items: list[str] | None) -> dict[str, str]:
    """`A=B` options. The last `=` divides them, since labels such as <=50K hold one."""
    split = [item.rpartition("=") for item in items or ()]
    for (left, _, right), item in zip(split, items or (), strict=True):
        if not left or not right:
            raise OptionError(f'{option} takes two parts with = between them, not "{item}".')
    return {left: right for left, _, right in split}


def _class_weights(items: list[str] | None) -> Literal["balanced"] | dict[Label, float] | None:
    if not items:
        return None
    if items == ["balanced"]:
        return "balanced"
    try:
        return {label: float(weight) for label, weight in pairs("--class-weight", items).items()}
    except ValueError:
        raise OptionError(
            "--class-weight takes balanced, or LABEL=W with a number for W."
        ) from None
