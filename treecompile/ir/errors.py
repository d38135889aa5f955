"""The errors that the library raises. Each message is written for the user."""

from collections.abc import Iterable


class TreecompileError(Exception):
    """Base of every error that bad input or usage causes."""


class DataError(TreecompileError, ValueError):
    """A table, row or cell cannot be used."""


class ModelError(TreecompileError, ValueError):
    """A model file, rules file or fitted estimator cannot be used."""


class RuleError(ModelError):
    """Rule text has a mistake at a line and column."""

    def __init__(self, line: int, column: int, found: str, problem: str) -> None:
        super().__init__(line, column, found, problem)
        self.line, self.column, self.found, self.problem = line, column, found, problem
        self.file: str | None = None

    def __str__(self) -> str:
        location = f"{self.file}, line" if self.file else "Line"
        return f"{location} {self.line}, column {self.column}, at {self.found}: {self.problem}"


class OptionError(TreecompileError, ValueError):
    """An option has a value that makes no sense."""


class LimitError(TreecompileError):
    """The job is past one of our stated limits, or an engine's."""


class OutputError(TreecompileError):
    """A result cannot be written."""


class EngineError(TreecompileError):
    """A database cannot be reached, or refused a query."""


def shortened(text: str, most: int = 60) -> str:
    """A user's text, cut to fit in a message."""
    return text if len(text) <= most else text[: most - 3] + "..."


def did_you_mean(name: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence, with a leading space, that offers the nearest known name; or nothing."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=likeness)
    return f' Did you mean "{by_folded[nearest[0]]}"?' if nearest else ""
