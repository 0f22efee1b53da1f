"""A stop waits for the blocks that are under way, so heavy work makes blocks smaller."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from harness import random

DEBLUR = {"command": "deblur", "input": "stack.npy", "psf": "kernel.npy"}
SMOOTH = {"command": "smooth", "input": "stack.npy"}
SWITCHTIME = {"command": "switchtime", "input": "stack.npy", "edge": "nearest"}
DIC = {"command": "dic", "input": "stack.npy", "subset": 31}
PSF = {"command": "psf", "image-shape": [999, 999], "size": 201, "grid": [8, 8]}
PSF |= {"poses": "poses.txt"}


def block_counts(splitbox, steps, threads=1):
    frame = ndimage.gaussian_filter(random((256, 256), "f4"), 1.5)
    np.lib.format.open_memmap("stack.npy", "w+", "f4", (120, 256, 256))[0] = frame
    np.save("kernel.npy", np.full((15, 15), 1 / 225))
    np.save("lens.npy", np.ones((101, 101)))
    Path("poses.txt").write_text("-50 -50 0\n50 50 0\n")
    steps = [step | {"output": f"{index}.h5"} for index, step in enumerate(steps)]
    report = splitbox.run(steps, "--dry-run", env={"OMP_NUM_THREADS": str(threads)})
    return [int(count) for count in re.findall(r"(\d+) blocks? of", report)]


@pytest.mark.cpu
def test_heavy_work_has_many_blocks(splitbox):
    light = [
        DEBLUR | {"iterations": 1},
        SMOOTH | {"sigma": 2},
        SWITCHTIME,
        DIC | {"step": 200},
        PSF,
    ]
    heavy = [DEBLUR | {"iterations": 300}, SMOOTH | {"sigma": 1000}]
    heavy += [SWITCHTIME | {"half-width": 2000}, DIC | {"step": 2}]
    heavy += [PSF | {"lens": "lens.npy", "lens-grid": [1, 1]}]
    counts = block_counts(splitbox, light + heavy)
    assert len(counts) == 10
    assert max(counts[:5]) <= 2
    assert counts[5] == 120
    assert min(counts[5:]) >= 10


@pytest.mark.cpu
def test_more_threads_take_larger_blocks(splitbox):
    (few,), (many,) = (block_counts(splitbox, [DEBLUR], threads) for threads in (1, 8))
    assert few >= 6 * many


@pytest.mark.gpu
def test_a_gpu_keeps_large_blocks_until_they_take_long(splitbox):
    steps = [DEBLUR | {"iterations": count} for count in (300, 100000)]
    usual, extreme = block_counts(splitbox, steps)
    assert usual <= 2
    assert extreme >= 60
