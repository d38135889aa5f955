from typing import Annotated

from typer import Option

from treecompile.cli import console
from treecompile.cli.option_groups import (
    DataArgument,
    ForceOption,
    ModelArgument,
    NamesOption,
    OutputOption,
)
from treecompile.common.options import ReadOptions


def run(
    model: ModelArgument,
    data: DataArgument,
    *,
    output: OutputOption = None,
    force: ForceOption = False,
    explain: Annotated[
        bool, Option("--explain", help="Add each row's rule and chance, or its score and reasons.")
    ] = False,
    names: NamesOption = None,
    reading: ReadOptions,
) -> None:
    """Give every row of a table, in order, with its prediction.

    Writes CSV, or Parquet if the output's name ends in .parquet.

    Example: treecompile predict model.json new_loans.csv -o scored.csv
    """
    from treecompile.data.sources import open_rows
    from treecompile.scoring.predictions import Predictions

    with console.writing(output, [model, data, names], force):
        loaded = console.open_model(model, reading.encoding, names)
        with open_rows(data, reading) as source:
            predictions = Predictions(loaded, source, reading, explain, console.doing)
            if console.is_file(output):
                predictions.write(output)
            else:
                for block in predictions.csv_blocks():
                    console.result(block)
    console.notes(predictions.notes)
