"""Make a stack in Zarr, or time how fast zarr-python reads it and print that as JSON.

    python -m splitbox_analysis.compare.zarr_input make|read STORE FRAMES,ROWS,COLUMNS

Like read_back, this is a process of its own because of the memory that it takes.
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from splitbox_analysis.compare.cases import Shape
from splitbox_analysis.compare.plain_io import on_all_cores_ms, shifted_frames
from splitbox_analysis.compare.results import Figures

NAME = "zarr-python"
CHUNK = 128


def make(zarr: Any, path: str, shape: Shape) -> None:
    frames, codec = shifted_frames(shape), zarr.codecs.ZstdCodec()
    array = zarr.create_array(
        path, shape=shape, dtype="<u2", chunks=(CHUNK,) * 3, compressors=codec
    )
    for first in range(0, shape[0], CHUNK):
        array[first : first + CHUNK] = np.array(frames[first : first + CHUNK])
    os.sync()


def read(zarr: Any, path: str, shape: Shape) -> Figures:
    """The faster of two ways: one caller that asks for layers of chunks, and one on each core that
    asks for rows of them. The last line of each piece is checked, through all its frames."""
    array, frames = zarr.open_array(path, mode="r"), shifted_frames(shape)

    def read_pieces(pieces: Sequence[tuple[slice, slice]]) -> None:
        for layer, rows in pieces:
            right = [frame[rows][-1] for frame in frames[layer]]
            if not np.array_equal(array[layer, rows][:, -1], right):
                sys.exit(f"{NAME} has read other values than were written")

    layers, bands = ([slice(i, i + CHUNK) for i in range(0, n, CHUNK)] for n in shape[:2])
    start = time.perf_counter()
    read_pieces([(layer, slice(None)) for layer in layers])
    alone = 1e3 * (time.perf_counter() - start)
    together = on_all_cores_ms(read_pieces, [(layer, band) for layer in layers for band in bands])
    return {"name": NAME, "median_ms": min(alone, together), "versions": {"zarr": zarr.__version__}}


def main(words: list[str]) -> None:
    action, path, lengths = words
    zarr, shape = import_module("zarr"), tuple(map(int, lengths.split(",")))
    zarr.config.set({"async.concurrency": 4 * len(os.sched_getaffinity(0))})
    if action == "make":
        make(zarr, path, shape)
    else:
        print(json.dumps(read(zarr, path, shape)))


if __name__ == "__main__":
    main(sys.argv[1:])
