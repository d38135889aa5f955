"""How a column's text is read, for languages that lack Python's `strptime` and Unicode tables."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from treecompile.ir import Column, Kind
from treecompile.ir.cells import small_letter
from treecompile.ir.errors import LimitError

_PAST_LAST_CASED_LETTER = 0x20000
TIME_OF_DAY = "(?:[T ,]+%[HI]:%M(?!.*%z).*)?"
"""What may end a date format and be ignored. A zone may not, since it can change the day."""
_GAP = "[-/., ]+"
_MONTH = "%[mbB]"
_USUAL_FORMAT = (
    f"(%d{_GAP}{_MONTH}{_GAP}%Y|{_MONTH}{_GAP}%d{_GAP}%Y|%Y{_GAP}{_MONTH}{_GAP}%d)" + TIME_OF_DAY
)
"""One with separators and a full year. Its dates are read by their order alone."""
_PATTERNS = {
    "Y": "(?<year>[0-9]{4})",
    "y": "(?<year>[0-9]{2})",
    "b": "(?<month>[A-Za-z]{3})",
    "m": "(?<month>[0-9]{1,2})",
    "d": "(?<day>[0-9]{1,2})",
    "H": "(?:[01]?[0-9]|2[0-3])",
    "M": "[0-5]?[0-9]",
    "S": "[0-5]?[0-9]",
}


class DateReading(NamedTuple):
    order: str
    """`dmY` or `mdY`, for a date that could be either; or nothing, where that is an error."""
    layout: str = ""
    """For dates with a short year or no separators: `d.m.y`, or `Ymd`. It is tried first."""

    @property
    def is_packed(self) -> bool:
        """Whether two of its parts have no separator between them."""
        return re.search("[A-Za-z]{2}", self.layout.replace("T", " ")) is not None

    @property
    def pattern(self) -> str:
        """The layout as a regular expression."""
        pattern = "".join(_PATTERNS.get(part, f"[{part}]") for part in self.layout)
        return pattern.replace("{1,2}", "{2}") if self.is_packed else pattern


def date_reading(column: Column) -> DateReading:
    written = column.date_format
    order = "".join(re.findall("%([dm])", re.sub("%[bB]", "%m", written)))
    if not written or re.fullmatch(_USUAL_FORMAT, written):
        return DateReading(order and f"{order}Y")
    day = re.fullmatch(r"((?:%[dmbyY][-/. ]?){3})([T ]?%H:%M(:%S)?)?", written)
    codes = "".join(sorted(re.findall("%(.)", day[1].lower().replace("%b", "%m")))) if day else ""
    reading = DateReading(f"{order}Y", written.replace("%", ""))
    if codes != "dmy" or not ("%y" in written or reading.is_packed):
        raise LimitError(
            f'This output cannot read dates written like {written}, as "{column.name}" is. Compile '
            "with --date-format %Y-%m-%d, and give it dates in that form."
        )
    return reading


def small_letters(columns: Iterable[Column]) -> dict[str, str]:
    """Each letter outside ASCII that folds to one in the columns' text → that one."""
    folded = (column for column in columns if column.kind is Kind.TEXT and not column.exact)
    letters = {letter for column in folded for key in column.meanings for letter in key}
    pairs = ((other, small) for small in letters for other in other_cases(small))
    return {other: small for other, small in sorted(pairs) if not other.isascii()}


def other_cases(small: str) -> str:
    """The other letters that fold to this one."""
    if small.isascii():
        return small.upper() if small.islower() else ""
    return _cases_outside_ascii().get(small, "")


@cache
def _cases_outside_ascii() -> dict[str, str]:
    cases = defaultdict[str, str](str)
    for letter in map(chr, range(0x80, _PAST_LAST_CASED_LETTER)):
        if letter.lower() != letter.upper() and (small := small_letter(letter)) != letter:
            cases[small] += letter
    return dict(cases)
