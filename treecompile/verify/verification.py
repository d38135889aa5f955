"""Checks a set of outputs on probe rows and data."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from treecompile.common.options import OutputOptions, ReadOptions
from treecompile.data.batch import Batch, Source
from treecompile.data.engines.duckdb import DuckDb
from treecompile.data.engines.engine import Engine
from treecompile.data.matching import Matcher
from treecompile.data.stray_rows import filled_rows
from treecompile.ir import Model
from treecompile.ir.errors import LimitError, ModelError, OptionError
from treecompile.lowering import wording
from treecompile.lowering.lowered import Lowered
from treecompile.targets.registry import TARGETS, Program, Query, ReadBack, Target
from treecompile.verify.checks import Check, DoesNotRun, Output
from treecompile.verify.probes import probes_every_test
from treecompile.verify.programs import ProgramOutput, absent_tool
from treecompile.verify.queries import SqliteQuery, TypedQuery, basis_expressions
from treecompile.verify.read_back import LoadedModel
from treecompile.verify.rows import Sample, frame_sample, probe_samples

_MOST_OPTIMIZED_LEAVES = 4_000
"""DuckDB's optimizer takes far longer than in line with a model's size: minutes at 1,000 trees."""
_SAMPLED = "The ensemble is so large that the probes try a sample of each tree's tests and leaves."


@dataclass
class Verification:
    model: Model
    checks: list[Check] = field(default_factory=list)
    """One for each output that was run, or that was compared with what the model compiles to."""
    not_run: list[str] = field(default_factory=list)
    """A sentence for each program whose tools are not here."""

    @property
    def failures(self) -> list[str]:
        return [check.failure for check in self.checks if check.failure]

    @property
    def notes(self) -> list[str]:
        """What a user should be told, although nothing failed."""
        refusals = [f"{check.name} is {check.remark}." for check in self.checks if check.refused]
        return [*self.not_run, *refusals]

    def run(self, sample: Sample, on_engines: bool = True) -> None:
        with ExitStack() as waiting:
            in_turn = []
            for check in self.checks:
                engine = check.output.engine if isinstance(check.output, TypedQuery) else None
                if engine and not on_engines:
                    continue
                if isinstance(engine, DuckDb):  # it works beside the rest
                    waiting.enter_context(engine.in_background(partial(check.run, sample)))
                else:
                    in_turn.append(check)
            for check in in_turn:
                check.run(sample)

    def run_probes(self) -> None:
        typed, written = probe_samples(self.model)
        self.run(typed)
        self.run(written, on_engines=False)  # in typed columns, they would be the same rows again

    def run_source(self, source: Source) -> list[str]:
        """Returns notes on its rows."""
        matcher = Matcher(self.model.tested_columns, source, ReadOptions())
        for batch in filled_rows(source).batches:
            self.run(Sample.of(self.model, batch, matcher))
        return matcher.notes

    def table(self) -> str:
        rows = [("output", "rows", "different", "")]
        for check in self.checks:
            verdict = "DIFFERS" if check.failure else check.remark or "ok"
            rows.append((check.name, f"{check.rows:,}", f"{check.wrong:,}", verdict))
        ending = self.failures or ["Every output that was run gives the model's answer."]
        sampled = [] if probes_every_test(self.model) else [_SAMPLED]
        paragraphs = (wording.table(rows, "<>><").rstrip(), *sampled, *self.not_run, *ending)
        return "\n\n".join(paragraphs) + "\n"


def verified(model: Model | Lowered, texts: Mapping[str, str], rows: Batch | None) -> Verification:
    """Run freshly compiled outputs, by their files' names, on probes and on some raw rows."""
    lowered = Lowered(model) if isinstance(model, Model) else model
    with verifying(lowered, texts, on_disk=False) as verification:
        verification.run_probes()
        if rows is not None:
            verification.run(frame_sample(lowered.ir, rows))
    return verification


@contextmanager
def verifying(
    model: Lowered, texts: Mapping[str, str], on_disk: bool, server: Engine | None = None
) -> Iterator[Verification]:
    """`on_disk` texts may have been edited."""
    verification = Verification(model.ir)
    sources = [model]  # a text may also have come from the model.json beside it
    with ExitStack() as stack:
        for target in TARGETS:
            if target.runs_as is None or target.file not in texts:
                continue
            check, text = Check(target.file), texts[target.file]
            tool = absent_tool(target.runs_as) if isinstance(target.runs_as, Program) else None
            if tool:
                verification.not_run.append(f"{target.file} was not run: {tool} is not installed.")
            else:
                try:
                    check.output = _output(model, target, text, on_disk, server, stack)
                except (ModelError, LimitError) as error:
                    check.failure = f"{target.file} does not load: {error}"
                except DoesNotRun as error:
                    check.failure = f"{target.file} does not run: {error}"
            if isinstance(check.output, LoadedModel):
                sources.append(Lowered(check.output.model))
            elif on_disk and not (
                check.failure or tool or _shows_every_fault(model, target, check)
            ):
                _compare_text(check, target, text, sources)
            if check.output or check.failure or check.remark:
                verification.checks.append(check)
        yield verification


def _output(
    model: Lowered,
    target: Target,
    text: str,
    on_disk: bool,
    server: Engine | None,
    stack: ExitStack,
) -> Output | None:
    """None where nothing here can run it."""
    if isinstance(target.runs_as, ReadBack):
        return LoadedModel.of(target, text, model.ir)
    if isinstance(target.runs_as, Program):
        folder = stack.enter_context(TemporaryDirectory(prefix="treecompile-"))
        return ProgramOutput(model, target.runs_as, Path(folder, Path(target.file).name), text)
    if target.dialect not in ("sqlite", "duckdb", server and server.dialect):
        return None
    expressions = [text] if on_disk else [text, *basis_expressions(model, target)]
    if server and server.dialect == target.dialect:
        return TypedQuery(server, expressions)
    if target.dialect == "sqlite":
        return SqliteQuery(expressions)
    engine = stack.enter_context(closing(DuckDb()))
    if model.ir.leaf_count > _MOST_OPTIMIZED_LEAVES:
        engine.query("PRAGMA disable_optimizer")
    return TypedQuery(engine, expressions)


def _shows_every_fault(model: Lowered, target: Target, check: Check) -> bool:
    """Whether the probes would show any changed test or leaf."""
    hides_sums = isinstance(target.runs_as, Query) and model.sum and model.classes
    return check.output is not None and not hides_sums and probes_every_test(model.ir)


def _compare_text(check: Check, target: Target, text: str, sources: list[Lowered]) -> None:
    package = re.match(r"package ([\w.]+);", text)  # the one option that a built file can have
    for source in sources:
        with suppress(LimitError, OptionError):
            if text == target.write(source, OutputOptions(package=package and package[1])):
                if check.output is None:
                    check.remark = "not run; the same text as the model compiles to"
                return
    check.failure = (
        f"{check.name} is not the text that the model compiles to: it is stale or edited."
    )
