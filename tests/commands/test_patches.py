"""patches against NumPy's slicing."""

import numpy as np
import pytest

import stacks
from harness import RANKS, random


def verify(found, right, context=""):
    assert found.keys() == right.keys()
    for name, array in right.items():
        np.testing.assert_array_equal(found[name], array, f"{name} {context}", strict=True)


@pytest.mark.parametrize(("ranks", "memory"), [(1, "auto"), *((ranks, "150K") for ranks in RANKS)])
def test_random_options(splitbox, ranks, memory):
    rng = np.random.default_rng([ranks, len(memory)])
    cases = [(random((14, 13, 3), "c8"), {}), (random((1, 1, 1), "c8"), {"radius": 0})]
    for seed in range(30):
        shape = (*rng.integers(1, 9, seed % 2), *rng.integers(1, 24, 2), rng.integers(1, 5))
        options = {
            "radius": int(rng.integers(0, 4)),
            "spacing": int(rng.integers(1, 4)),
            "stride": int(rng.choice([1, 1, 2, 3, 50])),
            "border": str(rng.choice(["fill", "drop"])),
        }
        if seed % 5:
            kept = rng.random(shape[rng.choice([0, -3]) : -1]) < rng.choice([0.05, 0.7])
            options["mask"] = kept * rng.choice([True, 256, -0.25])
        cases.append((random(shape, rng.choice(["c8", "c16", "i2"]), seed), options))
    results = splitbox.each("patches", cases, f"--memory={memory}", ranks=ranks)
    for (array, options), found in zip(cases, results):
        verify(found, stacks.patches(array, **options), f"{array.shape} {options}")


def test_a_mask_follows_the_selection(splitbox):
    array, mask = random((5, 9, 8, 2), "c8"), random((5, 9, 8), "?")
    masks = [mask, mask[0], mask[1:4, ::2]]
    cases = [(array, {"select": "1:4,::2", "radius": 1, "mask": given}) for given in masks]
    for found, meant in zip(splitbox.each("patches", cases), [masks[2], mask[0, ::2], masks[2]]):
        verify(found, stacks.patches(array[1:4, ::2], 1, mask=meant))


def test_dry_run_counts_the_mask(splitbox):
    mask = random((4, 9, 8), "?")
    np.save("a.npy", random((4, 9, 8, 2), "c8"))
    np.save("mask.npy", mask)
    report = splitbox("patches", "a.npy", "--mask=mask.npy", "-oout.h5", "--dry-run", "--ranks=3")
    assert f"/patches, {mask.sum()} x 11 x 11 x 2 x 2 float32" in report


def test_no_patches_get_a_warning(splitbox):
    np.save("a.npy", random((9, 8, 2), "c8"))
    done = splitbox.attempt("patches", "a.npy", "--border=drop", "-oout.h5")
    assert done.returncode == 0
    assert "there are no patches" in done.stderr


REFUSALS = {
    "a.npy --select 0,0": "needs [rows, columns, echoes] or [slices, rows, columns, echoes]",
    "a.npy --mask turned.npy": "turned.npy is 8 x 9, and to go with a.npy it must be 4 x 9 x 8",
    "a.npy --mask a.npy": "needs real numbers",
    "a.npy --mask missing.npy": "missing.npy: No such file",
    "a.npy --stride 0": "from 1 to",
}


@pytest.mark.parametrize("line", REFUSALS)
def test_refusals(splitbox, line):
    np.save("a.npy", random((4, 9, 8, 2), "c8"))
    np.save("turned.npy", np.ones((8, 9)))
    assert REFUSALS[line] in splitbox.refuses("patches", *line.split(), "-o", "out.h5")
