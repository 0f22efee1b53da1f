"""VDIF in both directions, against baseband."""

import struct
from pathlib import Path

import h5py
import numpy as np
import pytest

from geometry import converting, save_dataset, warnings_of
from harness import random, read, read_attributes

vdif = pytest.importorskip("baseband.vdif")
samples = pytest.importorskip("baseband.data")
Time = pytest.importorskip("astropy.time").Time
u = pytest.importorskip("astropy.units")
iers = pytest.importorskip("astropy.utils.iers")
iers.conf.auto_download = False
iers.conf.auto_max_age = None

LEVELS = np.array([-3.316505, -1, 1, 3.316505], "f4")
START = "2017-04-11T02:30:00"


def frames(
    threads=(0, 1), sets=9, per_second=4, first=2, payload=16, legacy=False, word3=0, word2=0
):
    """A list of frames with random samples, and with the threads of each set in a random order."""
    rng = np.random.default_rng(sets)
    size = payload + (16 if legacy else 32)
    made = []
    for index in range(first, first + sets):
        for thread in rng.permutation(threads):
            second, number = divmod(index, per_second)
            words = [legacy << 30 | 100 + second, 30 << 24 | number, 1 << 29 | size // 8 | word2]
            header = struct.pack("<4I", *words, (1 << 26 | int(thread) << 16) ^ word3)
            made.append(header.ljust(size - payload, b"\0") + rng.bytes(payload))
    return made


def save(path, parts):
    Path(path).write_bytes(b"".join(parts))
    return path


def by_baseband(path, **options):
    with vdif.open(path, "rs", squeeze=False, **options) as file:
        return file.read()[:, :, 0].T, file.sample_rate.to_value(u.MHz), file.start_time


def quantised(series):
    series = np.atleast_2d(series).astype("f8")
    sigma = series.std(axis=1, keepdims=True)
    return LEVELS[(series >= -sigma) * 1 + (series >= 0) + (series >= sigma)]


@pytest.mark.parametrize("ranks", [1, 3, 4])
def test_reading_gives_what_baseband_gives(splitbox, ranks):
    marked = frames((7, 2, 900))
    marked[4] = marked[4][:3] + b"\x80" + marked[4][4:]
    with vdif.open(
        "written.vdif", "ws", edv=1, nthread=2, nchan=1, bps=2, complex_data=False,
        samples_per_frame=4000, sample_rate=16 * u.kHz, time=Time(START),
    ) as file:  # fmt: skip
        file.write(2 * random((40_000, 2), "f4"))
    names = [
        samples.SAMPLE_VDIF,
        "written.vdif",
        save("marked.vdif", marked),
        save("legacy", frames(legacy=True)),
        save("long.vdif", frames([5], payload=40_000)),
    ]
    parts = {":": np.s_[:], "::-1,61:-3:7": np.s_[::-1, 61:-3:7], "0,::-70001": np.s_[0, ::-70001]}
    steps = [
        step
        for index, text in enumerate(parts)
        for step in converting(names, f"{index}.h5", **({"select": text} if index else {}))
    ]
    splitbox.run(steps, ranks=ranks)
    for number, name in enumerate(names):
        right, rate, _ = by_baseband(name)
        assert (right == 0).any() == (name == "marked.vdif")
        for index, part in enumerate(parts.values()):
            np.testing.assert_array_equal(read(f"out{number}.{index}.h5"), right[part], strict=True)
        assert read_attributes(f"out{number}.0.h5")["sample_rate"] == pytest.approx(rate, 1e-15)


def test_invalid_frames_get_one_warning_if_they_are_read(splitbox):
    marked = frames()
    marked[-1] = marked[-1][:3] + b"\x80" + marked[-1][4:]
    save("in.vdif", marked)
    for select, count in ("0:", 1), (":,:64", 0):
        line = "fft", "in.vdif", "--dims=1", "--select", select, "-o", "out.h5", "--overwrite"
        done = splitbox.attempt(*line, ranks=2)
        assert (done.returncode, done.stderr.count("marked invalid")) == (0, count)


def test_a_file_within_one_second_has_no_rate(splitbox):
    save("in.vdif", frames(per_second=100))
    splitbox("convert", "in.vdif", "-o", "out.h5")
    assert "sample_rate" not in read_attributes("out.h5")
    assert "VDIF, 2 x 576 float32" in splitbox("info", "in.vdif")


def test_a_rate_that_only_one_second_shows_gets_a_warning(splitbox):
    whole = frames([0], sets=21, per_second=10, first=0)
    names = [save("gap.vdif", whole[:8] + whole[10:15]), save("confirmed.vdif", whole)]
    short = [save("short.vdif", whole[:15])]
    rates = {"rate-in": 0.00064, "rate-out": 0.00032, "method": "linear"}
    steps = [
        *converting(names, **{"sample-rate": 0.00064}),
        *converting(short, "npy", **{"sample-rate": 0.00064}),
        {"command": "resample", "input": "short.vdif", "output": "series.h5", **rates},
        {"command": "fft", "input": "short.vdif", "output": "modes.h5", "dims": 1},
    ]
    warning, advice = warnings_of(splitbox, steps, ranks=2).splitlines()
    assert "confirm it with --sample-rate 0.00064 in 'splitbox convert'" in advice
    assert read_attributes("out0.h5")["sample_rate"] == 0.00064
    assert "gap.vdif: states no sample rate" in warning
    assert "shows one, 0.000512 MHz" in warning
    assert "frames are missing" in splitbox("info", "gap.vdif")


def test_no_broken_file_is_read(splitbox):
    good = frames(sets=14)
    order = "missing, repeated or out of order"
    cases = [(good[:i] + good[i + 1 :], order) for i in (0, 1, 2, 9, 24)]
    cases += [(good[:i] + good[i + 2 :], order) for i in (2, 4, 10, 24)]
    cases += [(good[:i] + good[i - 2 :], order) for i in (2, 4, 14, 28)]
    cases += [
        (good[:14] + good[16:18] + good[14:16] + good[18:], order),
        (good[:15] + good[14:15] + good[16:], "lacks thread"),
        ([*good[:15], b"\x11" * 48, *good[16:]], "at byte 720 there is no VDIF header"),
        (good[:-1], "cut short; the first 1248 bytes"),
        ([*good, good[0][:20]], "cut short; the first 1344 bytes"),
        ([good[0][:40]], "cut short within its first frame"),
        ([bytes(64)], "does not start with the header"),
        (frames(word3=1 << 31), "complex samples"),
        (frames(word3=2 << 26), "samples of 4 bits"),
        (frames(word2=3 << 24), "8 channels"),
    ]
    for parts, message in cases:
        assert message in splitbox.refuses("convert", save("in.vdif", parts), "-o", "out.h5")
    for name, message in [
        (samples.SAMPLE_MWA_VDIF, "complex samples"),
        (samples.SAMPLE_BPS1_VDIF, "samples of 1 bit"),
        (samples.SAMPLE_VLBI_VDIF, order),
    ]:
        assert message in splitbox.refuses("convert", name, "-o", "out.h5", ranks=2)


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_baseband_reads_what_resample_has_made(splitbox, ranks):
    np.save("in.npy", random((3, 1_000_001), "f4") * np.array([[1], [1e-3], [50]], "f4"))
    rates = {"rate-in": 0.624, "rate-out": 0.512}
    steps = [
        {"command": "resample", "input": "in.npy", "output": "series.h5", **rates},
        *converting(["series.h5"], "vdif", **{"start-time": "2016-12-31T23:59:59.75Z"}),
        *converting(["out0.vdif"]),
    ]
    assert "last frame is padded" in str(warnings_of(splitbox, steps, ranks=ranks))
    right = quantised(read("series.h5"))
    found, rate, start = by_baseband("out0.vdif")
    assert (rate, start.utc.isot) == (0.512, "2016-12-31T23:59:59.750000000")
    np.testing.assert_array_equal(found[:, : right.shape[1]], right)
    assert (found[:, right.shape[1] :] == 1).all()
    np.testing.assert_array_equal(read("out0.h5"), found)
    with vdif.open("out0.vdif", "rs") as file:
        assert file.header0.edv == 0
        assert 0 < found.shape[1] - right.shape[1] < file.samples_per_frame
        # 2016 ended with a leap second.
        assert file.stop_time.utc.isot.startswith("2017-01-01T00:00:00.")


def test_start_times_and_short_series(splitbox):
    times = [
        "2000-01-01T00:00",
        "2015-06-30T23:59:60.5",
        "2015-07-01 00:00:00+00:00",
        "2016-02-29T12:00:00.000125",
        "2024-12-31T23:59:59.999999Z",
    ]
    cases = [(time, 32768 * (1 + index)) for index, time in enumerate(times)]
    cases += [(START, length) for length in (5, 32768 * 2, 32768 * 3, 32768 * 4)]
    steps = []
    for index, (time, length) in enumerate(cases):
        np.save(f"{index}.npy", random((length, 1 + index % 2), "f8", index))
        options = {"start-time": time, "sample-rate": 2048, "axes": "1,0"}
        steps += converting([f"{index}.npy"], f"{index}.vdif", **options)
    splitbox.run(steps)
    for index, (time, length) in enumerate(cases):
        found, _, start = by_baseband(f"out0.{index}.vdif", sample_rate=2048 * u.MHz)
        assert abs(start - Time(time.replace(" ", "T").removesuffix("+00:00"))) < 0.1 * u.ns, time
        np.testing.assert_array_equal(found[:, :length], quantised(np.load(f"{index}.npy").T))


def test_what_cannot_be_written(splitbox):
    series = random((2, 640), "f4")
    save_dataset("in.h5", series, sample_rate=32.0)
    with h5py.File("in.h5", "a") as file:
        file.attrs["main"] = "data"
        file["bare"], file["cube"], file["complex"] = series, series[None], series + 0j
        file["nan"] = np.where(np.arange(640) == 600, np.nan, series)
    timed = f"--start-time={START}"
    for arguments, message in [
        (["in.h5"], "needs the time of the first sample"),
        (["in.h5", "--start-time=11/04/2017"], "is not a UTC time"),
        (["in.h5", timed + "+02:00"], "is not a UTC time"),
        (["in.h5", "--start-time=2017-02-29T00:00"], "does not exist"),
        (["in.h5", "--start-time=2017-12-31T23:59:60"], "is not a leap second"),
        (["in.h5", "--start-time=2032-01-01T00:00"], "outside the years"),
        (["in.h5", timed + ".0000001"], "or a multiple of 1/1000 s"),
        (["in.h5", timed, "--sample-rate=0.0441"], "no whole number of VDIF frames"),
        (["in.h5", timed, "--select=:,::2"], "may not hold after --select"),
        (["in.h5", timed, "--dtype=int8"], "leave out --dtype"),
        (["in.h5:/bare", timed], "give --sample-rate"),
        (["in.h5:/cube", timed], "VDIF takes real"),
        (["in.h5:/complex", timed], "VDIF takes real"),
        (["in.h5:/nan", timed, "--sample-rate=0.00064"], "[0, 600]"),
    ]:
        assert message in splitbox.refuses("convert", *arguments, "-o", "out.vdif")
    assert "only for a .vdif" in splitbox.refuses("convert", "in.h5", timed, "-o", "out.npy")
    np.save("offset.npy", series + 5)
    steps = converting(["offset.npy"], "vdif", **{"start-time": START, "sample-rate": 32})
    assert "thresholds around 0 keep little" in str(warnings_of(splitbox, steps))
