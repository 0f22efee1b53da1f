"""switchtime against SciPy, and against its definition in exact integers."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from skimage.filters import threshold_otsu

import stacks
from harness import RANKS, random, read_attributes

LAYOUTS = [(1, "auto"), (2, "auto"), *((ranks, "24K") for ranks in RANKS)]


def verify(found, stack, options):
    switch, height = stacks.switchtime(stack.reshape(-1, *stack.shape[-2:]), options)
    context = f"{stack.shape} {stack.dtype} {options}"
    np.testing.assert_array_equal(found["switch"], switch.astype("i4"), context, strict=True)
    np.testing.assert_array_equal(found["height"], height.astype("f4"), context, strict=True)
    area = np.bincount(switch.ravel(), minlength=stack.size // switch.size)
    np.testing.assert_array_equal(found["area"], area, context, strict=True)


def domains(seed, frames=40, shape=(30, 44)):
    """Patches that go dark at random frames, or never, under noise."""
    rng = np.random.default_rng(seed)
    when = ndimage.zoom(rng.integers(8, frames + 12, (6, 11)), np.divide(shape, (6, 11)), order=0)
    bright = np.arange(frames)[:, None, None] <= when
    return (1000 + 500 * bright + rng.normal(0, 20, bright.shape)).astype("u2"), when


@pytest.mark.parametrize(("ranks", "memory"), LAYOUTS)
def test_defaults_are_scipys(splitbox, ranks, memory):
    kernels = {"step": [1] * 5 + [-1] * 5, "zero": [1] * 5 + [0] + [-1] * 5}
    shapes = [(frames, 4, 6) for frames in (1, 2, 3, 5, 9, 10, 11, 2500)] + [
        (60, 40, 25),
        (20, 3, 5),
    ]
    cases = [(random(shape, "u2"), {"kernel": kernel}) for shape in shapes for kernel in kernels]
    results = splitbox.each("switchtime", cases, f"--memory={memory}", ranks=ranks)
    for (stack, options), found in zip(cases, results):
        changes = ndimage.convolve1d(
            stack.astype("i8"), kernels[options["kernel"]], 0, mode="reflect"
        )
        np.testing.assert_array_equal(found["switch"], changes.argmin(0), str(stack.shape))
    assert ("bands of rows" in splitbox.summaries) == (memory != "auto")


@pytest.mark.parametrize(("ranks", "memory"), LAYOUTS)
def test_random_types_and_options(splitbox, ranks, memory):
    rng = np.random.default_rng([ranks, len(memory)])
    types = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
    cases = []
    for dtype, polarity in itertools.product(types, ["falling", "rising", "either"]):
        shape = (rng.choice([1, 4, 30, 300]), rng.integers(1, 5), rng.choice([3, 8, 16]))
        options = {
            "polarity": polarity,
            "half-width": int(rng.choice([1, 2, 5, 12, 25])),
            "kernel": str(rng.choice(["step", "zero"])),
            "edge": str(rng.choice(["reflect", "nearest"])),
        }
        cases.append((random(shape, dtype, len(cases)), options))
    results = splitbox.each("switchtime", cases, f"--memory={memory}", ranks=ranks)
    for case, found in zip(cases, results):
        verify(found, *case)


def test_sums_neither_wrap_nor_round(splitbox):
    cases = []
    for dtype, h in [("u1", 24), ("u2", 12), ("i2", 12), ("u2", 200), ("i8", 5), ("u8", 5)]:
        limits = np.iinfo(dtype)
        stack = np.full((6 * h, 1, 8), limits.max, dtype)
        # The later step is the larger, by 1.
        stack[h : 2 * h], stack[4 * h :] = limits.min, limits.min
        stack[h] += 1
        cases += [(stack, {"half-width": h}), (stack, {"half-width": h, "polarity": "either"})]
    cases += [
        (np.full((30, 2, 4), 7, "u2"), {}),
        (np.arange(240, dtype="u2").reshape(30, 2, 4), {}),
    ]
    cases += [(random((5, 6), "u1"), {})]
    results = splitbox.each("switchtime", cases, "--memory=40K", ranks=2)
    for case, found in zip(cases, results):
        verify(found, *case)
    assert (results[0]["switch"] == 4 * 24 - 1).all()


def test_threshold_and_avalanches(splitbox):
    stack, when = domains(4)
    switch, height = stacks.switchtime(stack, {})
    thresholds = {"otsu": threshold_otsu(abs(height)), 0: 0, 1e9: 1e9}
    thresholds[float(abs(height[0, 0]))] = abs(height[0, 0])
    cases = [(stack, {"min-height": key, "avalanches": True}) for key in thresholds]
    results = splitbox.each("switchtime", cases, ranks=4)
    for index, (found, least) in enumerate(zip(results, thresholds.values())):
        kept = np.where(abs(height) < least, -1, switch)
        np.testing.assert_array_equal(found["switch"], kept)
        np.testing.assert_array_equal(found["area"], np.bincount(kept[kept >= 0], minlength=40))
        stacks.assert_table(found, stacks.avalanches(kept))
        assert read_attributes(f"out{index}.h5")["min_height"] == pytest.approx(least, rel=1e-12)
    clear = when < 35
    np.testing.assert_array_equal(results[0]["switch"][clear], when[clear])
    assert (results[0]["switch"][when >= 39] == -1).mean() > 0.95


def test_pixels_that_are_not_finite_get_no_frame(splitbox):
    stack = random((50, 2, 4), "f4")
    switch, _ = stacks.switchtime(stack, {})
    stack[0, 0, 0], stack[49, 0, 1], stack[20, 0, 2] = np.nan, np.inf, -np.inf
    switch[0, :3] = -1
    cases = [(stack, options) for options in ({}, {"min-height": "otsu"}, {"min-height": "auto"})]
    plain, otsu, auto = splitbox.each("switchtime", cases, ranks=3)
    np.testing.assert_array_equal(plain["switch"], switch)
    np.testing.assert_array_equal(np.isnan(plain["height"]), switch < 0)
    assert 0 == auto["area"].sum() < otsu["area"].sum() < plain["area"].sum() == 5
    np.testing.assert_array_equal(np.isnan(auto["threshold"]), switch < 0)


def test_warnings(splitbox):
    np.save("a.npy", random((19, 3, 3), "u1"))
    short = splitbox.attempt("switchtime", "a.npy", "-o", "short.h5", ranks=2)
    assert short.stderr.count("give --edge nearest and a smaller --half-width") == 1
    assert "every pixel gets a frame, noise included" in short.stdout
    line = ["switchtime", "a.npy", "-o", "fine.h5", "--half-width=4", "--min-height=3"]
    fine = splitbox.attempt(*line)
    assert (fine.returncode, fine.stderr) == (0, "")
    assert "noise included" not in fine.stdout


REFUSALS = {
    "four.npy": "needs [frames, y, x]",
    "a.npy --half-width 0": "from 1 to 16384",
    "a.npy --min-height noise": "not a number from 0 to 1e+300, nor auto|otsu",
    "a.npy --memory 100": "--memory: the smallest block",
}


@pytest.mark.parametrize("line", REFUSALS)
def test_refusals(splitbox, line):
    np.save("a.npy", random((3, 4, 5), "u1"))
    np.save("four.npy", random((2, 3, 4, 5), "u1"))
    assert REFUSALS[line] in splitbox.refuses("switchtime", *line.split(), "-o", "out.h5")
