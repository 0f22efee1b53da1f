"""Times the same conversion of labels to Zarr and to HDF5."""

from __future__ import annotations

import shutil
from pathlib import Path

import numpy as np

from splitbox_analysis.compare import plain_io
from splitbox_analysis.compare.cases import Shape
from splitbox_analysis.compare.programs import Programs, median_run
from splitbox_analysis.compare.results import BenchmarkError, Figures

PEER = "splitbox to HDF5"
GRAIN = 32


def make_labels(path: Path, shape: Shape) -> None:
    """Grains of about 32³ voxels, whose borders wave differently in every row and frame."""
    frames, rows, columns = shape
    y, x = np.arange(rows, dtype="<i4")[:, None], np.arange(columns, dtype="<i4")
    across = max(rows, columns) // GRAIN + 2
    with path.open("wb") as file:
        header = {"descr": "<i4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for z in range(frames):
            down = (y + (6 + 6 * np.sin(x / 11 + z / 7)).astype("<i4")) // GRAIN
            right = (x + (6 + 6 * np.sin(y / 13 + z / 5)).astype("<i4")) // GRAIN
            file.write(((z // GRAIN * across + down) * across + right + 1).data)
        plain_io.sync(file)


def same_arrays(one: Path, other: Path) -> bool:
    """Two npy files, a piece at a time."""
    with one.open("rb") as first, other.open("rb") as second:
        headers = []
        for file in (first, second):
            np.lib.format.read_magic(file)
            headers.append(np.lib.format.read_array_header_1_0(file))
        is_same = headers[0] == headers[1]
        while is_same and (piece := first.read(plain_io.PIECE)):
            is_same = piece == second.read(plain_io.PIECE)
        return bool(is_same)


def convert(programs: Programs, labels: Path, output: Path, is_checked: bool) -> Figures:
    """Every voxel of a checked output is read back, through an npy file."""
    back = output.with_name("back.npy")
    try:
        done = programs.run("splitbox", "convert", labels, "-o", output)
        if is_checked:
            programs.run("splitbox", "convert", output, "-o", back)
            if not same_arrays(labels, back):
                raise BenchmarkError(f"{output.name} does not hold the labels")
        size = sum(file.stat().st_size for file in (output, *output.rglob("*")) if file.is_file())
        return {**done.observed(), "output_bytes": size}
    finally:
        back.unlink(missing_ok=True)
        for left in output.parent.glob(f"{output.name}*"):
            (shutil.rmtree if left.is_dir() else Path.unlink)(left)


def measure(programs: Programs, labels: Path, shape: Shape, rounds: int) -> tuple[Figures, Figures]:
    """The figures of the runs to Zarr, and those of the runs to HDF5."""
    ours, peers = [], []
    try:
        make_labels(labels, shape)
        for _ in range(rounds):
            peers.append(convert(programs, labels, labels.with_name("out.h5"), is_checked=False))
            ours.append(convert(programs, labels, labels.with_name("out.zarr"), is_checked=True))
    finally:
        labels.unlink(missing_ok=True)
    return {**median_run(ours), "shape": shape, "error": 0}, {"name": PEER, **median_run(peers)}
