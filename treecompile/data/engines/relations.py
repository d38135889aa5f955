"""A table or query in an engine."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from treecompile.common.options import ReadOptions
from treecompile.common.secrets import passwords_in, redacted
from treecompile.data.batch import Batch, Source, numbered
from treecompile.data.engines.engine import Engine, Schema
from treecompile.data.locations import database_kind
from treecompile.data.raw import TEXT_TYPES
from treecompile.ir.errors import OptionError
from treecompile.targets.sql.dialects import DIALECTS
from treecompile.targets.sql.names import qualified


@dataclass(frozen=True)
class Relation:
    engine: Engine
    name: str
    sql: str
    """To follow FROM."""
    schema: Schema

    def source(self) -> Source:
        def batches() -> Iterator[Batch]:
            first = 1
            for frame in self.engine.frames(f"SELECT * FROM {self.sql} AS source", self.schema):
                yield Batch(frame, numbered(self.name, range(first, first + frame.height)))
                first += frame.height

        texts = [name for name, kind in self.schema.items() if kind in TEXT_TYPES]
        header = {name: name for name in self.schema}
        return Source(self.name, header, batches(), typed=True, texts=texts, relation=self)


def connect(url: str) -> Engine:
    """Open a connection to a PostgreSQL or MySQL server."""
    kind = database_kind(url)
    if kind not in ("postgres", "mysql"):
        raise OptionError(
            "--db takes an address such as postgresql://user@host/database or mysql://..."
        )
    credentials = url.partition("://")[2].rpartition("@")[0]
    if passwords_in(url) and ":" in credentials and re.search(r"[@/?#\s]", credentials):
        # A driver would take part of it for the host, and quote that in its errors.
        raise OptionError(
            "In the address, write a password's @, /, ? and # as %40, %2F, %3F and %23."
        )
    if kind == "postgres":
        from treecompile.data.engines.postgres import Postgres

        return Postgres(url)
    from treecompile.data.engines.mysql import MySql

    return MySql(url)


@contextmanager
def open_relation(data: Any, options: ReadOptions) -> Iterator[Relation]:
    kind = database_kind(data)
    if kind == "spark":
        from treecompile.data.engines.spark import Spark

        with closing(Spark(data.sparkSession)) as spark:
            # A view of its own, so that dropping it leaves the user's cache alone.
            view = spark.view(data.where("true"))
            yield Relation(spark, "the Spark table", view, spark.schema(view))
        return
    location = os.fspath(data)
    if (options.table is None) == (options.query is None):
        raise OptionError(f"{redacted(location)} is a database. Give either --table or --query.")
    engine: Engine
    if kind == "duckdb":
        from treecompile.data.engines.duckdb import DuckDb

        engine = DuckDb(location, options.memory_limit, scratch=True)
    elif kind == "sqlite":
        from treecompile.data.engines.sqlite import Sqlite

        engine = Sqlite(location)
    else:
        engine = connect(location)
    with closing(engine):
        yield relation_in(engine, options.table, options.query)


def relation_in(engine: Engine, table: str | None, query: str | None = None) -> Relation:
    if table is not None:
        name, sql = f"table {table}", qualified(table, DIALECTS[engine.dialect])
    else:
        name, sql = "the query", f"({(query or '').strip().rstrip(';')}\n)"
    return Relation(engine, name, sql, engine.schema(sql))
