"""What only a real process shows: signals, pipes, disks, terminals and imports."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.models import EXAMPLES, bushy_tree
from treecompile import Model, __version__

COMMAND = [sys.executable, "-m", "treecompile"]
TENNIS, MODEL = EXAMPLES / "tennis.csv", EXAMPLES / "tennis_model/model.json"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and devices")


def run(*arguments, **how):
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **how}
    return subprocess.run([*COMMAND, *map(str, arguments)], **how)


def one_message(stderr, expected):
    assert expected in stderr and "Traceback" not in stderr
    assert sum(not line.startswith("Note") for line in stderr.splitlines()) == 1


def limited(name, amount):
    import resource

    return lambda: resource.setrlimit(getattr(resource, name), (amount, amount))


def test_version(cli):
    assert cli("--version").stdout == f"treecompile {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build", "nowhere.csv"], "No such file"),
        (["build", "."], "is a folder"),
        (["predict", TENNIS, MODEL], "MODEL comes before DATA"),
        (["show", EXAMPLES / "edit_rules.py"], "line 1, column 1"),
        (["compile", MODEL], "--to"),
        (["compile", MODEL, "--to", "sql"], "needs --dialect"),
        (["compile", MODEL, "--to", "sql", "--dialect", "postgress"], 'Did you mean "postgres"'),
        (["compile", MODEL, "--to", "rules", "-o", MODEL], "also an input"),
        (["predict", MODEL, TENNIS, "-o", TENNIS], "also an input"),
        (["learn", TENNIS, "-o", TENNIS], "also an input"),
        (["learn", TENNIS, "-o", TENNIS / "model.json"], "Cannot write"),
        (["learn", TENNIS, "--max-leaves", "0"], "--max-leaves"),
        (["learn", TENNIS, "--class-weight", "Yes"], "--class-weight"),
        (["learn", TENNIS, "--weight", "wind"], "is not a number"),
        (["learn", TENNIS, "--table", "t"], "DATA is not one"),
        (["learn", TENNIS, "--encoding", "runic"], "no encoding"),
    ],
)
def test_bad_usage_is_one_message(cli, arguments, message):
    one_message(cli(*arguments, status=2).stderr, message)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["show", MODEL],
        ["compile", EXAMPLES / "tennis_model/rules.txt", "--to", "sql", "--dialect", "mysql"],
    ],
)
def test_light_commands_load_no_heavy_library(arguments):
    imports = run(*arguments, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded and not loaded & {"numpy", "polars", "duckdb", "black", "rich"}


def test_pandas_pyarrow_and_scikit_learn_are_optional(tmp_path):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['pandas', 'pyarrow', 'sklearn'])); import"
        " treecompile.__main__"
    )
    for engine in ("memory", "duckdb"):
        subprocess.run(
            [sys.executable, "-c", script, "build", TENNIS, "--engine", engine],
            cwd=tmp_path,
            check=True,
            capture_output=True,
        )


@on_linux
def test_a_full_disk_damages_nothing(tmp_path):
    run("build", TENNIS, "-o", tmp_path, check=True)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    done = run(
        "build", EXAMPLES / "golf.csv", "-o", tmp_path, preexec_fn=limited("RLIMIT_FSIZE", 9_000)
    )
    one_message(done.stderr, "Cannot write")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    with open("/dev/full", "w") as full:
        one_message(run("show", MODEL, stdout=full).stderr, "No space left")


@on_linux
def test_a_huge_model_file_is_refused_under_a_memory_cap(tmp_path):
    with open(tmp_path / "model.json", "wb") as file:
        file.truncate(2**32)
    one_message(
        run("show", tmp_path / "model.json", preexec_fn=limited("RLIMIT_AS", 2**28)).stderr,
        "256 MB",
    )


@on_linux
def test_a_closed_pipe(tmp_path):
    Model(bushy_tree(3_000)).save(tmp_path / "model.json")
    with subprocess.Popen(
        [*COMMAND, "show", tmp_path], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        process.stdout.close()
        one_message(process.stderr.read(), "pipe was closed")


@on_linux
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_half_written_output(tmp_path, name):
    number = getattr(signal, name)
    header, _, rows = TENNIS.read_text().partition("\n")
    how = {
        "stdin": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "text": True,
        "preexec_fn": lambda: signal.signal(number, signal.SIG_DFL),
    }
    with subprocess.Popen(
        [*COMMAND, "predict", MODEL, "-", "-o", tmp_path / "out.csv"], **how
    ) as process:
        process.stdin.write(f"{header}\n{rows * 5_000}")  # returns once most of it has been read
        process.send_signal(number)
        process.wait(60)  # with its input still open
        one_message(process.stderr.read(), "Interrupted")
    assert process.returncode == 130 and not list(tmp_path.iterdir())


@on_linux
def test_a_signal_stops_verify_while_an_output_runs_on(tmp_path):
    folder = shutil.copytree(MODEL.parent, tmp_path / "built")
    os.mkfifo(started := tmp_path / "started")
    endless = f"import time\nopen({str(started)!r}, 'w').close()\ntime.sleep(120)\n"
    (folder / "predictor.py").write_text(endless)
    command = [*COMMAND, "verify", MODEL, "--dir", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        started.read_text()  # returns once the output is running
        process.terminate()
        assert process.wait(60) == 130
        one_message(process.stderr.read(), "Interrupted")


@on_linux
def test_slow_work_shows_progress_on_a_terminal():
    import pty

    terminal, end = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "learn", "-"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=end,
        env={**os.environ, "TERM": "xterm"},
    ) as process:
        os.close(end)
        shown = b""
        while b"reading" not in shown:
            shown += os.read(terminal, 4096)
        assert process.communicate(Path(TENNIS).read_bytes())[0].startswith(b'{\n  "format"')
