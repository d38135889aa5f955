"""An ES module for Node and browsers, with types in comments that TypeScript checks."""

import re
from datetime import date
from functools import partial

from treecompile.ir import Kind, OneOf, RuleList
from treecompile.ir.errors import LimitError
from treecompile.lowering.comparisons import Comparison, Native
from treecompile.lowering.lowered import Lowered
from treecompile.lowering.wording import escaped
from treecompile.targets.braces import Syntax, camel_case, context
from treecompile.targets.registry import Target

_KEYWORDS = """
    arguments await break case catch class const continue debugger default delete do else enum eval
    export extends false finally for function if implements import in instanceof interface let new
    null package private protected public return static super switch this throw true try typeof
    undefined var void while with yield
"""
_OUR_NAMES = "row points readText readExact readNumber readDate readBoolean"
_LABEL_TYPES = {str: "string", int: "number", bool: "boolean"}


def write(target: Target, model: Lowered, _options: object) -> str:
    if any(isinstance(label, int) and abs(label) >= 2**53 for label in model.classes):
        raise LimitError("JavaScript's numbers cannot hold this model's labels. Make them text.")
    compare = partial(_compare, as_list=_narrows_to_one_value(model))
    return target.render(
        model,
        **context(model, _SYNTAX._replace(compare=compare)),
        cell=_cell,
        answer_type=_LABEL_TYPES[type(model.classes[0])] if model.classes else "number",
    )


def _narrows_to_one_value(model: Lowered) -> bool:
    """Past a rule whose one test is `x !== "a"`, TypeScript rejects a test of `x` for "b".

    It does not narrow a type by `!["a"].includes(x)`, so such a model's tests are written so.
    """
    lists = (each for each in model.ir.members if isinstance(each.logic, RuleList))
    cases = (case for member in lists for rule in member.rules[:-1] for case in rule.cases)
    alone = (case[0] for case in cases if len(case) == 1)
    return not (model.is_card or model.disjoint) and any(
        isinstance(test, OneOf) and test.negated for test in alone
    )


def _cell(name: str) -> str:
    return f"row.{name}" if re.fullmatch(r"[A-Za-z_]\w*", name, re.A) else f"row[{_literal(name)}]"


def _literal(value: Native) -> str:
    if isinstance(value, date):
        return f'"{value.isoformat()}"'
    if not isinstance(value, str):
        return repr(value).lower()
    text = re.sub(
        r"\\(?:U00([0-9a-f]{6})|.)",
        lambda match: rf"\u{{{match[1]}}}" if match[1] else match[0],
        escaped(value, '\\"'),
    )
    # So that the module can stand in a page's <script>.
    return '"' + re.sub("<(?=[/!A-Za-z])", r"\\x3c", text) + '"'


def _compare(comparison: Comparison, variable: str, kind: Kind, as_list: bool = False) -> str:
    operator, values = comparison
    if kind is Kind.BOOLEAN:
        return variable if values[0] else f"!{variable}"
    if len(values) > 1 or (as_list and operator == "not in"):
        among = f"[{', '.join(map(_literal, values))}].includes({variable})"
        return among if operator == "in" else f"!{among}"
    symbol = {"in": "===", "not in": "!=="}.get(operator, operator)
    return f"{variable} {symbol} {_literal(values[0])}"


_SYNTAX = Syntax(
    _literal,
    _compare,
    is_missing=dict.fromkeys(Kind, "{} === null"),
    is_present=dict.fromkeys(Kind, "{} !== null"),
    reserved=frozenset(f"{_KEYWORDS} {_OUR_NAMES}".split()),
    joined=camel_case,
    numbers_miss_as_nan=False,
)
