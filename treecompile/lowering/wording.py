"""Conditions, names and figures in the words of the rule language."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from functools import lru_cache
from itertools import groupby

from treecompile.ir import Column, Condition, Rule
from treecompile.ir.columns import whole_if_possible
from treecompile.lowering.comparisons import ALWAYS, NEVER, Comparison, Native, clauses

KEYWORDS = frozenset(
    {"rule", "if", "and", "or", "then", "otherwise", "else"}
    | {"is", "not", "one", "none", "of", "in", "between", "missing", "true", "false"}
)
DOUBLE_QUOTES = '"“”„'
_SHORT_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}


def escaped(text: str, specials: str = "") -> str:
    """Text on one line with nothing invisible in it, and a backslash before each special."""
    if text.isprintable() and not any(special in text for special in specials):
        return text
    return "".join(_escaped_character(character, specials) for character in text)


def _escaped_character(character: str, specials: str) -> str:
    if character in specials:
        return "\\" + character
    if character.isprintable():
        return character
    code = ord(character)
    return _SHORT_ESCAPES.get(character) or (f"\\u{code:04x}" if code < 2**16 else f"\\U{code:08x}")


@lru_cache(maxsize=4096)
def name(column: str) -> str:
    bare = re.fullmatch(r"([^\W\d]\w*)(-\w+)*", column)
    if bare and bare[1].casefold() not in KEYWORDS:
        return column
    return "[" + escaped(column, "\\]") + "]"


def literal(value: Native) -> str:
    if isinstance(value, str):
        return '"' + escaped(value, "\\" + DOUBLE_QUOTES) + '"'
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, date):
        return value.isoformat()
    return repr(whole_if_possible(value) if isinstance(value, float) else value)


def value_in(column: Column, value: Native) -> str:
    """As a rule about this column writes it."""
    if column.unit == "%" and isinstance(value, int | float):
        return exact_percent(value)
    written = literal(value)
    if column.decimal == "," and re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", written):
        return written + "0"  # to this column's readers, 1.125 is over a thousand
    return written


def exact_percent(share: float) -> str:
    """With every digit, so that it reads back as the same double."""
    if math.isinf(share):
        return literal(share)
    shifted = Decimal(repr(share)).scaleb(2).normalize()
    return f"{shifted:f}%" if -12 < shifted.adjusted() < 15 else f"{shifted:e}%"


def plain(value: Native) -> str:
    """A value with no quotes, for tables and pictures."""
    return escaped(value) if isinstance(value, str) else literal(value)


def phrases(condition: Condition, column: Column) -> list[str]:
    """A condition without its column's name: `> 3`, `is "a" or missing`. All must hold."""
    lowered = clauses(condition, column)
    # A stand-in is declared once, so the rules need not speak of its route.
    missing = condition.missing and column.stand_in is None
    if lowered == NEVER:
        return ["is missing"] if condition.missing else ["is missing", "is not missing"]
    if lowered == ALWAYS:
        return ["is not missing or missing" if condition.missing else "is not missing"]
    written = []
    for clause in lowered:
        alternatives = [_phrase(comparison, column) for comparison in clause]
        if missing:
            # `is not "a" or missing` would read as "neither".
            alternatives.append("is missing" if clause[-1].operator == "not in" else "missing")
        written.append(" or ".join(alternatives))
    return written


def _phrase(comparison: Comparison, column: Column) -> str:
    operator, values = comparison
    one, many = {"in": ("is", "is one of"), "not in": ("is not", "is none of")}.get(
        operator, (operator, operator)
    )
    written = ", ".join(value_in(column, value) for value in values)
    return f"{one if len(values) == 1 else many} {written}"


def tests(condition: Condition, column: Column) -> list[str]:
    return [f"{name(column.name)} {phrase}" for phrase in phrases(condition, column)]


def all_tests(conditions: Iterable[Condition], columns: Mapping[str, Column]) -> list[str]:
    return [test for each in conditions for test in tests(each, columns[each.column])]


def choices(rule: Rule, columns: Mapping[str, Column], alone: bool = False) -> list[str]:
    """Its ORs across columns. `alone` says that no other test stands beside them."""

    def alternative(case: Iterable[Condition]) -> str:
        first, *others = all_tests(case, columns)
        return f"({' AND '.join([first, *others])})" if others else first

    written = [" OR ".join(map(alternative, choice)) for choice in rule.choices]
    return written if alone and len(written) == 1 else [f"({each})" for each in written]


def rule_tests(rule: Rule, columns: Mapping[str, Column]) -> list[str]:
    """All must hold."""
    return [*all_tests(rule.conditions, columns), *choices(rule, columns, not rule.conditions)]


def rule_title(number: int, rule_name: str) -> str:
    """`3`, or `3 "Thin file"`."""
    return f"{number} {literal(rule_name)}" if rule_name else str(number)


def percent(share: float) -> str:
    """To a tenth, but never rounded to 0% or 100%."""
    if 0 < share < 1:
        share = min(max(share, 0.001), 0.999)
    return f"{share * 100:.1f}".removesuffix(".0") + "%"


def one_time_in(share: float) -> str:
    """`1 time in 3`, where that is close enough; or else a percentage."""
    if 0 < share <= 0.5 and abs(round(1 / share) * share - 1) < 0.05:
        return f"1 time in {round(1 / share):,}"
    return f"{percent(share)} of the time"


def times(ratio: float) -> str:
    rounded = float(f"{ratio:.2g}")
    return "1.0 times" if rounded == 1 else f"{rounded:,.12g} times"


def amount(number: float) -> str:
    """A measured figure, to three digits."""
    if not 1e-4 <= abs(number) < 1e15:
        return f"{number:.3g}"
    places = 2 - math.floor(math.log10(abs(number)))
    return f"{round(number, places):,.{max(0, places)}f}"


def figure(number: float, sign: str = "") -> str:
    """An amount or some points. One with more digits than anybody reads is rounded."""
    digits = f"{number:{sign},.10g}" if number else "0"
    if float(digits.replace(",", "")) == number:
        return digits
    return f"{float(f'{number:.6g}'):{sign},.10g}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def rule_numbers(numbers: Iterable[int]) -> str:
    """`rule 3`, `rules 3 and 5`, `rules 1, 2 and 7 to 90`."""
    ordered, parts = sorted(numbers), list[str]()
    for _, pairs in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        parts += run if len(run) < 4 else [f"{run[0]} to {run[-1]}"]
    return f"{'rules' if len(ordered) > 1 else 'rule'} {series(parts)}"


def series(parts: Sequence[str], conjunction: str = "and") -> str:
    """`a, b and c`."""
    *others, last = parts
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def table(rows: Sequence[Sequence[str]], align: str) -> str:
    """Indented columns. `align` has `<` or `>` for each, and its last serves any further ones."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = align.ljust(len(widths), align[-1])
    lines = (
        "  ".join(f"{c:{a}{w}}" for c, a, w in zip(row, aligns, widths, strict=False))
        for row in rows
    )
    return "".join(f"  {line}".rstrip() + "\n" for line in lines)
