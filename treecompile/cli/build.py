from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from treecompile.build import Build, OutputDiffers
from treecompile.cli import console
from treecompile.cli.option_groups import (
    EngineOption,
    ForceOption,
    KeepOption,
    MemoryLimitOption,
    NamesOption,
    PackageOption,
    RecountOption,
    TestOption,
    TitleOption,
)
from treecompile.common.options import LearnOptions, OutputOptions, ReadOptions


def run(
    data: Annotated[
        str,
        Argument(metavar="DATA", help="A table or database to learn from, or a MODEL to compile."),
    ],
    *,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Default: <name>_model.")
    ] = None,
    dialects: Annotated[
        list[str] | None,
        Option(
            "--dialect", metavar="NAME", help="Repeatable. Default: sqlite, duckdb and postgres."
        ),
    ] = None,
    languages: Annotated[
        list[str] | None,
        Option("--language", metavar="NAME", help="Also write this output of compile. Repeatable."),
    ] = None,
    package: PackageOption = None,
    title: TitleOption = None,
    force: ForceOption = False,
    learning: LearnOptions,
    keep: KeepOption = None,
    test: TestOption = None,
    recount: RecountOption = None,
    names: NamesOption = None,
    reading: ReadOptions,
    engine: EngineOption = "auto",
    memory_limit: MemoryLimitOption = None,
) -> None:
    """Learn, compile, verify and summarise: the main job.

    Writes model.json, predictor.py, rules.txt, report.html and sql/DIALECT.sql.

    Example: treecompile build loans.csv --target approved
    """
    from treecompile.cli import summary

    reading = replace(reading, engine=engine, memory_limit=memory_limit)
    try:
        built = Build(
            data,
            learning,
            reading,
            OutputOptions(package=package, title=title),
            output=output,
            dialects=dialects or (),
            languages=languages or (),
            force=force,
            test=test,
            recount=recount,
            names=names,
            keep=keep,
            progress=console.doing,
        ).run()
    except OutputDiffers as error:
        console.say(f"Error: {error}")
        raise Exit(1) from None
    console.notes([*built.made.notes, *built.notes])
    console.result(summary.of_build(built, learning))
