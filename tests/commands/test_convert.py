"""convert against NumPy, h5py and tifffile."""

import re
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
import yaml

from geometry import converting, save_dataset, warnings_of
from harness import RANKS, assert_close, random, read, read_attributes

REALS = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def load(path):
    return {"h5": read, "npy": np.load, "tif": tifffile.imread}[path.rsplit(".")[-1]](path)


def convert_all(splitbox, cases, *arguments, **options):
    """Each case is an array, an ending and options. Returns what was written."""
    steps = []
    for index, (array, ending, step) in enumerate(cases):
        np.save(f"in{index}.npy", array)
        names = {"input": f"in{index}.npy", "output": f"out{index}.{ending}"}
        steps.append({"command": "convert"} | names | step)
    splitbox.run(steps, *arguments, **options)
    return [load(step["output"]) for step in steps]


@pytest.mark.parametrize("ranks", [1, 3])
def test_every_type_comes_back_unchanged(splitbox, ranks):
    arrays = [random((3, 5, 7), dtype) for dtype in [*REALS, "c8", "c16", ">u2", ">f8"]]
    arrays += [random(shape, "f4") for shape in [(), (9,), (1, 1), (2, 1, 3, 2, 2)]]
    cases = [(array, ending, {}) for array in arrays for ending in ("h5", "npy")]
    for (array, _, _), found in zip(cases, convert_all(splitbox, cases, ranks=ranks)):
        np.testing.assert_array_equal(found, array.astype(array.dtype.name), strict=True)


@pytest.mark.parametrize("ranks", [1, 4])
def test_tiff_is_an_imagej_stack(splitbox, ranks):
    widened = {"?": "u1", "i1": "i2", "f2": "f4"}
    types = [dtype for dtype in REALS if dtype not in ("i8", "u8")]
    cases = [(random((5, 3, 7), dtype), "tif", {}) for dtype in types]
    cases += [(random(shape, "u2"), "tif", {}) for shape in [(3, 7), (2, 3, 4, 5)]]
    for dtype, case, found in zip(
        [*types, "u2", "u2"], cases, convert_all(splitbox, cases, ranks=ranks)
    ):
        np.testing.assert_array_equal(found, case[0].astype(widened.get(dtype, dtype)), strict=True)
    with tifffile.TiffFile(f"out{len(cases) - 1}.tif") as file:
        assert file.is_imagej
        assert file.series[0].axes == "TZYX"
        pages = [page.asarray() for page in file.pages]
    np.testing.assert_array_equal(pages, cases[-1][0].reshape(6, 4, 5))


def test_dtype_rounds_and_saturates(splitbox):
    values = np.array([-1e30, -129, -1.5, -0.5, 0.5, 1.5, 2.5, 254.6, 65535.5, 2.0**63, np.inf])
    types = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
    cases = [(np.append(values, np.nan), "npy", {"dtype": dtype}) for dtype in types]
    for dtype, found in zip(types, convert_all(splitbox, cases)):
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        right = [min(max(round(min(float(value), 1e30)), low), high) for value in values]
        assert found.tolist() == [*right, 0]


def test_dtype_keeps_long_integers_and_rounds_halves_as_numpy_does(splitbox):
    halves = np.arange(0x7C00, dtype="u2").view("f2").astype("f8")
    between = np.concatenate([halves, -(halves[1:] + halves[:-1]) / 2, [65519.9, 65520, np.nan]])
    cases = [
        (np.array([2**63 - 1, 2**53 + 1, -1]), "npy", {"dtype": "uint64"}),
        (np.array([2**64 - 1, 2**53 + 1], "u8"), "npy", {"dtype": "int64"}),
        (between, "h5", {"dtype": "float16"}),
        (np.array([0, 3], "u1"), "h5", {"dtype": "complex64"}),
    ]
    unsigned, signed, half, complex_ = convert_all(splitbox, cases)
    assert unsigned.tolist() == [2**63 - 1, 2**53 + 1, 0]
    assert signed.tolist() == [2**63 - 1, 2**53 + 1]
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(half, between.astype("f2"), strict=True)
    np.testing.assert_array_equal(complex_, np.array([0, 3], "c8"), strict=True)


@pytest.mark.parametrize("ranks", RANKS)
def test_random_selections_and_transpositions(splitbox, ranks):
    rng = np.random.default_rng(ranks)
    slices = {":": slice(None), "::-1": slice(None, None, -1), "::2": slice(None, None, 2), "0": 0}
    cases, rights = [], []
    for seed in range(25):
        shape = rng.integers(1, 12, rng.integers(2, 6))
        array = random(shape, rng.choice(["u1", "i2", "f4", "f8", "c16"]), seed)
        terms = [*rng.choice(list(slices), len(shape) - 1), ":"]
        selected = array[tuple(slices[term] for term in terms)]
        axes = rng.permutation(selected.ndim) - rng.choice([0, selected.ndim])
        stored = np.asfortranarray(array) if seed % 2 else array
        cases.append((stored, "npy", {"select": ",".join(terms), "axes": axes.tolist()}))
        rights.append(selected.transpose(axes))
    for found, right in zip(convert_all(splitbox, cases, "--memory=2K", ranks=ranks), rights):
        np.testing.assert_array_equal(found, right, strict=True)


@pytest.mark.parametrize("ranks", [1, 3])
def test_phase(splitbox, ranks):
    magnitude = np.abs(random((4, 6, 5), "f4"))
    angle = np.random.default_rng(1).uniform(-np.pi, np.pi, magnitude.shape)
    angle[0, 0, :2] = -np.pi, np.pi
    np.save("radians.npy", angle.astype("f4"))
    np.save("scanner.npy", (angle / np.pi + 1) * 2048)
    right = magnitude * np.exp(1j * angle)
    cases = [
        (magnitude, "h5", {"phase": "radians.npy"}),
        (magnitude, "h5", {"phase": "scanner.npy", "phase-range": [0, 4096]}),
        (magnitude, "h5", {"phase": "scanner.npy", "phase-range": "auto", "dtype": "complex128"}),
        (
            magnitude,
            "h5",
            {"phase": "scanner.npy", "phase-range": "auto", "select": "2", "axes": "1,0"},
        ),
    ]
    found = convert_all(splitbox, cases, ranks=ranks)
    assert [array.dtype.name for array in found[:3]] == ["complex64", "complex64", "complex128"]
    for array, expected in zip(found, [right, right, right, right[2].T]):
        assert_close(array, expected, "single")
    assert b"phase-range: auto" in read_attributes("out2.h5")["parameters"]


def test_units_are_kept(splitbox):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", data=np.ones((4, 4)), compression="gzip").attrs["units"] = "K"
    splitbox("convert", "in.h5", "-o", "out.h5")
    with h5py.File("out.h5") as file:
        assert file["data"].attrs["units"] == b"K"


REFUSALS = {
    "a.npy -o out.png": "must end in .h5, .npy or .tif",
    "a.npy -o a.npy --overwrite": "would replace the input",
    "a.npy -o out.h5 --axes 0,1": "must name each axis once",
    "a.npy -o out.h5 --axes 0,1,1": "must name each axis once",
    "a.npy -o out.h5 --axes 0,1,2.5": "not a whole number",
    "a.npy -o out.h5 --channel 1": "not a TIFF, PNG or OME-Zarr",
    "a.npy -o out.tif --dtype int64": "ImageJ has no int64",
    "a.npy -o out.tif --select 0,0": "2 to 4 axes",
    "c.npy -o out.tif": "cannot be complex",
    "c.npy -o out.h5 --dtype float32": "imaginary part",
    "a.npy -o out.h5 --phase small.npy": "is 4 x 5, and to go with a.npy it must be 3 x 4 x 5",
    "a.npy -o out.h5 --phase a.npy": "spans 0 to 59, which does not look like radians",
    "a.npy -o out.h5 --phase a.npy --dry-run": "does not look like radians",
    "a.npy -o out.h5 --phase a.npy --phase-range 3,1": "LOW below HIGH",
    "small.npy -o out.h5 --phase small.npy --phase-range auto": "no two different values",
    "a.npy -o out.h5 --phase-range auto": "only for --phase",
}


@pytest.mark.parametrize("line", REFUSALS)
def test_refusals(splitbox, line):
    np.save("a.npy", np.arange(60.0).reshape(3, 4, 5))
    np.save("c.npy", random((3, 4), "c8"))
    np.save("small.npy", np.ones((4, 5)))
    assert REFUSALS[line] in splitbox.refuses("convert", *line.split())


def test_attributes_that_later_commands_use_are_kept_or_warned_of(splitbox):
    boxes, universe = random((3, 4, 6, 8), "f4"), {"box_len": 20.0, "hubble": 0.7}
    spectra = np.fft.rfft2(boxes[0], norm="ortho")
    files = {
        "box": (boxes[0], universe | {"shot_noise": 2.5, "redshift_space": 1}),
        "boxes": (boxes, universe | {"redshift": [9.0, 8.0, 7.0]}),
        "modes": (spectra, {"fft_dims": 2, "fft_real": 1, "fft_length": 8, "fft_norm": "ortho"}),
        "motion": (boxes[0, 0, :, :2], {"motions": "y,x", "image_shape": [30, 40]}),
        "points": (boxes[0, 0, :, :3], {"box_len": 20.0}),
        "moving": (random((9, 6), "f4"), {"box_len": 20.0}),
        "table": (boxes[0, 0, :, :2], {"units": "1/Mpc, Mpc^3"}),
    }
    for name, (array, attributes) in files.items():
        with h5py.File(f"{name}.h5", "w") as file:
            file.create_dataset("a", data=array).attrs.update(attributes)

    def step(source, output, command="convert", **options):
        return {"command": command, "input": source, "output": output} | options

    steps = [
        step("box.h5", "box.zarr"),
        step("box.zarr", "copy.h5"),
        step("box.h5", "turned.h5", axes=[2, 0, 1]),
        step("box.h5", "part.h5", select="0:2"),
        step("boxes.h5", "later.h5", select="1:"),
        step("modes.h5", "one.h5", select="1"),
        step("one.h5", "back.h5", "fft", inverse=True),
        step("motion.h5", "some.h5", select="0:3"),
        step("points.h5", "fewer.h5", select="0:5"),
        step("box.h5", "box.npy"),
        step("box.h5", "uneven.h5", select="::2"),
        step("moving.h5", "first.h5", select="0:5"),
        step("modes.h5", "modes.npy"),
        step("modes.h5", "cut.h5", select=":,:3"),
        step("table.h5", "table.npy"),
        step("points.h5", "points.npy"),
        step("boxes.h5", "spectra.h5", "power", dims=3),
        step("spectra.h5", "spectra.npy"),
    ]
    for name in "box", "copy":
        steps.append(step(f"{name}.h5", f"{name}_power.h5", "power", subtract_shot_noise=True))
    Path("steps.yml").write_text(yaml.safe_dump(steps))
    done = splitbox.attempt("run", "steps.yml", ranks=2)
    assert done.returncode == 0, done.stderr
    transform = "fft_dims, fft_norm, fft_real, fft_length"
    assert re.findall(r"warning: (\S+): .*: ([\w, ]+)", done.stderr) == [
        ("box.npy", "box_len, shot_noise, hubble"),
        ("uneven.h5", "box_len"),
        ("first.h5", "box_len"),
        ("modes.npy", transform),
        ("cut.h5", transform),
        ("table.npy", "units"),
    ]
    np.testing.assert_array_equal(read("copy_power.h5"), read("box_power.h5"))
    assert read_attributes("copy_power.h5")["redshift_space"] == 1
    turned = read_attributes("turned.h5")
    assert (turned["box_len"], turned["shot_noise"]) == (40, 2.5)
    assert "redshift_space" not in turned
    assert [read_attributes(name)["box_len"] for name in ("part.h5", "fewer.h5")] == [10, 20]
    assert "shot_noise" not in read_attributes("part.h5")
    assert read_attributes("later.h5")["redshift"].tolist() == [8, 7]
    assert_close(read("back.h5"), boxes[0, 1], "single")
    with h5py.File("some.h5") as file:
        assert file["data"].attrs["motions"] == b"y,x"
        assert file.attrs["image_shape"].tolist() == [30, 40]


def test_cells_keep_their_size_through_ome_zarr(splitbox):
    shapes = {"xyz": (4, 6, 8), "times": (3, 4, 6, 8), "plane": (1, 6, 8), "thin": (3, 2, 130)}
    steps = []
    for name, shape in shapes.items():
        axes = {"xyz": {"axes": "xyz"}, "thin": {"axes": "tyx"}}.get(name, {})
        save_dataset(f"{name}.h5", random(shape, "f4"), box_len=5.0 * shape[-3], **axes)
        steps += converting([f"{name}.h5"], f"{name}.ome.zarr")
        steps += converting([f"out0.{name}.ome.zarr"], f"{name}.h5")
    steps += converting(["out0.times.h5"], "regrouped.ome.zarr")
    steps += converting(["out0.regrouped.ome.zarr:/0", "out0.thin.ome.zarr:/1"])
    measured = {"command": "power", "input": "out0.times.ome.zarr"}
    steps += [measured | {"output": "all.h5"}, measured | {"output": "a.h5", "select": "4:8"}]
    steps.append(measured | {"input": "times.h5", "output": "b.h5", "select": "1"})
    steps.append(measured | {"command": "fft", "output": "modes.h5"})
    of_power, of_fft = warnings_of(splitbox, steps, ranks=2).splitlines()
    assert "power takes them as one volume" in of_power
    assert "fft takes them as one volume" in of_fft
    for name in ["out0.h5", *(f"out0.{name}.h5" for name in shapes)]:
        assert read_attributes(name)["box_len"] == 5 * read(name).shape[-3:][0], name
    assert read("out0.h5").shape == shapes["times"]
    assert "box_len" not in read_attributes("out1.h5")
    np.testing.assert_array_equal(read("a.h5"), read("b.h5"))
