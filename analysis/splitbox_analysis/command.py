"""How the commands refuse bad input, and how they end."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(Exception):
    """An option or a file cannot be used."""


class PlotError(Exception):
    """The file has nothing that can be drawn in the way that was asked for."""


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    if output.is_dir():
        raise InputError(f"{output}: is a folder")
    if not output.parent.is_dir():
        raise InputError(f"{output.parent}: is not a folder")
    if output.exists() and any(path.exists() and path.samefile(output) for path in inputs):
        raise InputError(f"{output}: is an input, and cannot be the output too")


def check_figure(output: Path, inputs: Iterable[Path]) -> None:
    if output.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"{output}: the figure's name must end in .png, .pdf or .svg")
    check_output(output, inputs)


@contextmanager
def exit_on_error(name: str, *kinds: type[Exception]) -> Iterator[None]:
    """Bad input gets one line and status 2. Ctrl-C gets only a shell's status for it."""
    expected: tuple[type[Exception], ...] = (InputError, OSError, *kinds)
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except expected as error:
        reason = str(error)
        if isinstance(error, OSError) and error.filename:
            reason = f"{error.filename}: {error.strerror}"
        print(f"{name}: {reason}", file=sys.stderr)
        sys.exit(2)
