"""The whole of learning from DATA, as the command line, `build` and the API all do it."""

from dataclasses import dataclass, field, replace
from typing import Any

from treecompile.common.allocation import reuse_freed_memory
from treecompile.common.options import LearnOptions, ReadOptions
from treecompile.data.reading import Reading
from treecompile.ir import Assessment, Column, Kind, Model
from treecompile.ir.errors import DataError, OptionError
from treecompile.learning.advice import advice, scorecard_hint
from treecompile.learning.dataset import Dataset
from treecompile.learning.dates import doubtful_dates, helps_on_latest_rows
from treecompile.learning.keep import Kept
from treecompile.learning.learner import Learned, Progress, learn
from treecompile.learning.measuring import cross_validated, on_latest_rows, quality_by_size
from treecompile.learning.opening import open_dataset
from treecompile.scoring.evaluation import evaluate

VERIFIED_ROWS = 10_000
_DATE = "its cuts did not help on the latest rows, so would not on new ones (--include keeps it)"


@dataclass(frozen=True)
class Job:
    data: Any
    learning: LearnOptions
    reading: ReadOptions
    test: Any = None
    """Other rows, to measure the model on."""
    thorough: bool = False
    """Measure it even if no option asks for that, and keep some raw rows to verify on."""
    trace: bool = False
    progress: Progress = field(default=lambda _: None)
    keep: Model | None = None
    """Rules to put first."""

    def run(self) -> tuple[Learned, Reading]:
        if self.trace and self.learning.algorithm in ("rules", "scorecard"):
            raise OptionError(
                "--trace shows a tree being grown, so it needs --algorithm id3 or compact."
            )
        reuse_freed_memory()
        self.progress("reading")
        sample_rows = VERIFIED_ROWS if self.thorough else 0
        kept, learning = None, self.learning
        if self.keep is not None:
            kept = Kept.of(self.keep, learning, self.reading)
            learning = replace(learning, target=learning.target or self.keep.target)
        with open_dataset(self.data, self.reading, learning, sample_rows, kept) as opened:
            data, read = opened
            if self.trace and data.amounts:
                raise OptionError("--trace shows the entropy of classes, and this is an amount.")
            data = _without_copies(data, read)
            learned, judged, date = self._learned(data, read)
            learned.notes += advice(learned.model, judged, learned.options)
            if self.test is None:
                self._measure(learned, data, date, read)
        if kept:
            _put_first(kept, learned)
        learned.model = replace(learned.model, columns=_with_twins(learned.model, read.names))
        if self.test is not None:
            self.progress("measuring on the test rows")
            learned.model = _with_training(learned.model, assessment=self._on_test_rows(learned))
        return learned, read

    def _learned(self, data: Dataset, read: Reading) -> tuple[Learned, Dataset, str | None]:
        """The model; the data without the dates that failed; and the first date that was tried."""
        first, helpful = None, set[str]()
        while True:
            learned = learn(data, self.learning, self.trace, self.progress)
            doubtful = doubtful_dates(learned.model, data, learned.options)
            for name in (each for each in doubtful if each not in helpful and len(data.kinds) > 1):
                self.progress("trying dates on the latest rows")
                first = first or name
                if not helps_on_latest_rows(name, data, learned.options):
                    data = data.without(name)
                    read.leave_out(name, _DATE)
                    break
                helpful.add(name)
            else:
                return learned, data, first

    def _measure(self, learned: Learned, data: Dataset, date: str | None, read: Reading) -> None:
        """`date` is a column whose cuts were tried, which shows that the table changes in time."""
        options = learned.options
        if not self.thorough and options.time is None and options.group is None:
            return
        self.progress("measuring on held-out rows")
        if options.time is not None or (date is not None and options.group is None):
            column = date if options.time is None else None
            earlier, latest = data.split_in_time(column)
            title = str(column or options.time)
            assessment = on_latest_rows(_as_read(earlier, read), latest, options, title)
            learned.model = _with_training(learned.model, assessment=assessment)
        else:
            data = _as_read(data, read)
            assessment = cross_validated(data, options, learned.model)
            learned.model = _with_training(learned.model, assessment=assessment)
            if self.thorough and self.keep is None:
                self.progress("trying other sizes")
                by_size = quality_by_size(learned.model, data, options)
                learned.model = _with_training(learned.model, by_size=by_size)
                learned.notes += scorecard_hint(learned.model, data, options)
        if assessment is None and (name := options.time or options.group):
            raise DataError(f'Every row has the same "{name}", so none can be held out by it.')

    def _on_test_rows(self, learned: Learned) -> Assessment:
        # Where DATA is a database, its table is not the test's.
        model = learned.model
        evaluation = evaluate(model, self.test, replace(self.reading, table=None, query=None))
        if others := evaluation.classes[len(model.classes) :]:
            raise DataError(f'--test has the class "{others[0]}", which the training rows lack.')
        learned.notes += evaluation.notes
        return replace(evaluation.assessment, method="the rows of --test")


def _with_training(model: Model, **facts: Any) -> Model:
    assert model.training is not None
    return replace(model, training=replace(model.training, **facts))


def _put_first(kept: Kept, learned: Learned) -> None:
    alone = learned.model
    model, note = kept.before(alone)
    assert alone.training is not None
    if measured := alone.training.assessment:
        # A class that only the kept rules give has no rows among those measured.
        rows = {
            label: dict(zip(alone.classes, row, strict=True))
            for label, row in zip(alone.classes, measured.confusion, strict=True)
        }
        confusion = tuple(
            tuple(rows.get(true, {}).get(given, 0) for given in model.classes)
            for true in model.classes
        )
        method = f"{measured.method}, among the rows that the kept rules leave"
        measured = replace(measured, method=method, confusion=confusion)
    rows_in_all = sum(leaf.rows or 0 for leaf in model.leaves)
    algorithm = f"{alone.training.algorithm}, after kept rules"
    learned.model = _with_training(
        model, assessment=measured, rows=rows_in_all, algorithm=algorithm
    )
    learned.notes.insert(0, note)


def _as_read(data: Dataset, read: Reading) -> Dataset:
    for name in data.kinds.keys() - read.columns.keys():
        data = data.without(name)
    return data


def _without_copies(data: Dataset, read: Reading) -> Dataset:
    if (originals := data.without_copies()) is not data:
        rows, kept = int(data.totals.rows.sum()), int(originals.totals.rows.sum())
        read.notes.append(
            f"{rows - kept:,} of the {rows:,} rows are copies of others: far more than the variety "
            "of the columns explains. Each was counted once, so that it is not taken for fresh "
            "evidence. If they are separate cases, count them in a column and give --weight."
        )
    return originals


def _with_twins(model: Model, names: list[str]) -> tuple[Column, ...]:
    """Also the columns whose names differ only in case from a tested one's, which SQL must know."""
    tested = {name.lower() for name in model.column}
    others = (name for name in names if name not in model.column and name != model.target)
    twins = [Column(name, Kind.TEXT) for name in others if name.lower() in tested]
    return tuple(sorted([*model.columns, *twins], key=lambda column: column.name))
