"""smooth, sobel and shift against SciPy."""

import re

import numpy as np
import pytest
from scipy import ndimage

import stacks
from harness import RANKS, assert_close, random

SHAPES = [(1, 1), (1, 9), (7, 1), (2, 2), (37, 132), (3, 33, 129), (2, 3, 5, 8), (2, 9, 1100)]
# Each makes for whole frames in one block, or for bands of a few rows.
LAYOUTS = [(ranks, "auto") for ranks in (1, 3)] + [(ranks, "400K") for ranks in RANKS]


def most_blocks(summaries):
    return max(int(count) for count in re.findall(r"layout +(\d+) block", summaries))


def shifted(stack, shifts, interp):
    frames = stack.astype("f8").reshape(-1, *stack.shape[-2:])
    order, shifts = {"linear": 1, "cubic": 3}[interp], np.broadcast_to(shifts, (len(frames), 2))
    moved = [ndimage.shift(f, s[::-1], order=order, mode="nearest") for f, s in zip(frames, shifts)]
    return np.reshape(moved, stack.shape)


@pytest.mark.parametrize(("ranks", "memory"), LAYOUTS)
def test_smooth(splitbox, ranks, memory):
    cases = [(random(shape, "f4"), {"sigma": 1.3}) for shape in SHAPES]
    sigmas = [0, 0.1, 0.125, 0.4, 1, 2, 3.1, 4, 4.2, 9, 30]
    cases += [(random((2, 70, 140 + i % 2), "u2", i), {"sigma": s}) for i, s in enumerate(sigmas)]
    cases += [(random((6, 300, 200), dtype), {"sigma": 2}) for dtype in ("?", "f8")]
    results = splitbox.each("smooth", cases, f"--memory={memory}", ranks=ranks)
    for (stack, options), found in zip(cases, results):
        sigmas = [0] * (stack.ndim - 2) + [options["sigma"]] * 2
        right = ndimage.gaussian_filter(stack.astype("f8"), sigmas, mode="nearest")
        assert found["smoothed"].dtype == np.float32
        assert_close(found["smoothed"], right, "single", (stack.shape, options))
    assert (most_blocks(splitbox.summaries) > 20) == (memory != "auto")


@pytest.mark.parametrize(("ranks", "memory"), LAYOUTS)
def test_sobel(splitbox, ranks, memory):
    cases = [(random(shape, "f4"), {}) for shape in [*SHAPES, (5, 300, 200)]]
    for dtype, scale in {"u1": 0.7, "i2": 0.001, "u2": 1, "u4": 1e-8, "f4": 30, "f8": 30}.items():
        for magnitude in ("l1", "l2"):
            for result in ("float32", "uint8"):
                options = {"magnitude": magnitude, "scale": scale, "dtype": result}
                cases.append((random((2, 21, 40 + len(cases) % 3), dtype), options))
    results = splitbox.each("sobel", cases, f"--memory={memory}", ranks=ranks)
    for (stack, options), found in zip(cases, results):
        np.testing.assert_array_equal(found["edges"], stacks.sobel(stack, **options), strict=True)


@pytest.mark.parametrize("interp", ["linear", "cubic"])
@pytest.mark.parametrize(("ranks", "memory"), LAYOUTS)
def test_shift(splitbox, ranks, memory, interp):
    rng = np.random.default_rng(ranks)
    cases = [(random(shape, "f4"), {"dx": 0.3, "dy": -1.7}) for shape in SHAPES]
    moves = [(0.7, 0), (0, -0.3), (90, 60), (-13.5, 400.25), (1e9, -1e9), (-1e-20, 1e-20)]
    cases += [(random((2, 90, 100), "u1"), {"dx": dx, "dy": dy}) for dx, dy in moves]
    for shape in [(9, 200, 130), (300, 6, 5), (20, 30)]:
        table = rng.normal(0, shape[-2] / 3, (np.prod(shape[:-2], dtype=int), 2))
        cases.append((random(shape, "i2"), {"shifts": table}))
    results = splitbox.each("shift", cases, f"--memory={memory}", f"--interp={interp}", ranks=ranks)
    for (stack, options), found in zip(cases, results):
        shifts = options["shifts"] if "shifts" in options else (options["dx"], options["dy"])
        assert_close(
            found["shifted"], shifted(stack, shifts, interp), "single", (stack.shape, options)
        )


@pytest.mark.parametrize("interp", ["linear", "cubic"])
def test_whole_pixels_move_unchanged(splitbox, interp):
    image = random((20, 30), "f4")
    image[5, 5], image[9, 9] = np.nan, np.inf
    cases = [(image, {"dx": 0}), (image, {"dx": 2, "dy": -3})]
    same, moved = splitbox.each("shift", cases, f"--interp={interp}")
    np.testing.assert_array_equal(same["shifted"], image)
    np.testing.assert_array_equal(moved["shifted"][:-3, 2:], image[3:, :-2])


def test_nan_stays_local(splitbox):
    image = random((60, 64), "f4")
    image[30, 30] = np.nan
    reaches = [
        ("smooth", {"sigma": 1.3}, 11),
        ("sobel", {}, 3),
        ("shift", {"dx": 0.5, "dy": 0.5}, 2),
    ]
    reaches += [("shift", {"dx": 0.5, "dy": 0.5, "interp": "cubic"}, 24)]
    for command, options, side in reaches:
        (result,) = splitbox.each(command, [(image, options)])[0].values()
        assert np.isnan(result).sum() == side**2, command


def test_shifts_from_a_spreadsheet(splitbox, tmp_path):
    stack = random((2, 8, 9), "f4")
    (tmp_path / "drift.csv").write_bytes(b"\xef\xbb\xbfdx;dy\r\n0.3;-1\r\n2;0.7\r\n")
    (found,) = splitbox.each("shift", [(stack, {"shifts": "drift.csv"})])
    assert_close(found["shifted"], shifted(stack, [(0.3, -1), (2, 0.7)], "linear"), "single")


REFUSALS = {
    "smooth a.npy": "needs --sigma",
    "smooth a.npy --sigma -1": "not a number from 0 to 1000",
    "smooth a.npy --sigma 3 --memory 1K": "--memory: the smallest block of smooth needs",
    "sobel a.npy --host-memory 1K": "--host-memory: the smallest block of sobel needs",
    "sobel a.npy --select 0,0": "an image has two axes",
    "sobel complex.npy": "sobel needs real numbers",
    "shift a.npy": "needs either --dx and --dy, or --shifts",
    "shift a.npy --dx 1 --shifts two.npy": "needs either",
    "shift a.npy --shifts two.npy": "two.npy is 2 x 2, and a.npy needs 3 rows of dx and dy",
    "shift a.npy --shifts nan.npy": "nan.npy: has a NaN at [0, 0]",
}


@pytest.mark.parametrize("line", REFUSALS)
def test_refusals(splitbox, line):
    np.save("a.npy", random((3, 40, 50), "u1"))
    np.save("complex.npy", random((4, 4), "c8"))
    np.save("two.npy", np.zeros((2, 2)))
    np.save("nan.npy", np.full((3, 2), np.nan))
    assert REFUSALS[line] in splitbox.refuses(*line.split(), "-o", "out.h5")
