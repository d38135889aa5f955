"""The columns that a rules file declares or uses. Tells a misspelt name from a new one."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches

from lark import Token

from treecompile.frontends.ruletext.column_facts import ColumnFacts
from treecompile.frontends.ruletext.statements import Statements
from treecompile.frontends.ruletext.tokens import error_at, name_of
from treecompile.ir.errors import LimitError
from treecompile.ir.limits import MAX_COLUMNS
from treecompile.lowering import wording


def read_columns(statements: Statements, notes: list[str]) -> dict[str, ColumnFacts]:
    """Sorted by name."""
    facts: dict[str, ColumnFacts] = {}

    def about(token: Token) -> ColumnFacts:
        name = name_of(token)
        return facts.get(name) or facts.setdefault(name, ColumnFacts(name, notes))

    for declaration in statements.columns:
        about(declaration.column).declare(declaration)
    mentions = [test.column for test in statements.tests.elements()]
    mentions += [parts[0] for parts in (*statements.spellings, *statements.stand_ins)]
    _check_names(mentions, set(facts))
    for name, raw, meant in statements.spellings:
        about(name).spell(raw, meant)
    for column in facts.values():
        column.exact |= not column.column().folds_cleanly
    for name, token in statements.stand_ins:
        if about(name).stand_in is not None:
            raise error_at(name, "this column's stand-in is declared twice.")
        if token.endswith("inf"):
            raise error_at(token, "a stand-in must be finite.")
        about(name).stand_in = about(name).use(token)
    for test in statements.tests:
        column = about(test.column)
        for phrase in test.alternatives:
            for token in phrase.values:
                column.use(token)
    for column in facts.values():
        column.finish()
    return dict(sorted(facts.items()))


def _check_names(mentions: list[Token], declared: set[str]) -> None:
    """An undeclared name is a new column, unless it is close to a better-attested one."""
    uses = Counter(map(name_of, mentions))
    if len(uses) + len(declared - uses.keys()) > MAX_COLUMNS:
        raise LimitError(f"The rules have more than {MAX_COLUMNS:,} columns, which is the limit.")
    first = {name_of(token): token for token in reversed(mentions)}
    by_folded = {name.casefold(): name for name in sorted(declared)}
    accepted: dict[str, str] = {}
    for name, _ in uses.most_common():
        if name in declared:
            continue
        folded = name.casefold()
        if near := get_close_matches(folded, by_folded, n=1, cutoff=0.75):
            meant = by_folded[near[0]]
        else:
            meant = next((accepted[slip] for slip in _slips(folded) if slip in accepted), "")
        if meant and (folded == meant.casefold() or _letters(name) != _letters(meant)):
            raise error_at(
                first[name],
                f"there is no such column. Did you mean {wording.name(meant)}? If it is another "
                f"column, declare it, as in: The column {wording.name(name)} holds numbers.",
            )
        accepted[folded] = name
        accepted |= {shorter: name for shorter in _slips(folded) if len(shorter) < len(folded)}


def _slips(name: str) -> Iterable[str]:
    """The name itself, and a long one with an inner letter dropped or two swapped."""
    yield name
    for at in range(1, len(name) - 1) if len(name) >= 6 else ():
        if name[at - 1 : at + 2].isalpha():
            yield name[:at] + name[at + 1 :]
            yield name[:at] + name[at + 1] + name[at] + name[at + 2 :]


def _letters(name: str) -> str:
    """Names such as x1 and x2 are not slips for each other."""
    return "".join(character for character in name.casefold() if not character.isdigit())
