"""The benchmarks report what they should. Nothing here depends on how long anything takes."""

import json
import os

import pytest


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    "options", [[], ["--real"], ["--dims=1"], ["--dims=2", "--real", "--precision=double"]]
)
def test_json(splitbox, ranks, options):
    line = ["bench", "fft", "--shape=12,10,9", "--repeat=3", "--json", "--io=.", *options]
    result = json.loads(splitbox(*line, ranks=ranks))
    assert 0 < result.pop("min_ms") <= result.pop("median_ms") <= result.pop("max_ms")
    assert 0 < result.pop("error") < (1e-12 if "--precision=double" in options else 1e-5)
    assert result.pop("peak_bytes") >= 12 * 10 * 9 * 4 / ranks
    assert result.pop("write_ms") > 0
    assert result.pop("read_ms") > 0

    exchanges = ranks > 1 and not any("--dims" in option for option in options)
    assert (result.pop("exchange_ms") > 0) == exchanges
    automatic = {"cpu": "direct", "gpu": "peer"}[splitbox.device]
    assert result == {
        "command": "fft",
        "shape": [12, 10, 9],
        "nodes": 1,
        "ranks": ranks,
        "device": splitbox.device,
        "transport": (splitbox.transport or automatic) if exchanges else "none",
    }
    assert os.listdir() == []


def test_text(splitbox):
    report = splitbox("bench", "fft", "--shape=16,16", ranks=2)
    assert report.startswith(f"fft: 16 x 16 on {splitbox.device}")
    assert report.count("in 10 runs") == 1


STACK_BENCHMARKS = [
    "switchtime --shape=40,6,8 --polarity=either --kernel=zero",
    "switchtime --shape=7,5,3 --half-width=9 --edge=nearest",
    "sobel --shape=4,20,33 --magnitude=l2 --dtype=uint8 --scale=20",
    "smooth --shape=50,40",
    "shift --shape=3,30,40 --interp=cubic",
    "patches --shape=30,20,3 --stride=2 --radius=2 --border=drop",
    "patches --shape=4,14,15,2",
    "watershed --shape=200,150 --invert",
    "watershed --shape=4,90,100",
    "psf --shape=200,300 --size=7,5 --grid=2,3",
    "blur --shape=3,90,260",
    "deblur --shape=3,50,40 --size=5,9 --grid=3,2 --iterations=2",
]


@pytest.mark.parametrize("line", STACK_BENCHMARKS)
def test_stack_commands_are_checked(splitbox, line):
    result = json.loads(splitbox("bench", *line.split(), "--repeat=1", "--json", "--io=.", ranks=3))
    assert 0 <= result["error"] < 1e-6
    assert min(result[key] for key in ("median_ms", "peak_bytes", "read_ms", "write_ms")) > 0
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("options", "rate", "work"),
    [("--motions=affine", "frames_per_second", 3), ("--subset=31", "points_per_second", 3 * 196)],
)
def test_dic_is_checked_in_pixels(splitbox, options, rate, work):
    result = json.loads(splitbox("bench", "dic", "--shape=3,100,100", options, "--json", ranks=2))
    assert 0 < result["error"] < 0.003
    assert result[rate] == pytest.approx(1e3 * work / result["median_ms"], 1e-4)


TABLE_BENCHMARKS = [
    "resample --shape=234,257",
    "resample --shape=3,6,16 --rate-in=2 --rate-out=3",
    "resample --shape=3,5,17 --rate-in=3 --rate-out=2 --method=linear",
    "elementop --shape=500,7",
    "lingo --shape=50,5000 --min-similarity=0.3",
]


@pytest.mark.parametrize("line", TABLE_BENCHMARKS)
def test_table_commands_are_checked(splitbox, line):
    result = json.loads(splitbox("bench", *line.split(), "--repeat=1", "--json", ranks=3))
    assert 0 <= result["error"] < 1e-6
    if line == TABLE_BENCHMARKS[0]:
        assert result["real_time"] == pytest.approx(234 * 512 / 2496e3 / result["median_ms"], 1e-4)
    if "lingo" in line:
        assert result["pairs_per_second"] == pytest.approx(250000e3 / result["median_ms"], 1e-4)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    "line",
    [
        "filter --shape=24,20,16 --gaussian=1.5",
        "power --shape=24,20,16",
        "perturb --shape=24,20,16 --lpt=2",
        "ics --shape=24,20,16 --lpt=2 --filter=sharp-k",
        "ics --hires-dim=24,20,16 --fields=lowres --paired",
    ],
)
def test_other_commands(splitbox, line, ranks):
    words = line.split()
    result = json.loads(splitbox("bench", *words, "--repeat=2", "--json", "--io=.", ranks=ranks))
    assert (result["command"], result["shape"]) == (words[0], [24, 20, 16])
    assert 0 < result["error"] < 1e-5
    assert min(result["median_ms"], result["write_ms"], result["read_ms"]) > 0
    assert os.listdir() == []


def test_a_result_that_cannot_be_checked_says_so(splitbox):
    line = ["bench", "ics", "--hires-dim=10", "--fields=lowres", "--json"]
    assert json.loads(splitbox(*line))["error"] is None


@pytest.mark.parametrize("option", ["--size=3", "--save-molecules=saved.smi"])
def test_an_option_of_another_benchmark_is_refused(splitbox, option):
    message = splitbox.refuses("bench", "sobel", "--shape=1,8,8", option)
    assert f"{option.partition('=')[0]}: is only for" in message
