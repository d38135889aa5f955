from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from treecompile.cli import console
from treecompile.cli.option_groups import (
    ColumnsOption,
    ModelArgument,
    NameCaseOption,
    NamesOption,
    OptionalData,
    pairs,
)
from treecompile.common.options import OutputOptions, ReadOptions
from treecompile.ir.errors import OptionError


def run(
    model: ModelArgument,
    data: OptionalData = None,
    *,
    folder: Annotated[
        Path | None, Option("--dir", metavar="DIR", help="Check the files that build wrote here.")
    ] = None,
    db: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="Also run on this PostgreSQL or MySQL server; with --table, on its rows.",
        ),
    ] = None,
    languages: Annotated[
        list[str] | None,
        Option("--language", metavar="NAME", help="Also compile and run this one. Repeatable."),
    ] = None,
    columns: ColumnsOption = None,
    name_case: NameCaseOption = "keep",
    names: NamesOption = None,
    reading: ReadOptions,
) -> None:
    """Run the outputs and compare them with the model. Exits 1 on a difference.

    Example: treecompile verify loans_model/model.json --dir loans_model
    """
    from treecompile.data.engines.relations import connect
    from treecompile.data.locations import database_kind
    from treecompile.data.sources import open_rows
    from treecompile.lowering.lowered import Lowered
    from treecompile.targets.folder import absent_files, compile_folder, read_folder
    from treecompile.targets.registry import TARGETS, target_named
    from treecompile.verify.checks import Check
    from treecompile.verify.server_table import check_table
    from treecompile.verify.verification import verifying

    in_sql = OutputOptions(columns=pairs("--column", columns), name_case=name_case)
    table = reading.table if db else None
    if table is None and (in_sql != OutputOptions() or (reading.table and data is None)):
        raise OptionError("Checking a server's table takes both --db URL and --table NAME.")
    lowered = Lowered(reading.applied_to(console.open_model(model, reading.encoding, names)))
    with ExitStack() as stack:
        server = stack.enter_context(closing(connect(db))) if db else None
        skipped: list[str] = []
        usual = [target for target in TARGETS if target.runs_as and target.always_built]
        texts = read_folder(folder) if folder else compile_folder(lowered, usual, skipped)
        console.notes(skipped)
        wanted = [target_named(name) for name in languages or ()]
        if unrunnable := [target.name for target in wanted if target.runs_as is None]:
            raise OptionError(f'--language: "{unrunnable[0]}" is not an output that can be run.')
        if server:
            wanted.append(target_named("sql", server.dialect))
        texts |= compile_folder(lowered, [each for each in wanted if each.file not in texts])
        verification = stack.enter_context(verifying(lowered, texts, folder is not None, server))
        verification.checks += [
            Check(name, failure=f"{name} is gone, though build wrote it.")
            for name in (absent_files(folder) if folder else ())
        ]
        verification.run_probes()
        if data is not None:
            of_data = replace(reading, table=None) if db and not database_kind(data) else reading
            with open_rows(data, of_data) as source:
                console.notes(verification.run_source(source))
        if server and table:
            written = texts[wanted[-1].file] if in_sql == OutputOptions() else None
            check, notes = check_table(lowered, server, table, in_sql, written)
            verification.checks.append(check)
            console.notes(notes)
    console.result(verification.table())
    if verification.failures:
        raise Exit(1)
