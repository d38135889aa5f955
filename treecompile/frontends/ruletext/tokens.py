"""What single tokens mean, and errors that point at them."""

import math
import re
from datetime import date

from lark import Token

from treecompile.ir import Kind, Value
from treecompile.ir.errors import ModelError, RuleError
from treecompile.ir.validation import MAX_NUMBER
from treecompile.lowering.wording import escaped

KINDS = {"TEXT": Kind.TEXT, "NUMBER": Kind.NUMBER, "DATE": Kind.DATE, "TRUTH": Kind.BOOLEAN}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
_PLAIN = str.maketrans("−–", "--", ",")
_THREE_DECIMALS = re.compile(r"[-+−–]?[1-9][0-9]{0,2}\.[0-9]{3}")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


class CellToken(Token):
    """One from a workbook, which has cells where a file has lines."""

    cell: str

    @classmethod
    def at(cls, cell: str, kind: str, text: str) -> "CellToken":
        token = cls(kind, text)
        token.cell = cell
        return token


def place_of(token: Token, capital: bool = False) -> str:
    """`line 3`, or `cell C5`."""
    word, address = ("cell", token.cell) if isinstance(token, CellToken) else ("line", token.line)
    return f"{word.capitalize() if capital else word} {address}"


def error_in(cell: str, problem: str, found: str = "") -> ModelError:
    at = f", at {escaped(found[:60])}" if found else ""
    return ModelError(f"Cell {cell}{at}: {problem}")


def error_at(token: Token, problem: str) -> ModelError:
    if isinstance(token, CellToken):
        return error_in(token.cell, problem, token)
    return RuleError(token.line or 1, token.column or 1, escaped(token[:60]), problem)


def unescaped(token: Token) -> str:
    """The text between its quotes or brackets."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if (
            len(code) > 1
            and (point := int(code[1:], 16)) < 0x110000
            and not 0xD800 <= point < 0xE000
        ):
            return chr(point)
        if code.isalnum() and code not in _CONTROLS:
            raise error_at(token, f"\\{code} means nothing here. Write a backslash as \\\\.")
        return _CONTROLS.get(code, code)

    return _ESCAPE.sub(character, token[1:-1])


def name_of(token: Token) -> str:
    return unescaped(token) if token.startswith("[") else str(token)


def value_of(token: Token) -> Value:
    if token.type == "TEXT":
        if len(token) == 2:
            raise error_at(token, "empty text is a missing value. Test for that with `is missing`.")
        return unescaped(token)
    if token.type == "TRUTH":
        return float(token.lower() == "true")
    if token.type == "DATE":
        try:
            day = date.fromisoformat(token)
        except ValueError:
            raise error_at(token, "there is no such day. Write dates as year-month-day.") from None
        return float(day.toordinal())
    return number_of(token)


def number_of(token: Token) -> float:
    if has_three_decimals(token) and token.endswith("0"):
        raise either_mark(token)
    digits = token.translate(_PLAIN)
    if digits.endswith("%"):
        # Dividing by 100 would round twice.
        mantissa, _, exponent = digits[:-1].strip().lower().partition("e")
        digits = f"{mantissa}e{int(exponent[:20] or 0) - 2}"
    number = float(digits)
    if math.isinf(number) and not token.endswith("inf"):
        raise error_at(token, "this number is too large.")
    return number + 0.0


def moderate_number(token: Token) -> float:
    """An amount, or a number in a sum."""
    if abs(number := number_of(token)) > MAX_NUMBER:
        raise error_at(token, "this number is too large.")
    return number


def has_three_decimals(token: str) -> bool:
    """Whether its point could be a thousands mark."""
    return bool(_THREE_DECIMALS.fullmatch(token))


def either_mark(token: Token) -> ModelError:
    shorter = token.rstrip("0").rstrip(",.") if token.endswith("0") else f"{token}0"
    return error_at(
        token,
        "this could be a decimal or a number of thousands. "
        f"Write {shorter.replace(',', '.')} or {re.sub('[,.]', '', token)}.",
    )
