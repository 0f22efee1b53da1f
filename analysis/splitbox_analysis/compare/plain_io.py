"""Makes the inputs of whole runs, and times reading and writing with nothing else going on."""

from __future__ import annotations

import math
import os
import time
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from splitbox_analysis.compare.cases import Shape

PIECE = 4 << 20
CAMERA_FRAMES = 8


def sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


@cache
def noise() -> Any:
    return np.random.default_rng(1).random(2 * PIECE // 4, "f4").view("u1")


def fill(file: BinaryIO, size: int) -> None:
    """Makes a file this long, with bytes that are sound both as float32 and as uint16.

    Each piece starts at another place in the noise, so that no two frames are the same.
    """
    random = np.random.default_rng(size)
    for start in range(file.seek(0, os.SEEK_END), size, PIECE):
        first = 4 * random.integers(PIECE // 4) + start % 4
        file.write(noise()[first : first + min(PIECE, size - start)].data)
    file.truncate(size)
    sync(file)


def camera_frames(shape: Shape) -> tuple[Any, Any]:
    """A few frames of shot noise, which deflate halves, and their order in a stack."""
    random = np.random.default_rng(1)
    frames = [random.poisson(300, shape[1:]).astype("<u2") for _ in range(CAMERA_FRAMES)]
    return frames, random.integers(CAMERA_FRAMES, size=shape[0])


def shifted_frames(shape: Shape) -> list[Any]:
    """Frames that start at random places in one long run of shot noise. A chunk that cuts through
    many of them has few repeats for a compressor to find."""
    random, size = np.random.default_rng(1), math.prod(shape[1:])
    run = random.poisson(300, (4 * CAMERA_FRAMES + 1) * size).astype("<u2")
    starts = random.integers(len(run) - size, size=shape[0])
    return [run[start : start + size].reshape(shape[1:]) for start in starts]


def make_npy(path: Path, element: str, shape: Shape) -> None:
    """An array that is already there gives its bytes to the new one."""
    path.touch()
    with path.open("r+b") as file:
        header = {"descr": element, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        fill(file, file.tell() + math.prod(shape) * np.dtype(element).itemsize)


def make_tiffs(folder: Path, shape: Shape) -> None:
    """Links to a few compressed frames."""
    folder.mkdir()
    frames, order = camera_frames(shape)
    written: dict[int, Path] = {}
    for index, which in enumerate(order):
        path = folder / f"{index}.tif"
        if which in written:
            os.link(written[which], path)
        else:
            import_module("tifffile").imwrite(path, frames[which], compression="zlib")
            written[which] = path


def make_gzip(path: Path, shape: Shape) -> None:
    """Copies of a few compressed frames, as the chunks of an HDF5 dataset."""
    distinct, order = camera_frames(shape)
    chunks = [zlib.compress(frame.tobytes()) for frame in distinct]
    with h5py.File(path, "w") as file:
        frames = file.create_dataset("frames", shape, "<u2", chunks=(1, *shape[1:]), compression=6)
        for index, which in enumerate(order):
            frames.id.write_direct_chunk((index, 0, 0), chunks[which])
    with path.open("rb") as written:
        sync(written)


def forget(path: Path) -> None:
    """Drops a synced file from the page cache."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def on_all_cores_ms(work: Callable[[Sequence[Any]], None], items: Sequence[Any]) -> float:
    cores, start = len(os.sched_getaffinity(0)), time.perf_counter()
    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(work, [items[core::cores] for core in range(cores)]))
    return 1e3 * (time.perf_counter() - start)


def read_npy_ms(path: Path) -> float:
    def read(starts: Sequence[int]) -> None:
        buffer = bytearray(PIECE)
        with path.open("rb", buffering=0) as file:
            for start in starts:
                file.seek(start)
                file.readinto(buffer)

    return on_all_cores_ms(read, range(0, path.stat().st_size, PIECE))


def read_tiffs_ms(folder: Path) -> float:
    imread = import_module("tifffile").imread

    def decode(paths: Sequence[Path]) -> None:
        for path in paths:
            imread(path, maxworkers=1)

    return on_all_cores_ms(decode, list(folder.iterdir()))


def read_gzip_ms(path: Path) -> float:
    with h5py.File(path, "r") as file:
        frames = file["frames"]
        frame_bytes = frames.nbytes // len(frames)
        chunks = [frames.id.get_chunk_info(index) for index in range(len(frames))]

    def inflate(some: Sequence[Any]) -> None:
        with path.open("rb") as file:
            for chunk in some:
                stored = os.pread(file.fileno(), chunk.size, chunk.byte_offset)
                zlib.decompress(stored, bufsize=frame_bytes)

    return on_all_cores_ms(inflate, chunks)


def write_ms(path: Path, size: int) -> float:
    noise()  # Its making is not timed.
    with path.open("wb") as file:
        start = time.perf_counter()
        fill(file, size)
        seconds = time.perf_counter() - start
    path.unlink()
    return 1e3 * seconds
