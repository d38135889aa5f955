"""A scorecard or an ensemble: its sums of CASEs, and what follows from them."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

from treecompile.ir import Link, Outcome
from treecompile.ir.sums import LARGEST_EXPONENT
from treecompile.lowering.lowered import Lowered, SumView
from treecompile.targets.sql.cases import Cases, too_large
from treecompile.targets.sql.layout import block
from treecompile.targets.sql.outputs import Output
from treecompile.targets.sql.predicates import literal

_GROUP = 100
"""Operands in one bracket, where their grouping does not matter."""


class Sums:
    def __init__(self, model: Lowered, view: SumView, cases: Cases, total_name: str) -> None:
        self._model, self._view, self._cases = model, view, cases
        self._dialect, self._total_name = cases.dialect, total_name
        terms = Counter(term.first_sum + at for term in model.terms for at in range(term.width))
        longest, most = max(terms.values(), default=0), self._dialect.flat_addends or 0
        self.can_be_named = self._dialect.binds_long_sums or view.whole or longest <= most
        if len(view.base) > 1 and not self.can_be_named:
            raise too_large(self._dialect, most, "trees for each class", longest)

    def needed(self, output: Output) -> Sequence[int]:
        """The sums that an output is made from."""
        count = len(self._view.base)
        if output.select == "reasons":
            return ()
        if (
            count == 1
            or output.select == "prediction"
            or (output.select == "probability" and self._view.link is Link.SOFTMAX)
        ):
            return range(count)
        return [output.position]

    def addends(self, index: int) -> list[str]:
        """A sum's base, and then its members' CASEs."""

        def gives(position: int) -> Callable[[Outcome], str]:
            return lambda outcome: self._number(outcome.numbers[position])

        return [self._number(self._view.base[index])] + [
            self._cases.written(term.steps, gives(index - term.first_sum), in_sum=True)
            for term in self._model.terms
            if 0 <= index - term.first_sum < term.width
        ]

    def total(self, index: int) -> str:
        """The members are added in their order, so that the last digit is the model's too."""
        terms, most = self.addends(index), self._dialect.flat_addends
        if self._view.whole:
            return _grouped(terms, "+")
        if most is None or len(terms) <= most + 1:
            return _joined(terms, "+")
        if self._dialect.long_sum:
            return self._dialect.long_sum.format(block(terms))
        return self._running_total(terms, most)

    def _running_total(self, terms: Sequence[str], most: int) -> str:
        total, parts = self._total_name, list[str]()
        for part, start in enumerate(range(0, len(terms), most)):
            carried, source = ([total], f" FROM part_{part}") if part else ([], "")
            added = block([*carried, *terms[start : start + most]], "\n+ ")
            # OFFSET keeps the parts from being merged into one deep expression again.
            parts.append(f"part_{part + 1}({total}) AS (SELECT{added}{source} LIMIT 1 OFFSET 0)")
        return f"(WITH{block(parts)}SELECT {total} FROM part_{len(parts)})"

    def value(self, output: Output, totals: dict[int, str]) -> str:
        """`totals` are the sums that it needs, or their names."""
        if output.select == "reasons":
            return self._reason(output.position)
        if output.select == "score":
            return totals[output.position]
        if output.select == "probability":
            return self._chance(output.position, totals)
        return self._label(totals) if self._model.classes else self._linked(totals[0])

    def _number(self, value: float) -> str:
        whole = self._view.whole and value == int(value) and abs(value) < 2**31
        return str(int(value)) if whole else self._dialect.double(value)

    def _label(self, totals: dict[int, str]) -> str:
        view, dialect = self._view, self._dialect
        if view.favoured is not None and view.other is not None:
            operator, [threshold] = view.threshold
            assert isinstance(threshold, int | float)
            favoured, other = literal(view.favoured, dialect), literal(view.other, dialect)
            test = f"{totals[0]} {operator} {self._number(threshold)}"
            return f"CASE WHEN {test} THEN {favoured} ELSE {other} END"
        *others, last = (literal(label, dialect) for label in self._model.classes)
        arms = [f"WHEN {totals[index]} THEN {label}" for index, label in enumerate(others)]
        largest = f"{dialect.extremes[1]}({', '.join(totals.values())})"
        return f"CASE {largest}" + block([*arms, f"ELSE {last}"], "\n") + "END"

    def _linked(self, total: str) -> str:
        if self._view.link is Link.MEAN:
            return f"({total} / {self._view.members})"
        return total if self._view.link is Link.NONE else self._exp(total, self._largest_sum)

    def _chance(self, index: int, totals: dict[int, str]) -> str:
        view = self._view
        if view.link is Link.SOFTMAX and self._largest_sum < LARGEST_EXPONENT / 2:
            powers = {other: f"exp({total})" for other, total in totals.items()}
            return f"({powers[index]} / ({' + '.join(powers.values())}))"
        if view.link is Link.SOFTMAX:
            gaps = (f"{total} - {totals[index]}" for total in totals.values())
            return f"(1 / ({' + '.join(self._exp(gap, 2 * self._largest_sum) for gap in gaps)}))"
        if len(view.base) > 1:
            return self._linked(totals[index])
        favoured = self._model.classes[index] == view.favoured
        if view.link is Link.MEAN:
            return self._linked(totals[0]) if favoured else f"(1 - {self._linked(totals[0])})"
        log_odds, largest = totals[0], self._largest_sum
        if scale := view.scale:
            even, rate = scale.even_points, scale.log_odds_per_point
            log_odds = f"({log_odds} - {self._number(even)}) * {self._dialect.double(rate)}"
            largest = (largest + abs(even)) * rate
        return f"(1 / (1 + {self._exp(f'-{log_odds}' if favoured else log_odds, largest)}))"

    def _exp(self, exponent: str, largest: float) -> str:
        """On some engines it is an error for `exp` to overflow, or to underflow."""
        if largest > LARGEST_EXPONENT:
            least, greatest = self._dialect.extremes
            limit = int(LARGEST_EXPONENT)
            exponent = f"{greatest}({least}({exponent}, {limit}), -{limit})"
        return f"exp({exponent})"

    @cached_property
    def _largest_sum(self) -> float:
        """No row's sum is further from zero."""
        bounds = list(map(abs, self._view.base))
        for member in self._model.ir.members:
            by_sum = zip(*(leaf.numbers for leaf in member.leaves), strict=True)
            for index, numbers in enumerate(by_sum, member.first_sum):
                bounds[index] += max(map(abs, numbers))
        return max(bounds)

    def _reason(self, rank: int) -> str:
        """The numbers of the rules that a row meets are strung together, the heaviest first."""
        dialect, numbers = self._dialect, self._model.reason_numbers
        width = len(str(max(numbers, default=0)))

        def met(number: int) -> str:
            def gives(outcome: Outcome) -> str:
                return f"'{number:0{width}}'" if any(outcome.numbers) else "''"

            return self._cases.written(self._model.card_steps[number], gives, in_sum=True)

        pieces = list(map(met, numbers)) or ["''"]
        if dialect.joined_text.isalpha():
            text = f"{dialect.joined_text}({block(pieces)})"
        else:
            text = _grouped(pieces, dialect.joined_text)
        digits = f"{dialect.substring}({text}, {rank * width + 1}, {width})"
        number = f"CAST(NULLIF({digits}, '') AS {dialect.integer})"
        if not self._model.rule_names:
            return number
        code = self._model.ir.reason_code
        arms = [f"WHEN {each} THEN {literal(code(each), dialect)}" for each in numbers]
        return f"CASE {number}" + block(arms or ["WHEN 0 THEN ''"], "\n") + "END"


def _joined(operands: Sequence[str], operator: str) -> str:
    return "(" + block(operands, f"\n{operator} ") + ")"


def _grouped(operands: Sequence[str], operator: str) -> str:
    """In brackets when many, since engines limit an expression's depth."""
    while len(operands) > _GROUP:
        starts = range(0, len(operands), _GROUP)
        operands = [_joined(operands[start : start + _GROUP], operator) for start in starts]
    return _joined(operands, operator)
