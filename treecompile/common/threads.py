"""Runs NumPy and Polars work, which releases the interpreter's lock, on all cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache, cached_property
from threading import current_thread
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
WORKERS = min(_CORES or 1, 8)
_WORTH_THREADS = 400_000
_THREAD_NAME = "treecompile-worker"


def in_parallel(
    work: Callable[[_Item], _Result], items: Iterable[_Item], cells: int
) -> list[_Result]:
    """`work` on each item, in order. `cells` is the size of the whole job."""
    # A worker that waited for other workers could wait for ever.
    if cells < _WORTH_THREADS or current_thread().name.startswith(_THREAD_NAME):
        return list(map(work, items))
    return list(_pool(os.getpid()).map(work, items))


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """Kept, since fresh threads for each level cost a tenth of the time. A fork needs its own."""
    return ThreadPoolExecutor(WORKERS, _THREAD_NAME)


class lazy_property(cached_property[_Result]):
    """Before Python 3.12, a cached_property lets one thread in at a time, whatever the object.

    That would parse a file's columns one by one, and typing them would take half as long again.
    """

    def __init__(self, function: Callable[[Any], _Result]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
