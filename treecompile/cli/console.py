"""Results go to standard output; notes and progress to standard error."""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeGuard

from treecompile.common.files import refuse_to_overwrite, replacing
from treecompile.common.secrets import redacted
from treecompile.ir import Model
from treecompile.ir.errors import OutputError
from treecompile.lowering.wording import escaped

_PROGRESS_AFTER_SECONDS = 1.0


class _Bar:
    """Appears on a terminal once a command has run for a while, and gives way to any text."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._shown: Any = None
        self._text = "working"

    def arm(self) -> None:
        self._timer = threading.Timer(_PROGRESS_AFTER_SECONDS, self._show)
        self._timer.daemon = True
        self._timer.start()

    def _show(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        with self._lock:
            if self._timer and not self._shown:
                columns = (
                    BarColumn(),
                    TimeElapsedColumn(),
                    TextColumn("{task.description}", markup=False),
                )
                self._shown = Progress(
                    *columns,
                    console=Console(stderr=True),
                    transient=True,
                    redirect_stdout=False,
                    redirect_stderr=False,
                )
                self._shown.add_task(self._text, total=None)
                self._shown.start()

    def describe(self, text: str) -> None:
        with self._lock:
            self._text = text
            if self._shown:
                self._shown.update(self._shown.task_ids[0], description=text)

    def hide(self) -> bool:
        """Returns whether it was armed."""
        with self._lock:
            timer, shown, self._timer, self._shown = self._timer, self._shown, None, None
            if timer:
                timer.cancel()
            if shown:
                shown.stop()
            return timer is not None

    @contextmanager
    def aside(self) -> Iterator[None]:
        armed = self.hide()
        yield
        if armed:
            self.arm()


_bar = _Bar()
doing = _bar.describe


@contextmanager
def progress() -> Iterator[None]:
    if sys.stderr.isatty():
        _bar.arm()
    try:
        yield
    finally:
        _bar.hide()


def say(message: str) -> None:
    """Messages quote users' text, which must not be able to steer the terminal."""
    with _bar.aside():
        print("\n".join(map(escaped, redacted(message).split("\n"))), file=sys.stderr)


def notes(texts: Iterable[str]) -> None:
    for text in texts:
        say(f"Note: {text}")


def is_file(output: Path | None) -> TypeGuard[Path]:
    """Whether `-o` names a file, and not standard output."""
    return output is not None and str(output) != "-"


def result(content: str | bytes, output: Path | None = None) -> None:
    """In UTF-8 whatever the locale, as a file would be."""
    if is_file(output):
        with replacing(output) as scratch:
            scratch.write_bytes(content.encode() if isinstance(content, str) else content)
        return
    try:
        with _bar.aside() if sys.stdout.isatty() else nullcontext():
            sys.stdout.buffer.write(
                content.encode(errors="surrogateescape") if isinstance(content, str) else content
            )
            sys.stdout.buffer.flush()
    except OSError as error:
        # Python would try to flush again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise
        raise OutputError(f"Cannot write to standard output: {error.strerror}.") from None


def open_model(path: str | Path, encoding: str | None = None, names: Path | None = None) -> Model:
    from treecompile.frontends.loading import load_model

    model, remarks = load_model(path, encoding, names)
    notes(remarks)
    return model


@contextmanager
def writing(output: Path | None, inputs: Iterable[object], force: bool) -> Iterator[None]:
    """For a command's whole work, so that it refuses at once to overwrite an input or an edit."""
    if output is None:
        yield
        return
    from treecompile.targets.folder import guarding

    refuse_to_overwrite(inputs, output)
    with guarding(output, force):
        yield
