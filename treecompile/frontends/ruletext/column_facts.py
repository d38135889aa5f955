"""What a rules file says of one column and its values, checked for slips."""

import math
import re
import unicodedata
from dataclasses import dataclass, field

from lark import Token

from treecompile.frontends.ruletext.statements import Declaration
from treecompile.frontends.ruletext.tokens import (
    KINDS,
    either_mark,
    error_at,
    has_three_decimals,
    place_of,
    value_of,
)
from treecompile.ir import Column, Kind, Value
from treecompile.ir.cells import fold, number_readings
from treecompile.ir.errors import did_you_mean
from treecompile.ir.validation import is_date_format
from treecompile.lowering import wording

_DECLARED_KINDS = {
    "text": Kind.TEXT,
    "exact": Kind.TEXT,
    "numbers": Kind.NUMBER,
    "dates": Kind.DATE,
    "true": Kind.BOOLEAN,
}
_AS = {
    Kind.TEXT: "text",
    Kind.NUMBER: "a number",
    Kind.DATE: "a date",
    Kind.BOOLEAN: "true or false",
}


@dataclass
class ColumnFacts:
    """What the file has said of one column so far."""

    name: str
    notes: list[str]
    declared: bool = False
    kind: Kind | None = None
    kind_place: str = ""
    pooled: bool = False
    exact: bool = False
    listed: set[str] = field(default_factory=set)
    """In declarations, before the rules add to `known`."""
    known: set[str] = field(default_factory=set)
    spellings: dict[str, str] = field(default_factory=dict)
    by_folded: dict[str, str] = field(default_factory=dict)
    stand_in: Value | None = None
    decimal: str = ""
    unit: str = ""
    decorated: bool = False
    date_format: str = ""
    values: dict[Token, Value] = field(default_factory=dict)
    """What each value in a rule means."""

    def column(self) -> Column:
        return Column(
            self.name,
            self.kind or Kind.TEXT,
            tuple(sorted(self.known)),
            self.pooled,
            self.spellings,
            self.stand_in,
            self.exact,
            self.decimal,
            self.unit,
            self.decorated,
            self.date_format,
        )

    def declare(self, declaration: Declaration) -> None:
        word = declaration.kind.split()[0].lower()
        self._require_kind(_DECLARED_KINDS[word], declaration.kind)
        self.declared, self.pooled = True, declaration.pooled
        self.exact |= word == "exact"
        for token in declaration.values:
            self._require_kind(KINDS[token.type], token)
            if isinstance(value := value_of(token), str):
                self.listed.add(value)
                self._know(value)
        if declaration.written_like:
            self._written_like(declaration.written_like)

    def _written_like(self, token: Token) -> None:
        sample = str(value_of(token))
        if self.kind is Kind.DATE:
            if not is_date_format(sample):
                raise error_at(token, 'write a date format in codes, such as "%d/%m/%Y".')
            self.date_format = sample
            return
        if self.kind is not Kind.NUMBER:
            raise error_at(token, "only numbers and dates are `written like` something.")
        self.unit, readings = number_readings(sample)
        if len(set(readings.values())) != 1 or number_readings(f"1{self.unit}")[0] != self.unit:
            raise error_at(
                token, 'show one number that can be read only one way, such as "$1,234.5".'
            )
        self.decimal = next(iter(readings)) if len(readings) == 1 else ""
        marks = re.findall(r"(?<=\d)\D(?=\d)|\(", sample.replace(self.unit, ""))
        self.decorated = any(mark != self.decimal for mark in marks)

    def spell(self, raw: Token, meant: Token) -> None:
        self._require_kind(Kind.TEXT, raw)
        spelling = str(value_of(raw))
        meaning = "" if meant.type == "MISSING" else str(self.use(meant))
        if spelling in self.known or self.spellings.setdefault(spelling, meaning) != meaning:
            raise error_at(raw, "this text already has a meaning of its own in that column.")
        self.by_folded.setdefault(_folded(spelling), spelling)

    def _require_kind(self, kind: Kind, token: Token) -> None:
        if self.kind is None:
            self.kind, self.kind_place = kind, place_of(token)
        elif self.kind is not kind:
            remedy = (
                f'Did you mean "{token}"?'
                if self.kind is Kind.TEXT
                else "Text has quotes; numbers, dates, true and false have none."
            )
            raise error_at(
                token,
                f"{wording.name(self.name)} is compared as {_AS[kind]} here, but as "
                f"{_AS[self.kind]} on {self.kind_place}. {remedy}",
            )

    def use(self, token: Token) -> Value:
        if token not in self.values:
            self._require_kind(KINDS[token.type], token)
            value = value_of(token)
            if isinstance(value, str):
                value = self._text(value, token)
            elif self.kind is Kind.NUMBER:
                self._check_number(value, token)
            self.values[token] = value
        return self.values[token]

    def _know(self, value: str) -> None:
        self.known.add(value)
        self.by_folded.setdefault(_folded(value), value)

    def _text(self, value: str, token: Token) -> str:
        """The known value that it means; or itself, now known."""
        if value in self.known:
            return value
        twin = value if value in self.spellings else self.by_folded.get(_folded(value))
        if twin in self.spellings:
            meant = wording.literal(self.spellings[twin]) if self.spellings[twin] else "missing"
            raise error_at(token, f"this is declared to count as {meant}. Write that instead.")
        if twin and self.exact:
            raise error_at(
                token,
                f"this differs from {wording.literal(twin)} only in letter case or spaces, and "
                f"{wording.name(self.name)} holds exact text. Did you mean "
                f"{wording.literal(twin)}? If both are real values, list both in its declaration.",
            )
        if twin:
            return twin
        if self.declared and not self.exact and not fold(value):
            raise error_at(token, "blank text is a missing value. Test for that with `is missing`.")
        if self.listed and not self.pooled:
            self.notes.append(
                f"{place_of(token, capital=True)}: {token} is not among the declared values of "
                f"{wording.name(self.name)}, so it is taken as new."
                + did_you_mean(value, self.listed, 0.8)
            )
        self._know(value)
        return value

    def _check_number(self, number: float, token: Token) -> None:
        name = wording.name(self.name)
        if self.decimal == "," and re.fullmatch(r"\D?[1-9][0-9]{0,2}[.,][0-9]{3}", token):
            raise either_mark(token)
        if token.endswith("%") and self.unit != "%":
            if not any(other.endswith("%") for other in self.values):
                self.notes.append(
                    f"{place_of(token, capital=True)}: {token} means {wording.literal(number)}. "
                    f"If {name} holds {token[:-1].strip()} for {token}, write its tests without "
                    "the % sign."
                )
        elif self.unit == "%" and not token.endswith("%") and 0 < abs(number) < math.inf:
            raise error_at(
                token,
                f"{name} is written in percent. "
                f"Did you mean {token}% or {wording.exact_percent(number)}?",
            )

    def finish(self) -> None:
        """Draws the conclusions that need all the rules."""
        self.exact |= not self.column().folds_cleanly
        if not self.declared and any(token.endswith("%") for token in self.values):
            self.unit = "%"
        doubtful = [token for token in self.values if has_three_decimals(token)]
        others = (value for token, value in self.values.items() if not has_three_decimals(token))
        if doubtful and (not self.declared or min(map(abs, map(float, others)), default=0) >= 1e3):
            self.notes.append(
                f"{place_of(doubtful[0], capital=True)}: {doubtful[0]} is read as a decimal. "
                f"If you meant thousands, write {doubtful[0].replace('.', '')}."
            )


def _folded(text: str) -> str:
    return fold(unicodedata.normalize("NFC", text))
