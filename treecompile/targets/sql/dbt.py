"""A dbt macro that gives the SELECT, for each adapter whose engine has a dialect here."""

import re
from secrets import token_hex

from treecompile.common.options import OutputOptions
from treecompile.ir.errors import LimitError, OptionError
from treecompile.lowering.lowered import Lowered
from treecompile.targets.registry import Target
from treecompile.targets.sql.dialects import DIALECTS
from treecompile.targets.sql.statement import SqlWriter, selected_expressions

_JINJA_WOULD_CHANGE = re.compile(r"\{(?=[{%#])|(?<=[%#])\}|\r")


def write(target: Target, model: Lowered, options: OutputOptions) -> str:
    if options.table is not None:
        raise OptionError("A dbt macro takes its table as an argument. Leave out --table.")
    selects, refusals = {}, {}
    for adapter in DIALECTS:  # dbt's adapters have our dialects' names
        try:
            selects[adapter] = _select(model, adapter, options)
        except LimitError as error:
            refusals[adapter] = error
    if not selects:
        raise refusals["duckdb"]
    words = re.findall("[a-z0-9]+", model.target.lower())
    return target.render(
        model,
        macro="_".join(["predict", *words]),
        selects=selects,
        refusals={adapter: _as_string(str(error)) for adapter, error in refusals.items()},
    )


def _select(model: Lowered, adapter: str, options: OutputOptions) -> str:
    dialect = DIALECTS[adapter]
    marker = token_hex()  # no name or value can hold it
    writer = SqlWriter(model, dialect, options, selected_expressions(model, dialect, options))
    text = _JINJA_WOULD_CHANGE.sub(lambda found: f"{{{{ {found[0]!r} }}}}", writer.select(marker))
    return text.replace(marker, "{{ relation }}")


def _as_string(text: str) -> str:
    """A Jinja string. dbt looks for tags before it parses, so it has no braces or quotes."""
    return '"' + re.sub(r"[^ -~]|[{}\"'\\]", lambda found: f"\\U{ord(found[0]):08x}", text) + '"'
