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
