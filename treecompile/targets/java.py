"""One class, for Java 11 and later."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import count

from treecompile.common.options import OutputOptions
from treecompile.ir import Kind
from treecompile.ir.errors import LimitError, OptionError
from treecompile.lowering.comparisons import Comparison, Native
from treecompile.lowering.lowered import Lowered
from treecompile.targets.braces import Syntax, camel_case, context, largest_label
from treecompile.targets.literals import table_lines
from treecompile.targets.registry import Target

MOST_COLUMNS = 1_500
MOST_WRITTEN_VALUES = 1_500
"""A method holds 64 KB of code, and reading and testing a value takes up to 40 bytes."""
_CONSTANT_CHARACTERS = 20_000
"""A string constant holds 64 KB, and a character takes up to 3 bytes."""

_KEYWORDS = """
    abstract assert boolean break byte case catch char class const continue default do double else
    enum extends false final finally float for goto if implements import instanceof int interface
    long native new null package private protected public return short static strictfp super switch
    synchronized this throw throws transient true try void volatile while _
"""
_SHORT_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\"}
_BOXED = {"String": "String", "int": "Integer", "long": "Long", "boolean": "Boolean"}


def write(target: Target, model: Lowered, options: OutputOptions) -> str:
    in_tables = model.is_large or _written_values(model) > MOST_WRITTEN_VALUES
    if in_tables and model.is_card:
        raise LimitError(
            f"A Java method holds a scorecard of about {MOST_WRITTEN_VALUES // 5} rules at most. "
            "Learn a smaller one."
        )
    if len(model.columns) > MOST_COLUMNS:
        raise LimitError(f"A Java method can read {MOST_COLUMNS:,} columns at most.")
    answer_type = _answer_type(model)

    def label(value: Native) -> str:
        return f"{value}L" if answer_type == "long" else _literal(value)

    return target.render(
        model,
        **context(model, _SYNTAX),
        package=_checked_package(options.package),
        in_tables=in_tables,
        answer_type=answer_type,
        boxed_type=_BOXED.get(answer_type),
        label=label,
        table=lambda lists, per_line: _long_text(f"{x} " for x in table_lines(lists, per_line)),
        texts=_texts,
        outcome_table=lambda: _outcome_table(model),
        text_bins=lambda: [list(bins.by_spelling.values()) for bins in model.tables.bins],
    )


def _outcome_table(model: Lowered) -> Iterator[Sequence[float]]:
    for outcome in model.ir.outcomes:
        if model.classes:
            yield outcome.number, model.ir.class_index[outcome.label], *(outcome.shares or ())
        else:
            yield outcome.number, *outcome.numbers


def _checked_package(name: str | None) -> str | None:
    for part in [] if name is None else str(name).split("."):
        if not re.fullmatch(r"[A-Za-z_]\w*", part, re.A) or part in _KEYWORDS.split():
            raise OptionError(f'--package takes a name such as com.example.risk, not "{name}".')
    return name


def _answer_type(model: Lowered) -> str:
    if not model.classes:
        return "double"
    if isinstance(model.classes[0], bool | str):
        return "boolean" if isinstance(model.classes[0], bool) else "String"
    return "int" if largest_label(model, "Java") < 2**31 else "long"


def _written_values(model: Lowered) -> int:
    """About how many the code would hold, if it were written as tests."""
    values = model.ir.leaf_count + model.ir.leaf_count * len(model.classes) // 4
    if values > MOST_WRITTEN_VALUES:
        return values
    steps = [step for term in model.terms for step in term.steps] if model.sum else model.steps
    clauses = (
        each for step in steps for check in step.checks for each in check.key_clauses or [()]
    )
    return values + sum(1 + sum(len(each.values) for each in clause) // 2 for clause in clauses)


def _literal(value: Native) -> str:
    if isinstance(value, date):
        return f"LocalDate.of({value.year}, {value.month}, {value.day})"
    if isinstance(value, str):
        if len(value) > _CONSTANT_CHARACTERS:
            return _long_text([value])
        # All in ASCII, since javac reads a file in the platform's encoding before Java 18.
        return '"' + re.sub(r'[^ -~]|["\\]', _escape, value) + '"'
    if isinstance(value, int) and abs(value) >= 2**31:
        return f"{value}.0"
    return repr(value).lower()


def _escape(match: re.Match[str]) -> str:
    units = match[0].encode("utf-16-be").hex(" ", 2).split()
    return _SHORT_ESCAPES.get(match[0]) or "".join(f"\\u{unit}" for unit in units)


def _long_text(lines: Iterable[str]) -> str:
    """An expression for text of any length, as constants that are each within Java's limit."""
    constants: list[list[str]] = [[]]
    size = 0
    for piece in (piece for line in lines for piece in _pieces(line)):
        if (size := size + len(piece)) > _CONSTANT_CHARACTERS:
            constants.append([])
            size = len(piece)
        constants[-1].append(_literal(piece))
    added = ("\n          + ".join(pieces or ['""']) for pieces in constants)
    return 'String.join("",\n      ' + ",\n      ".join(added) + ")"


def _pieces(line: str) -> Iterator[str]:
    starts = range(0, len(line), _CONSTANT_CHARACTERS)
    return (line[start : start + _CONSTANT_CHARACTERS] for start in starts)


def _texts(texts: Sequence[str]) -> str:
    """The arguments of the class's `split`: a character that none of them has, and them all."""
    used = set("".join(texts))
    end = next(mark for mark in map(chr, count(ord("|"))) if mark not in used)
    return f"{_literal(end)}, {_long_text(text + end for text in texts)}"


def _compare(comparison: Comparison, variable: str, kind: Kind) -> str:
    operator, values = comparison
    listed, negation = ", ".join(map(_literal, values)), "!" if operator == "not in" else ""
    if kind is Kind.BOOLEAN:
        return variable if values[0] else f"!{variable}"
    if kind is Kind.DATE:
        return f"{'' if operator == '<' else '!'}{variable}.isBefore({listed})"
    if len(values) > 1:
        return f"{negation}isOneOf({variable}, {listed})"
    if kind is Kind.TEXT:
        return f"{negation}{variable}.equals({listed})"
    return f"{variable} { {'in': '==', 'not in': '!='}.get(operator, operator) } {listed}"


_SYNTAX = Syntax(
    _literal,
    _compare,
    is_missing=dict.fromkeys(Kind, "{} == null") | {Kind.NUMBER: "Double.isNaN({})"},
    is_present=dict.fromkeys(Kind, "{} != null") | {Kind.NUMBER: "!Double.isNaN({})"},
    reserved=frozenset({*_KEYWORDS.split(), "row", "points"}),
    joined=camel_case,
)
