"""Binned spectra, against a sum over the full spectrum with exact bins."""

import math

import h5py
import numpy as np
import pytest

from harness import RANKS, random, read_all, read_attributes

# The last five have modes exactly half-way between two bins.
SHAPES = [(16, 16, 16), (9, 9, 9), (70, 70), (2, 2), (1, 8, 5), (3, 50, 1)]
SHAPES += [(12, 8, 6), (10, 15, 4), (30, 20), (14, 21), (4, 6, 90)]


def binned(field, box_len):
    shape, longest = field.shape, max(field.shape)
    cell, common = box_len / shape[0], math.prod(shape)
    wave_numbers = np.meshgrid(
        *(np.rint(np.fft.fftfreq(n, 1 / n)).astype(int) for n in shape), indexing="ij"
    )
    squares = sum((m * (longest * common // n)) ** 2 for m, n in zip(wave_numbers, shape)).ravel()
    bins = np.array([(math.isqrt(4 * int(square)) + common) // (2 * common) for square in squares])

    def total(weights):
        return np.bincount(bins, weights)[1 : longest // 2 + 1]

    power = abs(np.fft.fftn(field.astype(float)).ravel()) ** 2 * cell**field.ndim / field.size
    k = np.sqrt(squares) / common * 2 * np.pi / (longest * cell)
    return {"power": total(power) / total(None), "k": total(k) / total(None), "modes": total(None)}


def assert_binned(path, field, box_len):
    found, right = read_all(path), binned(field, box_len)
    assert found["modes"].dtype == np.int64
    assert np.array_equal(found["modes"], right["modes"])
    np.testing.assert_allclose(found["k"], right["k"], rtol=1e-12)
    np.testing.assert_allclose(
        found["power"], right["power"], rtol=1e-5 if field.itemsize == 4 else 1e-12
    )


@pytest.mark.parametrize("ranks", RANKS)
def test_shapes_and_precisions(splitbox, ranks):
    rng = np.random.default_rng(ranks)
    shapes = [*SHAPES, (70, 71, 69), (9, 100, 40), (1024, 6, 20), (1125, 90)] + [
        tuple(rng.integers(2, 30, rng.integers(2, 4)).tolist()) for _ in range(8)
    ]
    fields = [random(shape, dtype) for shape in shapes for dtype in ("f4", "f8")]
    steps = []
    for index, field in enumerate(fields):
        np.save(f"{index}.npy", field)
        steps.append({"command": "power", "input": f"{index}.npy", "output": f"{index}.h5"})
        steps[-1] |= {"box-len": 12.5} if index % 3 or len(field) > 1000 else {"memory": "12K"}
    splitbox.run(steps, ranks=ranks)
    for step, field in zip(steps, fields):
        assert_binned(step["output"], field, step.get("box-len", len(field)))


def test_the_recorded_length_follows_a_selection(splitbox):
    field = random((2, 16, 12, 8), "f4")
    with h5py.File("a.h5", "w") as file:
        file["density"] = field
        file.attrs["box_len"] = 32.0
    for slices, part, box_len in [
        ("1", field[1], 32),
        ("0,3", field[0, 3], 24),
        ("0,:10", field[0, :10], 20),
        ("0,::2,::2,::-2", field[0, ::2, ::2, ::-2], 32),
    ]:
        splitbox("power", "a.h5", "-o", "out.h5", "--overwrite", "--select", slices)
        assert_binned("out.h5", part, box_len)
        assert read_attributes("out.h5")["box_len"] == box_len
    assert "square cells" in splitbox.refuses("power", "a.h5", "-o", "b.h5", "--select=0,::2")

    with h5py.File("a.h5", "a") as file:
        file.attrs["box_len"] = [32, 24, 16]
    assert "give --box-len" in splitbox.refuses("power", "a.h5", "-o", "b.h5", "--select=0")
    splitbox("power", "a.h5", "-o", "b.h5", "--select=0", "--box-len=32")
    assert_binned("b.h5", field[0], 32)


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        (np.ones(8), "2-D or 3-D"),
        (np.ones((2, 2, 2, 2)), "2-D or 3-D"),
        (np.ones((1, 1)), "a single cell"),
        (np.ones((4, 4), complex), "needs real numbers"),
        (np.diag([1, 1, np.inf]), "an infinity at [2, 2]"),
        (np.float32(3e38) * np.eye(8, dtype="f4"), "overflows"),
    ],
)
def test_bad_input(splitbox, field, cause):
    np.save("a.npy", field)
    assert cause in splitbox.refuses("power", "a.npy", "-o", "out.h5", ranks=3)


def test_one_selected_redshift_is_passed_on(splitbox):
    redshifts = [30 - 1.1 * i for i in range(20)]
    steps = [
        {"command": "ics", "hires-dim": 8, "lowres-dim": 4, "box-len": 30, "output": "ics.h5"},
        {"command": "perturb", "input": "ics.h5", "redshift": redshifts, "output": "all.h5"},
    ]
    cases = [
        ("power", "0", redshifts[0]),
        ("power", "-1", redshifts[-1]),
        ("power", "17,2", redshifts[17]),
        ("power", ":,1", None),
        ("convert", "3:4", redshifts[3]),
        ("sobel", "5:4:-1", redshifts[5]),
        ("convert", "3:5", redshifts[3:5]),
        ("sobel", "3:5", None),
    ]
    for index, (command, part, _) in enumerate(cases):
        steps.append(
            {"command": command, "input": "all.h5", "select": part, "output": f"{index}.h5"}
        )
    splitbox.run(steps)
    found = [read_attributes(f"{index}.h5").get("redshift") for index in range(len(cases))]
    assert [np.asarray(one).tolist() for one in found] == [right for *_, right in cases]
