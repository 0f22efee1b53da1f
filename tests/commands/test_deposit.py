"""Catalogues on a grid, against SciPy's B-splines and the shot noise of Poisson points."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

from clouds import ORDERS, density
from harness import RANKS, assert_close, read, read_all, read_attributes

GRIDS = {1: [1, 1], 2: [1, 2], 3: [3, 1], 4: [2, 2], 5: [1, 5]}


def deposit(splitbox, cases, **options):
    return [found["density"] for found in splitbox.each("deposit", cases, **options)]


def random_case(rng, ranks):
    """The grid may be narrower than a cloud, and have fewer planes than there are ranks."""
    count, box_len = int(rng.choice([1, 3, 700, 5000])), 10 ** rng.uniform(-3, 4)
    options = {
        "dim": int(rng.choice([2, 3, 4, 7, 10, 13])),
        "box-len": box_len,
        "scheme": str(rng.choice(list(ORDERS))),
        "deconvolve": bool(rng.integers(2)),
        "interlace": bool(rng.integers(2)),
    }
    if rng.integers(2):
        options["process-grid"] = GRIDS[ranks]
    if rng.integers(2):
        options["weights"] = rng.uniform(-0.3 * (count > 3), 1, count).astype(
            rng.choice(["f4", "f8"])
        )
    return (box_len * rng.uniform(-2, 3, (count, 3))).astype(rng.choice(["f4", "f8"])), options


@pytest.mark.parametrize("ranks", RANKS)
def test_random_catalogues(splitbox, ranks):
    rng = np.random.default_rng(ranks)
    cases = [random_case(rng, ranks) for _ in range(14)]
    for (positions, options), found in zip(cases, deposit(splitbox, cases, ranks=ranks)):
        assert found.dtype == np.float32
        assert_close(1.0 + found, 1 + density(positions, options), "single", options)
    for index, (positions, options) in enumerate(cases):
        weights = options.get("weights", np.ones(len(positions))).astype(float)
        noise = options["box-len"] ** 3 * (weights**2).sum() / weights.sum() ** 2
        assert read_attributes(f"out{index}.h5")["shot_noise"] == pytest.approx(noise, 1e-9)


def test_no_bit_depends_on_ranks_threads_memory_or_order(splitbox):
    """Most particles lie in one cell, so one rank receives far more than its buffers hold."""
    rng = np.random.default_rng(0)
    positions = np.r_[rng.random((8000, 3)), rng.normal(0.98, 0.004, (62000, 3))]
    weights, results = rng.lognormal(0, 3, len(positions)), []
    options = {"dim": 45, "box-len": 1, "scheme": "tsc", "weights": weights}
    for ranks, changes in (1, {}), (3, {"host-memory": "6M"}), (4, {"process-grid": [2, 2]}):
        order = rng.permutation(len(positions))
        case = positions[order], options | changes | {"weights": weights[order]}
        (found,) = deposit(splitbox, [case], ranks=ranks, env={"OMP_NUM_THREADS": str(5 - ranks)})
        results.append((found.tobytes(), read_attributes("out0.h5")["shot_noise"]))
    assert results[0] == results[1] == results[2]
    assert np.allclose(found, density(positions, options), 2e-7, 2e-7)


def test_a_nearly_uniform_lattice_keeps_its_contrast(splitbox):
    """Single precision could not even hold these displacements."""
    n, box_len = 24, 30000
    lattice = np.indices((n, n, n)).reshape(3, -1).T * (box_len / n)
    positions = lattice + np.random.default_rng(1).normal(0, 1e-5 * box_len / n, lattice.shape)
    options = {"dim": n, "box-len": box_len}
    ties = lattice * 1.1, {"dim": n // 2, "box-len": box_len * 1.1, "scheme": "ngp"}
    found, of_ties = deposit(splitbox, [(positions, options), ties], ranks=2)
    right = density(positions, options)
    assert abs(found - right).max() < 1e-4 * right.std()
    assert not of_ties.any()


def test_poisson_points_give_their_shot_noise_up_to_nyquist(splitbox):
    n, count = 32, 40000
    np.save("points.npy", 200 * np.random.default_rng(2).random((count, 3)))
    common = {"command": "deposit", "input": "points.npy", "dim": n, "box-len": 200}
    common |= {"deconvolve": True, "length-unit": "Mpc", "temporary": True}
    steps = []
    for name, interlace in ("cic", False), ("tsc", True), ("pcs", True):
        steps.append(common | {"scheme": name, "interlace": interlace, "output": f"{name}_grid.h5"})
        steps.append({"command": "power", "input": f"{name}_grid.h5", "output": f"{name}.h5"})
    splitbox.run(steps, ranks=3)
    for name in "tsc", "pcs":
        found = read_all(f"{name}.h5")
        assert found["k"][-1] == pytest.approx(np.pi * n / 200, 0.01)
        deviations = (found["power"] * count / 200**3 - 1) / np.sqrt(2 / found["modes"])
        assert abs(deviations).max() < 3
    assert read("cic.h5")[-1] > 1.25 * 200**3 / count
    assert read_attributes("pcs.h5")["length_unit"] == b"Mpc"


def test_text_selections_and_recorded_boxes(splitbox):
    rng = np.random.default_rng(3)
    table, weights = 20 * rng.random((3000, 5)), rng.integers(1, 9, 3000)
    np.savetxt("halos.txt", table, header="id x y z m")
    np.savetxt("weights.txt", weights)
    with h5py.File("halos.h5", "w") as file:
        file["positions"] = table[:, :3]
        file.attrs.update(box_len=20, length_unit="Mpc/h")
    text = {"input": "halos.txt", "select": "100::2,1:4", "weights": "weights.txt", "box-len": 20}
    steps = [text | {"output": "a.h5"}, {"input": "halos.h5", "output": "b.h5"}]
    splitbox.run([step | {"command": "deposit", "dim": 6} for step in steps], ranks=3)
    options = {"dim": 6, "box-len": 20}
    right = density(table[100::2, 1:4], options | {"weights": weights[100::2]})
    assert_close(read("a.h5"), right, "single")
    assert_close(read("b.h5"), density(table[:, :3], options), "single")
    assert read_attributes("a.h5")["particles"] == 1450
    assert "length_unit" not in read_attributes("a.h5")
    assert read_attributes("b.h5")["length_unit"] == b"Mpc/h"


def test_a_header_gives_the_order_of_the_columns(splitbox):
    points = np.random.default_rng(6).random((40, 3))
    table = np.c_[points, np.arange(40)]
    # The header, the columns of `table` below it, the selection, and the columns read as x, y, z.
    cases = [
        ("z,y,x", [2, 1, 0], ":", [0, 1, 2]),
        ("z,y,x", [2, 1, 0], ":,::-1", [0, 1, 2]),
        ("# Y [Mpc] Z [Mpc] X [Mpc]", [1, 2, 0], ":", [0, 1, 2]),
        ("id,pos_z,pos_x,pos_y", [3, 2, 0, 1], ":,1:4", [0, 1, 2]),
        (",y,x,z", [3, 1, 0, 2], ":", [0, 1, 2]),
        ("a,b,c", [2, 1, 0], ":", [2, 1, 0]),
        ("# z = 0", [0, 1, 2], ":", [0, 1, 2]),
        ("y,x,depth", [1, 0, 2], ":", [1, 0, 2]),
    ]
    options, steps = {"dim": 5, "box-len": 1}, []
    for index, (header, columns, select, _) in enumerate(cases):
        np.savetxt(f"{index}.csv", table[:, columns], "%.17g", ",", header=header, comments="")
        names = {"input": f"{index}.csv", "select": select, "output": f"{index}.h5"}
        steps.append({"command": "deposit"} | names | options)
    Path("steps.yml").write_text(yaml.safe_dump(steps))
    (warning,) = splitbox.attempt("run", "steps.yml", ranks=2).stderr.splitlines()
    assert "its columns 'y', 'x', 'depth' are read as 'x y z'" in warning
    for index, (header, _, _, read_as) in enumerate(cases):
        assert_close(read(f"{index}.h5"), density(table[:, read_as], options), "single", header)
    np.savetxt("title.txt", points, header="positions (z, y, x) of the halos")
    line = "deposit", "title.txt", "--dim=5", "--box-len=1", "-o", "out.h5"
    assert "suggests another order of columns" in splitbox.refuses(*line)


def test_doubtful_input_is_warned_of(splitbox):
    np.save("a.npy", 100 * np.random.default_rng(4).random((2000, 3)))
    np.save("tiny.npy", np.r_[1e-20, np.ones(1999)])
    steps = ["box-len: 100", "box-len: 68", "box-len: 147", "box-len: 100, weights: tiny.npy"]
    Path("steps.yml").write_text(
        "".join(
            f"- {{command: deposit, input: a.npy, dim: 4, output: {i}.h5, {step}}}\n"
            for i, step in enumerate(steps)
        )
    )
    done = splitbox.attempt("run", "steps.yml", ranks=2)
    wrapped, partial, lost = re.findall("splitbox: warning: (.*)", done.stderr)
    assert "wrapped into a box of length 68" in wrapped
    assert "only a part of a box of length 147" in partial
    assert re.match("tiny.npy: some weights .* may be lost", lost)


def test_bad_input(splitbox):
    good = np.random.default_rng(5).random((50, 3))
    arrays = {"good": good, "columns": good.T, "short": np.ones(49), "zero": np.zeros(50)}
    arrays |= {"cancel": np.r_[np.ones(25), -np.ones(25)], "huge": np.full(50, 1e308)}
    for name, value in ("nan", np.nan), ("far", 1e30):
        arrays[name] = good.copy()
        arrays[name][47, 1] = value
    arrays["nan_weight"] = arrays["nan"][:, 1]
    for name, array in arrays.items():
        np.save(name, array)

    def refusal(name, *arguments):
        return splitbox.refuses("deposit", name, "--dim=4", *arguments, "-o", "out.h5", ranks=2)

    assert "give --box-len" in refusal("good.npy")
    for name, option, cause in [
        ("nan.npy", "--quiet", "has a NaN at [47, 1]"),
        ("far.npy", "--quiet", "1e+30 boxes away"),
        ("columns.npy", "--quiet", "is 3 x 50, and deposit needs a row of x, y and z"),
        ("good.npy", "--weights=short.npy", "one weight for each of the 50 particles"),
        ("good.npy", "--weights=good.npy", "--select :,K' saves its column K"),
        ("good.npy", "--weights=nan_weight.npy", "has a NaN at [47]"),
        ("good.npy", "--weights=zero.npy", "add up to 0"),
        ("good.npy", "--weights=cancel.npy", "add up to 0"),
        ("good.npy", "--weights=huge.npy", "too large"),
        ("good.npy", "--redshift-space", "is a catalogue"),
    ]:
        assert cause in refusal(name, "--box-len=1", option)
    line = "deposit", "good.npy", "--dim=60000", "--box-len=1", "-o", "out.h5"
    assert "--host-memory" in splitbox.refuses(*line)
