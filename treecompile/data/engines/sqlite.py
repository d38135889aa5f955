"""SQLite, through the standard library."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from treecompile.data.engines.engine import Engine, Schema, selection
from treecompile.targets.sql.dialects import DIALECTS

_quote = DIALECTS["sqlite"].quote_name


class Sqlite(Engine):
    dialect = "sqlite"

    def __init__(self, path: str | None = None) -> None:
        super().__init__(None, sqlite3.Error)
        address = Path(path).absolute().as_uri() + "?mode=ro" if path else ":memory:"
        with self._explaining():
            self._connection = sqlite3.connect(address, uri=True)

    def schema(self, relation: str) -> Schema:
        """A column declared as text is text, unless all are: `.import` declares them so."""
        self.query(f"CREATE TEMP VIEW described AS SELECT * FROM {relation} AS source")
        self.query("SELECT * FROM described LIMIT 0")
        declared = self.query("SELECT name, upper(type) FROM pragma_table_info('described')")
        self.query("DROP VIEW described")
        schema = {name: _type_of(kind) for name, kind in declared}
        if all(kind == pl.String for kind in schema.values()):
            return dict.fromkeys(schema, pl.Object)
        return schema

    def evaluate(self, frame: pl.DataFrame, expressions: Sequence[str]) -> list[Sequence[Any]]:
        self.query("DROP TABLE IF EXISTS probes")
        self.query(f"CREATE TABLE probes ({', '.join(map(_quote, frame.columns))})")
        with self._explaining():
            insert = f"INSERT INTO probes VALUES ({', '.join('?' * frame.width)})"
            self._connection.executemany(insert, zip(*map(_storable, frame), strict=True))
        return self.query(selection(expressions, "probes", frame))


def _type_of(declared: str) -> Any:
    if declared.startswith("BOOL"):
        return pl.Boolean
    return pl.String if any(word in declared for word in ("CHAR", "CLOB", "TEXT")) else pl.Object


def _storable(column: pl.Series) -> list[Any]:
    if column.dtype == pl.Float64:
        # SQLite has no NaN. What stands for one in an imported table is a marker.
        return ["NA" if cell != cell else cell for cell in column.to_list()]
    return (column.cast(pl.String) if column.dtype == pl.Date else column).to_list()
