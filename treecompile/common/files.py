"""Writes files whole or not at all."""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

from treecompile.ir.errors import OutputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path to write to, which takes the place of `path` if the block succeeds."""
    try:
        if path.is_dir():
            raise OutputError(f"Cannot write {path}: it is a folder. Name a file.")
        if path.exists() and not path.is_file():
            yield path  # a device or a pipe, which a rename would destroy
            return
        real = Path(os.path.realpath(path))
        real.parent.mkdir(parents=True, exist_ok=True)
        scratch = real.with_name(f".{os.urandom(6).hex()}.partial")
        try:
            scratch.touch()
            if real.exists():
                shutil.copymode(real, scratch)
            yield scratch
            scratch.replace(real)
        finally:
            scratch.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from None


def write_texts(texts: Mapping[Path, str]) -> None:
    """Write all the files before any takes its place, so that a full disk changes none."""
    with ExitStack() as stack:
        for path, text in texts.items():
            stack.enter_context(replacing(path)).write_bytes(text.encode())


def same_file(first: str | Path, second: str | Path) -> bool:
    return os.path.isfile(first) and os.path.isfile(second) and os.path.samefile(first, second)


def paths_matching(pattern: str) -> list[str]:
    return [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern)) or [pattern]


def refuse_to_overwrite(inputs: Iterable[object], output: Path) -> None:
    """An input may be a path, a pattern, `-`, a built folder, or no file at all."""
    patterns = (os.fspath(each) for each in inputs if isinstance(each, str | os.PathLike))
    for path in chain.from_iterable(map(paths_matching, patterns)):
        if os.path.isdir(path):
            path = os.path.join(path, "model.json")
        if same_file("/dev/stdin" if path == "-" else path, output):
            raise OutputError(f"{output} is also an input. Choose another output path.")
