"""Tells whether DATA names a database, and which kind."""

import os
import re
from typing import Any, Literal

from treecompile.ir.errors import OptionError

Database = Literal["postgres", "mysql", "duckdb", "sqlite", "spark"]
_SCHEMES: dict[str, Database] = {
    "postgresql": "postgres",
    "postgres": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
}


def database_kind(data: Any) -> Database | None:
    if type(data).__module__.startswith("pyspark.sql"):
        return "spark"
    if not isinstance(data, str | os.PathLike):
        return None
    if url := re.match(r"([\w.-]{2,})(\+\w+)?://", path := os.fspath(data)):
        if url[1].lower() not in _SCHEMES:
            raise OptionError(
                f"Cannot open {url[1]}:// addresses: only files, postgresql:// and mysql://."
            )
        return _SCHEMES[url[1].lower()]
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        start = file.read(16)
    if start == b"SQLite format 3\0":
        return "sqlite"
    return "duckdb" if start[8:12] == b"DUCK" and b"\0" in start else None
