"""dic on frames with a pattern that does not move with the sample."""

import re
from functools import cache

import numpy as np
import tifffile
from scipy import ndimage

import motions
from harness import read_all
from motions import Speckle

SHAPE = (190, 230)
X, Y = motions.places(SHAPE)
RADIUS = np.hypot(X - 120, Y - 90) / 115
WARNING = "warning: a pattern that stays put"


@cache
def sample(grain=2.5):
    return Speckle(SHAPE, grain)


def specks(rng, count, radius):
    centres = rng.uniform(0, 1, (count, 2)) * SHAPE
    return np.any([np.hypot(X - x, Y - y) < radius for y, x in centres], axis=0)


def cameras(rng):
    """Each takes frames of the sample to the counts that it expects."""
    hot, dead, dust = rng.random(SHAPE) < 2e-3, rng.random(SHAPE) < 5e-3, specks(rng, 6, 3)
    columns, rows = rng.normal(0, 300, SHAPE[1]), rng.normal(1, 0.03, (SHAPE[0], 1))
    return {
        "vignetting": lambda frames: (20000 + 8 * frames) * (1 - 0.3 * RADIUS**2),
        "a spot of light": lambda frames: (9000 + 8 * frames) * np.exp(-(RADIUS**2)),
        "hot pixels": lambda frames: np.where(hot, 60000, 200 + 4 * frames),
        "dead pixels": lambda frames: np.where(dead, 0, 9000 + 8 * frames),
        "dust": lambda frames: (9000 + 8 * frames) * (1 - 0.6 * dust),
        "column noise": lambda frames: 3000 + 4 * frames + columns,
        "all at once": lambda frames: np.where(
            hot, 60000, (20000 + 8 * frames) * (1 - 0.1 * RADIUS**2) * rows + columns
        ),
    }


def test_patterns_do_not_hold_the_fit_back(splitbox):
    rng = np.random.default_rng(0)
    shifts = [(0, 0), (0, 0), (6, 4), *(rng.uniform(-1, 1, (3, 2)) * [[3], [10], [40]])]
    frames = [sample().moved(x=x, y=y) for x, y in shifts]
    frames.append(Speckle(SHAPE, 2.5, seed=1).still)  # The sample has moved out of range.
    stacks = {name: rng.poisson(see(np.array(frames))) for name, see in cameras(rng).items()}
    cases = [(stack.astype("u2"), {}) for stack in stacks.values()]
    for name, found in zip(stacks, splitbox.each("dic", cases, ranks=3)):
        np.testing.assert_allclose(found["coefficients"][:-1], shifts, 0, 0.3, err_msg=name)
        assert not found["converged"][-1], name


def test_nuclei_under_vignetting_and_hot_pixels(splitbox, data):
    rng, nuclei = np.random.default_rng(0), tifffile.imread(data("microscopy/nuclei.tif"))
    moved = np.array([nuclei[128:384, 128:384], nuclei[124:380, 122:378]]) * 1.0
    y, x = np.mgrid[-1:1:256j, -1:1:256j]
    vignetted = rng.poisson((20000 + 8 * moved) * (1 - 0.15 * (x**2 + y**2)))
    hot = np.where(rng.random(x.shape) < 3e-4, 16383, rng.poisson(100 + 2 * moved))
    for found in splitbox.each("dic", [(vignetted, {}), (hot, {})]):
        np.testing.assert_allclose(found["coefficients"], [(0, 0), (6, 4)], 0, 0.1)


def test_a_pattern_that_survives_cleaning_is_flagged(splitbox):
    rng = np.random.default_rng(1)
    frames = np.array([sample().still, sample().moved(x=2, y=-1), sample().moved(x=6, y=4)])
    np.save("a.npy", rng.poisson((5000 + 5 * frames) * rng.normal(1, 0.1, SHAPE)))
    warnings = splitbox.attempt("dic", "a.npy", "-o", "a.h5").stderr
    assert read_all("a.h5")["converged"].tolist() == [1, 0, 0]
    assert WARNING in warnings
    assert "warning: dic has flagged 2 frames" in warnings


def test_subsets_and_residuals_under_hot_pixels(splitbox):
    rng, truths = np.random.default_rng(2), [{}, {"x": 1.4}, {}, {"x": 5, "y": -3, "eyy": 2}]
    frames = np.array([sample(1.5).moved(**truth) for truth in truths])
    frames += rng.normal(0, 1, frames.shape)
    many, few = rng.random(SHAPE) < 1e-3, (X == 96) & (Y == 72)
    options = {"motions": "affine", "subset": 25, "step": 12, "residual": True}
    cases = [(np.where(many, 9000, frames), options), (np.where(few, 2000, frames), options)]
    for found in splitbox.each("dic", cases, ranks=2):
        centres = np.meshgrid(found["subsets/x"] * 1.0, found["subsets/y"] * 1.0)
        for frame, truth in enumerate(truths):
            u, v = motions.mix(SHAPE, **truth)(*centres)
            error = np.hypot(found["subsets/u"][frame] - u, found["subsets/v"][frame] - v)
            assert np.isfinite(error).mean() > 0.9
            assert np.nanmax(error[1:-1, 1:-1]) < 0.3
            assert np.median(np.abs(found["residual"][frame])) < 5


def test_frames_without_a_pattern_are_left_alone(splitbox):
    rng, still = np.random.default_rng(3), sample().still
    frames = [still + rng.normal(0, 2, SHAPE)]
    shifts = [(0, 0)]
    for noise in 2, 15, 40:
        for shift in (0, 0), *(rng.uniform(-1, 1, (3, 2)) * [[1], [3], [30]]):
            frames.append(sample().moved(x=shift[0], y=shift[1]) + rng.normal(0, noise, SHAPE))
            shifts.append(shift)
    changed = [
        still - 40 * (RADIUS < 0.4),
        still * (1 + 0.2 * RADIUS) + Y / 10,
        ndimage.gaussian_filter(still, 1.5),
        sample().moved(exx=2, eyy=-1),
        sample().deformed(lambda x, _: np.array([np.sin((x - 114.5) / 30), 0 * x])),
    ]
    np.save("a.npy", frames + [frame + rng.normal(0, 2, SHAPE) for frame in changed])
    done = splitbox.attempt("dic", "a.npy", "-o", "a.h5", ranks=2)
    assert (done.returncode, "warning" in done.stderr) == (0, False), done.stderr
    rights = shifts + [(0, 0)] * len(changed)
    np.testing.assert_allclose(read_all("a.h5")["coefficients"], rights, 0, 0.2)


def dense_cameras(rng):
    """Their patterns cover the frame, and are stronger than the sample's texture."""
    fringes = 120 * np.sin(0.5 * X + 0.3 * Y + 4e-4 * X**2)
    layer = 3 * Speckle(SHAPE, 1.5, seed=7).still
    gain, dust = rng.normal(1, 0.25, SHAPE).clip(0.1), specks(rng, 250, 3)
    return {
        "fringes": lambda frames: frames + fringes,
        "a layer": lambda frames: frames + layer,
        "gain": lambda frames: (frames + 200) * gain,
        "dust": lambda frames: (frames + 200) * (1 - 0.6 * dust),
    }


def test_dense_patterns_give_no_wrong_shift_in_silence(splitbox):
    rng = np.random.default_rng(4)
    turns = rng.uniform(0, 2 * np.pi, 5)
    shifts = np.c_[np.cos(turns), np.sin(turns)] * np.c_[[0, 0, 5, 9, 20]]
    frames = np.array([sample(1.5).moved(x=x, y=y) for x, y in shifts])
    for name, see in dense_cameras(rng).items():
        np.save("a.npy", see(frames) + rng.normal(0, 2, frames.shape))
        warnings = splitbox.attempt("dic", "a.npy", "-o", "a.h5", "--overwrite").stderr
        errors = np.hypot(*(read_all("a.h5")["coefficients"] - shifts).T)
        warned = sum(map(int, re.findall(r"the fit of (\d+) frame", warnings)))
        assert errors[:2].max() < 0.05, name
        assert np.sum(~(errors < 0.3)) <= warned <= 3, name
        assert not np.any(errors > 1), name


def test_a_fit_that_is_partly_held_back_gets_a_warning(splitbox):
    rng, layer = np.random.default_rng(5), Speckle(SHAPE, 4, seed=7).still
    frames = np.array([sample(1.5).moved(x=x) + 1.5 * layer for x in (0, 0, 1.5)])
    np.save("a.npy", frames + rng.normal(0, 1, frames.shape))
    done = splitbox.attempt("dic", "a.npy", "-o", "a.h5", ranks=3)
    assert done.returncode == 0
    assert WARNING in done.stderr
    assert "the fit of 1 frame" in done.stderr


def test_periodic_and_masked_samples_at_rest_are_left_alone(splitbox):
    rng = np.random.default_rng(6)
    grid = 30 * (np.sin(0.5 * X + 0.2 * Y) + np.sin(0.5 * Y - 0.2 * X))
    np.save("mask.npy", 1.0 * (RADIUS < 0.6) * (RADIUS > 0.2))
    for image, options in (grid, []), (sample().still, ["--mask=mask.npy", "--smooth=3"]):
        np.save("a.npy", image + rng.normal(0, 4, (12, *SHAPE)))
        done = splitbox.attempt("dic", "a.npy", "-o", "a.h5", "--overwrite", *options)
        assert (done.returncode, "warning" in done.stderr) == (0, False), done.stderr
        np.testing.assert_allclose(read_all("a.h5")["coefficients"], 0, 0, 0.1)


def test_a_motion_that_is_not_fitted_is_no_pattern(splitbox):
    rng = np.random.default_rng(7)
    frames = np.array([sample().moved(x=x, y=y) for x, y in [(0, 0), (0, 0.6), (2, -0.8), (0, 2)]])
    np.save("a.npy", frames + rng.normal(0, 2, frames.shape))
    done = splitbox.attempt("dic", "a.npy", "-o", "a.h5", "--motions=x")
    assert (done.returncode, "warning" in done.stderr) == (0, False), done.stderr
    np.testing.assert_allclose(read_all("a.h5")["coefficients"][:, 0], [0, 0, 2, 0], 0, 0.1)


def test_too_little_memory_for_cleaning(splitbox):
    """Cleaning would take another 4 MB for a frame, and the second motion needs none."""
    rng = np.random.default_rng(8)
    texture, layer = ndimage.gaussian_filter(rng.normal(size=(2, 1000, 1000)), (0, 2, 2))
    frames = [texture + 3 * layer, np.roll(texture, 9, 1) + 3 * layer]
    np.save("a.npy", np.float32([*frames, np.roll(frames[0], 5, 0)]))
    done = splitbox.attempt("dic", "a.npy", "-o", "a.h5", "--device=cpu", "--memory=12M")
    assert "warning: dic has too little memory" in done.stderr
    rights = [(0, 0), (np.nan, np.nan), (0, 5)]
    np.testing.assert_allclose(read_all("a.h5")["coefficients"], rights, 0, 0.01)
