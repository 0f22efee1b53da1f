"""One set of particles, in the files and the units of SWIFT and of Gadget."""

import os
import re
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml

from clouds import density, gadget_groups, swift_groups, write_snapshot
from geometry import warnings_of
from harness import assert_close, read, read_attributes

L, H, OMEGA_M, Z = 80.0, 0.7, 0.3, 1.5
A = 1 / (1 + Z)
RNG = np.random.default_rng(0)
POSITIONS, VELOCITIES = L * RNG.random((900, 3)), RNG.normal(0, 600, (900, 3))
MASSES = RNG.uniform(1, 2, 900).astype("f4")
SWIFT = {"Coordinates": POSITIONS, "Velocities": VELOCITIES, "Masses": MASSES}
GADGET = {"Coordinates": POSITIONS * H * 1e3, "Velocities": VELOCITIES / np.sqrt(A)}
LAMBDA = {"Omega0": OMEGA_M, "OmegaLambda": 1 - OMEGA_M}
GADGET_GROUPS = gadget_groups(L * H * 1e3, Z, HubbleParam=H, **LAMBDA)
FLAT = np.sqrt(OMEGA_M / A**3 + 1 - OMEGA_M)


def expected(expansion=None, weights=None, rows=slice(None)):
    positions = POSITIONS.copy()
    if expansion:
        positions[:, 2] += VELOCITIES[:, 2] / (A * 100 * H * expansion)
    return density(positions[rows], {"dim": 9, "box-len": L, "weights": weights})


def step(name, output="out.h5", **options):
    return {"command": "deposit", "input": name, "dim": 9, "output": output} | options


@pytest.mark.parametrize("ranks", [1, 3, 4])
def test_units_parts_and_redshift_space(splitbox, ranks):
    cosmology = {"h": H, "Omega_m": OMEGA_M, "Omega_lambda": 0.6, "w_0": -0.8, "w_a": 0.3}
    dark = 0.6 * A ** (-3 * (1 - 0.8 + 0.3)) * np.exp(-3 * 0.3 * (1 - A))
    curved = np.sqrt(OMEGA_M / A**3 + 0.1 / A**2 + dark)
    recorded = {"H0 [internal units]": 70, "H [internal units]": 70 * 2.5}
    write_snapshot("swift", swift_groups(L, Z, **cosmology), SWIFT)
    write_snapshot("run", swift_groups(L, Z, **cosmology, **recorded), SWIFT, [400], compression=4)
    write_snapshot("gadget", GADGET_GROUPS, GADGET, [0, 1, 500, 500, 890])
    without_h = gadget_groups(L * 1e3, Z, HubbleParam=1, Hubble=0.1 * H, **LAMBDA)
    write_snapshot("no_h", without_h, GADGET | {"Coordinates": POSITIONS * 1e3})
    write_snapshot("h_is_1", gadget_groups(L * H * 1e3, Z, HubbleParam=1, **LAMBDA), GADGET)
    write_snapshot("bare", {"Header": GADGET_GROUPS["Header"]}, GADGET)
    np.save("weights.npy", MASSES**4)
    moved = {"redshift-space": True}
    given = {"length-unit": "kpc/h", "velocity-unit": "gadget", "hubble": H, "omega-m": OMEGA_M}
    cases = [
        ("swift.hdf5", {}, expected(None, MASSES)),
        ("swift.hdf5", moved, expected(curved, MASSES)),
        ("swift.hdf5", {"weights": "weights.npy", "box-len": L}, expected(None, MASSES**4)),
        ("run.1.hdf5", moved, expected(2.5, MASSES)),
        ("run.0.hdf5", moved | {"select": "5::7"}, expected(2.5, MASSES[5::7], slice(5, None, 7))),
        ("gadget.0.hdf5", moved, expected(FLAT)),
        ("gadget.hdf5", {}, expected()),
        ("gadget.2.hdf5:/PartType1/Coordinates", {}, expected()),
        ("no_h.hdf5", moved, expected(FLAT)),
        ("no_h.hdf5", moved | {"hubble": H}, expected(FLAT)),
        ("h_is_1.hdf5", moved | {"hubble": H}, expected(FLAT)),
        ("bare.hdf5", moved | given, expected(FLAT)),
    ]
    splitbox.run([step(c[0], f"{i}.h5", **c[1]) for i, c in enumerate(cases)], ranks=ranks)
    for index, (name, options, right) in enumerate(cases):
        assert_close(read(f"{index}.h5"), right, "single", (name, options))
        found = read_attributes(f"{index}.h5")
        assert found["length_unit"] == b"Mpc"
        universe = [found[key] for key in ("box_len", "redshift", "hubble", "omega_m")]
        assert universe == pytest.approx([L, Z, H, OMEGA_M], 1e-12)


def test_the_headers_of_monofonic(splitbox, data):
    positions = np.random.default_rng(1).random((4096, 3))
    with h5py.File(data("cosmology/monofonic_24.h5")) as source:
        box_len = source.attrs["box_len_mpc"]
        for name in "swift", "gadget":
            with h5py.File(f"{name}.hdf5", "w") as file:
                for group in source[name]:
                    source.copy(source[name][group], file)
                file["PartType1/Coordinates"] = positions * file["Header"].attrs["BoxSize"]
    splitbox.run(
        [step("swift.hdf5", "a.h5"), step("gadget.hdf5", "b.h5", **{"length-unit": "Mpc/h"})]
    )
    for name in "a.h5", "b.h5":
        assert_close(read(name), density(positions, {"dim": 9, "box-len": 1}), "single")
        assert read_attributes(name)["box_len"] == pytest.approx(box_len, 1e-12)


def test_other_types_are_warned_of_and_all_parts_are_watched(splitbox):
    totals = {"NumPart_Total": [7, 900, 0, 0, 1, 0], "NumPart_Total_HighWord": [0, 0, 0, 0, 1, 0]}
    write_snapshot("a", GADGET_GROUPS | {"Header": GADGET_GROUPS["Header"] | totals}, GADGET, [9])
    Path("a.yml").write_text(yaml.safe_dump([step("a.0.hdf5")]))
    done = splitbox.attempt("run", "a.yml")
    assert re.search(f"warning: .* not the 7 of type 0, {2**32 + 1} of type 4", done.stderr)
    line = "deposit", "a.0.hdf5", "--dim=9", "--overwrite", "-o", "a.1.hdf5"
    assert "would replace the input" in splitbox.refuses(*line)
    os.utime("a.1.hdf5", (0, 0))
    assert "an input that has changed" in splitbox.refuses("run", "a.yml", "--resume")


def test_a_box_in_another_unit_and_idle_options_are_warned_of(splitbox):
    many = {"Coordinates": np.tile(GADGET["Coordinates"], (2, 1))}
    for name, box_size in ("small", L * H), ("large", L * H * 1e6), ("right", L * H * 1e3):
        write_snapshot(name, gadget_groups(box_size, Z, HubbleParam=H), many)
    steps = [step("small.hdf5", "a.h5"), step("large.hdf5", "b.h5"), step("right.hdf5", w0=-0.9)]
    Path("a.yml").write_text(yaml.safe_dump(steps))
    small, large, idle = re.findall("warning: (.*)", splitbox.attempt("run", "a.yml").stderr)
    assert re.match("small.hdf5.* wrapped into a box of length 56; check its /Header/Box", small)
    assert re.match("large.hdf5.* fill only a part", large)
    assert idle == "--w0 is not used, since --redshift-space is not given"


def test_converted_positions_give_the_same_density_or_a_warning(splitbox):
    write_snapshot("masses", swift_groups(L, Z, h=H), SWIFT)
    write_snapshot("split", GADGET_GROUPS, GADGET, [300])
    made = {"command": "particles", "dim": 8, "box-len": L, "redshift": 9, "hubble": H}
    steps = []
    for name in "swift", "gadget":
        steps += [
            made | {"format": name, "output": f"{name}.hdf5"},
            step(f"{name}.hdf5", f"{name}_direct.h5"),
            {"command": "convert", "input": f"{name}.hdf5", "output": f"{name}.zarr"},
            step(f"{name}.zarr", f"{name}_copied.h5"),
        ]
    for source, output in [
        ("masses.hdf5:/PartType1/Coordinates", "masses.h5"),
        ("split.0.hdf5:/PartType1/Velocities", "part.h5"),
        ("split.1.hdf5:/PartType1", "part.csv"),
        ("gadget.hdf5:/PartType1/Velocities", "velocities.npy"),
    ]:
        steps.append({"command": "convert", "input": source, "output": output})
    steps.append({"command": "power", "input": "gadget_copied.h5", "output": "power.h5"})
    unit, masses, *parts = warnings_of(splitbox, steps, ranks=2).splitlines()
    assert re.search("gadget.zarr: .* leaves its lengths in Mpc/h and does not", unit)
    assert re.search("masses.h5: .* needs the masses as --weights", masses)
    assert ["one of the 2 files of a snapshot" in line for line in parts] == [True, True]
    for name, side, unit in ("swift", L, b"Mpc"), ("gadget", L * H, b"Mpc/h"):
        np.testing.assert_array_equal(read(f"{name}_copied.h5"), read(f"{name}_direct.h5"))
        found = read_attributes(f"{name}_copied.h5")
        assert (found["box_len"], found["length_unit"]) == (side, unit)
    assert read_attributes("masses.h5")["box_len"] == L
    with h5py.File("power.h5") as file:
        assert [file[name].attrs["units"] for name in ("k", "power")] == [
            b"1/(Mpc/h)",
            b"(Mpc/h)^3",
        ]


def test_bad_snapshots(splitbox):
    def refusal(name, *arguments):
        return splitbox.refuses("deposit", name, "--dim=4", *arguments, "-o", "out.h5", ranks=2)

    def with_header(**changes):
        return GADGET_GROUPS | {"Header": GADGET_GROUPS["Header"] | changes}

    write_snapshot("a", GADGET_GROUPS, GADGET, [300, 600])
    write_snapshot("later", with_header(Redshift=1.0), GADGET, [300, 600])
    os.mkdir("snapdir_005")
    write_snapshot("snapdir_005/snap", GADGET_GROUPS, GADGET, [300, 600])
    for name in "snapdir_005", "snapdir_005/":
        assert "one of its files, such as snapdir_005/snap.0.hdf5" in refusal(name)
    assert "one of its files, such as a.0.hdf5" in refusal("a.*.hdf5")
    os.mkdir("binary")
    Path("binary/energy.txt").write_text("0 1\n")
    Path("binary/snap.0").write_bytes(struct.pack("<i256xi", 256, 256))
    Path("named").write_bytes(struct.pack(">i4siii256xi", 8, b"HEAD", 264, 8, 256, 256))
    for name in "binary", "named":
        assert "is a snapshot in Gadget's binary format" in refusal(name)
    for name in "a.hdf5", "a.1.hdf5", "a.0.hdf5:/PartType1/Coordinates":
        message = splitbox.refuses("power", name, "-o", "out.h5", ranks=2)
        assert f"needs a field on a grid; make one with 'splitbox deposit {name} " in message
    assert "is 80 Mpc long" in refusal("a.0.hdf5", "--box-len=56")
    assert "is not the Coordinates" in refusal("a.0.hdf5:/PartType1/Velocities")
    with h5py.File("a.2.hdf5", "a") as file:
        file["PartType1/Velocities"][5, 2] = np.inf
    assert "has an infinity at [605, 2]" in refusal("a.0.hdf5", "--redshift-space")
    with h5py.File("a.2.hdf5", "a") as file:
        del file["PartType1"]
    assert "has 600 rows of it, and its header counts 900" in refusal("a.0.hdf5")
    os.replace("later.1.hdf5", "a.1.hdf5")
    assert "a.1.hdf5: is not a part of the same snapshot" in refusal("a.0.hdf5")
    assert "later.1.hdf5: is missing; it is one of the 3 parts" in refusal("later.0.hdf5")
    os.replace("later.0.hdf5", "later.3.hdf5")
    assert "is not one of the parts 0 to 2" in refusal("later.3.hdf5")
    os.replace("later.3.hdf5", "renamed.hdf5")
    assert "is one of 3 parts" in refusal("renamed.hdf5")

    write_snapshot("series.0", GADGET_GROUPS, GADGET)
    write_snapshot("series.1", GADGET_GROUPS, {"Coordinates": POSITIONS[:0]})
    assert "series.1.hdf5: holds no dataset" in refusal("series.1.hdf5")
    write_snapshot("flat", with_header(BoxSize=[5, 5, 4]), GADGET)
    assert "not a cube" in refusal("flat.hdf5")
    write_snapshot("still", GADGET_GROUPS, {"Coordinates": POSITIONS})
    assert "has no /PartType1/Velocities" in refusal("still.hdf5", "--redshift-space")
    write_snapshot("bare", {"Header": GADGET_GROUPS["Header"]}, GADGET)
    options = ["--redshift-space"]
    for needed in "--length-unit=kpc/h", "--hubble=0.7", "--velocity-unit=gadget", "--omega-m=0.3":
        assert f"give {needed.partition('=')[0]}" in refusal("bare.hdf5", *options)
        options.append(needed)
