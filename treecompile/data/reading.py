"""What the user should know of how a table was read for learning."""

from dataclasses import dataclass, field

from treecompile.data.batch import Batch, Source
from treecompile.data.profile import Profile
from treecompile.data.roles import Roles
from treecompile.data.spellings import spelling_notes
from treecompile.ir import Column
from treecompile.ir.errors import DataError

SHOWN_UNLABELLED = 5


@dataclass
class Reading:
    name: str
    names: list[str]
    """Of all its columns."""
    rows: int = 0
    columns: dict[str, tuple[Column, int]] = field(default_factory=dict)
    """Each input, with its number of gaps."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Column → why."""
    notes: list[str] = field(default_factory=list)
    unlabelled: Batch | None = None
    """Rows that ask for a prediction: all of them, or from a database the first few."""
    unlabelled_rows: int = 0
    sample: Batch | None = None
    """Some of the rows, with their cells as they came, if any were asked for."""

    @classmethod
    def of(cls, source: Source) -> "Reading":
        return cls(source.name, list(source.header), notes=list(source.notes))

    def leave_out(self, name: str, why: str) -> None:
        self.left_out[name] = why
        del self.columns[name]

    def omissions(self) -> list[str]:
        """Notes on the columns and rows that were not learned from."""
        notes = [f'Left out "{name}": {why}.' for name, why in self.left_out.items()]
        if self.unlabelled_rows:
            notes.append(f"Rows with no target were not learned from: {self.unlabelled_rows:,}.")
        return notes

    def take_in(self, profiles: dict[str, Profile], roles: Roles, source: Source) -> None:
        """Settle which inputs are used."""
        reasons = {name: profile.reason for name, profile in profiles.items()}
        if all(reasons.values()):  # an identifier is better than nothing
            reasons |= {name: None for name, profile in profiles.items() if profile.column}
        for name, (column, gaps, _) in profiles.items():
            if why := reasons[name]:
                self.left_out[name] = why
            elif column:
                require_name(name, source)
                self.columns[name] = column, gaps
                self.notes += spelling_notes(column)
        self.left_out |= roles.set_aside
        if padded := [name for name in self.columns if source.header[name] != name]:
            self.notes.append(
                f'Trimmed the spaces round column names such as "{padded[0]}", as outputs do.'
            )


def require_name(name: str, source: Source) -> None:
    if not source.header[name].strip():
        raise DataError(
            f"{source.name}: column {list(source.header).index(name) + 1} has no name in the "
            "header. Name it; or, if that row is not the header, give --header-row or --no-header."
        )
