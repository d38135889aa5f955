import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, cast, get_args

from typer import Option

from treecompile.build import revised
from treecompile.cli import console
from treecompile.cli.option_groups import (
    ColumnsOption,
    ForceOption,
    ModelArgument,
    NameCaseOption,
    NamesOption,
    OutputOption,
    PackageOption,
    RecountOption,
    TitleOption,
    pairs,
)
from treecompile.common.options import CutoffOptions, OutputOptions, ReadOptions, Select
from treecompile.ir.errors import OptionError
from treecompile.lowering.wording import series
from treecompile.targets.registry import NAMES, WORKBOOK, target_named
from treecompile.targets.sql.dialects import DIALECTS


def run(
    model: ModelArgument,
    *,
    to: Annotated[
        str | None, Option("--to", metavar="FORMAT", help=f"{series(NAMES, 'or')}.")
    ] = None,
    template: Annotated[
        Path | None, Option(metavar="FILE", help="Your own Jinja template, in place of --to.")
    ] = None,
    output: OutputOption = None,
    force: ForceOption = False,
    ordered: Annotated[
        bool, Option("--ordered", help="Rewrite a tree as a shorter first-match list.")
    ] = False,
    dialect: Annotated[
        str | None, Option(metavar="NAME", help=f"For SQL: {series(list(DIALECTS), 'or')}.")
    ] = None,
    view: Annotated[str | None, Option(metavar="NAME", help="Create this view of --table.")] = None,
    select: Annotated[
        list[str] | None,
        Option(
            metavar="WHAT",
            help=f"What the SQL gives: {series(get_args(Select), 'or')}. Repeatable.",
        ),
    ] = None,
    columns: ColumnsOption = None,
    name_case: NameCaseOption = "keep",
    package: PackageOption = None,
    title: TitleOption = None,
    cutting_off: CutoffOptions,
    recount: RecountOption = None,
    names: NamesOption = None,
    reading: ReadOptions,
) -> None:
    """Compile a model to one output.

    SQL is a bare CASE expression; with --table NAME, a whole SELECT from that table.

    Example: treecompile compile model.json --to sql --dialect postgres --table loans
    """
    if (to is None) == (template is None):
        raise OptionError("Give either --to FORMAT or --template FILE.")
    # --table names the table that the SQL reads, or the one in the database of --data, or both.
    table_is_data = False
    if recount is not None:
        from treecompile.data.locations import database_kind

        table_is_data = database_kind(recount) is not None and reading.query is None
    is_sql = to in ("sql", "dbt")
    table = None if table_is_data and not is_sql else reading.table
    selected = cast("Select | list[Select]", select or "prediction")
    options = OutputOptions(table, view, selected, pairs("--column", columns), name_case)
    if not is_sql and (dialect or options != OutputOptions()):
        raise OptionError(
            "--dialect, --table, --view, --select, --column and --name-case go with --to sql."
        )
    for option, value, its_output in (("--package", package, "java"), ("--title", title, "html")):
        if value is not None and to != its_output:
            raise OptionError(f"{option} goes with --to {its_output}.")
    if to == WORKBOOK and not console.is_file(output) and sys.stdout.isatty():
        raise OptionError("A workbook cannot be printed. Name its file: -o rules.xlsx")
    target = None if to in (None, WORKBOOK) else target_named(str(to), dialect)
    with console.writing(output, [model, template, recount, names], force):
        loaded = console.open_model(model, reading.encoding, names)
        if ordered:
            from treecompile.analysis import ordering

            loaded = ordering.ordered(loaded)
        of_data = reading if table_is_data else replace(reading, table=None)
        made = revised(loaded, of_data, cutting_off, recount)
        console.notes(made.notes)
        content: str | bytes
        if target is not None:
            content = target.write(made.model, replace(options, package=package, title=title))
        elif template is not None:
            from treecompile.targets.user_template import from_template

            content = from_template(made.model, template)
        else:
            from treecompile.lowering.lowered import Lowered
            from treecompile.targets.workbook import workbook_of

            content = workbook_of(Lowered(made.model))
        console.result(content, output)
