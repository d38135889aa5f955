"""The main job: learn or load a model, compile it, verify the outputs, and write them."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from treecompile import ir
from treecompile.common.options import (
    CutoffOptions,
    LearnOptions,
    OutputOptions,
    ReadOptions,
    as_names,
    from_keywords,
)
from treecompile.ir.errors import OptionError, OutputError

if TYPE_CHECKING:
    from treecompile.api import Model
    from treecompile.data.batch import Batch
    from treecompile.data.reading import Reading
    from treecompile.targets.registry import Target
    from treecompile.verify.verification import Verification


class OutputDiffers(OutputError):
    def __init__(self, verification: "Verification") -> None:
        super().__init__(
            "An output differs from its model, so nothing was written. This is a fault in "
            f"treecompile.\n{verification.table()}"
        )


class Made(NamedTuple):
    """A model, and what there is to tell of where it came from."""

    model: ir.Model
    notes: list[str]
    rows: "Batch | None"
    """Raw rows to verify on."""
    reading: "Reading | None" = None
    """Of the table that it was learned from."""
    counted: ir.Assessment | None = None
    """On the rows of `--data`."""


class Built(NamedTuple):
    made: Made
    verification: "Verification"
    files: list[Path]
    notes: list[str]


@dataclass(frozen=True)
class Build:
    source: Any
    """DATA or a MODEL."""
    learning: LearnOptions
    reading: ReadOptions
    output_options: OutputOptions
    output: Path | None = None
    dialects: Sequence[str] = ()
    languages: Sequence[str] = ()
    force: bool = False
    test: Any = None
    recount: Any = None
    names: Any = None
    keep: Any = None
    progress: Callable[[str], None] = field(default=lambda _: None)

    def run(self) -> Built:
        from treecompile.lowering.lowered import Lowered
        from treecompile.targets.folder import compile_folder, write_folder
        from treecompile.targets.registry import REPORT
        from treecompile.verify.verification import verified

        usual, asked = self._targets()
        folder = self.output or Path(f"{self._stem()}_model")
        sources = self._guard(folder)
        made = self._loaded() if self._from_model else self._learned()
        self.progress("compiling")
        lowered, notes = Lowered(made.model), list[str]()
        texts = compile_folder(lowered, usual, notes, self.output_options)
        texts |= compile_folder(lowered, asked, None, self.output_options)
        self.progress("verifying")
        verification = verified(lowered, texts, made.rows)
        if verification.failures:
            raise OutputDiffers(verification)
        texts |= compile_folder(lowered, [REPORT], None, self.output_options)
        texts = {name: text for name, text in texts.items() if name not in sources}
        stale = write_folder(folder, texts, self.force, sources)
        notes += verification.notes
        notes += [f"Removed {folder / name}, which an earlier build wrote." for name in stale]
        return Built(made, verification, [folder / name for name in texts], notes)

    @property
    def _path(self) -> str | None:
        return os.fspath(self.source) if isinstance(self.source, str | os.PathLike) else None

    @cached_property
    def _from_model(self) -> bool:
        from treecompile.frontends.loading import looks_like_model

        if self._path is None:
            return isinstance(self.source, ir.Model)
        return looks_like_model(self._path)

    def _targets(self) -> tuple[list["Target"], list["Target"]]:
        """Those that are skipped if the model is past their limit, and those asked for."""
        from treecompile.targets.registry import REPORT, TARGETS, target_named

        usual = [
            target
            for target in TARGETS
            if target.always_built
            and target is not REPORT
            and not (self.dialects and target.dialect)
        ]
        asked = [target_named("sql", dialect) for dialect in self.dialects]
        asked += [target_named(name) for name in self.languages]
        return usual, [target for target in asked if target not in (*usual, REPORT)]

    def _table_name(self) -> str | None:
        """Never a folder, an address or a query, since the model is passed on to others."""
        if self.reading.table or self.reading.query or self._path in (None, "-"):
            return self.reading.table
        return Path(str(self._path)).name

    def _stem(self) -> str:
        if self.reading.table or self.reading.query:
            return re.sub(r"\W+", "_", self.reading.table or "query").strip("_")
        if self._path is None:
            raise OptionError("Name the folder to write, with output=.")
        path = Path(self._path)
        if not path.exists() and re.search(r"[*?\[]", path.name):
            return re.sub(r"\W+", "_", path.absolute().parent.name)
        return "stdin" if self._path == "-" else os.path.splitext(path.name.removesuffix(".gz"))[0]

    def _guard(self, folder: Path) -> list[str]:
        """Refuses early to overwrite an input or an edit. Returns the files that are MODEL."""
        from treecompile.common.files import refuse_to_overwrite, same_file
        from treecompile.targets.folder import ALL_FILES, refuse_edited
        from treecompile.targets.registry import JSON, RULES

        path = self._path if self._from_model else None
        sources = [
            each.file for each in (JSON, RULES) if path and same_file(path, folder / each.file)
        ]
        changes_model = self.recount is not None or self._cutoff != CutoffOptions()
        if changes_model and (JSON.file in sources or (sources and self._cutoff.demands)):
            raise OutputError(f"{self._path} would be overwritten. Choose another folder with -o.")
        for name in set(ALL_FILES).difference(sources):
            refuse_to_overwrite(
                [self._path, self.recount, self.test, self.names, self.keep], folder / name
            )
        refuse_edited(folder, self.force, sources)
        return sources

    @property
    def _cutoff(self) -> CutoffOptions:
        return CutoffOptions(*(getattr(self.learning, each.name) for each in fields(CutoffOptions)))

    def _learned(self) -> Made:
        from treecompile.learning.job import Job

        if self.recount is not None or self.names is not None:
            raise OptionError("--data and --names go with a MODEL, and this DATA is a table.")
        keep = kept_rules(self.keep, self.reading.encoding)
        job = Job(
            self.source,
            self.learning,
            self.reading,
            self.test,
            thorough=True,
            progress=self.progress,
            keep=keep,
        )
        learned, read = job.run()
        assert learned.model.training is not None
        training = replace(learned.model.training, table=self._table_name())
        return Made(
            replace(learned.model, training=training),
            [*read.notes, *learned.notes],
            read.sample,
            read,
        )

    def _loaded(self) -> Made:
        from treecompile.frontends.loading import load_model

        target, allowed = self.learning.target, LearnOptions(**vars(self._cutoff))
        if (
            replace(self.learning, target=None) != allowed
            or self.keep is not None
            or (target and self.recount is None)
        ):
            raise OptionError("This is a model already, so options for learning do not apply.")
        if self.test is not None:
            raise OptionError("--test measures a learner. For a MODEL, use --data or evaluate.")
        model, notes = self.source, list[str]()
        if self._path is not None:
            model, notes = load_model(self._path, self.reading.encoding, self.names)
        made = revised(model, self.reading, self._cutoff, self.recount, target)
        return made._replace(notes=notes + made.notes)


def kept_rules(keep: Any, encoding: str | None) -> ir.Model | None:
    """What `--keep` names: a rules file, which needs no OTHERWISE; or a `Model`."""
    from treecompile.api import Model
    from treecompile.frontends.loading import load_model

    if isinstance(keep, str | os.PathLike):
        return load_model(keep, encoding, open_ended=True)[0]
    if not isinstance(keep, Model | None):
        raise OptionError("keep takes the path of a rules file, or a Model.")
    return None if keep is None else keep.ir


def revised(
    model: ir.Model,
    reading: ReadOptions,
    cutoff: CutoffOptions,
    recount: Any = None,
    target: str | None = None,
) -> Made:
    """A saved model with what options change in it: how it reads, its counts and its cut-off."""
    from treecompile.learning.cutoff import contradicted_chances, with_new_cutoff

    model = reading.applied_to(model)
    if recount is None:
        return Made(*with_new_cutoff(model, cutoff), None)
    from treecompile.scoring.evaluation import evaluate

    evaluation = evaluate(model, recount, reading, target)
    recounted = evaluation.recounted()
    model, notes = with_new_cutoff(recounted, cutoff)
    counted = evaluation.assessment if model == recounted else evaluation.under(model)
    return Made(
        model,
        [*evaluation.notes, *contradicted_chances(model), *notes],
        evaluation.first_rows,
        counted=counted,
    )


def build(
    data: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    dialect: str | Sequence[str] = (),
    language: str | Sequence[str] = (),
    force: bool = False,
    test: Any = None,
    keep: Any = None,
    recount: Any = None,
    names: Any = None,
    package: str | None = None,
    title: str | None = None,
    **options: Any,
) -> "Model":
    """What `treecompile build` does: learn, compile, verify, and write the folder `output`.

    `data` is what `learn` takes; or a `Model`, or the path of one. `recount` is the command's
    `--data`. The other options are those of `learn`.
    """
    from treecompile.api import Model

    learning, reading = from_keywords(options, LearnOptions, ReadOptions)
    built = Build(
        data.ir if isinstance(data, Model) else data,
        learning,
        reading,
        OutputOptions(package=package, title=title),
        output=None if output is None else Path(output),
        dialects=as_names(dialect),
        languages=as_names(language),
        force=force,
        test=test,
        recount=recount,
        names=names,
        keep=keep,
    ).run()
    made = built.made
    left_out = made.reading.omissions() if made.reading else []
    return Model(made.model, [*left_out, *made.notes, *built.notes])
