"""What each engine does otherwise than the standard. `{}` stands for a column or a value."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from treecompile.targets.sql import bindings, literals
from treecompile.targets.sql.bindings import Binding
from treecompile.targets.sql.literals import Quoter, concatenating, doubling


class NotANumber(NamedTuple):
    """NaN, which is missing and yet not NULL."""

    compares_as: float
    is_one: str
    is_not_one: str


class Limits(NamedTuple):
    nesting: int = 100
    """Levels of CASE. Deeper ones are flattened."""
    nesting_in_sum: int = 100
    terms: int | None = None
    """In one condition."""
    operations: int | None = None
    """In one value, where the engine compiles that to one method of 64 KB."""
    statement_bytes: int | None = None
    view_characters: int | None = None


@dataclass(frozen=True)
class Dialect:
    title: str
    quote_name: Quoter = doubling('"', '"')  # noqa: RUF009
    names_keep_case: bool = False
    name_bytes: int | None = None
    limits: Limits = Limits()  # noqa: RUF009

    # Text
    quote_text: Quoter = concatenating("chr({})")  # noqa: RUF009
    as_text: str = "CAST({} AS VARCHAR)"
    """For text values that look like numbers or dates, which may well be stored as those."""
    as_code: str | None = None
    """For whole numbers, where `as_text` would write a stored 2.0 otherwise than as 2."""
    exact_text: str = "{}"
    """Needed where `=` can ignore case or trailing spaces, or refuse a value."""
    text_end: str = ""
    """What `exact_text` appends to the column, and so to each value."""
    trim: str = "trim({0}, {1})"
    """Text without some characters round it."""
    folds_by: Literal["lower", "ascii lower", "nocase"] = "lower"
    has_translate: bool = True
    as_binary: str = "{}"
    """For text that has been trimmed, where `=` ignores accents."""
    joined_text: str = "||"
    """An operator, or a function."""
    substring: str = "substr"

    # Numbers, dates and truths
    reads_text: bool = False
    """They may be stored as text, so each is read before the tests, which then need no casts."""
    as_number: str = "CAST({} AS DOUBLE)"
    not_a_number: NotANumber | None = None
    double: Callable[[float], str] = literals.with_exponent
    """A result that must be this very double."""
    integer: str = "INTEGER"
    as_day: str = "{}"
    """What compares with `date` by its day. For a time with a zone, that is its day in UTC."""
    date: str = "DATE '{}'"
    as_truth: str = "{}"
    truths: tuple[str, str] = ("FALSE", "TRUE")

    # Sums
    extremes: tuple[str, str] = ("least", "greatest")
    flat_addends: int | None = None
    """The most that are written with plus signs alone."""
    long_sum: str | None = None
    """Adds a list, in order. With none, a running total passes through subqueries."""
    binds_long_sums: bool = True
    in_stages: bool = False
    """A statement for many trees is written by `stages.py`."""
    in_expression: Binding | None = bindings.SUBQUERY
    in_statement: Binding = bindings.LATERAL

    # Statements
    same_name: Literal["refuses", "replaces", "first wins"] = "refuses"
    """What becomes of a table's column that has the name of one of ours."""
    needs_table_alias: bool = False
    view_end: str = ";"


DIALECTS = {
    "sqlite": Dialect(
        "SQLite",
        quote_name=doubling("`", "`"),  # a misspelt "name" would quietly become a string
        limits=Limits(nesting=9, nesting_in_sum=4, terms=400),
        quote_text=concatenating("char({})"),
        as_code=(
            "CAST(CASE WHEN typeof({0}) = 'real' AND {0} = round({0}) THEN CAST({0} AS INTEGER)"
            " ELSE {0} END AS TEXT)"
        ),
        trim="trim({0}, char(9, 10, 12, 13, 32, 160))",
        folds_by="nocase",
        reads_text=True,  # `sqlite3 .import` makes every column text
        as_number="{}",
        double=literals.with_point,
        date="'{}'",
        truths=("0", "1"),  # TRUE would mean a column of that name
        extremes=("min", "max"),
        flat_addends=150,
        in_statement=bindings.SQLITE_JOIN,
        same_name="first wins",
    ),
    "duckdb": Dialect(
        "DuckDB",
        as_text="{}::VARCHAR",
        as_code=(
            "if(typeof({0}) = 'VARCHAR', {0}::VARCHAR,"
            " regexp_replace({0}::VARCHAR, '[.]0+$|^-?nan$', ''))"
        ),
        trim=r"trim({0}, E' \t\n\f\r' || chr(160))",
        has_translate=False,  # it is slow: `replace` runs once for each distinct value
        as_number="{}::DOUBLE",
        not_a_number=NotANumber(math.inf, "isnan({})", "NOT isnan({})"),
        as_day="epoch({})",
        date="epoch(DATE '{}')",
        flat_addends=30,
        long_sum="list_sum([{}])",
        in_stages=True,
        in_expression=bindings.DUCKDB_LAMBDA,
        in_statement=bindings.DUCKDB_SUBQUERY,
        same_name="replaces",
    ),
    "postgres": Dialect(
        "PostgreSQL",
        names_keep_case=True,
        name_bytes=63,
        quote_text=literals.postgres_text,
        as_text="{}::text",
        as_code=(
            "CASE WHEN pg_typeof({0})::text IN ('numeric', 'real', 'double precision')"
            " THEN regexp_replace({0}::text, '[.]0+$|NaN', '') ELSE {0}::text END"
        ),
        exact_text="{}::text",  # it may be an enum, or citext
        trim=r"btrim({0}::text, E' \t\n\f\r\u00a0')",
        folds_by="ascii lower",
        as_number="{}::float8",
        not_a_number=NotANumber(math.inf, "{}::float8 = 'NaN'", "{}::float8 <> 'NaN'"),
        double=literals.cast_to("float8"),
        as_day="extract(epoch FROM {})",
        date="extract(epoch FROM DATE '{}')",
        flat_addends=1_000,
        long_sum="(SELECT sum(term) FROM unnest(ARRAY[{}]) AS term)",
        in_expression=bindings.POSTGRES_SUBQUERY,
        in_statement=bindings.POSTGRES_LATERAL,
    ),
    "mysql": Dialect(
        "MySQL",
        quote_name=doubling("`", "`"),
        limits=Limits(statement_bytes=16 * 2**20),  # MariaDB's default max_allowed_packet
        quote_text=literals.mysql_text,
        as_text="{}",
        as_code="if(charset({0}) = 'binary', regexp_replace(concat({0}), '[.]0+$', ''), {0})",
        exact_text="CAST(CONVERT({} USING utf8mb4) AS BINARY)",
        # In hex, since a backslash depends on the sql_mode: (?s)^[SPACES]+|[SPACES]+(?!.)
        trim=(
            "regexp_replace(CONVERT({0} USING utf8mb4), _utf8mb4"
            " X'283f73295e5b20090a0c0dc2a05d2b7c5b20090a0c0dc2a05d2b283f212e29', '')"
        ),
        has_translate=False,
        as_binary="CAST({} AS BINARY)",
        joined_text="concat",
        integer="SIGNED",
        flat_addends=450,
        long_sum=(
            "(SELECT sum(terms.treecompile_term) FROM JSON_TABLE(JSON_ARRAY({}),"
            " '$[*]' COLUMNS (treecompile_term DOUBLE PATH '$')) AS terms)"
        ),
        binds_long_sums=False,  # one JSON_TABLE within another cannot see the row
        in_expression=bindings.MYSQL_SUBQUERY,
        in_statement=bindings.MYSQL_JOIN,
    ),
    "spark": Dialect(
        "Spark",
        quote_name=literals.spark_name,
        quote_text=literals.spark_text,
        as_text="CAST({} AS STRING)",
        as_code=(
            "if(typeof({0}) = 'string', CAST({0} AS STRING), regexp_replace("
            "coalesce(CAST(try_cast({0} AS DECIMAL(38, 9)) AS STRING), ''), '[.]0+$|E-9$', ''))"
        ),
        trim="btrim({0}, {1})",
        not_a_number=NotANumber(math.inf, "isnan({})", "NOT isnan({})"),
        as_day=(
            "CAST(if(typeof({0}) = 'timestamp', to_utc_timestamp({0}, current_timezone()), {0})"
            " AS DATE)"
        ),
        flat_addends=30,
        long_sum=(  # Spark interprets zip_with; compiling large sums would exhaust its memory
            "aggregate(zip_with(array({}), array(), (term, unused) -> term),"
            " 0e0, (total, term) -> total + term)"
        ),
        in_expression=bindings.SPARK_LAMBDA,
    ),
    "bigquery": Dialect(
        "BigQuery",
        quote_name=literals.bigquery_name,
        limits=Limits(statement_bytes=1_000_000, view_characters=256_000),
        quote_text=literals.backslash_text,
        as_text="CAST({} AS STRING)",
        as_number="CAST({} AS FLOAT64)",
        not_a_number=NotANumber(math.nan, "IS_NAN({})", "NOT IS_NAN({})"),
        as_day="DATE({})",  # a TIMESTAMP does not compare with a DATE
        as_truth="CAST({} AS BOOL)",
        in_statement=bindings.UNNEST,
        needs_table_alias=True,  # or a column with its table's name would mean the whole row
    ),
    "snowflake": Dialect(
        "Snowflake",
        names_keep_case=True,
        quote_text=literals.backslash_text,
        as_text="{}::VARCHAR",
        as_number="{}::DOUBLE",
        not_a_number=NotANumber(math.inf, "{}::DOUBLE = 'NaN'", "{}::DOUBLE <> 'NaN'"),
        double=literals.cast_to("DOUBLE"),
        as_day="DATE_PART(epoch_second, {})",
        date="DATE_PART(epoch_second, '{}'::TIMESTAMP_NTZ)",
        in_expression=None,
    ),
    "sqlserver": Dialect(
        "SQL Server",
        quote_name=doubling("[", "]"),
        limits=Limits(nesting=9, nesting_in_sum=7),
        quote_text=concatenating("NCHAR({})", " + ", "N"),
        as_text="{}",
        # Even a binary collation ignores trailing spaces, so both sides get an end mark.
        exact_text="(CAST({} AS NVARCHAR(MAX)) + N'|') COLLATE Latin1_General_100_BIN2",
        text_end="|",
        trim="TRIM({1} FROM CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2)",
        joined_text="+",
        substring="SUBSTRING",
        as_number="CAST({} AS FLOAT)",
        date="CAST('{}' AS DATE)",
        truths=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
        in_statement=bindings.CROSS_APPLY,
    ),
    "trino": Dialect(
        "Trino",
        limits=Limits(operations=2_000, statement_bytes=1_000_000),
        as_text=(  # a CHAR(n) would keep its padding
            "if(typeof({0}) LIKE 'char%', rtrim(CAST({0} AS VARCHAR), ' '), CAST({0} AS VARCHAR))"
        ),
        as_code=(
            "CASE WHEN typeof({0}) LIKE 'varchar%' THEN CAST({0} AS VARCHAR)"
            " WHEN typeof({0}) LIKE 'char%' THEN rtrim(CAST({0} AS VARCHAR), ' ')"
            " ELSE regexp_replace(coalesce(CAST("
            "TRY_CAST(CAST({0} AS VARCHAR) AS DECIMAL(38, 9)) AS VARCHAR), ''), '[.]0+$') END"
        ),
        not_a_number=NotANumber(math.nan, "is_nan({})", "NOT is_nan({})"),
        as_day="CAST(if(typeof({0}) LIKE '%zone', at_timezone({0}, 'UTC'), {0}) AS DATE)",
        as_truth="CAST({} AS BOOLEAN)",
        in_expression=bindings.TRINO_LAMBDA,
        view_end="",
    ),
}

DEFAULT_DIALECTS = ("sqlite", "duckdb", "postgres")
