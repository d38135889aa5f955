"""Every output, once. The command line, the API, `build`, `verify` and the report all read this."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from treecompile.common.options import OutputOptions
from treecompile.ir import Model
from treecompile.ir.errors import OptionError, did_you_mean
from treecompile.targets.sql.dialects import DEFAULT_DIALECTS, DIALECTS

if TYPE_CHECKING:
    from treecompile.lowering.lowered import Lowered


class Program(NamedTuple):
    """Run as a process, in a folder that holds the target's file.

    `verify/programs.py` says what it reads and prints.
    """

    harness: str
    """The template of the file that feeds it rows. It is written beside the target's."""
    command: tuple[str, ...]
    build: tuple[str, ...] = ()
    """Run once, first."""
    may_refuse: bool = True
    """Whether there are cells that the model reads and this raises on."""


class Query(NamedTuple):
    """Run on a SQL engine, if one is at hand."""

    dialect: str


class ReadBack:
    """Run by loading it as a MODEL."""


class Target(NamedTuple):
    name: str
    """For `--to`, and for the API's `to_NAME`."""
    title: str
    file: str
    """In a built folder."""
    template: str | None
    writer: str | None = None
    """The module here that holds its literals, and a `write(target, model, options)`.

    It is loaded on first use. A template that needs nothing but `model` has none.
    """
    runs_as: Program | Query | ReadBack | None = None
    always_built: bool = False

    @property
    def dialect(self) -> str | None:
        return self.runs_as.dialect if isinstance(self.runs_as, Query) else None

    def write(self, model: "Model | Lowered", options: OutputOptions | None = None) -> str:
        from treecompile.lowering.lowered import Lowered

        lowered = Lowered(model) if isinstance(model, Model) else model
        if self.writer is None:
            return self.render(lowered)
        writer = import_module(f"treecompile.targets.{self.writer}")
        text: str = writer.write(self, lowered, options or OutputOptions())
        return text

    def render(self, model: "Lowered", **context: object) -> str:
        from treecompile.targets.environment import render

        assert self.template is not None
        return render(self.template, model=model, **context)


_PYTHON_HARNESS = Program(
    "python/harness.py.j2", (sys.executable, "-I", "-S", "harness.py"), may_refuse=False
)

JSON = Target("json", "The model", "model.json", None, "saved", ReadBack(), always_built=True)
PYTHON = Target(
    "python",
    "Python",
    "predictor.py",
    "python/module.py.j2",
    "python",
    _PYTHON_HARNESS,
    always_built=True,
)
RULES = Target(
    "rules", "Rule text", "rules.txt", "rules/rules.txt.j2", None, ReadBack(), always_built=True
)
REPORT = Target(
    "html", "Report", "report.html", "report/report.html.j2", "report", always_built=True
)
LANGUAGES = (
    Target(
        "c",
        "C",
        "predictor.c",
        "c/predictor.c.j2",
        "c",
        Program(
            "c/harness.c.j2",
            ("./harness",),
            ("cc", "-std=c99", "harness.c", "-o", "harness", "-lm"),
        ),
    ),
    Target(
        "java",
        "Java",
        "Predictor.java",
        "java/Predictor.java.j2",
        "java",
        Program(
            "java/Harness.java.j2",
            ("java", "-XX:TieredStopAtLevel=1", "-cp", "classes", "Harness"),
            (
                "javac",
                "-J-XX:TieredStopAtLevel=1",
                "-d",
                "classes",
                "Harness.java",
                "Predictor.java",
            ),
        ),
    ),
    Target(
        "javascript",
        "JavaScript",
        "predictor.mjs",
        "javascript/module.mjs.j2",
        "javascript",
        Program("javascript/harness.mjs.j2", ("node", "harness.mjs")),
    ),
)
"""What `build --language` can add."""
TARGETS = (
    JSON,
    PYTHON,
    RULES,
    *(
        Target(
            "sql",
            f"SQL for {dialect.title}",
            f"sql/{name}.sql",
            "sql/statement.sql.j2",
            "sql.statement",
            Query(name),
            always_built=name in DEFAULT_DIALECTS,
        )
        for name, dialect in DIALECTS.items()
    ),
    Target("dbt", "dbt macro", "dbt/decision.sql", "sql/dbt.sql.j2", "sql.dbt"),
    *LANGUAGES,
    Target("markdown", "Decision table", "rules.md", "tables/markdown.md.j2", "decision_table"),
    Target("csv", "Decision table", "rules.csv", None, "decision_table"),
    Target("mermaid", "Mermaid diagram", "diagram.mmd", "diagrams/mermaid.j2", "diagrams"),
    Target("dot", "Graphviz diagram", "diagram.dot", "diagrams/dot.j2", "diagrams"),
    REPORT,
)
WORKBOOK = "xlsx"
"""The one output that is not text, so no built folder has it. `targets/workbook.py` writes it."""
NAMES = (*dict.fromkeys(target.name for target in TARGETS), WORKBOOK)


def target_named(name: str, dialect: str | None = None) -> Target:
    for target in TARGETS:
        if (target.name, target.dialect) == (name, dialect):
            return target
    if name == WORKBOOK:
        raise OptionError("A workbook is not built. Write it with: compile MODEL --to xlsx -o FILE")
    if name != "sql":
        hint = did_you_mean(name, NAMES)
        raise OptionError(f'There is no output "{name}".{hint} Choose from {", ".join(NAMES)}.')
    problem = f'There is no dialect "{dialect}".' if dialect else "SQL needs --dialect."
    hint = did_you_mean(dialect or "", DIALECTS)
    raise OptionError(f"{problem}{hint} Choose from {', '.join(DIALECTS)}.")


def to_sql(
    model: "Model | Lowered", dialect: str | None, options: OutputOptions | None = None
) -> str:
    return target_named("sql", dialect).write(model, options)
