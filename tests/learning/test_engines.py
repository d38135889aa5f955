"""The same table gives the same model wherever it is counted."""

import signal
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest

import treecompile
from tests.support.models import EXAMPLES
from tests.support.servers import PASSWORD
from tests.support.tables import accuracy, customers, mixed, planted, priced, risky
from treecompile import DataError
from treecompile.data.engines.duckdb import DuckDb
from treecompile.data.typed import Cells
from treecompile.ir import Column, Kind
from treecompile.learning.bins import bin_cells
from treecompile.learning.in_sql import staging
from treecompile.learning.in_sql.expressions import Expressions

TYPES = {
    pl.Float64: "float8",
    pl.Date: "date",
    pl.String: "text",
    pl.Boolean: "boolean",
    pl.Int64: "bigint",
}
LARGE = mixed(12_000).with_columns(w=pl.int_range(12_000) % 5 / 4, id=pl.int_range(12_000))


def to_postgres(url, table):
    import psycopg

    columns = ", ".join(
        '"{}" {}'.format(n.replace('"', '""'), TYPES[kind.base_type()])
        for n, kind in table.schema.items()
    )
    with psycopg.connect(url) as connection:
        connection.execute(f'DROP TABLE IF EXISTS "The Rows"; CREATE TABLE "The Rows" ({columns})')
        with connection.cursor().copy('COPY "The Rows" FROM STDIN') as copy:
            for row in table.iter_rows():
                copy.write_row(row)


@pytest.fixture(params=["parquet", "csv", "duckdb", "sqlite", "postgres", "spark"])
def put_in_engine(request, tmp_path):
    """Puts a table in an engine, and gives the data and options that reach it."""

    def put(table):
        path = str(tmp_path / "rows.parquet")
        table.write_parquet(path)
        if request.param == "parquet":
            return path, {"engine": "duckdb"}
        if request.param == "csv":
            table.write_csv(tmp_path / "rows.csv")
            return tmp_path / "rows.csv", {"engine": "duckdb"}
        if request.param == "duckdb":
            with duckdb.connect(tmp_path / "rows.db") as connection:
                connection.execute(f"CREATE TABLE t AS FROM '{path}'")
            return tmp_path / "rows.db", {"query": "SELECT * FROM t;"}
        if request.param == "sqlite":
            with closing(sqlite3.connect(tmp_path / "rows.db")) as connection:
                dates = [name for name, kind in table.schema.items() if kind == pl.Date]
                types = dict.fromkeys(dates, "DATE") | {
                    n: "BOOLEAN" for n, kind in table.schema.items() if kind == pl.Boolean
                }
                table.cast(dict.fromkeys(dates, pl.String)).to_pandas().to_sql(
                    "t", connection, index=False, dtype=types
                )
            return tmp_path / "rows.db", {"table": "t", "engine": "duckdb"}
        if request.param == "postgres":
            to_postgres(url := request.getfixturevalue("postgres_url"), table)
            return url, {"table": "The Rows"}
        return request.getfixturevalue("spark").read.parquet(path), {}

    return put


@pytest.mark.parametrize(
    "options",
    [
        {"ignore": ["w"]},
        {
            "weight": "w",
            "class_weight": "balanced",
            "max_depth": 4,
            "min_rows": 50,
            "criterion": "gini",
        },
        {"algorithm": "id3", "max_depth": 3, "ignore": ["w"]},
        {"algorithm": "rules", "ignore": ["w"]},
    ],
    ids=["compact", "weighted", "id3", "rules"],
)
def test_the_same_model(put_in_engine, options):
    data, how = put_in_engine(LARGE)
    assert treecompile.learn(data, "grade", **how, **options) == treecompile.learn(
        LARGE, "grade", **options
    )


RISKY = risky(12_000).with_columns(income=(pl.col("income") / 4_000).floor())
PRICED = priced(12_000).with_columns(income=RISKY["income"])


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (RISKY, {"decreasing": "income", "flag_rate": 0.2}),
        (RISKY, {"algorithm": "scorecard", "max_leaves": 6}),
        (PRICED, {"max_leaves": 6}),
        (PRICED, {"algorithm": "scorecard", "max_leaves": 4, "weight": "shoe"}),
    ],
    ids=["risk", "scorecard", "amounts", "scorecard of amounts"],
)
def test_the_same_model_for_every_goal(put_in_engine, table, options):
    data, how = put_in_engine(table)
    assert treecompile.learn(data, **how, **options) == treecompile.learn(table, **options)


def test_copies_and_times_are_dealt_with_in_an_engine(put_in_engine):
    table = planted(2_500, noise=0.5).with_columns(day=pl.int_range(2_500) // 25)
    data, how = put_in_engine(pl.concat([table] * 3))
    model = treecompile.learn(data, "flag", time="day", **how)
    assert "5,000 of the 7,500 rows are copies" in " ".join(model.notes)
    assert (model.ir.training.rows, model.ir.training.assessment.rows) == (2_500, 500)


def test_a_group_stays_in_one_fold_in_an_engine(tmp_path):
    customers(4_000).write_parquet(path := tmp_path / "t.parquet")
    model = treecompile.learn(path, group="customer", algorithm="id3", engine="duckdb")
    assert model.ir.training.assessment.accuracy < 0.6


def test_a_small_table_gives_the_same_model(put_in_engine):
    data, how = put_in_engine(mixed(300))
    assert treecompile.learn(data, **how) == treecompile.learn(mixed(300))


def test_thresholds_are_exact_on_continuous_columns(put_in_engine):
    table = planted(30_000)
    data, how = put_in_engine(table)
    model = treecompile.learn(data, **how)
    assert (
        model.to_rules().split("# What")[0]
        == treecompile.learn(table).to_rules().split("# What")[0]
    )
    assert model.predict(data, **how) == table["flag"].to_list()


def test_noisy_continuous_columns_give_the_same_accuracy(tmp_path):
    table = planted(40_000, noise=0.1).with_columns(
        flag=(pl.col("flag") == "yes") ^ (pl.col("score") * 9 > pl.col("visits"))
    )
    table.write_parquet(tmp_path / "t.parquet")
    model = treecompile.learn(tmp_path / "t.parquet", engine="duckdb")
    assert accuracy(model, table) == pytest.approx(
        accuracy(treecompile.learn(table), table), abs=0.002
    )
    assert model.ir.leaves == model.recount(table).ir.leaves


def test_queries_grow_with_depth_and_only_counts_leave(tmp_path, monkeypatch):
    sizes = []
    query = DuckDb.query
    monkeypatch.setattr(
        DuckDb, "query", lambda self, sql: sizes.append(len(rows := query(self, sql))) or rows
    )
    monkeypatch.setattr("treecompile.learning.in_sql.survey._SAMPLE_CELLS", 5_000)

    def queries(rows, depth):
        sizes.clear()
        mixed(rows).write_parquet(tmp_path / "t.parquet")
        treecompile.learn(tmp_path / "t.parquet", engine="duckdb", algorithm="id3", max_depth=depth)
        return len(sizes)

    assert queries(20_000, 2) + 2 == queries(20_000, 4) == queries(100_000, 4)
    assert sum(sizes) < 100_000 / 3


def test_build_and_predict_from_a_server(cli, postgres_url):
    to_postgres(postgres_url, mixed(11_000).select("Kind's", "is member", pl.col("grade").shift(3)))
    result = cli("build", postgres_url, "--table", "The Rows")
    assert "hold-out" in result.stdout and "3 rows with no class" in result.stdout
    held_out = treecompile.load("The_Rows_model").ir.training.assessment
    assert held_out.rows == pytest.approx(
        11_000 / 5, rel=0.02
    )  # though there are few distinct rows
    cli("predict", "The_Rows_model", postgres_url, "--table", "The Rows", "-o", "out.parquet")
    assert pl.read_parquet("out.parquet").shape == (11_000, 4)
    assert PASSWORD not in result.output


def test_a_lost_connection_is_one_error(cli, postgres_url):
    query = "SELECT pg_terminate_backend(pg_backend_pid()) AS x, 'a' AS y"
    assert cli("learn", postgres_url, "--query", query, status=2).stderr.startswith(
        "Error: PostgreSQL: "
    )


def test_a_server_is_only_read_and_from_one_snapshot(cli, postgres_url):
    query = (
        "SELECT current_setting('transaction_read_only') AS x,"
        " current_setting('transaction_isolation') AS y"
    )
    Path("r.txt").write_text("OTHERWISE z is 1")
    assert "on,repeatable read,1" in cli("predict", "r.txt", postgres_url, "--query", query).stdout


def test_a_databases_text_stays_text(tmp_path):
    with duckdb.connect(tmp_path / "t.db") as connection:
        connection.execute(
            "CREATE TABLE t AS SELECT (i % 3)::VARCHAR AS zip, i % 3 = 1 AS y FROM range(20) r(i)"
        )
    model = treecompile.learn(tmp_path / "t.db", table="t")
    assert (model.ir.column["zip"].values, model.classes) == (("0", "1", "2"), [False, True])


def test_a_large_file_goes_to_duckdb_by_itself(monkeypatch):
    monkeypatch.setattr("treecompile.learning.opening.DUCKDB_ABOVE_BYTES", 100)
    assert "fetched whole" in " ".join(treecompile.learn(EXAMPLES / "penguins.csv").notes)


@pytest.mark.parametrize(
    ("first", "late", "message"),
    [("1", "many", "not a number"), ("1", "007", "another kind"), ("", "5", "another kind")],
)
def test_a_late_change_of_kind_is_a_message(tmp_path, monkeypatch, first, late, message):
    monkeypatch.setattr(staging, "_TYPING_ROWS", 10)
    (tmp_path / "t.csv").write_text("x,z,y\n" + f"{first},1,a\n" * 20_000 + f"{late},2,b\n")
    with pytest.raises(DataError, match=message):
        treecompile.learn(tmp_path / "t.csv", engine="duckdb")


def test_padded_text_and_money_in_postgres(postgres_url):
    query = "SELECT (i % 2)::char(4) AS c, i::money AS m, i % 2 AS y FROM generate_series(1, 20) i"
    model = treecompile.learn(postgres_url, query=query)
    assert model.evaluate(postgres_url, query=query)["accuracy"] == 1
    assert 'Left out "m": its type' in model.notes[0]


def test_floats_as_categories_are_spelt_as_in_memory(tmp_path):
    pl.DataFrame({"x": [1e16, 1e-7] * 4, "y": ["a", "b"] * 4}).write_parquet(
        path := tmp_path / "t.parquet"
    )
    assert treecompile.learn(path, categorical="x", engine="duckdb") == treecompile.learn(
        path, categorical="x"
    )


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_cancels_a_running_query():
    with closing(DuckDb()) as engine, pytest.raises(KeyboardInterrupt):
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(
                0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]
            ).start()
            engine.query("SELECT max(hash(i)) FROM range(10000000000000) r(i)")
        finally:
            signal.signal(signal.SIGINT, handler)


@pytest.mark.parametrize(
    ("centre", "spread"), [(0, 1), (-3, 1e-7), (1e15, 1e3), (0, 1e80), (0, 1e300), (0, 1e-300)]
)
def test_duckdb_puts_each_number_in_its_bin(centre, spread):
    drawn = centre + spread * np.random.default_rng(0).normal(size=5_000)
    bins, _ = bin_cells(Cells(Column("x", Kind.NUMBER), drawn), None, exact=False)
    edges = bins.lows[2:]
    beside = [np.nextafter(edges, way) for way in (-np.inf, np.inf)]
    values = np.concatenate([edges, *beside, [0, -5e-324, 1e308, -np.inf, np.inf]])
    frame = pl.DataFrame({"x": [*values, None]}).with_row_index()
    with closing(DuckDb()) as engine:
        found = engine.evaluate(frame, [Expressions(engine).code("x", bins)])
    assert [code for [code] in found] == [*(1 + edges.searchsorted(values, "right")), 0]
