"""Sizes at which 32-bit indices, counts and work areas go wrong."""

import json
import os
import shutil

import h5py
import numpy as np
import pytest

from harness import TRANSPORTS, Case, assert_close, four_ways, random

pytestmark = [pytest.mark.large, pytest.mark.xdist_group("large")]
GIB = 2**30


def require(memory=0, disk=0):
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") < memory:
        pytest.skip(f"needs {memory // GIB} GiB of memory")
    if shutil.disk_usage(".").free < disk:
        pytest.skip(f"needs {disk // GIB} GiB of disk")


def bench(splitbox, *arguments, ranks=1):
    """The benchmark compares every mode with a known spectrum, and the way back with the field."""
    result = json.loads(splitbox("bench", "fft", "--json", "--repeat=1", *arguments, ranks=ranks))
    assert 0 < result["error"] < 1e-5
    return result


def test_64_planes_on_53_ranks(splitbox):
    splitbox.check(four_ways((64, 20, 12)), ranks=53)


def test_more_than_2_31_elements_from_file_to_file(splitbox):
    require(memory=14 * GIB, disk=12 * GIB)
    side = 1300
    points = {(0, 0, 1): 3, (700, 11, 1299): 100, (1299, 1298, 5): 201}
    field = np.lib.format.open_memmap("points.npy", "w+", np.uint8, (side,) * 3)
    for position, value in points.items():
        field[position] = value
    field.flush()
    del field
    splitbox("fft", "points.npy", "-o", "modes.h5", "--real")

    ky, kz = np.ogrid[:side, : side // 2 + 1]
    with h5py.File("modes.h5", "r") as file:
        for kx in (0, 317, 635, 1299):
            right = sum(
                value * np.exp(-2j * np.pi * ((kx * x + ky * y + kz * z) % side) / side)
                for (x, y, z), value in points.items()
            )
            assert_close(file["spectrum"][kx], right, "single", kx)


def test_more_than_2_31_bytes_on_each_of_two_ranks(splitbox):
    require(memory=14 * GIB)
    assert bench(splitbox, "--shape=1024,1024,520", ranks=2)["peak_bytes"] > 2 * 2**31


@pytest.mark.gpu
@pytest.mark.parametrize("shape", ["1300,1300,1300", "2048,1024,1024"])
def test_more_than_2_31_complex_elements(splitbox, shape):
    assert bench(splitbox, f"--shape={shape}")["peak_bytes"] >= 8 * 2**31


@pytest.mark.gpu
@pytest.mark.parametrize("transport", [name for name in TRANSPORTS if name != "nccl"])
def test_more_than_2_31_elements_on_each_of_two_ranks(splitbox, transport):
    """On one GPU, NCCL would send all of it through a socket."""
    splitbox.require_transport(transport)
    bench(splitbox, "--shape=2048,2048,1080", "--real", f"--transport={transport}", ranks=2)


@pytest.mark.gpu
@pytest.mark.parametrize("side", [1023, 1021])
def test_work_area_stays_within_the_budget(splitbox, side):
    result = bench(splitbox, f"--shape={side},{side},{side}", "--real", "--memory=4200M")
    assert 4 * side**3 < result["peak_bytes"] <= 4200 * 2**20


@pytest.mark.gpu
@pytest.mark.parametrize(
    "arguments",
    [
        "21503,9",
        "12289,37",
        "16383,5 --precision=double",
        "1601,1153 --precision=double",
        "362,362,362 --precision=double",
        "32984,12",
        "5,29016",
        "5,14490 --precision=double",
        "5,14398",
        "5,14401",
        "5,28796 --real",
        "899,961,1922 --real --precision=double",
        "1297,1297,1297",
    ],
)
def test_large_primes_at_the_limits_of_shared_memory(splitbox, arguments):
    error = bench(splitbox, "--shape", *arguments.split())["error"]
    assert error < (1e-14 if "double" in arguments else 2e-6)


def test_real_line_of_twice_a_prime_above_2_23(splitbox):
    assert bench(splitbox, "--shape=16777234", "--real", ranks=2)["error"] < 2e-6


@pytest.mark.gpu
@pytest.mark.parametrize(("length", "ranks"), [(100_000_007, 1), (2**32 + 2**26, 2)])
def test_real_lines_that_are_split_on_a_gpu(splitbox, length, ranks):
    assert bench(splitbox, f"--shape={length}", "--real", ranks=ranks)["error"] < 2e-6


def test_image_of_8192_squared(splitbox):
    require(memory=8 * GIB, disk=2 * GIB)
    splitbox.check([Case(random((8192, 8192), "f4"))], ranks=4)
