"""The one way in: opens DATA, whether it is a file, a frame or a database."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from treecompile.common.options import ReadOptions
from treecompile.data import stray_rows
from treecompile.data.batch import Source, check_width
from treecompile.data.formats.files import open_files
from treecompile.data.frames import read_frame
from treecompile.data.locations import database_kind
from treecompile.ir.errors import OptionError


@contextmanager
def open_rows(data: Any, options: ReadOptions, only: Collection[str] = ()) -> Iterator[Source]:
    """`only` names the columns that are needed, to spare converting a frame's others."""
    if database_kind(data):
        from treecompile.data.engines.relations import open_relation

        with open_relation(data, options) as relation:
            yield relation.source()
        return
    if options.table is not None or options.query is not None:
        raise OptionError(
            "--table and --query choose rows of a database, and DATA is not one. For SQL that "
            "selects from a table, use: treecompile compile MODEL --to sql --table NAME"
        )
    if isinstance(data, str | os.PathLike):
        source = open_files(os.fspath(data), options)
    else:
        source = read_frame(data, only)
    check_width(source.name, len(source.header))
    if not source.typed:
        source = replace(source, batches=stray_rows.refusing_totals(source.batches))
    yield source
