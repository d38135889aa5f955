"""Chooses where a table's rows are counted: in memory, where they are, or in embedded DuckDB."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from treecompile.common.files import paths_matching
from treecompile.common.options import LearnOptions, ReadOptions
from treecompile.data.reading import Reading
from treecompile.data.sources import open_rows
from treecompile.data.training import read_examples, roles_in
from treecompile.learning.dataset import Dataset, InMemory
from treecompile.learning.keep import Kept

DUCKDB_ABOVE_BYTES = 10**9
_PACKING = 4
"""About how much smaller Parquet and gzip are than text."""


@contextmanager
def open_dataset(
    data: Any,
    read_options: ReadOptions,
    options: LearnOptions,
    sample_rows: int = 0,
    kept: Kept | None = None,
) -> Iterator[tuple[Dataset, Reading]]:
    """`sample_rows` is how many raw rows to keep in the reading."""
    with open_rows(data, read_options) as whole:
        source = kept.leaving(whole) if kept else whole
        relation, in_memory = source.relation, read_options.engine == "memory"
        if not in_memory and relation and relation.engine.counts:
            from treecompile.learning.in_sql.opening import open_in_engine
            from treecompile.learning.in_sql.user_table import UserTable

            table = UserTable(relation, roles_in(source, None, options))
            dataset, reading = open_in_engine(table, source, read_options, options)
            reading.sample = table.first_rows("TRUE", sample_rows) if sample_rows else None
            yield dataset, reading
        elif not in_memory and _wants_duckdb(data, read_options):
            from treecompile.learning.in_sql.staging import stage_in_duckdb

            with stage_in_duckdb(source, read_options, options, sample_rows) as staged:
                yield staged
        else:
            examples, reading = read_examples(source, read_options, options, sample_rows)
            yield InMemory.of(examples), reading


def _wants_duckdb(data: Any, options: ReadOptions) -> bool:
    if options.engine == "duckdb" or options.memory_limit:
        return True
    paths = paths_matching(os.fspath(data)) if isinstance(data, str | os.PathLike) else []
    sizes = (
        os.path.getsize(path) * (_PACKING if path.lower().endswith((".parquet", ".gz")) else 1)
        for path in paths
        if os.path.isfile(path)
    )
    return sum(sizes) > DUCKDB_ABOVE_BYTES
