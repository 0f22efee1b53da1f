"""Check the output of a whole run against NumPy, and print its relative error as JSON.

    python -m splitbox_analysis.compare.read_back COMMAND OUTPUT [INPUT FRAMES,ROWS,COLUMNS [TAKEN]]

For power, INPUT is the file with the density, and no shape follows.
TAKEN is how many of the input's frames the run has selected. Every frame or plane of an image or a
box is looked at. This is a process of its own, because the memory that it takes would count
towards the peak of every program that splitbox-compare starts afterwards.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from splitbox_analysis.compare.plain_io import camera_frames, shifted_frames
from splitbox_analysis.compare.universe import ics_error
from splitbox_analysis.peers.checks import relative_error, worst

NAME = "read-back"
# The modes of ics that are checked can be far weaker than those that set its rounding.
TOLERANCE, ICS_TOLERANCE = 1e-5, 1e-3
HALF_WIDTH = 5


class Frames:
    """An input as it was made. The compressed ones are not decoded again."""

    def __init__(self, path: Path, shape: tuple[int, ...], taken: int) -> None:
        self.shape = taken, *shape[1:]
        if path.suffix == ".npy":
            self.frames = list(np.load(path, mmap_mode="r")[:taken])
        elif path.suffix == ".zarr":
            self.frames = shifted_frames(shape)[:taken]
        else:
            distinct, order = camera_frames(shape)
            self.frames = [distinct[which] for which in order[:taken]]


def rows_of(count: int, frame: int = 0) -> list[int]:
    """The first, the last, and one between that moves from frame to frame."""
    return sorted({0, (count // 3 + 37 * frame) % count, count - 1})


def sobel_error(output: Any, stack: Frames) -> float:
    edges, errors = output["edges"], []
    if edges.shape != stack.shape:
        return np.inf
    for index, frame in enumerate(stack.frames):
        rows = rows_of(len(frame), index)
        near = (np.array(rows)[:, None] + (-1, 0, 1)).clip(0, len(frame) - 1)
        pixels = np.pad(frame[near].astype("f8"), ((0, 0), (0, 0), (1, 1)), "edge")
        down, across = pixels[:, 2] - pixels[:, 0], pixels[:, 0] + 2 * pixels[:, 1] + pixels[:, 2]
        right = abs(down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:])
        right += abs(across[:, 2:] - across[:, :-2])
        errors.append(relative_error(np.array([edges[index, row] for row in rows]), right))
    return worst(*errors)


def fft_error(output: Any, stack: Frames, dims: int, is_real: bool) -> float:
    """A few rows of every plane of the spectrum, which depend on all of the input."""
    spectrum, (count, height, width) = output["spectrum"], stack.shape
    kept = width // 2 + 1 if is_real else width
    if spectrum.shape != (count, height, kept):
        return np.inf
    # Row 0 would have the mean, beside which nothing else counts.
    rows = [1 + row for row in rows_of(height - 1)]
    angles = -2 * np.pi * np.outer(rows, np.arange(height)) / height
    phases = np.stack([np.cos(angles), np.sin(angles)])
    sums = np.array([phases @ frame.astype("f8") for frame in stack.frames])
    right = np.fft.fftn(sums[:, 0] + 1j * sums[:, 1], axes=(0, 2)[3 - dims :])[..., :kept]
    found = np.stack([spectrum[:, row] for row in rows], 1)
    return worst(*map(relative_error, found, right))


def switchtime_error(output: Any, stack: Frames) -> float:
    """A few rows of the map, through all frames."""
    count, rows = stack.shape[0], rows_of(stack.shape[1])
    times = np.pad(np.arange(count), HALF_WIDTH, "symmetric")
    sums = np.array([stack.frames[t][rows] for t in times]).cumsum(0, dtype="i8")
    changes = sums[2 * HALF_WIDTH :] - 2 * sums[HALF_WIDTH:-HALF_WIDTH] + sums[:count]
    switch = output["switch"][...]
    is_right = (
        switch.shape == stack.shape[1:]
        and np.array_equal(switch[rows], changes.argmin(0))
        and np.array_equal(output["area"], np.bincount(switch.ravel().clip(0), minlength=count))
    )
    return (
        relative_error(output["height"][rows], changes.min(0) / HALF_WIDTH) if is_right else np.inf
    )


def power_error(output: Any, path: str) -> float:
    """Every shell, against the cube /density of another file."""
    with h5py.File(path, "r") as file:
        density, length = file["density"][...].astype("f8"), file.attrs["box_len"]
    side = len(density)
    numbers = np.ix_(*[np.fft.fftfreq(side, 1 / side)] * 3)
    shells = np.rint(np.sqrt(sum(part**2 for part in numbers))).astype("i8").ravel()
    sums = np.bincount(shells, abs(np.fft.fftn(density).ravel()) ** 2)
    right = (sums / np.bincount(shells) * length**3 / side**6)[1 : side // 2 + 1]
    found = output["power"][...]
    return float(abs(found / right - 1).max()) if found.shape == right.shape else np.inf


CHECKS: dict[str, Callable[[Any, Frames], float]] = {
    "sobel": sobel_error,
    "switchtime": switchtime_error,
    "fft": lambda output, stack: fft_error(output, stack, 3, is_real=False),
    "fft --real --dims 2": lambda output, stack: fft_error(output, stack, 2, is_real=True),
}


def main(words: list[str]) -> None:
    line, path, *source = words
    with h5py.File(path, "r") as output:
        if line.startswith("ics"):
            error, tolerance = ics_error(output, "--lpt 2" in line), ICS_TOLERANCE
        elif line == "power":
            error, tolerance = power_error(output, source[0]), TOLERANCE
        else:
            shape = tuple(map(int, source[1].split(",")))
            stack = Frames(Path(source[0]), shape, int(source[2]) if source[2:] else shape[0])
            check = CHECKS[line.partition(" --memory")[0]]
            error, tolerance = check(output, stack), TOLERANCE
    if not error <= tolerance:
        sys.exit(f"{NAME}: the output of {line} is wrong, with a relative error of {error:.2g}")
    print(json.dumps({"error": error}))


if __name__ == "__main__":
    main(sys.argv[1:])
