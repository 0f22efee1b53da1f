"""psf against SciPy's bilinear shifts."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import blurs
from harness import RANKS, assert_close, random, read, read_all, read_attributes


def run_all(splitbox, cases, *arguments, **options):
    return splitbox.each("psf", [([], case) for case in cases], *arguments, **options)


@pytest.mark.parametrize(
    ("ranks", "memory"), list(zip(RANKS, ["40K", "auto", "40K", "auto", "auto"]))
)
def test_random_shakes(splitbox, ranks, memory):
    rng, cases, rights = np.random.default_rng(ranks), [], []
    for index in range(12):
        shape, size, grid, tiles, tile = (
            rng.integers(*span, 2).tolist() for span in [(20, 300), (1, 18), (1, 5), (1, 4), (1, 9)]
        )
        poses = rng.uniform([-4, -4, -2, 0], [4, 4, 2, 1], (rng.integers(1, 9), 4))
        poses[0, :3] *= 0.1 if index else 1e6
        options = {"image-shape": shape, "size": size, "grid": grid, "basis": True}
        options["poses"] = poses if index % 2 else poses[:, :3].copy()
        lens = [rng.integers(1, 255, np.multiply(tiles, tile), "u1"), tiles] if index % 3 else []
        cases.append(options | dict(zip(("lens", "lens-grid"), lens)))
        basis = blurs.basis(shape, [side | 1 for side in size], grid, poses, *lens)
        rights.append((basis, np.average(basis, 0, poses[:, 3] if index % 2 else None)))
    results = run_all(splitbox, cases, f"--memory={memory}", ranks=ranks)
    for index, (found, (basis, psf)) in enumerate(zip(results, rights)):
        assert found["psf"].dtype == np.float32
        assert_close(found["basis"], basis, "single", index)
        assert_close(found["psf"], psf, "single", index)
        lost = read_attributes(f"out{index}.h5")["light_lost"]
        assert lost == pytest.approx(1 - psf.sum((2, 3)).min(), abs=2e-6)


def test_rest_and_the_grid_of_poses(splitbox):
    common = {"image-shape": [90, 120], "size": 6, "grid": [2, 3]}
    rest, whole = run_all(splitbox, [common, common | {"poses": "grid", "basis": True}], ranks=3)
    assert list(rest) == ["psf"]
    np.testing.assert_array_equal(
        rest["psf"], np.pad(np.ones((2, 3, 1, 1)), [(0, 0)] * 2 + [(3, 3)] * 2)
    )

    step = np.degrees(3 * np.sqrt(2) / np.hypot(90 - 7, 120 - 7))
    poses = [(tx, ty, turn * step) for turn, ty, tx in product(range(-2, 3), repeat=3)]
    np.testing.assert_allclose(whole["poses"], np.c_[poses, np.full(125, 1 / 125)])
    assert_close(whole["basis"], blurs.basis((90, 120), (7, 7), (2, 3), poses), "single")
    assert_close(whole["psf"], whole["basis"].mean(0, "f8"), "single")


def test_lost_light_names_the_size_that_holds_it(splitbox):
    Path("poses.csv").write_text("\ufefftx;ty;angle\r\n0;0;0\r\n2.5;-1;3\r\n", "utf-8")
    np.save("lens.npy", np.pad(np.ones((3, 4)), 6))
    line = ["psf", "--image-shape=100,160", "--grid=3,3", "--poses=poses.csv", "--overwrite"]
    line += ["--lens=lens.npy", "--lens-grid=1,1", "-o", "psf.h5", "--quiet"]
    warning = splitbox.attempt(*line, "--size=5", ranks=2).stderr
    percent, size = re.fullmatch(r".*up to (.*)% of .*--size (\d+) holds it\n", warning).groups()
    assert float(percent) == pytest.approx(100 - 100 * read("psf.h5").sum((2, 3)).min(), abs=0.1)
    assert "light is lost" in splitbox.attempt(*line, f"--size={int(size) - 2}").stderr
    assert splitbox.attempt(*line, f"--size={size}").stderr == ""
    np.testing.assert_allclose(read_all("psf.h5")["psf"].sum((2, 3)), 1, 1e-6)


REFUSALS = {
    "--size 5": "needs --grid GY,GX",
    "--size 5,5,5 --grid 2,2": "--size: 5 x 5 x 5 is not one or two lengths",
    "--size 5 --grid 31,2": "more nodes than frames of 30 x 40 have pixels",
    "--size 301 --grid 2,2 --poses grid": "the limit is 2^24",
    "--size 5 --grid 2,2 --poses negative.txt": "a negative weight in line 3",
    "--size 5 --grid 2,2 --poses weightless.txt": "sum to 0",
    "--size 5 --grid 2,2 --poses lens.npy": "needs rows of 'tx ty angle'",
    "--size 5 --grid 2,2 --lens lens.npy": "--lens and --lens-grid go together",
    "--size 5 --grid 2,2 --lens lens.npy --lens-grid 2,4": "6 x 9, which does not divide",
    "--size 5 --grid 2,2 --lens lens.npy --lens-grid 2,3": "tile [0, 1] of lens.npy sums to 0",
    "--size 5 --grid 2,2 --lens noise.npy --lens-grid 1,1": "a negative weight at [0, 1]",
}


@pytest.mark.parametrize("line", REFUSALS)
def test_refusals(splitbox, line):
    Path("negative.txt").write_text("# tx ty angle weight\n0 0 0 2\n1 1 1 -1\n")
    Path("weightless.txt").write_text("0 0 0 0\n")
    np.save("lens.npy", np.eye(6, 9))
    np.save("noise.npy", random((5, 5), "f4"))
    message = splitbox.refuses("psf", "--image-shape=30,40", *line.split(), "-o", "out.h5")
    assert REFUSALS[line] in message
