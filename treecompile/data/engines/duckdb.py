"""DuckDB, embedded."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any, TypeVar

import duckdb
import polars as pl

from treecompile.data.engines.engine import CountingSql, Engine, Schema, selection
from treecompile.targets.sql.dialects import DIALECTS

DEFAULT_MEMORY_LIMIT = "1GB"
_Result = TypeVar("_Result")
_text = DIALECTS["duckdb"].quote_text


class _Stream:
    """Shows only the Arrow stream of a frame or a result, so that neither side needs pyarrow."""

    def __init__(self, source: Any) -> None:
        self.__arrow_c_stream__ = source.__arrow_c_stream__


class DuckDb(Engine):
    dialect = "duckdb"
    counting = CountingSql("CAST(hash({}) >> 12 AS BIGINT)", "FLOOR(epoch({}) / 86400)")

    def __init__(
        self, path: str | None = None, memory_limit: str | None = None, scratch: bool = False
    ) -> None:
        """`scratch` gives it a temporary folder, for work that is larger than memory."""
        super().__init__(None, duckdb.Error)
        self._folder = tempfile.TemporaryDirectory(prefix="treecompile-") if scratch else None
        self._stages = count()
        settings: dict[str, Any] = {"autoinstall_known_extensions": False}
        if self._folder:
            settings["temp_directory"] = os.path.join(self._folder.name, "spill")
            settings["memory_limit"] = memory_limit or DEFAULT_MEMORY_LIMIT
        else:
            settings["enable_external_access"] = False
        with self._explaining():
            self._connection = duckdb.connect(config=settings)
        self.query("SET enable_progress_bar = false")
        if self._folder:
            # These two cost more in writing a scratch table than they save in reading it.
            self.query("SET disabled_compression_methods = 'rle,bitpacking'")
            self.query(
                f"ATTACH {_text(os.path.join(self._folder.name, 'work'))} AS treecompile_work"
            )
        if path:
            self.query(f"ATTACH {_text(os.path.abspath(path))} AS treecompile_source (READ_ONLY)")
            self.query("USE treecompile_source")

    def query(self, sql: str) -> list[Any]:
        """On a thread of its own, since DuckDB can be deaf to Ctrl-C for the length of a query."""
        with self.in_background(partial(super().query, sql)) as running:
            pass
        return running.result()

    @contextmanager
    def in_background(self, work: Callable[[], _Result]) -> Iterator[Future[_Result]]:
        """Leaving waits for the work, or on an exception interrupts its queries."""
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(work)
            try:
                yield running
                # Polars' signal handler resumes an endless wait before Python can see the signal.
                while not running.done():
                    wait([running], timeout=0.1)
                running.result()
            finally:
                while not running.done():
                    self._connection.interrupt()
                    wait([running], timeout=0.05)

    def schema(self, relation: str) -> Schema:
        with self._explaining():
            return pl.DataFrame(_Stream(self._connection.sql(f"FROM {relation} LIMIT 0"))).schema

    def frames(self, sql: str, schema: Schema) -> Iterator[pl.DataFrame]:
        with self._explaining():
            batches = pl.scan_arrow_c_stream(_Stream(self._connection.sql(sql))).collect_batches()
            yield next(batches, pl.DataFrame(schema=schema))
            yield from batches

    def evaluate(self, frame: pl.DataFrame, expressions: Sequence[str]) -> list[Sequence[Any]]:
        """One at a time, since a large CASE takes DuckDB hundreds of megabytes."""
        columns = []
        for expression in expressions:
            self._connection.register("probes", _Stream(frame))
            found = self.query(selection([expression], "probes", frame))
            columns.append([value for [value] in found])
        return list(zip(*columns, strict=True))

    def stage(self, select: str) -> str:
        name = f"treecompile_work.stage_{next(self._stages)}"
        self.query(f"CREATE TABLE {name} AS {select}")
        return name

    def append(self, relation: str | None, frame: pl.DataFrame) -> str:
        """Add rows to a staged relation, or start one with them."""
        self._connection.register("incoming", _Stream(frame))
        if relation is None:
            return self.stage("FROM incoming")
        self.query(f"INSERT INTO {relation} FROM incoming")
        return relation

    def release(self, relation: str) -> None:
        self.query(f"DROP TABLE {relation}")

    def close(self) -> None:
        super().close()
        if self._folder:
            self._folder.cleanup()

    def _cursor(self, stream: bool) -> Any:
        return self._connection  # a cursor would be another connection
