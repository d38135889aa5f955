"""MySQL and MariaDB. Probes go in a temporary table, which ends with the connection."""

import os
import ssl
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import polars as pl

from treecompile.common.secrets import passwords_in
from treecompile.data.engines.engine import Engine, Schema, selection
from treecompile.ir.errors import EngineError, OptionError, did_you_mean
from treecompile.targets.sql.dialects import DIALECTS

_COLUMN_TYPES = {
    pl.Int64: "BIGINT",
    pl.Float64: "DOUBLE",
    pl.Boolean: "BOOLEAN",
    pl.Date: "DATE",
    pl.String: "MEDIUMTEXT CHARACTER SET utf8mb4",
}
_FIELD_TYPES = {
    **dict.fromkeys(("TINY", "SHORT", "INT24", "LONG", "LONGLONG", "YEAR"), pl.Int64),
    **dict.fromkeys(("DOUBLE", "FLOAT", "NEWDECIMAL"), pl.Float64),
    **dict.fromkeys(("DATETIME", "TIMESTAMP"), pl.Datetime),
    "DATE": pl.Date,
    "BIT": pl.Int64,
}
_SENT_WHOLE = {"FLOAT": "CAST({} AS DOUBLE)", "BIT": "CAST({} AS UNSIGNED)"}
"""The server sends a FLOAT at six digits, and a BIT as bytes."""
_PARAMETERS = ("password", "unix_socket", "charset", "ssl_mode", "ssl_ca", "ssl_cert", "ssl_key")
_TLS_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")


def _parameters(query: str) -> dict[str, str]:
    """One that is not known is refused: it may have been meant to protect the connection."""
    given = {name.lower().replace("-", "_"): value for name, value in parse_qsl(query)}
    if unknown := given.keys() - set(_PARAMETERS):
        name = min(unknown)
        raise OptionError(
            f'A mysql:// address has no parameter "{name}".{did_you_mean(name, _PARAMETERS)} '
            f"It takes {', '.join(_PARAMETERS)}."
        )
    return given


def _tls(parameters: Mapping[str, str]) -> dict[str, Any]:
    """The driver's arguments for the modes of MySQL's own client."""
    authority, certificate = parameters.get("ssl_ca"), parameters.get("ssl_cert")
    implied = "VERIFY_CA" if authority else "REQUIRED" if certificate else "PREFERRED"
    mode = parameters.get("ssl_mode", implied).upper()
    if mode not in _TLS_MODES:
        raise OptionError(f'ssl_mode must be one of {", ".join(_TLS_MODES)}; not "{mode}".')
    if mode == "DISABLED" or (mode == "PREFERRED" and not certificate):
        return {"ssl_disabled": mode == "DISABLED"}
    try:
        context = ssl.create_default_context(cafile=authority)
        if certificate:
            context.load_cert_chain(certificate, parameters.get("ssl_key"))
    except OSError as error:
        raise OptionError(f"Cannot use ssl_ca, ssl_cert or ssl_key: {error.strerror}.") from None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # which MySQL's own certificates fail
    context.check_hostname = mode == "VERIFY_IDENTITY"
    if not (authority or mode.startswith("VERIFY")):
        context.verify_mode = ssl.CERT_NONE
    return {"ssl": context}


class MySql(Engine):
    dialect = "mysql"

    def __init__(self, url: str) -> None:
        try:
            import pymysql
        except ImportError:
            raise EngineError('MySQL needs the extra: pip install ".[mysql]".') from None
        super().__init__(None, (pymysql.Error, ValueError), sorted(passwords_in(url)))
        self._module = pymysql
        with self._explaining():
            parts = urlsplit(url)
        extras = _parameters(parts.query)
        tls = _tls(extras)
        with self._explaining():
            password = (
                unquote(parts.password or "")
                or extras.get("password")
                or os.getenv("MYSQL_PWD", "")
            )
            self._connection = pymysql.connect(
                host=parts.hostname,
                port=parts.port or 3306,
                user=unquote(parts.username or "") or None,
                password=password.encode(),
                database=unquote(parts.path.lstrip("/")) or None,
                unix_socket=extras.get("unix_socket"),
                charset="utf8mb4",  # it holds the text of any other
                **tls,
            )

    def schema(self, relation: str) -> Schema:
        return {
            name: pl.Boolean if (kind, size) == ("BIT", 1) else _FIELD_TYPES.get(kind, pl.String)
            for name, kind, size in self._fields(f"SELECT * FROM {relation} AS source")
        }

    def frames(self, sql: str, schema: Schema) -> Iterator[pl.DataFrame]:
        names = [f"column_{at}" for at in range(len(schema))]
        named = f"WITH fetched ({', '.join(names)}) AS ({sql}\n)"
        fields = self._fields(f"{named} SELECT * FROM fetched")
        if any(kind in _SENT_WHOLE for _, kind, _ in fields):
            columns = (_SENT_WHOLE.get(kind, "{}").format(name) for name, kind, _ in fields)
            sql = f"{named} SELECT {', '.join(columns)} FROM fetched"
        return super().frames(sql, schema)

    def _fields(self, select: str) -> list[tuple[str, str, int]]:
        """Each column's name, type and size."""
        with self._explaining():
            cursor = self._connection.cursor()
            cursor.execute(f"{select} LIMIT 0")
        kinds = {getattr(self._module.constants.FIELD_TYPE, kind): kind for kind in _FIELD_TYPES}
        return [(name, kinds.get(code, ""), size) for name, code, _, size, *_ in cursor.description]

    def evaluate(self, frame: pl.DataFrame, expressions: Sequence[str]) -> list[Sequence[Any]]:
        quote, table = DIALECTS["mysql"].quote_name, "treecompile_probes"
        columns = (
            f"{quote(name)} {_COLUMN_TYPES[kind.base_type()]}"
            for name, kind in frame.schema.items()
        )
        self.query(f"CREATE TEMPORARY TABLE {table} ({', '.join(columns)})")
        # MySQL has no NaN or infinity. The largest double is past the same thresholds.
        largest = sys.float_info.max
        storable = [
            c.fill_nan(None).clip(-largest, largest) if c.dtype == pl.Float64 else c for c in frame
        ]
        with self._explaining():
            insert = f"INSERT INTO {table} VALUES ({', '.join(['%s'] * frame.width)})"
            self._connection.cursor().executemany(insert, pl.DataFrame(storable).rows())
        try:
            return self.query(selection(expressions, table, frame))
        finally:
            self.query(f"DROP TEMPORARY TABLE {table}")

    def _cursor(self, stream: bool) -> Any:
        return self._connection.cursor(self._module.cursors.SSCursor if stream else None)
