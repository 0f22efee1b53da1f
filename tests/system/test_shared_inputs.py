"""Inputs on a file system that many ranks, and other programs, use at once."""

import contextlib
import ctypes
import os
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import random
from images import check_reads, save_tiff
from interrupt import held, leftovers

FRAMES = random((64, 16, 16), "u2")


def as_npy(frames):
    np.save("a.npy", frames)
    return "a.npy", "a.npy"


def as_folder(frames):
    Path("scan").mkdir(exist_ok=True)
    for index in range(4):
        save_tiff(f"scan/{index}.tif", frames[16 * index : 16 * index + 16])
    return "scan", "scan/3.tif"


def as_virtual(frames):
    layout = h5py.VirtualLayout(frames.shape, frames.dtype)
    for index, part in enumerate(np.split(frames, 4)):
        with h5py.File(f"{index}.h5", "w") as file:
            layout[16 * index : 16 * index + 16] = h5py.VirtualSource(
                file.create_dataset("a", data=part)
            )
    with h5py.File("all.h5", "w") as file:
        file.create_virtual_dataset("a", layout)
    return "all.h5", "3.h5"


@pytest.mark.parametrize(("save", "ranks"), [(as_npy, 1), (as_folder, 2), (as_virtual, 3)])
def test_an_input_that_is_rewritten_during_the_run(splitbox, save, ranks):
    source, last = save(FRAMES)
    Path("out.h5").write_text("an earlier result")
    step = {"command": "convert", "input": source, "output": "out.h5", "memory": "2K"}
    with held(splitbox, [step], 0, "--overwrite", ranks=ranks) as run, open(last, "r+b") as file:
        start = file.read().index(FRAMES[-1].tobytes())
        file.seek(start)
        file.write(bytes(FRAMES[-1].nbytes))
    assert run.status == 2
    assert run.messages == [
        f"splitbox: {last}: has changed while it was being read; run again when it is complete"
    ]
    assert Path("out.h5").read_text() == "an earlier result"
    assert leftovers() == []


@contextlib.contextmanager
def openings(path):
    """Fills a list with an entry for each time that the file is opened."""
    libc, found = ctypes.CDLL(None), []
    opened, closed = 0x20, 0x18
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        # Two events in a row count as one if they are alike, so the closings are watched too.
        assert libc.inotify_add_watch(events.fileno(), path.encode(), opened | closed) >= 0
        yield found
        found += [e for e in struct.iter_unpack("iIII", events.read(1 << 16)) if e[1] & opened]


@pytest.mark.parametrize("save", [as_folder, as_virtual])
def test_only_one_rank_visits_the_files_that_nobody_reads(splitbox, save):
    source, last = save(FRAMES)
    counts = []
    for ranks in (1, 5):
        with openings(last) as found:
            check_reads(splitbox, [(source, FRAMES[:40], {"select": ":40"})], ranks)
        counts.append(len(found))
    assert counts[0] == counts[1]
