"""Rule text → statements."""

import re
from collections import Counter
from collections.abc import Iterable
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeAlias

from lark import Lark, Token, Transformer, Tree, UnexpectedCharacters, UnexpectedToken, v_args

from treecompile.frontends.ruletext.expectations import syntax_error
from treecompile.frontends.ruletext.statements import (
    Addition,
    Declaration,
    Expression,
    Figure,
    Joined,
    Phrase,
    Sentence,
    Statements,
    Test,
    TreeHeading,
    Verdict,
    WrittenRule,
)
from treecompile.frontends.ruletext.tokens import CellToken, error_at, error_in, place_of

_FIRST_USES = ContextVar[dict[Test, Test]]("first uses")
"""Of the text being read. A tree's rules repeat their tests, whose tokens would fill memory."""
_Title: TypeAlias = tuple[Token | None, Token | None]
"""A rule's number and name."""
_DEEPEST_BRACKETS = 50
_ALSO_A_LIST = re.compile(r"[^,]+(,[1-9][^,]*)+")


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    """Builds rules as they are parsed. The other sentences stay Lark's trees."""

    def rule(
        self,
        title: _Title | None,
        chained: Token | None,
        word: Token,
        condition: Expression,
        result: Verdict | Addition,
    ) -> WrittenRule:
        number, name = title or (None, None)
        return WrittenRule(chained or word, number, condition, result, name)

    def otherwise(
        self, title: _Title | None, word: Token, result: Verdict | Addition
    ) -> WrittenRule:
        number, name = title or (None, None)
        return WrittenRule(word, number, None, result, name)

    def numbering(self, *tokens: Token) -> _Title:
        by_type = {token.type: token for token in tokens}
        return by_type.get("NUMBER"), by_type.get("TEXT")

    def single(self, token: Token) -> Token:
        return token

    doubling = single

    def verdict(self, target: Token, value: Token, chances: list[Figure] | None) -> Verdict:
        return Verdict(target, value, chances or [])

    def addition(self, word: Token, addends: list[Figure]) -> Addition:
        return Addition(word, addends)

    def addend(self, number: Token, label: Token | None) -> Figure:
        return Figure(number, label)

    def addends(self, *figures: Figure) -> list[Figure]:
        return list(figures)

    chance, chances = addend, addends

    def values(self, *tokens: Token) -> list[Token]:
        for token in tokens:
            if token.type == "NUMBER" and _ALSO_A_LIST.fullmatch(token):
                raise error_at(
                    token,
                    "in a list, this could be one number or several. Write "
                    f"{token.replace(',', '')} or {token.replace(',', ', ')}.",
                )
        return list(tokens)

    def condition(self, first: Expression, *rest: Any) -> Expression:
        parts, words = [first], list[Token]()
        for word, part in zip(rest[::2], rest[1::2], strict=True):
            if not isinstance(part, Phrase):
                parts.append(part)
                words.append(word)
            elif isinstance(last := parts[-1], Test):
                parts[-1] = Test(last.column, (*last.alternatives, part))
            else:
                raise error_at(word, "name the column again after this.")
        return _joined(parts, words) if words else parts[0]

    def cell(self, *parts: Any) -> Any:
        """Its phrases are yet to be given their column."""
        return _joined(list(parts[::2]), list(parts[1::2])) if len(parts) > 1 else parts[0]

    def test(self, column: Token, phrase: Phrase) -> Test:
        test = Test(column, (phrase,))
        return _FIRST_USES.get({}).setdefault(test, test)

    def compared(self, operator: Token, value: Token) -> Phrase:
        return Phrase({"≤": "<=", "≥": ">="}.get(operator, str(operator)), (value,))

    def among(self, values: Token | list[Token]) -> Phrase:
        return Phrase("among", (values,) if isinstance(values, Token) else tuple(values))

    def not_among(self, values: Token | list[Token]) -> Phrase:
        return Phrase("not among", (values,) if isinstance(values, Token) else tuple(values))

    def between(self, low: Token, _: Token, high: Token) -> Phrase:
        return Phrase("between", (low, high))

    def not_between(self, low: Token, _: Token, high: Token) -> Phrase:
        return Phrase("not between", (low, high))

    def missing(self, _: Token) -> Phrase:
        return Phrase("missing", ())

    def present(self, _: Token) -> Phrase:
        return Phrase("present", ())


def _joined(parts: list[Expression], words: list[Token]) -> Joined:
    for word in words:
        if word.type != words[0].type:
            raise error_at(
                word, "AND and OR stand side by side. Show which comes first with (brackets)."
            )
    depth = 1 + max((part.depth for part in parts if isinstance(part, Joined)), default=0)
    if depth > _DEEPEST_BRACKETS:
        raise error_at(words[0], f"brackets may nest only {_DEEPEST_BRACKETS} deep.")
    return Joined(words[0], tuple(parts), depth)


@cache
def _parser(start: str = "start") -> Lark:
    builder = _Builder()
    return Lark.open("grammar.lark", __file__, parser="lalr", start=start, transformer=builder)


def read_statements(text: str) -> Statements:
    text = "\n".join(text.removeprefix("\ufeff").splitlines())
    parser: Any = _parser().parse_interactive(text)
    reading = _FIRST_USES.set({})
    try:
        whole = parser.resume_parse()
    except (UnexpectedCharacters, UnexpectedToken) as error:
        raise syntax_error(text, _position(error, text), parser.accepts()) from None
    finally:
        _FIRST_USES.reset(reading)
    return statements_of(whole.children)


def read_cell(text: str, cell: str, start: str) -> Any:
    """What a workbook's cell says, taken as the grammar's rule `start`."""
    parser: Any = _parser(start).parse_interactive(text)
    try:
        for token in parser.lexer_thread.lex(parser.parser_state):
            parser.feed_token(CellToken.at(cell, token.type, token))
        return parser.feed_eof()
    except (UnexpectedCharacters, UnexpectedToken) as error:
        position = _position(error, text)
        worded = syntax_error(text, position, parser.accepts())
        found = worded.found if text[position:].strip() else "its end"
        problem = worded.problem
        if start == "cell" and position == 0 and text[:1].isalpha():
            problem += ' Put text in quotes, such as: is "Yes", or: is one of "a", "b".'
        raise error_in(cell, problem, found) from None


def _position(error: UnexpectedCharacters | UnexpectedToken, text: str) -> int:
    at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    return len(text) if at_end else error.pos_in_stream or 0


def statements_of(parts: Iterable[WrittenRule | Tree[Any]]) -> Statements:
    statements = Statements()
    for part in parts:
        if isinstance(part, WrittenRule):
            statements.rules.append(part)
            _list_tests(part, statements.tests)
        else:
            _add_sentence(part, statements)
    return statements


def _list_tests(rule: WrittenRule, tests: Counter[Test]) -> None:
    stack = [rule.condition] if rule.condition else []
    while stack:
        if isinstance(part := stack.pop(), Test):
            tests[part] += 1
        else:
            stack += reversed(part.parts)


def _add_sentence(sentence: Tree[Any], statements: Statements) -> None:
    parts: list[Any] = sentence.children
    match name := str(sentence.data):
        case "tree":
            statements.trees.append(TreeHeading(parts[0], len(statements.rules)))
        case "disjoint":
            statements.disjoint = parts[0]
        case "classes":
            statements.classes += parts[0]
        case "column":
            column, kind, listing, values, written_like = parts
            pooled = listing is not None and listing.type == "SUCH_AS"
            statements.columns.append(Declaration(column, kind, pooled, values or [], written_like))
        case "spelling":
            statements.spellings.append(tuple(parts))
        case "stand_in":
            statements.stand_ins.append(tuple(parts))
        case _:
            if earlier := getattr(statements, name):
                raise error_at(parts[0], f"{place_of(earlier[0])} says this too. Delete one.")
            said = Addition(*parts) if name == "base" else Sentence(parts[0], tuple(parts[1:]))
            setattr(statements, name, said)
