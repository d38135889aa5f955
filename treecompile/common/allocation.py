"""Keeps the allocator and the garbage collector out of the way of large jobs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache


@cache
def reuse_freed_memory() -> None:
    """Once glibc has freed a block this large, it reuses such memory and does not map it afresh.

    That saves 10% to 25% of the time to learn from 10,000 to 100,000 rows.
    """
    bytes(30 * 2**20)


@contextmanager
def collector_paused() -> Iterator[None]:
    """A forest or a sheet is a great many objects with no cycles. Scans would double the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
