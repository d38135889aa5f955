"""Timers, and the lines that the speed benchmarks print."""

import os
import subprocess
import sys
import time
from pathlib import Path

TREECOMPILE = [str(Path(sys.executable).with_name("treecompile"))]
HEADING = "| Work | Ours | Peer | Theirs | Ratio | |\n|---|---|---|---|---|---|"


def best_time(work, repeats=3, clock=time.perf_counter):
    return best_times([work], repeats, clock)[0]


def best_times(works, repeats=3, clock=time.perf_counter):
    """They take turns, so that a slow spell of the machine falls on them all."""
    times = []
    for work in works * repeats:
        started = clock()
        work()
        times.append(clock() - started)
    return [min(times[at :: len(works)]) for at in range(len(works))]


def run(command, repeats=3, statuses=(0,)):
    """A whole process's best time, its peak memory in MB, and what it printed."""
    # A child's peak starts from its parent's, so a small go-between launches it.
    launcher = (
        "import os, subprocess, sys, time; started = time.perf_counter();_, status, usage ="
        " os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0);print(time.perf_counter() - started,"
        " usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))"
    )
    results = []
    for _ in range(repeats):
        done = subprocess.run(
            [sys.executable, "-S", "-c", launcher, *map(os.fspath, command)],
            capture_output=True,
            text=True,
        )
        printed, _, last = done.stdout.rstrip().rpartition("\n")
        seconds, memory, status = map(float, last.split())
        if status not in statuses:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        results.append((seconds, memory, printed))
    return min(results)


def script(source, *arguments):
    return [sys.executable, "-c", source, *arguments]


def _duration(seconds):
    if seconds < 1e-3:
        return f"{seconds * 1e6:.2f} µs"
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def _row(work, ours, peer, theirs, ratio, remark):
    cells = work, _duration(ours), peer, _duration(theirs), ratio, remark
    print(f"| {' | '.join(cells)} |", flush=True)


def compare(work, ours, peer, theirs, remark=""):
    _row(work, ours, peer, theirs, f"{theirs / ours:.2f}×", remark)


def growth(work, small, large, remark=""):
    _row(work, large, "a tenth the size", small, f"grows {large / small:.1f}×", remark)
