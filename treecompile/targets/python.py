"""The dependency-free Python module."""

import builtins
import keyword
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache

from treecompile.ir import Column, Kind, Link
from treecompile.ir.evaluator import MOST_REASONS
from treecompile.ir.sums import LARGEST_EXPONENT, MOST_DOUBLINGS
from treecompile.lowering.bins import Bins
from treecompile.lowering.comparisons import ALWAYS, NEVER, Clauses, Comparison, Native
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.steps import Check, ColumnView, Step
from treecompile.lowering.wording import escaped
from treecompile.targets.literals import identifiers, table_lines
from treecompile.targets.python_readers import readers
from treecompile.targets.registry import Target

BLACK_MAX_LINES = 5_000
"""Black takes seconds past this, so longer modules keep the template's own layout."""

_RESERVED = frozenset(
    {*keyword.kwlist, "row", "date", "isnan", "re", "annotations", "l", "exp"}
    | {"datetime", "timedelta", "suppress", "lru_cache", "points"}
    | {"predict", "predict_proba", "explain", "score", "reasons", "reason_code"}
    # A shell or notebook adds a few built-ins, and the output must not depend on where it is made.
    | set(dir(builtins)) - {"copyright", "credits", "display", "exit", "help", "license", "quit"}
)


_TYPES = {Kind.TEXT: "str", Kind.NUMBER: "float", Kind.DATE: "date", Kind.BOOLEAN: "bool"}


def write(target: Target, model: Lowered, _options: object) -> str:
    variables = identifiers((column.name for column in model.columns), _RESERVED)
    imports, reader_source = readers(map(_reader, model.ir.tested_columns))
    imports |= {("collections.abc", "Mapping"), ("typing", "Any")}
    if model.sum and model.sum.link not in (Link.NONE, Link.MEAN) and not model.sum.scale:
        imports.add(("math", "exp"))

    if model.is_large:
        imports |= _table_imports(model)
    tables: list[str] = []

    def table(lists: Iterable[Sequence[float]], per_line: int) -> str:
        """A placeholder, which is filled in after Black has run: it is slow over long text."""
        tables.append("\n".join(table_lines(lists, per_line)))
        return f'"""\ntable {len(tables) - 1}\n"""'

    def test(step: Step) -> str:
        return _all_of([_test(check, variables[check.column.name]) for check in step.checks])

    source = target.render(
        model,
        imports=_import_lines(imports),
        readers=reader_source,
        read=lambda column: f"{variables[column.name]} = {_reading_with_stand_in(column)}",
        variable=lambda column: variables[column.name],
        parameter=lambda column: f"{variables[column.name]}: {_type_of(column)}",
        test=test,
        table=table,
        bin_of=_bin_of,
        number=lambda bins: _reading(bins.column, "nan"),
        py=_literal,
        points=lambda number: repr(int(number)),
        answer_type=type(model.classes[0]).__name__ if model.classes else "float",
        largest_exponent=LARGEST_EXPONENT,
        most_doublings=MOST_DOUBLINGS,
        most_reasons=MOST_REASONS,
    )
    if model.is_large or source.count("\n") <= BLACK_MAX_LINES:
        source = _formatted(source)
    return re.sub(r"(?m)^table (\d+)$", lambda match: tables[int(match[1])], source)


def _table_imports(model: Lowered) -> set[tuple[str, str]]:
    kinds = Counter(column.kind for column in model.columns)
    imports = {("collections.abc", "Callable")}
    if kinds.keys() - {Kind.TEXT}:
        imports.add(("bisect", "bisect_left"))
    if model.tables.masks:
        imports |= {("itertools", "accumulate"), ("operator", "xor")}
        if kinds[Kind.NUMBER]:
            imports |= {("math", "inf"), ("math", "nan"), ("sys", "float_info")}
            imports.add(("itertools", "compress"))
        if kinds[Kind.NUMBER] > 1:
            imports |= {("math", "isfinite"), ("operator", "itemgetter")}
    return imports


def _bin_of(bins: Bins, position: int) -> str:
    value = _reading(bins.column)
    if bins.column.kind is Kind.TEXT:
        return f"_TEXT_BINS[{position}].get({value}, {bins.last})"
    if bins.column.kind is Kind.DATE:
        value = f"_day_number({value})"
    return f"_bin(_CUTS[{position}], {value})"


def _import_lines(imports: set[tuple[str, str]]) -> list[str]:
    lines = [f"import {module}" for module, name in sorted(imports) if not name]
    for module in sorted({module for module, name in imports if name}):
        names = sorted(name for other, name in imports if other == module)
        lines.append(f"from {module} import {', '.join(names)}")
    return lines


def _reader(column: Column) -> str:
    return "as_text" if column.kind is Kind.TEXT and column.exact else f"read_{column.kind}"


def _reading(column: Column, missing: str = "None") -> str:
    name = _literal(column.name)
    if column.kind is Kind.TEXT:
        return f"_{_reader(column)}(row[{name}])"
    written = {"decimal": column.decimal, "unit": column.unit, "date_format": column.date_format}
    keywords = "".join(f", {key}={_literal(value)}" for key, value in written.items() if value)
    return f"_{_reader(column)}(row, {name}, {missing}{keywords})"


def _reading_with_stand_in(view: ColumnView) -> str:
    if isinstance(view.stand_in, str):
        return f"{_reading(view.ir)} or {_literal(view.ir.key(view.stand_in))}"
    return _reading(view.ir, _literal(view.stand_in))


def _type_of(column: ColumnView) -> str:
    optional = column.kind is not Kind.TEXT and column.stand_in is None
    return f"{_TYPES[column.kind]} | None" if optional else _TYPES[column.kind]


@lru_cache(maxsize=1)  # `build` asks twice: for the module, and for the report
def _formatted(source: str) -> str:
    import black

    return black.format_str(source, mode=black.Mode({black.mode.TargetVersion.PY39}))


def _all_of(tests: list[list[str]]) -> str:
    """Join tests, each a list of alternatives."""
    if len(tests) == 1:
        return " or ".join(tests[0])
    return " and ".join(test[0] if len(test) == 1 else f"({' or '.join(test)})" for test in tests)


def _test(check: Check, variable: str) -> list[str]:
    """The alternatives of which one must hold."""
    gaps = check.gaps_remain
    if check.column.kind is Kind.TEXT:
        return _present(check.with_empty_text() if gaps else check.key_clauses, variable)
    if check.column.kind is Kind.BOOLEAN and check.clauses not in (ALWAYS, NEVER):
        if check.clauses[0][0].values[0]:
            return [f"{variable} is not False" if gaps and check.missing else variable]
        return [f"{variable} is False" if gaps and not check.missing else f"not {variable}"]
    present = _present(check.clauses, variable)
    if not gaps or check.clauses == (ALWAYS if check.missing else NEVER):
        return present
    if check.missing:
        return [f"{variable} is None", *(() if check.clauses == NEVER else present)]
    return [_all_of([[f"{variable} is not None"], *([present] if check.clauses else ())])]


def _present(clauses: Clauses, variable: str) -> list[str]:
    if clauses in (ALWAYS, NEVER):
        # Only a hand-written model has such a test. Naming the variable keeps it in use.
        return [f"{variable} {'not in' if clauses == ALWAYS else 'in'} frozenset[object]()"]
    match clauses:
        case ((Comparison(">" | ">=" as lower, (low,)),), (Comparison("<" | "<=") as upper,)):
            return [f"{_literal(low)} {lower.replace('>', '<')} {_compare(upper, variable)}"]
    written = [[_compare(comparison, variable) for comparison in clause] for clause in clauses]
    return written[0] if len(written) == 1 else [_all_of(written)]


def _compare(comparison: Comparison, variable: str) -> str:
    operator, values = comparison
    if len(values) > 1:
        return f"{variable} {operator} {{{', '.join(map(_literal, values))}}}"
    symbol = {"in": "==", "not in": "!="}.get(operator, operator)
    return f"{variable} {symbol} {_literal(values[0])}"


def _literal(value: Native | None) -> str:
    if isinstance(value, str):
        quote = "'" if value.count('"') > value.count("'") else '"'
        return quote + escaped(value, "\\" + quote) + quote
    if isinstance(value, date):
        return f"date({value.year}, {value.month}, {value.day})"
    return repr(value).replace("e+", "e")
