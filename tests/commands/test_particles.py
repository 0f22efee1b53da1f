"""particles, against monofonIC and a NumPy version of its definition."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

from cosmology import HUBBLE, OMEGA_M, Box
from harness import RANKS, ROOT, TRANSPORTS, assert_close, random, read, read_all, read_attributes
from lagrangian import growth, measured_terms, on_grid, read_particles, terms_of

SMALL = {"command": "particles", "dim": 6, "box-len": 30, "redshift": 49}
SMALL_LINE = ("particles", "--dim=6", "--box-len=30", "--redshift=49")
GRIDS = {1: ["1,1"], 2: ["2,1", "1,2"], 3: ["3,1"], 4: ["4,1", "2,2"], 5: ["5,1", "1,5"]}


def orders(name, **options):
    steps = [{"lpt": order, "output": f"{name}_{order}.hdf5"} for order in (1, 2, 3)]
    return [{"command": "particles"} | options | step for step in steps]


def verify(steps, density, box_len):
    """Compares each order's term, and each run's velocities."""
    step = steps[0]
    dark_energy = {name: step[name] for name in ("w0", "wa") if name in step}
    factor, rate, hubble = growth(step["redshift"], step.get("omega-m", OMEGA_M), **dark_energy)
    speed = 100 * step.get("hubble", HUBBLE) * hubble * rate / (1 + step["redshift"])
    found, velocity = measured_terms([step["output"] for step in steps], box_len), 0
    for order, term in enumerate(terms_of(density, box_len), 1):
        context = f"order {order} of {step}"
        assert_close(found[order - 1], factor**order * term, "single", context)
        velocity = velocity + speed * order * factor**order * term
        particles = read_particles(steps[order - 1]["output"])
        assert_close(on_grid(particles["Velocities"]), velocity, "single", context)
        np.testing.assert_array_equal(particles["ParticleIDs"], np.arange(density.size))


def check_sides(splitbox, cases, *arguments, **options):
    """The densities are white noise, with a mean and with Nyquist modes that must be dropped."""
    runs = []
    for index, (side, given) in enumerate(cases):
        density = random((side,) * 3, "f4", index) + np.float32(0.5)
        np.save(f"in{index}.npy", density)
        common = {"density": f"in{index}.npy", "box-len": 70, "redshift": 20}
        runs.append((orders(f"out{index}", **common | given), density))
    summaries = splitbox.run([step for steps, _ in runs for step in steps], *arguments, **options)
    for steps, density in runs:
        verify(steps, density, 70)
    return summaries


@pytest.mark.parametrize("ranks", RANKS)
def test_every_order_is_numpys(splitbox, ranks):
    """The padded sides are even and odd, and with 4 cells a side some ranks hold nothing."""
    cases = [(side, {"process-grid": grid}) for grid in GRIDS[ranks] for side in (4, 10, 20)]
    check_sides(splitbox, cases, ranks=ranks)


@pytest.mark.gpu
@pytest.mark.parametrize("transport", [*TRANSPORTS, "measure"])
def test_every_transport_on_two_nodes(splitbox, transport):
    """On pencils, the padded planes are the only exchange among all ranks."""
    if transport != "measure":
        splitbox.require_transport(transport)
    cases = [(10, {"process-grid": grid}) for grid in GRIDS[4]]
    two_nodes = {"SPLITBOX_RANKS_PER_NODE": "2"}
    check_sides(splitbox, cases, f"--transport={transport}", ranks=4, env=two_nodes)


def test_seeded_sides_and_universes(splitbox):
    rng = np.random.default_rng(20)
    cases = []
    for side in (2, 6, *rng.choice(np.arange(8, 40, 2), 3, replace=False), 48):
        low, high = (0, 0.2, 0.5, -1.4, -1), (127, 1, 0.9, -0.7, 0.3)
        names = ("redshift", "omega-m", "hubble", "w0", "wa")
        cases.append((int(side), dict(zip(names, rng.uniform(low, high).tolist()))))
    check_sides(splitbox, cases)


@pytest.mark.gpu
def test_sides_that_take_other_kernels(splitbox):
    """Their padded sides have a prime radix, a chirp, and three stages along z."""
    check_sides(splitbox, [(side, {}) for side in (68, 74, 128)])


@pytest.mark.parametrize("ranks", [1, 3])
def test_little_memory(splitbox, ranks):
    summaries = check_sides(splitbox, [(24, {})], "--memory=64K", ranks=ranks)
    assert ("kept on the host" in summaries) == (splitbox.device == "gpu")


@pytest.mark.parametrize("ranks", RANKS)
def test_monofonic_agrees(splitbox, data, ranks):
    path = data("cosmology/monofonic_24.h5")
    with h5py.File(path) as file:
        right = {name: dataset[...] for name, dataset in file["grid"].items()}
        box_len = float(file.attrs["box_len_mpc"])
    steps = orders("out", density=f"{path}:/grid/delta_lin", redshift=24, **{"box-len": box_len})
    splitbox.run(steps, ranks=ranks)
    verify(steps, right["delta_lin"], box_len)
    found = HUBBLE * measured_terms([step["output"] for step in steps], box_len)
    for order in (1, 2):
        assert_close(found[order - 1], right[f"term{order}"], "single")
        velocities = on_grid(read_particles(f"out_{order}.hdf5")["Velocities"])
        assert_close(velocities, right[f"velocity{order}"], "single")
    # monofonIC truncates between the two products of the determinant.
    assert np.linalg.norm(found[2] - right["term3"]) < 0.07 * np.linalg.norm(right["term3"])


@pytest.mark.parametrize("ranks", [1, 4])
def test_a_seed_is_the_universe_of_ics(splitbox, ranks):
    np.savetxt("table.txt", [[1e-3, 2e4], [0.1, 3e3], [30, 1]])
    choices = [{"seed": 2**63 + 5}, {"fixed": True, "paired": True, "sigma8": 0.6, "n-s": 1}]
    choices.append({"power-spectrum": "table.txt", "process-grid": GRIDS[ranks][-1]})
    runs, densities = [], []
    for index, choice in enumerate(choices):
        common = choice | {"box-len": 200}
        runs.append(orders(f"out{index}", dim=12, redshift=3, **common))
        ics = {"command": "ics", "hires-dim": 12, "fields": "hires_density"}
        densities.append(ics | common | {"output": f"ics{index}.h5"})
    negated = orders("negated", density="ics0.h5", redshift=3, paired=True)
    splitbox.run([*densities, *(step for steps in runs for step in steps), *negated], ranks=ranks)
    for steps, ics in zip(runs, densities):
        verify(steps, read(ics["output"]), 200)
    verify(negated, -read("ics0.h5"), 200)
    assert read_attributes("negated_3.hdf5")["seed"] == 2**63 + 5


def test_the_headers_are_monofonics(splitbox, data):
    """monofonIC has an older value of the critical density, which is lower by 6e-5."""
    with h5py.File(data("cosmology/monofonic_24.h5")) as right:
        common = SMALL | {"dim": 16, "box-len": 50 / HUBBLE, "redshift": 24}
        names = ("swift", "gadget")
        splitbox.run([common | {"format": name, "output": f"{name}.hdf5"} for name in names])
        for name in names:
            with h5py.File(f"{name}.hdf5") as file:
                for group in right[name]:
                    for key, value in right[name][group].attrs.items():
                        if not (name == "gadget" and key.startswith("Flag_")):
                            found = file[group].attrs[key]
                            assert found.dtype == value.dtype, key
                            limit = 1e-4 if key == "MassTable" else 1e-12
                            np.testing.assert_allclose(found, np.squeeze(value), limit, err_msg=key)


@pytest.mark.parametrize("ranks", [1, 4])
def test_gadget_files_have_the_same_particles(splitbox, ranks):
    gadget = SMALL | {"format": "gadget", "process-grid": GRIDS[ranks][-1]}
    steps = [SMALL | {"output": "swift.hdf5"}, gadget | {"files": 5, "output": "parts.hdf5"}]
    splitbox.run(steps, ranks=ranks)
    paths = [f"parts.{index}.hdf5" for index in range(5)]
    assert sorted(map(str, Path().glob("parts*"))) == paths
    found, swift = read_particles(*paths), read_particles("swift.hdf5")
    assert set(found) == {"Coordinates", "Velocities", "ParticleIDs"}
    np.testing.assert_allclose(found["Coordinates"], HUBBLE * swift["Coordinates"], atol=1e-5)
    assert_close(found["Velocities"] / 50**0.5, swift["Velocities"], "single")
    np.testing.assert_array_equal(found["ParticleIDs"], swift["ParticleIDs"])
    mass = 27.7536609 * OMEGA_M * HUBBLE**2 * 5**3
    np.testing.assert_allclose(swift["Masses"], mass, 1e-7)
    for path in paths:
        with h5py.File(path) as file:
            header = file["Header"].attrs
            assert list(header["NumPart_ThisFile"]) == [
                0,
                len(file["PartType1/Coordinates"]),
                0,
                0,
                0,
                0,
            ]
            assert (header["NumFilesPerSnapshot"], header["NumPart_Total"][1]) == (5, 216)
            assert header["MassTable"][1] == pytest.approx(HUBBLE * mass)


def test_several_files_are_replaced_or_resumed_together(splitbox):
    line = (*SMALL_LINE, "--format=gadget", "--files=3", "-o", "ics.h5")
    assert "ics.{0..2}.hdf5:/PartType1/Coordinates, 216 x 3" in splitbox(*line)
    paths = [f"ics.{index}.hdf5" for index in range(3)]
    before = read_particles(*paths)
    assert "ics.0.hdf5" in splitbox.refuses(*line)
    assert "done already" in splitbox(*line, "--resume")
    Path(paths[0]).unlink()
    assert "ics.1.hdf5" in splitbox.refuses(*line)
    assert "ics.1.hdf5" in splitbox.refuses(*line, "--resume", "--seed=2")
    splitbox(*line, "--resume")
    Path(paths[2]).unlink()
    assert "done already" not in splitbox(*line, "--resume")
    np.testing.assert_equal(read_particles(*paths), before)

    Path("again.yml").write_bytes(read_attributes(paths[0])["parameters"])
    splitbox("run", "again.yml", "--overwrite", "--paired")
    assert sorted(map(str, Path().glob("ics*"))) == paths
    assert (read_particles(*paths)["Velocities"] != before["Velocities"]).all()


def test_later_steps_read_the_new_set_under_any_name(splitbox):
    """They are sized first with no set on the disk, and then with one of other parameters."""
    particles = SMALL | {"format": "gadget", "files": 3, "output": "a.h5", "overwrite": True}
    deposit = {"command": "deposit", "dim": 4, "overwrite": True}
    names = ("a.h5", "a.hdf5", "a.0.hdf5", "./a.2.hdf5:/PartType1/Coordinates")
    readers = [deposit | {"input": name, "output": f"{i}.h5"} for i, name in enumerate(names)]
    sized = splitbox.run([particles, *readers], "--dry-run")
    assert sized.count("/PartType1/Coordinates, 216 x 3") == 1 + len(names)
    for change in {}, {"redshift": 3, "dim": 8, "files": 4}, {"seed": 2, "temporary": True}:
        whole = particles | change | {"files": 1, "output": "whole.hdf5"}
        right = deposit | {"input": "whole.hdf5", "output": "right.h5"}
        splitbox.run([particles | change, *readers, whole, right], ranks=2)
        for reader in readers:
            np.testing.assert_array_equal(read(reader["output"]), read("right.h5"))


def test_every_file_of_a_set_is_checked_before_any_work(splitbox):
    files = SMALL | {"format": "gadget", "files": 3, "output": "a.hdf5"}
    early, anyway = SMALL | {"output": "early.hdf5"}, {"overwrite": True}

    def refusal(*steps):
        Path("job.yml").write_text(yaml.safe_dump([early, *steps]))
        return splitbox.refuses("run", "job.yml")

    for name in "a.hdf5", "a.2.hdf5":
        other = SMALL | anyway | {"output": name}
        assert "step too" in refusal(files, other)
        assert "step too" in refusal(other, files | anyway)
    power = {"command": "power", "input": "a.1.hdf5", "output": "power.h5"}
    assert "cannot read the set" in refusal(files, power | {"command": "fft"})
    assert "power needs a field on a grid" in refusal(files, power)
    with h5py.File("a.1.hdf5", "w") as file:
        file["density"] = random((6, 6, 6), "f4")
    assert "a.1.hdf5" in refusal(files)
    assert "would replace the input" in refusal(power, files | anyway)
    Path("a.2.hdf5").symlink_to("a.1.hdf5")
    assert "the same file" in refusal(files | anyway)
    Path("a.1.hdf5").rename("a.hdf5")
    assert "in place of the new set" in refusal(files | anyway)
    assert not Path("early.hdf5").exists()


def test_files_of_an_older_set_get_a_warning(splitbox):
    line = (*SMALL_LINE, "--format=gadget", "--overwrite", "-o", "a.hdf5")
    splitbox(*line, "--files=3")
    for files, old in (2, "a.2.hdf5"), (1, "a.0.hdf5"):
        done = splitbox.attempt(*line, f"--files={files}")
        assert done.returncode == 0
        assert f"{old}: is not a part of the new snapshot" in done.stderr


def test_a_dry_run_counts_all_files_and_little_memory(splitbox):
    line = ("particles", "--dim=512", "--box-len=500", "--redshift=49", "--dry-run", "-o", "a.hdf5")
    sized = splitbox(*SMALL_LINE, "--format=gadget", "--files=128", "--dry-run", "-o", "a.hdf5")
    assert "9.28 KiB in all" in sized
    assert float(re.search(r"([\d.]+) MiB on the host", sized)[1]) > 64
    assert not list(Path().iterdir())
    assert "ranks" in splitbox.refuses(*line, "--host-memory=100M", "--memory=100M")
    limit = f"{80 * 512**3}"
    sized = splitbox(
        "bench", "particles", "--shape=512", "--dry-run", "--memory", limit, "--host-memory", limit
    )
    assert "kept on the host" not in sized


@pytest.mark.parametrize("ranks", [1, 3])
def test_bad_input_is_refused(splitbox, ranks):
    def refusal(*arguments, output="out.hdf5"):
        return splitbox.refuses("particles", *arguments, "-o", output, ranks=ranks)

    small = SMALL_LINE[1:]
    assert "must be even" in refusal("--dim=7", *small[1:])
    assert "--redshift" in refusal(*small[:2])
    assert "needs --dim and --box-len" in refusal(*small[1:])
    assert "SWIFT reads only one" in refusal(*small, "--files=2")
    assert "8 particles" in refusal("--dim=2", *small[1:], "--format=gadget", "--files=9")
    gadget = *small[1:], "--format=gadget"
    assert "give --files 2 or more" in refusal("--dim=1292", *gadget)
    assert "give --files 33 or more" in refusal("--dim=4096", "--files=32", *gadget)
    assert "need 129 files" in refusal("--dim=6502", "--files=128", *gadget)
    assert "matter dominates" in refusal(*small, "--w0=-0.5", "--wa=0.4")
    assert "N-body codes read HDF5" in refusal(*small, output="out.zarr")
    for shape in (6, 6, 8), (5, 5, 5), (6, 6):
        np.save("in.npy", random(shape, "f4"))
        assert "a cube with an even side" in refusal("--density=in.npy", *small[1:])
    np.save("in.npy", random((8, 8, 8), "f4"))
    assert "does not match" in refusal("--density=in.npy", *small)
    np.save("in.npy", 1e20 * random((6, 6, 6), "f4"))
    assert "overflows" in refusal("--density=in.npy", *small, "--format=gadget", "--files=2")
    np.save("in.npy", np.full((6, 6, 6), np.nan))
    assert "NaN" in refusal("--density=in.npy", *small)


@pytest.mark.parametrize("ranks", [1, 4])
def test_the_multipoles_are_kaisers(splitbox, ranks):
    """The chain of inputs/ holds its particles. Gadget's files on the disk give the same."""
    particles, deposit, power = yaml.safe_load((ROOT / "inputs/redshift_space.yml").read_text())
    particles |= {"dim": 32, "redshift": 30, "w0": -0.8}
    deposit |= {"dim": 32}
    files = particles | {"format": "gadget", "files": 3, "temporary": False, "output": "a.hdf5"}
    steps = [particles, deposit, power, files, deposit | {"input": "a.0.hdf5", "output": "b.h5"}]
    steps.append(power | {"input": "b.h5", "output": "c.h5"})
    steps.append({"command": "ics", "hires-dim": 32, "box-len": 1500, "fixed": True})
    splitbox.run([*steps[:-1], steps[-1] | {"output": "ics.h5"}], ranks=ranks)

    box = Box((32,) * 3, 1500)
    factor, rate, _ = growth(30, w0=-0.8)
    cosines = box.k[2] ** 2 * box.inverse_k2
    modes = factor * (1 + rate * cosines) * box.to_modes(read("ics.h5"))
    shells, copies = np.rint(box.modulus * 1500 / (2 * np.pi)), 1 + (box.m[2] > 0)
    found = read_all("multipoles.h5")["multipoles"]
    for shell in range(1, 5):
        weights = copies * (shells == shell)
        powers = abs(modes) ** 2 / box.volume * np.array([1 + 0 * cosines, 7.5 * cosines - 2.5])
        right = (powers * weights).sum((1, 2, 3)) / weights.sum()
        np.testing.assert_allclose(found[shell - 1, :2], right, 0.01)
    assert_close(read_all("c.h5")["multipoles"], found, "single")
    assert read_attributes("multipoles.h5")["redshift_space"] == 1


@pytest.mark.gpu
@pytest.mark.large
def test_a_billion_particles_have_the_input_spectrum(splitbox):
    universe = {"box-len": 2000, "fixed": True, "temporary": True}
    particles = {"command": "particles", "dim": 1024, "lpt": 2, "redshift": 49, "output": "a.hdf5"}
    deposit = {"command": "deposit", "input": "a.hdf5", "dim": 512, "deconvolve": True}
    steps = [particles | universe, deposit | {"output": "grid.h5", "temporary": True}]
    steps.append({"command": "power", "input": "grid.h5", "output": "found.h5"})
    steps.append({"command": "ics", "hires-dim": 128, "output": "ics.h5"} | universe)
    steps.append({"command": "power", "input": "ics.h5", "output": "linear.h5"})
    print(splitbox.run(steps))
    ratios = read("found.h5")[:32] / (growth(49)[0] ** 2 * read("linear.h5")[:32])
    print(ratios)
    np.testing.assert_allclose(ratios, 1, 0.01)


def test_only_random_points_have_their_shot_noise(splitbox):
    splitbox("particles", "--dim=16", "--box-len=30", "--redshift=99", "-o", "lattice.hdf5")
    np.save("points.npy", 30 * np.random.default_rng(0).random((16**3, 3)))
    for name in ("lattice.hdf5", "points.npy"):
        deposit = {"command": "deposit", "input": name, "dim": 16, "box-len": 30, "scheme": "pcs"}
        deposit |= {"interlace": True, "deconvolve": True, "output": "grid.h5"}
        splitbox.run([deposit])
        done = splitbox.attempt("power", "grid.h5", "--subtract-shot-noise", "-o", f"{name}.h5")
        assert done.returncode == 0
        assert ("far below 0" in done.stderr) == (name == "lattice.hdf5")


def test_an_evolved_density_gets_a_warning(splitbox):
    with h5py.File("late.h5", "w") as file:
        file["density"] = random((6, 6, 6), "f4")
        file.attrs["redshift"] = 8.0
    done = splitbox.attempt(*SMALL_LINE, "--density=late.h5", "-o", "out.hdf5")
    assert done.returncode == 0
    assert "taken as the linear density" in done.stderr
