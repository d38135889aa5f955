"""A table with its predictions, streamed to CSV or Parquet."""

import csv
import io
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from treecompile.common.files import replacing
from treecompile.common.options import ReadOptions
from treecompile.data import stray_rows
from treecompile.data.batch import Batch, Source
from treecompile.data.frames import series_of
from treecompile.data.matching import Matcher
from treecompile.ir import Label, Model
from treecompile.ir.errors import OptionError, OutputError
from treecompile.ir.evaluator import MOST_REASONS
from treecompile.lowering.lowered import Lowered
from treecompile.scoring.scorer import Scored
from treecompile.targets.decision_table import spreadsheet_text


def scored_batches(
    model: Model, source: Source, matcher: Matcher
) -> Iterator[tuple[Batch, Scored, pl.Series | None]]:
    """A file's blank row is no case to decide. So with each batch come the answers for its other
    rows, and if any is blank, each row's index among those answers."""
    for batch in source.batches:
        blank = () if source.typed else stray_rows.blank_rows(batch)
        if not len(blank):
            yield batch, Scored(model, matcher.read(batch)), None
            continue
        filled = np.ones(batch.frame.height, dtype=bool)
        filled[blank] = False
        indexes = pl.Series(filled.cumsum() - 1).scatter(blank, None)
        yield batch, Scored(model, matcher.read(batch.keep(filled))), indexes


def _added_columns(model: Model, explain: bool) -> list[str]:
    if not explain:
        return ["prediction"]
    names = ["prediction"]
    if model.sum is None:
        names += ["rule", "confidence"] if model.classes else ["rule"]
    elif model.classes and len(model.sum.base) == 1:
        names.append("score")
    elif model.has_shares:
        names.append("confidence")
    if model.positive is not None and model.has_shares:
        names.append("probability")
    if model.sum is None and model.rule_names:
        names.append("reason")
    if model.is_card:
        names += [f"reason_{rank + 1}" for rank in range(MOST_REASONS)]
    return names


def _column(name: str, scored: Scored, shown: Callable[[Label], Label]) -> pl.Series:
    model = scored.model
    if name == "prediction":
        labels = pl.Series(list(map(shown, model.classes)))
        return labels.gather(scored.classes) if model.classes else pl.Series(scored.amounts)
    if name == "rule":
        return pl.Series(model.member.rule_numbers, dtype=pl.Int64).gather(scored.positions[0])
    if name == "score":
        view = Lowered(model).sum
        return pl.Series(scored.sums[0]).cast(pl.Int64 if view and view.whole else pl.Float64)
    if name in ("confidence", "probability"):
        wanted = scored.classes if name == "confidence" else model.class_index[model.positive]
        return pl.Series(scored.shares[np.arange(scored.table.rows), wanted], nan_to_null=True)
    if name == "reason":
        numbers, chosen = model.member.rule_numbers, scored.positions[0]
    else:
        numbers = [member.rule_numbers[0] for member in model.members]
        chosen = scored.reasons(int(name.removeprefix("reason_")))[-1]
    if not model.rule_names:
        return pl.Series([*numbers, None], dtype=pl.Int64).gather(chosen)
    codes = [shown(model.reason_code(number)) for number in numbers]
    return pl.Series([*codes, None], dtype=pl.String).gather(chosen)


class Predictions:
    def __init__(
        self,
        model: Model,
        source: Source,
        options: ReadOptions,
        explain: bool,
        progress: Callable[[str], None],
    ) -> None:
        self._model, self._source, self._progress = model, source, progress
        self._matcher = Matcher(model.tested_columns, source, options)
        self._names: dict[str, str] = {}
        taken = {name.casefold() for name in source.header}
        for wanted in _added_columns(model, explain):
            self._names[wanted] = wanted
            while self._names[wanted] in taken:
                self._names[wanted] = f"model_{self._names[wanted]}"

    @property
    def notes(self) -> list[str]:
        renamed = (
            f'The input has a column "{wanted}" already, so ours is "{name}".'
            for wanted, name in self._names.items()
            if name != wanted
        )
        return [*self._matcher.notes, *renamed]

    def csv_blocks(self, separator: str = ",") -> Iterator[bytes]:
        header = io.StringIO()
        csv.writer(header, delimiter=separator, lineterminator="\n").writerow(
            [*self._source.header.values(), *self._names.values()]
        )
        start = header.getvalue().encode()
        for frame in self._frames(spreadsheet_text):
            block = io.BytesIO()
            pl.DataFrame(list(map(_writable, frame))).write_csv(
                block, include_header=False, separator=separator
            )
            yield start + block.getvalue()
            start = b""

    def write(self, path: Path) -> None:
        suffix = path.suffix.lower()
        if suffix in (".xlsx", ".xls", ".gz", ".json", ".jsonl"):
            raise OptionError(
                f"predict writes CSV or Parquet, not {suffix}. Name a .csv, .tsv or .parquet file."
            )
        with replacing(path) as scratch:
            if suffix == ".parquet":
                self._write_parquet(scratch)
                return
            with scratch.open("wb") as file:
                file.writelines(self.csv_blocks("\t" if suffix == ".tsv" else ","))

    def _write_parquet(self, path: Path) -> None:
        """Batches go to parts first, since a column's type can widen from one to the next."""
        with tempfile.TemporaryDirectory(prefix=".parts-", dir=path.parent) as folder:
            parts = []
            try:
                for number, frame in enumerate(self._frames(lambda label: label)):
                    part = Path(folder, f"{number}.parquet")
                    frame.write_parquet(part, compression="lz4")
                    parts.append(pl.scan_parquet(part, glob=False))
                pl.concat(parts, how="vertical_relaxed").sink_parquet(path)
            except pl.exceptions.PolarsError as error:
                raise OutputError(f"Cannot write Parquet: {error}") from None

    def _frames(self, shown: Callable[[Label], Label]) -> Iterator[pl.DataFrame]:
        rows = 0
        for batch, scored, indexes in scored_batches(self._model, self._source, self._matcher):
            added = [
                _column(wanted, scored, shown).alias(name) for wanted, name in self._names.items()
            ]
            yield batch.frame.hstack(
                added if indexes is None else [each.gather(indexes) for each in added]
            )
            rows += batch.frame.height
            self._progress(f"{rows:,} rows scored")


def _writable(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return column.set(column == "", None)  # Polars would put quotes round empty text
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
        return series_of(column.name, column.to_list())
    return column
