"""dic on speckle whose motion is known, and shift --undo."""

from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml
from scipy import linalg, ndimage

import motions
from harness import assert_close, random, read, read_all
from motions import AFFINE, QUADRATIC, Speckle, miss

SHAPE = (121, 150)


@cache
def drifting():
    """Seeded affine motions under changing light, with a blank, a NaN and a stranger among them."""
    rng, speckle = np.random.default_rng(7), Speckle(SHAPE)
    truths = [{}, {"x": 0.3, "y": 0.7}, {"x": 0.7, "y": -0.3}]
    truths += [dict(zip(AFFINE, rng.uniform(-1, 1, 6) * [12, 12, 3, 3, 3, 3])) for _ in range(8)]
    frames = [
        speckle.moved(**truth) * rng.uniform(0.2, 3) + rng.uniform(-99, 99) for truth in truths
    ]
    frames[0], frames[3] = speckle.still, frames[3] + 1e5
    frames[4], frames[8] = np.full(SHAPE, 77.0), Speckle(SHAPE, seed=1).still
    frames[6][2, 3] = np.nan
    return np.array(frames, "f4"), truths, [4, 6, 8]


@pytest.mark.parametrize(("ranks", "memory"), [(1, "auto"), (3, "4M")])
def test_a_stack(splitbox, ranks, memory):
    stack, truths, bad = drifting()
    options = {"motions": "affine", "residual": True, "subset": 21, "step": 12, "strain-window": 3}
    (found,) = splitbox.each("dic", [(stack, options)], f"--memory={memory}", ranks=ranks)
    assert "3 of 11 frames flagged (the first is frame 4" in splitbox.summaries
    assert f"{np.isnan(found['subsets/u']).sum()} of 1089 subsets" in splitbox.summaries
    assert np.flatnonzero(found["converged"] == 0).tolist() == bad
    assert found["coefficients"].dtype == np.float64
    for name in ("coefficients", "rotation", "strain"):
        assert np.isnan(found[name][bad]).all()
    assert np.isnan(found["subsets/zncc"][4]).all()
    assert found["subsets/y"].tolist() == list(range(12, 111, 12))
    assert found["subsets/x"].tolist() == list(range(12, 140, 12))

    centres = np.meshgrid(found["subsets/x"] * 1.0, found["subsets/y"] * 1.0)
    for frame in sorted(set(range(len(stack))) - set(bad)):
        truth = truths[frame]
        assert miss(found["coefficients"][frame], AFFINE, SHAPE, **truth) < 0.002
        assert found["zncc"][frame] > 0.999
        ux, vy, uy, vx = (truth.get(name, 0) / 100 for name in AFFINE[2:])
        turn = linalg.polar([[1 + ux, uy], [vx, 1 + vy]])[0]
        assert found["rotation"][frame] == pytest.approx(
            np.degrees(np.arcsin(turn[0, 1])), abs=2e-3
        )
        strain = motions.green_strain(ux, uy, vx, vy)
        np.testing.assert_allclose(found["strain"][frame], strain, atol=5e-5)
        assert found["residual"][frame, 25:-25, 25:-25].std() < 0.5

        inner = (frame, slice(2, -2), slice(2, -2))
        for name, right in zip("uv", motions.mix(SHAPE, **truth)(*centres)):
            np.testing.assert_allclose(found[f"subsets/{name}"][inner], right[inner[1:]], atol=0.02)
        for name, right in zip(("exx", "eyy", "exy"), strain):
            np.testing.assert_allclose(found[f"subsets/{name}"][inner], right, atol=1e-3)


def test_every_motion(splitbox):
    speckle, rng = Speckle(SHAPE, 2), np.random.default_rng(3)
    lists = [[name] for name in motions.named(SHAPE, *motions.places((1, 1)))]
    lists += [["z", "y", "r", "x"], ["exy2", "r", "x", "vxy"], AFFINE + QUADRATIC]
    truths = [dict(zip(names, rng.uniform(0.5, 2, len(names)))) for names in lists]
    cases = [
        (speckle.moved(**truth), {"motions": list(truth), "reference": speckle.still})
        for truth in truths
    ]
    for names, truth, found in zip(lists, truths, splitbox.each("dic", cases)):
        assert miss(found["coefficients"][0], names, SHAPE, **truth) < 0.002, names
    with h5py.File("out15.h5") as file:
        assert file["coefficients"].attrs["motions"] == b"z,y,r,x"


def waves(count, x, y):
    phases = [(k // 2 % 5 + 1) * x / 40 + (k // 10 - 2) * y / 30 for k in range(count)]
    return np.array([np.sin(p) * np.eye(2)[k % 2, :, None, None] for k, p in enumerate(phases)])


def test_custom_motions(splitbox):
    speckle, cases, rights = Speckle(SHAPE, 2), [], []
    for names, shift, count in [("x,y", [4.3, -2.7], 3), ("none", [], 1), ("x,y", [1, 2], 20)]:
        weights = np.random.default_rng(count).uniform(-1, 1, count) / np.sqrt(count)

        def displacement(x, y, shift=shift, weights=weights):
            rigid = np.reshape(shift or [0, 0], (2, 1, 1))
            return rigid + np.tensordot(weights, waves(len(weights), x, y), 1)

        fields = waves(count, *motions.places(SHAPE)).transpose(0, 2, 3, 1)
        options = {"motions": names, "custom-motions": fields, "reference": speckle.still}
        cases.append((speckle.deformed(displacement), options | {"subset": 15, "step": 20}))
        rights.append([*shift, *weights])
    for found, right in zip(splitbox.each("dic", cases, ranks=2), rights):
        np.testing.assert_allclose(found["coefficients"][0], right, atol=0.005)
        assert found["subsets/zncc"].min() > 0.99
    with h5py.File("out0.h5") as file:
        assert file["coefficients"].attrs["motions"] == b"x,y,custom0,custom1,custom2"


def blobs(dx, dy):
    x, y = motions.places((200, 220))
    centres = np.random.default_rng(2).uniform(30, 170, (7, 2))
    return sum(np.exp(-((x - dx - a) ** 2 + (y - dy - b) ** 2) / 288) for a, b in centres)


def test_hard_starts(splitbox):
    shape = (400, 440)
    speckle, (x, y) = Speckle(shape), motions.places(shape)
    truths = [{"x": 90, "y": 60}, {"exx": 10, "eyy": 10}, {"exx": -10, "eyy": -10}]
    truths += [{"x": -50, "y": 33, "exx": 8, "eyy": 8, "exy": 12, "eyx": -12}]
    stack = np.array([speckle.still, *(speckle.moved(**truth) for truth in truths)], "f4")

    def lattice(dx, dy):
        return np.sin((x - dx) * 2 * np.pi / 7) + np.sin((y - dy) * 2 * np.pi / 7)

    band, mask = np.array([speckle.still, speckle.moved(x=20.3, y=-1.7)]), np.ones(shape)
    band[0, 150:230], band[1, 150:230] = (255 * (x[0] // 50 % 2 == k) for k in range(2))
    mask[140:240] = 0
    region = (abs(x - 80) < 20) & (abs(y - 300) < 15)
    noise = 60 * random((2, *shape), "f8")
    shifts = [
        (np.array([blobs(0, 0), blobs(5, 3)]), {}, (5, 3), 0.002),
        (np.array([blobs(0, 0), blobs(-25, 18)]) * 1e-20, {}, (-25, 18), 0.002),
        (band, {"mask": mask}, (20.3, -1.7), 0.002),
        (stack[:2], {"mask": region}, (90, 60), 0.002),
        (stack[:2], {"mask": random(shape, "?"), "levels": 1, "smooth": 0}, (90, 60), 0.002),
        (stack[:2], {"smooth": 6}, (90, 60), 0.02),
        (stack[:2] + noise, {}, (90, 60), 0.05),
        (np.array([lattice(0, 0), lattice(1.3, -0.7)]), {}, (1.3, -0.7), 0.002),
    ]
    cases = [(stack, {"motions": "affine"})] + [case[:2] for case in shifts]
    cases += [(np.array([np.sin(x / 3), np.sin((x - 1) / 3)]), {})]
    found, *others, stripes = splitbox.each("dic", cases, ranks=2)
    for fit, truth in zip(found["coefficients"][1:], truths):
        assert miss(fit, AFFINE, shape, **truth) < 0.002, truth
    for index, (other, (*_, right, tolerance)) in enumerate(zip(others, shifts)):
        np.testing.assert_allclose(
            other["coefficients"], [(0, 0), right], 0, tolerance, err_msg=index
        )
    assert not stripes["converged"].any(), "stripes do not show a motion along them"


def test_subsets_follow_what_the_whole_fit_cannot(splitbox):
    shape = (150, 260)
    speckle, (x, y) = Speckle(shape), motions.places(shape)

    def displacement(x, y):
        return np.array([7 * np.sin(x / 90) ** 2, 0.04 * y + 0.01 * x])

    frame, hole = speckle.deformed(displacement), np.hypot(x - 120, y - 72) < 14
    options = {"reference": speckle.still, "subset": 21, "step": 6, "strain-window": 5}
    options |= {"mask": ~hole, "min-zncc": 0.8}
    (found,) = splitbox.each("dic", [(frame, options)])
    assert found["converged"].tolist() == [0]
    x, y = np.meshgrid(found["subsets/x"], found["subsets/y"])
    inner = (x < 235) & (y < 125)
    np.testing.assert_array_equal(np.isnan(found["subsets/u"][0])[inner], hole[y, x][inner])
    inner &= np.hypot(x - 120, y - 72) > 25
    for name, right in zip("uv", displacement(x, y)):
        np.testing.assert_allclose(found[f"subsets/{name}"][0][inner], right[inner], atol=0.05)
    inner &= x > 12  # At the edge, a subset's own slope is that of the pixels that it has.
    strains = motions.green_strain(7 / 90 * np.sin(x / 45), 0 * x, 0.01 + 0 * x, 0.04 + 0 * x)
    for name, right in zip(("exx", "eyy", "exy"), strains):
        np.testing.assert_allclose(found[f"subsets/{name}"][0][inner], right[inner], atol=0.006)


def test_subsets_outlive_a_failed_fit_of_the_frame(splitbox):
    shape = (256, 200)
    speckle, (x, y) = Speckle(shape), motions.places(shape)
    along = np.linspace(-100, 400, 5001)
    rights = [
        lambda y: 9 * np.tanh((y - 127.5) / 40),
        lambda y: 16 * np.tanh((y - 127.5) / 45),
        lambda y: 40 + 14 * np.tanh((y - 90) / 40),
    ]
    necks = np.array([speckle.at(x, np.interp(y, along + v(along), along)) for v in rights])
    options = {"reference": speckle.still, "subset": 25, "step": 12}
    cases = [(necks, options | {"motions": names}) for names in ("affine", "x,y", "r")]
    for found in splitbox.each("dic", cases, ranks=2):
        assert not found["converged"][1]
        rows = found["subsets/y"]
        for u, v, right in zip(found["subsets/u"], found["subsets/v"], rights):
            stays = (rows + right(rows) > 12) & (rows + right(rows) < shape[0] - 13)
            assert np.hypot(u, v - right(rows)[:, None])[stays].max() < 0.4


def test_false_matches_are_not_reported(splitbox):
    shape = (256, 256)
    speckle, (x, y) = Speckle(shape), motions.places(shape)
    vignette = 1 - 0.2 * (np.hypot(x - 128, y - 128) / 128) ** 2
    drifts = [(0, 0), (30, -20), (50, 40)]
    dim = np.array([(speckle.moved(x=dx, y=dy) + 470) * vignette for dx, dy in drifts])
    flaked = np.array([speckle.still, *[speckle.moved(x=13.3, y=-12.7)] * 2])
    flaked[1, 80:180, 80:180], flaked[2, 100, 100] = Speckle((100, 100), seed=1).still, np.nan
    lit, found = splitbox.each("dic", [(dim, {}), (flaked, {"subset": 25})])
    for fit, converged, right in zip(lit["coefficients"], lit["converged"], drifts):
        assert not converged or np.abs(fit - right).max() < 1
    assert lit["converged"][:2].all()
    miss = np.hypot(found["subsets/u"][1] - 13.3, found["subsets/v"][1] + 12.7)
    assert np.mean(miss < 0.1) > 0.6
    assert not (miss > 2).any()
    assert np.isnan(found["subsets/u"][2]).all()


def test_the_residual_shows_a_defect(splitbox):
    speckle, defect = Speckle(SHAPE), np.zeros(SHAPE)
    defect[60:66, 70:76] = 20
    frame = 0.5 * speckle.moved(x=10.3, y=-4.7) + 9
    options = {"reference": speckle.still + defect, "residual": True}
    (found,) = splitbox.each("dic", [(frame, options)])
    right = ndimage.gaussian_filter(defect, 1)
    np.testing.assert_allclose(found["residual"][12:-5, 5:-17], right[12:-5, 5:-17], atol=0.3)
    assert not found["residual"][:5].any()
    assert not found["residual"][:, -11:].any()


@pytest.mark.parametrize("ranks", [1, 4])
def test_undoing_a_drift(splitbox, ranks):
    speckle, drift = Speckle(SHAPE, 2), np.arange(12)[:, None] * [0.83, -0.41]
    stack = np.array([speckle.moved(x=x, y=y) for x, y in drift])
    stack[5] = 128
    np.save("stack.npy", stack)
    steps = [
        {"command": "dic", "input": "stack.npy", "motions": "z,y,x", "output": "dic.h5"},
        {"command": "shift", "input": "stack.npy", "undo": "dic.h5", "output": "still.h5"},
    ]
    splitbox.run(steps, "--interp=cubic", ranks=ranks)
    still = np.delete(read("still.h5"), 5, 0)[:, 15:-15, 15:-15]
    np.testing.assert_allclose(
        still, np.broadcast_to(speckle.still[15:-15, 15:-15], still.shape), 0, 0.1
    )

    with h5py.File("dic.h5", "r+") as file:
        file["coefficients"][0] = file["coefficients"][7] = np.nan
        shifts = -file["coefficients"][:, 1:][[1, 1, 2, 3, 4, 4, 6, 6, 8, 9, 10, 11]]
    done = splitbox.attempt("shift", "stack.npy", "--undo=dic.h5", "-o", "held.h5", ranks=ranks)
    assert "warning: --undo: dic has flagged 3 frames" in done.stderr
    assert "also has the motions z, which stay in the frames" in done.stderr
    right = [ndimage.shift(*pair, order=1, mode="nearest") for pair in zip(stack, shifts)]
    assert_close(read("held.h5"), np.array(right), "single")


def test_stored_parameters_give_the_same_fit(splitbox):
    (found,) = splitbox.each("dic", [(drifting()[0][:3], {"motions": "affine"})])
    with h5py.File("out0.h5") as file:
        Path("again.yml").write_bytes(file.attrs["parameters"])
    done = splitbox.attempt("run", "again.yml", "-o", "again.h5")
    assert (done.returncode, done.stderr) == (0, "")
    np.testing.assert_allclose(read_all("again.h5")["coefficients"], found["coefficients"], 0, 1e-6)


def test_options_for_subsets_need_subsets(splitbox):
    np.save("a.npy", drifting()[0][:2])
    options = {"step": 10, "min-subset-zncc": 0.7, "strain-window": 3}
    step = {"command": "dic", "input": "a.npy", **options}
    steps = [step | {"output": "whole.h5"}, step | {"output": "maps.h5", "subset": 21}]
    Path("steps.yml").write_text(yaml.safe_dump(steps))
    assert splitbox.attempt("run", "steps.yml").stderr.splitlines() == [
        f"splitbox: warning: --{name}: has no effect without --subset" for name in options
    ]


REFUSALS = {
    "dic a.npy --motions x,y,exy,eyx,r": "r is linearly dependent on exy, eyx",
    "dic a.npy --motions affine,x": "x is there twice",
    "dic a.npy --motions x,w": "'w' is not one of x|y|r",
    "dic a.npy --motions none": "needs --custom-motions",
    "dic a.npy --custom-motions down.npy": "custom0 is linearly dependent on y,",
    "dic a.npy --custom-motions empty.npy": "it must be k x 40 x 50 x 2",
    "dic a.npy --mask turned.npy": "--mask: turned.npy is 50 x 40",
    "dic a.npy --mask empty.npy": "empty.npy is empty",
    "dic a.npy --mask one.npy": "--mask: leaves fewer than 16 pixels",
    "dic a.npy --mask a.npy": "must be one image",
    "dic a.npy --mask negative.npy": "a negative weight at [20, 20]",
    "dic a.npy --reference empty.npy": "the reference is blank",
    "dic a.npy --reference nan.npy": "nan.npy: has a NaN at [20, 20]",
    "dic a.npy --subset 20": "must be odd",
    "dic a.npy --subset 41": "no square of that side",
    "dic a.npy --select :,:7": "at least 8 x 8",
    "shift a.npy --undo a.npy": "is not the coefficients of dic",
    "shift a.npy --undo turn.h5": "has neither x nor y",
    "shift a.npy --undo drift.h5 --select 1:": "drift.h5:/coefficients has 3 frames",
    "shift a.npy --undo drift.h5 --select :,::2": "was made for frames of 40 x 50",
}


@pytest.mark.parametrize("line", REFUSALS)
def test_refusals(splitbox, line):
    one = np.zeros((40, 50))
    one[20, 20] = 1
    arrays = {"a": random((3, 40, 50), "u1"), "turned": one.T, "empty": 0 * one, "one": one}
    arrays |= {"negative": 1 - 2 * one, "nan": np.where(one, np.nan, 1)}
    arrays |= {"down": np.ones((1, 40, 50, 2)) * [0, 3]}
    for name, array in arrays.items():
        np.save(name, array)
    for name, motion in {"turn.h5": "r", "drift.h5": "x"}.items():
        with h5py.File(name, "w") as file:
            file.create_dataset("coefficients", data=np.ones((3, 1))).attrs["motions"] = motion
            file.attrs["image_shape"] = [40, 50]
    assert REFUSALS[line] in splitbox.refuses(*line.split(), "-o", "out.h5")
