"""Temporary steps give what files give, wherever their data wait."""

import copy
import re
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

import chains
import workloads
from chains import compare, spell, step
from clouds import density
from harness import assert_close, folder_state, random, read, read_attributes
from interrupt import held, leftovers

GPU, HOST, SCRATCH = ([place] for place in chains.PLACES)


@pytest.fixture
def gpu(splitbox, program):
    """The program on its GPU, or else on the stand-in of tests/unit/mock_gpu.c."""
    if splitbox.device == "gpu":
        return splitbox
    mock = copy.copy(splitbox)
    mock.program, mock.device = program.with_name("splitbox-mock"), "gpu"
    if not mock.program.exists():
        pytest.skip("this build has no splitbox-mock")
    return mock


def all_kinds(ranks):
    workloads.make_inputs(28)
    pencils = {"process_grid": [2, 2]} if ranks == 4 else {}
    randoms = [one for i in range(3) for one in chains.random_chain((9, 22, 19), 10 * ranks + i)]
    return chains.boxes(**pencils) + chains.streams() + randoms


@pytest.mark.parametrize("ranks", [1, 3, 4])
def test_every_command_gives_what_files_give_from_the_gpu(gpu, ranks):
    places = compare(gpu, all_kinds(ranks), ranks=ranks)
    assert places["_ics.h5"] == places["_modes.h5"] == places["_blurred.h5"] == GPU
    # These two are made on the CPU, and by a step that fills its --memory.
    assert places["_labels.npy"] == places["_smooth.h5"] == HOST


@pytest.mark.cpu
@pytest.mark.parametrize("ranks", [2, 5])
def test_every_command_gives_what_files_give_from_the_host(splitbox, ranks):
    places = compare(splitbox, all_kinds(ranks), ranks=ranks, env={"SPLITBOX_RANKS_PER_NODE": "2"})
    assert all(place == HOST for place in places.values())


def through_each_place(limits):
    """A box and a stream write, and both read with selections. A step between them has `limits`."""
    np.save("box.npy", random((64, 60, 62), "f4"))
    np.save("small.npy", random((4, 4), "f4"))
    return [
        step("filter", "box.npy", "@_box.h5", gaussian=1),
        step("watershed", "box.npy", "@_basins.h5"),
        step("sobel", "small.npy", "@between.h5", **limits),
        step("fft", "@_box.h5", "@modes.h5", real=True),
        step("smooth", "@_box.h5", "@smooth.h5", sigma=2, select=":, 3:50, 1:"),
        step("convert", "@_box.h5", "@sparse.h5", select="::3, ::-2, 1::4"),
        step("convert", "@_basins.h5", "@labels.h5", axes=[1, 2, 0]),
        step("convert", "@_basins.h5:/regions/x", "@x.h5"),
    ]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_step_in_between_decides_where_the_data_wait(gpu, ranks):
    cases = [({}, GPU), ({"memory": "100K"}, HOST)]
    cases += [({"memory": "100K", "host_memory": "100K"}, SCRATCH)]
    steps = []
    for index, (limits, _) in enumerate(cases):
        text = yaml.safe_dump(through_each_place(limits))
        steps += yaml.safe_load(text.replace(".h5", f"{index}.h5"))
    places = compare(gpu, steps, ranks=ranks)
    predicted = chains.places_in(gpu.run(spell(steps, "held"), "--dry-run", ranks=ranks))
    for index, (_, place) in enumerate(cases):
        for name in (f"_box{index}.h5", f"_basins{index}.h5"):
            assert places[name] == predicted[name] == place


def test_data_move_away_from_a_step_that_could_not_be_sized(gpu):
    """The step that reads a table has limits of its own, which show only when it runs."""
    np.save("box.npy", random((40, 60, 62), "f4"))
    steps = [
        step("smooth", "box.npy", "@_box.h5", sigma=1),
        step("watershed", "box.npy", "@_basins.h5", select=":2"),
        step("fft", "@_basins.h5:/regions/x", "@x.h5", memory="200K"),
        step("fft", "@_basins.h5:/regions/y", "@y.h5", memory="200K", host_memory="500K"),
        step("power", "@_box.h5", "@power.h5"),
    ]
    summaries = gpu.run(spell(steps, "files", temporary=False) + spell(steps, "held"))
    chains.assert_as_with_files(steps)
    assert chains.places_in(summaries)["_box.h5"] == GPU
    assert summaries.count("after a move to make room") == 2


def test_a_rank_that_gets_more_than_its_share_puts_the_rest_elsewhere(splitbox):
    """The first of three ranks writes all of switchtime's map."""
    np.save("stack.npy", random((12, 300, 200), "f4"))
    np.save("small.npy", random((4, 4), "f4"))
    steps = [
        step("switchtime", "stack.npy", "@_map.h5"),
        step("convert", "small.npy", "@between.h5", host_memory="120K"),
        step("convert", "@_map.h5:/height", "@height.h5"),
    ]
    assert compare(splitbox, steps, "--device=cpu", ranks=3)["_map.h5"] == SCRATCH
    predicted = splitbox.run(spell(steps, "held"), "--device=cpu", "--dry-run", ranks=3)
    assert chains.places_in(predicted)["_map.h5"] == HOST


@pytest.mark.cpu
def test_arrays_and_blocks_stay_on_the_gpu_and_are_freed(gpu):
    def counts(steps):
        Path("steps.yml").write_text(yaml.safe_dump(spell(steps, "held")))
        done = gpu.attempt("run", "steps.yml", "--overwrite")
        assert done.returncode == 0, done.stderr
        found = re.search(r"crossed (\d+) pinned (\d+) peak (\d+)", done.stderr)
        return done.stdout, *map(int, found.groups())

    size = 4 * 96**3
    start = step("ics", None, "@_0.h5", hires_dim=96, box_len=100)
    summaries, crossed, pinned, _ = counts(
        [
            start,
            step("perturb", "@_0.h5", "@_z8.h5", redshift=8),
            step("power", "@_z8.h5:/density", "@power.h5"),
        ]
    )
    assert crossed < size / 4
    assert pinned == 0
    assert "no later step reads /velocity_z\n" in summaries

    made = step("particles", None, "@_p.hdf5", dim=48, box_len=100, redshift=9, lpt=1)
    grid = step("deposit", "@_p.hdf5", "@_grid.h5", dim=16, redshift_space=True)
    _, crossed, _, _ = counts([made, grid, step("power", "@_grid.h5", "@power.h5")])
    assert crossed < 4 * 48**3 / 2

    def smoothings(count):
        middle = [step("smooth", f"@_{i}.h5", f"@_{i + 1}.h5", sigma=1) for i in range(count)]
        return counts([start, *middle, step("power", f"@_{count}.h5", "@power.h5")])[1:]

    (_, _, short_peak), (crossed, pinned, long_peak) = smoothings(2), smoothings(6)
    assert crossed + pinned < size / 4
    assert long_peak == short_peak


def test_particles_that_are_held_on_the_gpu_are_weighed_and_checked(gpu):
    """So narrow a Gaussian changes nothing. One rank's weights are equal, and the other's not."""
    rng = np.random.default_rng(0)
    positions, weights = 30 * rng.random((9000, 3), "f4") - 5, rng.random((9000, 1), "f4")
    weights[:6000] = 0.7
    np.save("positions.npy", positions)
    np.save("weights.npy", weights)
    made = step("particles", None, "@_p.hdf5", dim=12, box_len=20, redshift=9, lpt=1, n_s=0.9)
    steps = [
        step("smooth", "positions.npy", "@_x.h5", sigma=0.01),
        step("smooth", "weights.npy", "@_w.h5", sigma=0.01),
        step("deposit", "@_x.h5", "@a.h5", dim=5, box_len=20, weights="@_w.h5"),
        made,
        step("deposit", "@_p.hdf5", "@b.h5", dim=4),
    ]
    Path("steps.yml").write_text(yaml.safe_dump(spell(steps, "held")))
    done = gpu.attempt("run", "steps.yml", ranks=2)
    assert done.returncode == 0, done.stderr
    places = chains.places_in(done.stdout)
    assert places["_x.h5"] == places["_w.h5"] == places["_p.hdf5"] == GPU
    assert f"run from {positions.min():g} to {positions.max():g}, and are wrapped" in done.stderr
    right = density(positions, {"dim": 5, "box-len": 20, "weights": weights})
    assert_close(read("held/a.h5"), right, "single")
    found = read_attributes("held/b.h5")
    assert found["shot_noise"] == pytest.approx((20 / 12) ** 3, 1e-9)
    assert (found["sigma8"], found["n_s"]) == (0.8102, 0.9)


def test_values_that_are_not_finite_are_refused_on_the_gpu_too(gpu):
    stack = random((6, 20, 22), "f4")
    stack[4, 7, 9] = np.nan
    np.save("nan.npy", stack)
    np.save("huge.npy", np.full((6, 20, 22), 3e38, "f4"))
    moved, after = step("shift", "nan.npy", "@_a.h5", dx=1), step("sobel", "@_a.h5", "@b.h5")
    cases = [
        [moved, step("power", "@_a.h5", "@b.h5")],
        [moved, step("fft", "@_a.h5", "@b.h5", real=True, dims=1, select="2:")],
        [step("filter", "huge.npy", "@_a.h5", gaussian=1), after],
        [step("fft", "huge.npy", "@_a.h5", dims=1), step("fft", "@_a.h5", "@b.h5")],
    ]
    for steps in cases:
        messages = []
        for temporary in (True, False):
            Path("steps.yml").write_text(yaml.safe_dump(spell(steps, "held", temporary)))
            done = gpu.attempt("run", "steps.yml", "--overwrite")
            assert done.returncode == 2
            assert not temporary or not list(Path("held").iterdir())
            messages.append(done.stderr.splitlines()[0])
        assert messages[0] == messages[1]
        assert re.search("NaN|overflows", messages[0])
        Path("held/_a.h5").unlink(missing_ok=True)


def test_a_file_of_the_temporary_name_is_left_alone_and_the_parameters_repeat_the_chain(splitbox):
    np.save("in.npy", random((5, 20, 22), "f4"))
    steps = [
        step("smooth", "in.npy", "@_a.h5", sigma=1),
        step("sobel", "old.npy", "@other.h5"),
        step("fft", "@_a.h5", "@_b.h5", real=True),
        step("fft", "@_b.h5", "@out.h5", inverse=True),
    ]
    steps = spell(steps, ".")
    np.save("old.npy", np.zeros((3, 4), "f4"))
    Path("_a.h5").hardlink_to("old.npy")
    Path("_b.h5").mkdir()
    before = folder_state()
    splitbox.run(steps)
    assert before.items() <= folder_state().items()
    assert leftovers() == []
    assert read("other.h5").shape == (3, 4)
    first, stored = read("out.h5"), read_attributes("out.h5")["parameters"].decode()
    assert [one["command"] for one in yaml.safe_load(stored)] == ["smooth", "fft", "fft"]
    Path("out.h5").unlink()
    Path("stored.yml").write_text(stored)
    splitbox("run", "stored.yml")
    np.testing.assert_array_equal(read("out.h5"), first)


def test_a_chain_that_cannot_work_is_refused_before_any_step(splitbox):
    np.save("in.npy", random((5, 20, 22), "f4"))
    Path("few.smi").write_text("CCCCO\nCCCCN\n")
    first, smooth = (
        step("sobel", "in.npy", "@first.h5"),
        step("smooth", "in.npy", "@_a.h5", sigma=1),
    )
    cases = {
        "this is the last step": [smooth],
        "no later step reads it": [smooth, step("sobel", "in.npy", "@b.h5")],
        "no such dataset; the file holds /smoothed": [smooth, step("fft", "@_a.h5:/x", "@b.h5")],
        "has no /hires_density": [smooth, step("perturb", "@_a.h5", "@b.h5", redshift=8)],
        "is complex": [step("fft", "in.npy", "@a.h5"), step("power", "@a.h5", "@b.h5")],
        "--host-memory": [smooth, step("fft", "@_a.h5", "@b.h5", host_memory="1K", memory="1K")],
        "is a group": [
            step("watershed", "in.npy", "@_a.h5"),
            step("convert", "@_a.h5:/regions", "@b.h5"),
        ],
        "are not numbers": [
            step("lingo", "few.smi", "@_a.h5"),
            step("convert", "@_a.h5:/query_names", "@b.h5"),
        ],
        "needs real numbers": [
            step("fft", "in.npy", "@a.zarr/"),
            step("power", "@a.zarr", "@b.h5"),
        ],
        "has no datasets": [
            step("convert", "in.npy", "@_a.npy"),
            step("sobel", "@_a.npy:/data", "@b.h5"),
        ],
        "end its name in .h5": [
            step("convert", "in.npy", "@_a.tif"),
            step("sobel", "@_a.tif", "@b.h5"),
        ],
        "reads no arrays": [smooth, step("lingo", "@_a.h5", "@b.h5")],
        "both steps or neither": [smooth | {"dry-run": True}, step("sobel", "@_a.h5", "@b.h5")],
    }
    for cause, steps in cases.items():
        Path("steps.yml").write_text(yaml.safe_dump(spell([first, *steps], ".")))
        assert cause in splitbox.refuses("run", "steps.yml", ranks=1 + 2 * cause.startswith("is"))
        if "neither" not in cause:
            assert cause in splitbox.refuses("run", "steps.yml", "--dry-run")
    assert "parameter file" in splitbox.refuses("sobel", "in.npy", "-o", "a.h5", "--temporary")


def test_an_old_file_is_not_read_by_a_detour(splitbox):
    """Each detour leads to a file with two frames, which the first step makes anew with six."""
    values = random((6, 20, 22), "f4")
    np.save("in.npy", values)
    with h5py.File("links.h5", "w") as file:
        file["data"] = h5py.ExternalLink("a.h5", "/data")
    Path("member").symlink_to("a.zarr/data")
    raw = {"raw_shape": [1024 + values.size], "raw_dtype": "float32", "select": "-22:"}
    detours = [
        ("a.h5", "links.h5:/data", {"select": "5,-1"}),
        ("a.npy", "a.npy", raw),
    ]
    names = "a.h5", "a.zarr", "a.npy"
    splitbox.run([step("convert", "in.npy", name, select=":2") for name in names])
    for name, source, options in detours:
        steps = [
            step("convert", "in.npy", name),
            step("sobel", name, "edges.h5"),
            step("convert", source, "row.h5", **options),
            step("convert", "row.h5", "copy.h5"),
        ]
        Path("steps.yml").write_text(yaml.safe_dump([steps[0] | {"temporary": True}, *steps[1:]]))
        assert "needs a real file" in splitbox.refuses("run", "steps.yml", "--overwrite")
        splitbox.run(steps, ranks=1 + (name == "a.h5"))
        np.testing.assert_array_equal(read("copy.h5"), values[5, -1])

    for temporary in (False, True):
        first = step("convert", "in.npy", "a.zarr", select=":3", temporary=temporary)
        Path("steps.yml").write_text(yaml.safe_dump([first, step("convert", "member", "copy.h5")]))
        assert "the input member" in splitbox.refuses("run", "steps.yml", "--overwrite")
    splitbox.run([first, step("convert", "a.zarr/.", "copy.h5")])
    np.testing.assert_array_equal(read("copy.h5"), values[:3])


@pytest.mark.parametrize("temporary", [False, True])
def test_resuming_does_not_judge_a_step_by_a_file_that_will_be_replaced(splitbox, temporary):
    """Only the run itself finds that the npy file has changed, and with it the files behind it."""
    values = random((6, 20, 22), "f4")
    np.save("in.npy", values)
    for frames in (2, 5):
        steps = [
            step("convert", "in.npy", "a.npy", select=f":{frames}"),
            step("convert", "a.npy", "b.h5", temporary=temporary),
            step("convert", "b.h5", "c.h5"),
            step("convert", "c.h5", "last.h5", select=str(frames - 1)),
        ]
        splitbox.run(steps, "--resume")
        np.testing.assert_array_equal(read("last.h5"), values[frames - 1])


def commands_in(summaries):
    return re.findall(r"^(\w+): done on", summaries, re.MULTILINE)


def test_resuming_repeats_only_the_temporary_steps_that_are_needed(splitbox):
    np.save("in.npy", random((5, 20, 22), "f4"))
    steps = [
        step("smooth", "in.npy", "@_a.h5", sigma=1),
        step("shift", "@_a.h5", "@_b.h5", dx=0.5),
        step("sobel", "@_a.h5", "@edges.h5"),
        step("watershed", "@_b.h5", "@basins.h5"),
    ]

    def resume(*arguments):
        Path("steps.yml").write_text(yaml.safe_dump(spell(steps, "held")))
        return splitbox("run", "steps.yml", "--resume", *arguments)

    splitbox.run(spell(steps, "files", temporary=False) + spell(steps, "held"))
    assert commands_in(summaries := resume()) == []
    assert summaries.count("no unfinished step needs it") == 2
    for name, needed in [
        ("edges", ["smooth", "sobel"]),
        ("basins", ["smooth", "shift", "watershed"]),
    ]:
        Path(f"held/{name}.h5").unlink()
        assert re.findall(r"(\w+): dry run", resume("--dry-run")) == needed
        assert commands_in(resume()) == needed
        chains.assert_as_with_files(steps)

    steps[1]["dx"] = 0.25
    assert commands_in(resume("--overwrite")) == ["smooth", "shift", "watershed"]
    np.save("in.npy", random((5, 20, 22), "f4", 1))
    assert "an input that has changed" in splitbox.refuses("run", "steps.yml", "--resume")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGUSR1])
def test_a_stream_behind_a_temporary_step_resumes_from_its_checkpoint(splitbox, ending):
    np.save("in.npy", random((300, 30, 34), "f4"))
    steps = [
        step("smooth", "in.npy", "@_a.h5", sigma=1),
        step("watershed", "@_a.h5", "@basins.h5", memory="200K", host_memory="400K"),
    ]
    with held(splitbox, spell(steps, "held"), 1, ranks=2) as run:
        run.send(ending, run.ranks())
    assert run.status != 0
    assert not Path("held/basins.h5").exists()
    assert all(path.name.startswith("basins.h5") for path in Path("held").iterdir())
    both = spell(steps, "files", temporary=False) + spell(steps, "held")
    summaries = splitbox.run(both, "--resume", ranks=3)
    assert re.search(r"resumed with [1-9]\d?% of it done", summaries)
    assert chains.places_in(summaries)["_a.h5"] == SCRATCH
    chains.assert_as_with_files(steps)
