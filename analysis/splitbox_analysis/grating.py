"""Make a sine grating, and find the peak of a spectrum."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from splitbox_analysis.command import InputError, exit_on_error

__all__ = ["make", "peak"]

ROWS_AT_A_TIME = 256


def make(path: Path, side: int, periods: Sequence[int]) -> None:
    """Write a float32 image with `periods` whole waves along y and x, as an npy file."""
    header = {"descr": np.dtype(np.float32).str, "fortran_order": False, "shape": (side, side)}
    x = np.arange(side)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for top in range(0, side, ROWS_AT_A_TIME):
            y = x[top : top + ROWS_AT_A_TIME, np.newaxis]
            phase = (periods[0] * y + periods[1] * x) % side
            np.sin(2 * np.pi / side * phase).astype(np.float32).tofile(file)


def peak(path: Path) -> tuple[tuple[int, ...], float]:
    """Return the index and the magnitude of the strongest mode of a file's /spectrum."""
    index: tuple[int, ...] = ()
    strongest = -1.0
    with h5py.File(path, "r") as file:
        spectrum = file["spectrum"]
        for top in range(0, len(spectrum), ROWS_AT_A_TIME):
            magnitude = np.abs(spectrum[top : top + ROWS_AT_A_TIME])
            first, *rest = np.unravel_index(magnitude.argmax(), magnitude.shape)
            if magnitude.max() > strongest:
                index, strongest = (top + int(first), *map(int, rest)), float(magnitude.max())
    return index, strongest


def main() -> None:
    parser = argparse.ArgumentParser(prog="splitbox-grating", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    maker = actions.add_parser("make", help="write a grating as an npy file")
    maker.add_argument("file", type=Path)
    maker.add_argument("--side", type=int, default=8192, help="pixels (default: %(default)s)")
    maker.add_argument("--periods", type=int, nargs=2, default=(100, 300), metavar=("Y", "X"))
    finder = actions.add_parser("peak", help="print the strongest mode of splitbox's output")
    finder.add_argument("file", type=Path)
    arguments = parser.parse_args()
    if arguments.action == "make" and arguments.side < 1:
        parser.error("--side must be at least 1")

    with exit_on_error(parser.prog):
        if arguments.action == "make":
            make(arguments.file, arguments.side, arguments.periods)
            y, x = arguments.periods
            side = arguments.side
            print(f"{arguments.file}: {side} x {side}, with {y} periods along y and {x} along x")
        else:
            arguments.file.stat()
            try:
                index, magnitude = peak(arguments.file)
            except (OSError, KeyError):
                raise InputError(f"{arguments.file}: has no /spectrum that can be read") from None
            print(f"peak at {list(index)}, magnitude {magnitude:.6g}")


if __name__ == "__main__":
    main()
