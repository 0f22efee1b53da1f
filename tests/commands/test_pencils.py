"""The box commands on process grids: against NumPy, and against their own results on one rank."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

from cosmology import perturb
from harness import Case, assert_close, four_ways, random, read_all, read_attributes

GRIDS = [(1, 3), (2, 2), (3, 2), (2, 3)]
on_grids = pytest.mark.parametrize(
    ("ranks", "grid"), [pytest.param(p * q, [p, q], id=f"{p}x{q}") for p, q in GRIDS]
)


def layouts(summaries):
    return re.findall(r"layout +(.*)", summaries)


@on_grids
def test_random_boxes_equal_numpy(splitbox, ranks, grid):
    rng = np.random.default_rng(grid)
    cases = []
    for trial in range(8):
        batch = [2] if trial % 4 == 3 else []
        shape = (*batch, *rng.integers(2, rng.choice([5, 24]), 3))
        options = {"process-grid": grid, "norm": str(rng.choice(["backward", "ortho", "forward"]))}
        cases += four_ways(tuple(map(int, shape)), ("single", "double")[trial % 2], **options)
    # These have several chunks, and on a GPU they are paged.
    cases += four_ways((130, 101, 96), **{"process-grid": grid, "memory": "1M"})
    cases += four_ways((70, 256, 130), **{"process-grid": grid})
    found = layouts(splitbox.check(cases, ranks=ranks))
    assert all(f"process grid {grid[0]} x {grid[1]}" in line for line in found)
    assert all(("kept on the host" in line) == (splitbox.device == "gpu") for line in found[-8:-4])


def test_pencils_are_read_from_every_kind_of_file(splitbox):
    box = random((13, 22, 17), "f4")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("box", data=box, chunks=(4, 5, 9), compression="gzip")
    np.save("fortran.npy", np.asfortranarray(box))
    tifffile.imwrite("in.tif", box, photometric="minisblack", compression="zlib")
    Path("frames").mkdir()
    for index, frame in enumerate(box):
        tifffile.imwrite(f"frames/{index:02}.tif", frame)
    options = {"process-grid": "2,2", "real": True, "dims": 3}
    cases = []
    for name in ("in.h5", "fortran.npy", "in.tif", "frames"):
        cases += [Case(box, options | {"input": name})]
        cases += [Case(box[1:, 2::3, :-2], options | {"input": name, "select": "1:,2::3,:-2"})]
    assert all("pencils" in line for line in layouts(splitbox.check(cases, ranks=4)))

    box[9, 15, 3] = np.nan
    np.save("nan.npy", box)
    line = ("fft", "nan.npy", "-o", "nan.h5", "--process-grid=2,2")
    assert "[9, 15, 3]" in splitbox.refuses(*line, ranks=4)


def steps_of_every_box_command():
    np.save("box.npy", random((11, 14, 9), "f4"))
    np.save("kernel.npy", random((3, 9, 4), "f4"))
    np.save("density.npy", random((12, 18, 6), "f4"))
    steps = [
        {"command": "filter", "input": "box.npy", "gaussian": 1.5},
        {"command": "filter", "input": "box.npy", "convolve": "kernel.npy"},
        {"command": "power", "input": "box.npy"},
    ]
    ics = {"command": "ics", "lpt": 2, "box-len": 40, "fields": "hires_density,deltak,lowres"}
    # The ratios are whole, not whole, and one. The last leaves most ranks without a cell.
    for hires, lowres in (([12, 18, 6], 4), ([10, 20, 30], 3), (18, 7), (9, 9), (8, 1)):
        steps += [ics | {"hires-dim": hires, "lowres-dim": lowres}]
    steps += [ics | {"density": "density.npy", "lowres-dim": n} for n in (6, 10)]
    return [step | {"output": f"out{index}.h5"} for index, step in enumerate(steps)]


@on_grids
def test_results_do_not_depend_on_the_grid(splitbox, ranks, grid):
    steps = steps_of_every_box_command()
    splitbox.run(steps)
    right = [read_all(step["output"]) for step in steps]
    for memory in ["auto", "24K"][: 1 + (splitbox.device == "gpu")]:
        changes = {"process-grid": grid, "memory": memory}
        summaries = splitbox.run([step | changes for step in steps], ranks=ranks)
        assert all("pencils" in line for line in layouts(summaries))
        for step, datasets in zip(steps, right):
            found = read_all(step["output"])
            assert found.keys() == datasets.keys()
            for name, array in datasets.items():
                if array.size > 1:
                    assert_close(found[name], array, "single", (step, name))
    assert "process-grid" not in str(read_attributes("out0.h5")["parameters"])


@on_grids
def test_particles_cross_any_number_of_pencils(splitbox, ranks, grid):
    universes = [([24] * 3, 8, 60), ([10, 20, 30], 3, 40), ([16] * 3, 16, 0.5), ([18] * 3, 7, 60)]
    universes += [([16, 80, 8], 8, 300), ([8, 4, 8], 2, 30)]
    steps = []
    for index, (shape, n, box_len) in enumerate(universes):
        ics = {"command": "ics", "lpt": 2, "hires-dim": shape, "lowres-dim": n, "box-len": box_len}
        steps += [ics | {"hubble": 0.7, "omega-m": 0.25, "output": f"ics{index}.h5"}]
        moved = {"command": "perturb", "input": f"ics{index}.h5", "redshift": [0, 7]}
        steps += [moved | {"process-grid": grid, "output": f"out{index}.h5"}]
    splitbox.run(steps, ranks=ranks)
    for index, (_, _, box_len) in enumerate(universes):
        fields, found = read_all(f"ics{index}.h5"), read_all(f"out{index}.h5")
        for at, redshift in enumerate((0, 7)):
            for name, right in perturb(fields, box_len, redshift, 2, 0.7, 0.25).items():
                assert_close(found[name][at].astype(float), right, "single", (index, name))


def test_benchmarks_check_their_pencils(splitbox):
    for command, more in (("fft", "--real"), ("ics", "--lpt=2"), ("perturb", "--lpt=2")):
        line = ("bench", command, more, "--shape=24,32,40", "--repeat=1", "--process-grid=2,2")
        assert "process grid 2 x 2" in splitbox(*line, ranks=4)


@pytest.mark.parametrize(
    ("side", "ranks", "more", "layout"),
    [
        (64, 4, [], "slabs of up to 16 planes, process grid 4 x 1; every rank has work"),
        (1024, 64, [], "slabs of up to 16 planes, process grid 64 x 1; every rank has work"),
        (8, 64, [], "pencils of up to 1 plane by 1 row, process grid 8 x 8; every rank has work"),
        (8, 64, ["--process-grid=64,1"], "process grid 64 x 1; 56 ranks have nothing to do"),
        (8, 11, [], "process grid 11 x 1; 3 ranks have nothing to do"),
        (1024, 1024, [], "process grid 32 x 32; every rank has work"),
        (4096, 16384, [], "process grid 128 x 128; every rank has work"),
    ],
)
def test_the_dry_run_names_the_grid(splitbox, side, ranks, more, layout):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("box", (side,) * 3, "f4", chunks=(1, side, side))[0] = 1
    line = ("power", "in.h5", "-o", "out.h5", "--dry-run", f"--ranks={ranks}", "--memory=79G")
    assert layout in splitbox(*line, *more)


def test_a_grid_that_does_not_fit_is_refused_before_any_step(splitbox):
    np.save("box.npy", random((4, 4, 4), "f4"))
    line = ("power", "box.npy", "-o", "out.h5")
    message = splitbox.refuses(*line, "--process-grid=2,2", ranks=3)
    assert "--process-grid: 2 x 2 needs 4 ranks, and the job has 3 ranks" in message
    assert "needs two numbers" in splitbox.refuses(*line, "--process-grid=1")
    assert "--process-grid" in splitbox.refuses(*line, "--process-grid=0,1")
    Path("steps.yml").write_text(
        "- {command: fft, input: box.npy, output: a.h5}\n"
        "- {command: filter, input: box.npy, gaussian: 1, process-grid: [2, 1], output: b.h5}\n"
    )
    assert "needs 2 ranks" in splitbox.refuses("run", "steps.yml")


def test_a_grid_that_has_no_use_is_warned_of(splitbox):
    for shape in ((12, 10), (5, 4, 4, 4)):
        case = Case(random(shape, "c8"))
        np.save("in.npy", case.array)
        line = ("fft", "in.npy", "-o", "out.h5", "--overwrite", "--process-grid=1,3")
        assert "--process-grid is not used" in splitbox.attempt(*line, ranks=3).stderr
        case.verify("out.h5")


@pytest.mark.large
@pytest.mark.cpu
def test_more_ranks_than_planes(splitbox):
    summaries = splitbox.check(four_ways((8, 8, 8)), ranks=64)
    assert all("8 x 8; every rank has work" in line for line in layouts(summaries)[:2])
