"""resample against SciPy, NumPy and tones."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy import signal

from harness import RANKS, assert_close, random, read, read_attributes

SWARM = {"rate-in": 2496, "rate-out": 2048, "band-start": 150}


def interpolate(series, ratio, method):
    before, past = np.divmod(
        np.arange(int(len(series) / ratio)) * ratio.numerator, ratio.denominator
    )
    fraction, after = past / ratio.denominator, np.minimum(before + 1, len(series) - 1)
    if method == "nearest":
        return series[np.minimum(np.rint(before + fraction).astype(int), len(series) - 1)]
    return series[before] + fraction * (series[after] - series[before])


def resample_stream(stream, options):
    rate, out, start = (
        Fraction(str(options.get(k, 0))) for k in ("rate-in", "rate-out", "band-start")
    )
    series, grain = stream.astype("c16" if stream.ndim == 2 else "f8"), 32768
    if stream.ndim == 2:
        spectra = series[:, : options.get("used-channels")]
        grain = 2 * (spectra.shape[1] // 2 * 2)
        series = np.fft.irfft(spectra, grain).ravel()
    count, method = int(len(series) * out / rate), options.get("method", "fourier")
    if method != "fourier" and not start:
        return interpolate(series, rate / out, method)
    if method != "fourier":
        series, rate, grain = interpolate(series, rate / out / 2, method), 2 * out, 4096

    whole = (n for n in itertools.count(grain, grain) if n * out % rate == n * start % rate == 0)
    n = options.get("block") or next(whole)
    m, k = int(n * out / rate), int(n * start / rate)
    blocks = np.pad(series, (0, -len(series) % n)).reshape(-1, n)
    if start:
        return (np.fft.irfft(np.fft.rfft(blocks)[:, k : k + m // 2 + 1], m) * m / n).ravel()[:count]
    return signal.resample(blocks, m, axis=1).ravel()[:count]


def verify(splitbox, cases, *arguments, **launch):
    results = splitbox.each("resample", cases, *arguments, **launch)
    for (array, options), found in zip(cases, results):
        has_streams = array.ndim > (2 if array.dtype.kind == "c" else 1)
        right = np.array([resample_stream(s, options) for s in (array if has_streams else [array])])
        assert found["series"].dtype == np.float32
        assert_close(
            found["series"], right if has_streams else right[0], "single", (array.shape, options)
        )
    return [found["series"] for found in results]


def random_case(rng, seed):
    rate, out = [(39, 32), (3, 5), (4, 6), (7, 7), (4.8, 4.41), (5, 1), (2, 1), (1, 4)][seed % 8]
    method = str(rng.choice(["fourier", "fourier", "linear", "nearest"]))
    options = {"rate-in": rate, "rate-out": out, "method": method}
    start = {39: 3, 5: 0.5, 2: 0.5}.get(rate)
    if start and rng.integers(3):
        options["band-start"] = start
    streams = [(), (), (1,), (3,), (40,)][rng.integers(5)]
    if rng.integers(3):
        channels = int(rng.choice([2, 3, 16, 33, 21]))
        options |= {"used-channels": int(rng.choice([14, 21]))} if channels == 21 else {}
        array = random((*streams, rng.choice([3, 39, 78, 300]), channels), "c8", seed)
    else:
        array = random(
            (*streams, rng.choice([9, 1000, 4681])), rng.choice(["i1", "f4", "f8"]), seed
        )
    least = {39: 39, 3: 3, 4: 2, 7: 1, 4.8: 160, 5: 10, 2: 4, 1: 1}[rate]
    if method == "fourier" and (array.dtype.kind != "c" or rng.integers(2)):
        options["block"] = least * int(rng.choice([1, 3, 8, 33]))
    return array, options


@pytest.mark.parametrize(("ranks", "memory"), [(1, "auto"), *((ranks, "500K") for ranks in RANKS)])
def test_random_signals_and_clocks(splitbox, ranks, memory):
    rng = np.random.default_rng([ranks, len(memory)])
    verify(
        splitbox, [random_case(rng, seed) for seed in range(64)], f"--memory={memory}", ranks=ranks
    )


def test_the_same_samples_on_any_ranks(splitbox):
    spectra = random((2, 400, 272), "c8")
    spectra[..., 257:] = np.nan
    methods = ("fourier", "linear", "nearest")
    cases = [(spectra, SWARM | {"used-channels": 257, "method": method}) for method in methods]
    cases += [(random((100000,), "f4"), {"rate-in": 4096, "rate-out": 2496})]
    alone = verify(splitbox, cases)
    for ranks in RANKS[1:]:
        for found, first in zip(
            splitbox.each("resample", cases, "--memory=3M", ranks=ranks), alone
        ):
            np.testing.assert_allclose(found["series"], first, rtol=0, atol=2e-6 * abs(first).max())


def test_long_blocks_with_odd_factors(splitbox):
    """Those up to 41 are split off by a kernel of our own."""
    cases = []
    for odd, out, start in [(3, 2, 0), (5, 8, 0), (15, 4, 2), (39, 32, 3), (41, 41, 0), (43, 2, 9)]:
        block = odd << (17 - odd.bit_length() + 1)
        options = {"rate-in": odd, "rate-out": out, "band-start": start, "block": block}
        cases.append((random((2, 2 * block + 1000), "f4", odd), options))
    verify(splitbox, cases)


def test_a_tone_of_400_mhz_comes_out_at_250(splitbox):
    tone = 3 * np.cos(2 * np.pi * 400 / 2496 * np.arange(78 * 32768) + 1)
    spectra = np.pad(np.fft.rfft(tone.reshape(78, -1)), ((0, 0), (0, 15))).astype("c8")
    (found,) = verify(splitbox, [(spectra, SWARM | {"used-channels": 16385})], ranks=2)
    assert_close(found, 3 * np.cos(2 * np.pi * 250 / 2048 * np.arange(2**21) + 1), "single")
    assert f"block: {39 * 32768}\n".encode() in read_attributes("out0.h5")["parameters"]


def test_up_and_down_again(splitbox):
    np.save("a.npy", np.array([1, 2, 3, 4]))
    splitbox("resample", "a.npy", "-o", "up.h5", "--rate-in=4", "--rate-out=6", "--block=4")
    splitbox("resample", "up.h5", "-o", "down.h5", "--rate-out=4", "--block=6")
    assert read_attributes("up.h5")["sample_rate"] == 6
    np.testing.assert_allclose(read("down.h5"), [1, 2, 3, 4], 1e-6)


def test_ties_go_to_the_even_index_and_the_last_value_is_held(splitbox):
    clocks = {"rate-in": 1, "rate-out": 2}
    cases = [(np.arange(4.0), clocks | {"method": method}) for method in ("nearest", "linear")]
    cases += [(np.arange(30001.0), clocks | {"method": "nearest"})]
    nearest, linear, long = verify(splitbox, cases, ranks=3)
    assert nearest.tolist() == [0, 0, 1, 2, 2, 2, 3, 3]
    assert linear.tolist() == [0, 0.5, 1, 1.5, 2, 2.5, 3, 3]
    np.testing.assert_array_equal(long, np.rint(np.arange(60002) / 2))


@pytest.mark.parametrize("blocks", [65536, 65537])
def test_blocks_around_the_limit_of_a_cuda_grid(splitbox, blocks):
    verify(splitbox, [(random((blocks, 3), "c8"), {"rate-in": 4, "rate-out": 3})])


@pytest.mark.parametrize("place", [4087, -1])
def test_a_nan_that_no_sample_falls_on_is_refused_all_the_same(splitbox, place):
    series = np.ones(20005, "f4")
    series[place] = np.nan
    np.save("a.npy", series)
    line = ["resample", "a.npy", "--rate-in=10", "--rate-out=1", "--method=nearest", "--memory=30K"]
    assert "has a NaN" in splitbox.refuses(*line, "-o", "out.h5")


REFUSALS = {
    "column.npy --rate-in 3 --rate-out 6": "give --select :,0",
    "real.npy --rate-in 3": "needs --rate-out",
    "real.npy --rate-out 3": "needs --rate-in",
    "real.npy --rate-in 2496 --rate-out 2048 --band-start 225": "passes the input's Nyquist",
    "real.npy --rate-in 8 --rate-out 2 --band-start 2 --method linear": "use --method fourier",
    "real.npy --rate-in 2496 --rate-out 2048 --block 1000": "must be a multiple of 39",
    "real.npy --rate-in 2496 --rate-out 2048 --band-start 150 --block 39": "a multiple of 1248",
    "real.npy --rate-in 1 --rate-out 0.333333333": "give no whole block",
    "real.npy --rate-in 1.00003 --rate-out 1": "give a smaller multiple of 100003",
    "real.npy --rate-in 1 --rate-out 0.3333333333333333": "may have 12 decimals",
    "real.npy --rate-in 1000 --rate-out 1": "100 samples would give none",
    "real.npy --rate-in 3 --rate-out 2 --method linear --block 6": "--block: is only for",
    "real.npy --rate-in 3 --rate-out 2 --used-channels 5": "is real",
    "real.npy --rate-in 1e-6 --rate-out 1000 --method linear --select=0": "a time series is",
    "long.npy --rate-in 1e-6 --rate-out 200 --method linear": "and the disk has",
    "padded.npy --rate-in 3 --rate-out 2": "has 20 channels, which is not 2^k or 2^k + 1",
    "padded.npy --rate-in 3 --rate-out 2 --used-channels 21": "has only 20",
    "padded.npy --rate-in 3 --rate-out 2 --used-channels 17": "has a NaN at [5, 16]",
}


@pytest.mark.parametrize("line", REFUSALS)
def test_refusals(splitbox, line):
    padded = random((9, 20), "c8")
    padded[5, 16] = np.nan
    np.save("padded.npy", padded)
    np.save("real.npy", random((100,), "f4"))
    np.save("column.npy", np.ones((9, 1)))
    np.save("long.npy", np.zeros(10**6, "u1"))
    assert REFUSALS[line] in splitbox.refuses("resample", *line.split(), "-o", "out.h5")
