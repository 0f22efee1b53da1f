"""switchtime --min-height auto, on stacks where it is known which pixels switch."""

import re

import numpy as np
import pytest
from scipy import ndimage, signal

from harness import read_attributes

SHAPE = (56, 64)
AUTO = {"min-height": "auto"}


def switching(rng, frames, share):
    """Whether each pixel has switched by each frame. This share does, away from the ends."""
    margin = min(5, frames // 3)
    when = rng.integers(margin, frames - margin - 1, SHAPE)
    return (np.arange(frames)[:, None, None] > when) & (rng.random(SHAPE) < share)


def assert_judged(splitbox, cases, **options):
    """A case is a stack, its options, and which of its pixels switch."""
    results = splitbox.each("switchtime", [(c[0], c[1] | AUTO) for c in cases.values()], **options)
    for (name, (*_, switches)), found in zip(cases.items(), results):
        kept = found["switch"] >= 0
        assert (kept & switches).sum() >= 0.99 * switches.sum(), name
        assert (kept & ~switches).sum() <= 0.01 * (~switches).sum(), name
        np.testing.assert_array_equal(kept, abs(found["height"]) >= found["threshold"], str(name))
    return results


def test_any_share_of_the_pixels_may_switch(splitbox):
    rng, cases = np.random.default_rng(1), {}
    rules = {
        5: {"half-width": 1},
        8: {"half-width": 1, "polarity": "either"},
        9: {"half-width": 2, "edge": "nearest"},
        20: {"kernel": "zero"},
        40: {},
        60: {"polarity": "either", "edge": "nearest"},
        65: {"half-width": 3},
        400: {"half-width": 20, "edge": "nearest"},
    }
    for frames, options in rules.items():
        for share, noise in [(0, 20), (0.05, 2), (0.5, 300), (1, 20)]:
            dark = switching(rng, frames, share)
            stack = 10000 + noise * (rng.standard_normal(dark.shape) - 12 * dark)
            cases[frames, share] = stack.astype("u2"), options, dark[-1]
    assert_judged(splitbox, cases)


def test_the_threshold_of_white_noise_is_the_normal_quantile(splitbox):
    # One pixel in 1000 passes at any of 200 frames: that is 4.42 standard deviations.
    stack = np.random.default_rng(2).normal(0, 7, (200, *SHAPE))
    (found,) = splitbox.each("switchtime", [(stack, AUTO | {"half-width": 1})])
    assert (found["threshold"] == read_attributes("out0.h5")["min_height"]).all()
    assert found["threshold"][0, 0] == pytest.approx(4.42 * 7 * np.sqrt(2), rel=0.01)


@pytest.mark.parametrize("frames", [40, 300])
def test_kinds_of_noise(splitbox, frames):
    rng = np.random.default_rng(frames)
    dark, time = switching(rng, frames, 0.5), np.linspace(0, 1, frames)[:, None, None]
    white, light = rng.standard_normal(dark.shape), 1000 * 30 ** rng.random(SHAPE)
    stacks = {
        "shot noise in uneven light": rng.poisson(light * (1 - 0.3 * dark)),
        "few photons": rng.poisson(0.5 + 30 * (dark[-1] & ~dark)),
        "less than a count": np.round(100 - 5 * dark + 0.2 * white).astype("u1"),
        "heavy tails": rng.laplace(0, 1, dark.shape) - 15 * dark,
        "noisy pixels": white * np.where(light > 25000, 4, 1) - 40 * dark,
        "steps of all heights": white - light / 100 * dark,
        "slow steps": white - 20 * ndimage.gaussian_filter1d(1.0 * dark, 2, 0),
        "back again": (white - 10 * np.r_[dark, dark[::-1]][::2]),
        "slow noise": signal.lfilter([1], [1, -0.6], white, 0) - 15 * dark,
        "bleaching": rng.poisson(1e4 * np.exp(-time / 3) * (1 - 0.3 * dark)),
        "flicker": (100 - 20 * dark) * rng.normal(1, 0.01, time.shape) + 0.3 * white,
        "a blank background": (white - 10 * dark) * dark[-1],
        "no noise": (light * (1 - 0.3 * dark)).astype("f4"),
        "no noise in one bit": ~dark,
    }
    cases = {name: (stack, {}, dark[-1]) for name, stack in stacks.items()}
    cases["constant"] = np.full(dark.shape, 7, "u1"), {}, np.zeros(SHAPE, bool)
    assert_judged(splitbox, cases)


def test_few_frames_in_very_uneven_light(splitbox):
    rng, cases = np.random.default_rng(5), {}
    y, x = np.indices(SHAPE)
    beam = 1000 + 3e4 * np.exp(-((y - 28) ** 2 + (x - 32) ** 2) / 60)
    for frames in (5, 7, 9):
        for share in (0, 0.5, 1):
            dark = switching(rng, frames, share)
            white, left = rng.standard_normal(dark.shape), 1 - 0.4 * dark
            light = 1000 * 1000 ** rng.random(SHAPE) * left
            stacks = {
                "shot noise": rng.poisson(light),
                "a camera with an offset": 500 + 3 * white + 2 * rng.poisson(beam * left),
                "flicker of each pixel": light * (1 + 0.02 * white),
            }
            for name, stack in stacks.items():
                cases[name, frames, share] = stack, {"half-width": 1}, dark[-1]
    assert_judged(splitbox, cases)


def looping(rng, frames, jumps, share):
    """Whether each pixel is dark. This share of them jump once in each part of the stack."""
    time = np.arange(frames)[:, None, None]
    edges = np.linspace(1, frames - 1, jumps + 1).astype(int)
    passed = sum(time > rng.integers(a, b - 1, SHAPE) for a, b in zip(edges, edges[1:]))
    return (passed % 2 == 1) & (rng.random(SHAPE) < share)


def test_pixels_may_switch_back(splitbox):
    rng, cases = np.random.default_rng(7), {}
    for frames, jumps, width in [(9, 2, 1), (17, 2, 1), (17, 2, 2), (24, 4, 2), (60, 5, 3)]:
        options = {"half-width": width, "edge": "nearest"}
        for share in (0.1, 0.5, 1):
            dark = looping(rng, frames, jumps, share)
            stacks = {
                "white": rng.normal(1000 - 200 * dark, 20),
                "shot noise": rng.poisson(1000 * 30 ** rng.random(SHAPE) * (1 - 0.4 * dark)),
                "no noise": 0.5 - 0.3 * dark,
            }
            for name, stack in stacks.items():
                cases[name, frames, width, share] = stack, options, dark.any(0)
    assert_judged(splitbox, cases)


def test_jumps_of_the_light_do_not_raise_the_thresholds(splitbox):
    rng, cases = np.random.default_rng(8), []
    gains = [
        (0, 0),
        (0, 0.9),
        (0, 0.97),
        (-1, 1.1),
        (np.s_[4:], 1.1),
        (3, 0),
        (np.s_[:2, :20], 0.8),
    ]
    for frames, width in [(9, 2), (20, 1), (100, 5)]:
        steady = rng.normal(2000 - 200 * switching(rng, frames, 0.5), 20)
        for where, gain in [(0, 1), *gains]:
            stack = steady.copy()
            stack[where] *= gain
            cases.append((stack, AUTO | {"half-width": width, "edge": "nearest"}))
    results = splitbox.each("switchtime", cases)
    thresholds = np.reshape([np.median(found["threshold"]) for found in results], (3, -1))
    np.testing.assert_allclose(thresholds / thresholds[:, :1], 1, atol=0.12)


def test_spikes_and_whole_numbers_in_floats_are_noise(splitbox):
    rng = np.random.default_rng(9)
    dark = switching(rng, 60, 0.5)
    white, rays = rng.standard_normal(dark.shape), rng.random(dark.shape) < 1e-3
    rays[[0, -1]] = False
    cases = {
        "cosmic rays": (white - 10 * dark + 250 * (rays & ~dark[-1]), {}, dark[-1]),
        "counts": (np.round(0.2 * white - 5 * dark), {"half-width": 3}, dark[-1]),
    }
    assert_judged(splitbox, cases)


def test_each_doubt_has_its_warning(splitbox):
    rng = np.random.default_rng(10)
    dark = switching(rng, 40, 0.5)
    white, time = rng.standard_normal(dark.shape), np.arange(40)[:, None, None]
    stacks = {
        "far above the noise": white - 10 * looping(rng, 40, 9, 1),
        "smooth the frames first": white - 4 * dark,
        "jumps in brightness after frame 2;": white - 10 * dark + 6 * (time > 2),
    }
    clear = [white, white - 10 * dark, white - 10 * looping(rng, 40, 2, 1)]
    for words, stack in [*stacks.items(), *((None, stack) for stack in clear)]:
        np.save("a.npy", stack)
        line = ["a.npy", "--min-height=auto", "--half-width=1", "--overwrite", "-o", "b.h5"]
        done = splitbox.attempt("switchtime", *line)
        assert done.returncode == 0
        assert words in done.stderr if words else "warning" not in done.stderr, words


def test_steps_that_are_lost_to_few_frames_are_warned_of(splitbox):
    rng = np.random.default_rng(6)
    dark, noise = switching(rng, 6, 0.5), 6 ** rng.random(SHAPE)
    np.save("a.npy", noise * (rng.standard_normal(dark.shape) - 12 * dark))
    done = splitbox.attempt(
        "switchtime", "a.npy", "--min-height=auto", "--half-width=1", "-o", "b.h5"
    )
    assert done.returncode == 0
    assert "6 frames show the noise of each pixel only roughly" in done.stderr


def test_ranks_threads_and_bands_change_nothing(splitbox):
    rng = np.random.default_rng(3)
    dark = switching(rng, 90, 0.5)
    stack = rng.poisson(1000 * 30 ** rng.random(SHAPE) * (1 - 0.3 * dark)).astype("f4")
    cases = [(stack, AUTO), (np.asfortranarray(stack[::-1]), AUTO | {"select": "::-1"})]
    alone, _ = splitbox.each("switchtime", cases, env={"OMP_NUM_THREADS": "3"})
    together = splitbox.each("switchtime", cases, "--memory=100K", ranks=3)
    assert "bands of rows" in splitbox.summaries
    for found in together:
        np.testing.assert_equal(found, alone)


def test_a_stack_that_hides_its_noise_is_warned_of(splitbox):
    rng = np.random.default_rng(4)
    blinks = (np.arange(80)[:, None, None] + rng.integers(0, 20, SHAPE)) // 10 % 2
    np.save("a.npy", rng.normal(10 * blinks))
    line = ["switchtime", "a.npy", "--min-height=auto", "--edge=nearest", "-o"]
    blinking = splitbox.attempt(*line, "blinking.h5", ranks=2)
    assert len(re.findall("warning: .* switch back and forth", blinking.stderr)) == 1
    short = splitbox.attempt(*line, "short.h5", "--select=:4")
    assert "needs 5 frames to measure the noise, so Otsu's" in short.stderr
    assert (blinking.returncode, short.returncode) == (0, 0)


def test_single_photons_are_warned_of(splitbox):
    rng = np.random.default_rng(7)
    np.save("photons.npy", rng.poisson(0.05, (40, *SHAPE)).astype("u1"))
    np.save("clean.npy", (5 - switching(rng, 40, 0.5)).astype("u1"))
    line = ["--min-height=auto", "--half-width=1", "-o", "out.h5", "--overwrite"]
    assert "single blips" in splitbox.attempt("switchtime", "photons.npy", *line).stderr
    assert splitbox.attempt("switchtime", "clean.npy", *line).stderr == ""
