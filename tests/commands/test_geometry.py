"""Axes, voxel sizes and affines: where they come from, and how they follow the data."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

from geometry import (
    converting,
    geometry,
    imagej,
    numbered,
    ome,
    random_slices,
    rotated_affine,
    save_dataset,
    sized,
    warnings_of,
    world,
)
from harness import random, read, read_attributes

STACK = random((6, 8, 10), "u2")
UM = "micrometer"


def described(path, description, **options):
    options |= {"description": description, "metadata": None, "photometric": "minisblack"}
    tifffile.imwrite(path, STACK, **options)
    return path


def test_what_tiff_files_say(splitbox):
    hyper, start = STACK.reshape(2, 3, 8, 10), b"ImageJ=1.54f\nimages=6\nslices=6\n"
    tags = {"resolution": (1 / 0.65, 1 / 0.65), "resolutionunit": "NONE"}
    sizes = {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.5}
    tifffile.imwrite("named.tif", STACK, metadata={"axes": "ZYX"})
    cases = {
        imagej("z.tif", STACK, "ZYX", spacing=3, unit="um"): sized("zyx", [3, 0.5, 0.25], UM),
        imagej("t.tif", STACK, "TYX", unit="nm"): sized("tyx", [0.5, 0.25], "nanometer"),
        imagej("one.tif", STACK[0], "YX", unit="mm"): sized("yx", [0.5, 0.25], "millimeter"),
        imagej("tz.tif", hyper, "TZYX", spacing=-2, unit="microns"): sized(
            "zyx", [0, 0.5, 0.25], UM, slices_per_time=3
        ),
        imagej("bare.tif", STACK, "ZYX", resolution=None): sized("zyx"),
        imagej("pixel.tif", STACK, "ZYX", unit="pixel"): sized("zyx"),
        imagej("odd.tif", STACK, "TYX", unit="1/nm"): sized("tyx", [0.5, 0.25], "1/nm"),
        described("escape.tif", start + rb"unit=\u00B5m", **tags): sized(
            "zyx", [1, 0.65, 0.65], UM
        ),
        described("latin.tif", start + b"unit=\xb5m\r\nzunit=nm\nspacing=200", **tags): sized(
            "zyx", [0.2, 0.65, 0.65], UM
        ),
        ome("z.ome.tif", STACK, "ZYX", PhysicalSizeZ=2, **sizes): sized(
            "zyx", [2000, 500, 250], "nanometer"
        ),
        ome("zt.ome.tif", hyper, "ZTYX"): sized("zyx", times_per_slice=3),
        "named.tif": sized("zyx"),
        described("camera.tif", None, resolution=(4e4, 2e4), resolutionunit="CENTIMETER"): sized(
            "qyx", [0.5, 0.25], UM
        ),
        described("screen.tif", None, resolution=(72, 72), resolutionunit="INCH"): {},
        described("print.tif", None, resolution=(118.11, 118.11), resolutionunit="CENTIMETER"): {},
        described("plain.tif", None): {},
    }
    steps = converting(cases)
    splitbox.run(steps, ranks=2)
    assert {step["input"]: geometry(step["output"]) for step in steps} == cases
    assert geometry("out7.h5")["voxel_size"] == [1, 0.65, 0.65]
    assert "axes zyx, voxel size unknown x 0.5 x 0.25 micrometer\n" in splitbox("info", "tz.tif")


def test_a_folder_has_the_size_that_its_files_agree_on(splitbox):
    for folder, resolutions in {"same": (4, 4), "mixed": (4, 5)}.items():
        Path(folder).mkdir()
        for index, each in enumerate(resolutions):
            imagej(f"{folder}/{index}.tif", STACK, "ZYX", (each, each), unit="um", spacing=2)
    splitbox("convert", "same", "-o", "same.h5")
    assert geometry("same.h5") == sized("qyx", [0.25, 0.25], UM)
    assert "another pixel size" in splitbox.attempt("convert", "mixed", "-o", "mixed.h5").stderr
    assert geometry("mixed.h5") == {}


def test_the_affine_that_nibabel_chooses(splitbox):
    nibabel = pytest.importorskip("nibabel")
    rng, names = np.random.default_rng(1), []
    for kind in (nibabel.Nifti1Image, nibabel.Nifti2Image):
        for sform, qform in ((4, 1), (0, 1), (0, 0)):
            image = kind(numbered((4, 5, 6)), None)
            image.header.set_qform(rotated_affine(rng, [1, 2, -3]), qform)
            image.header.set_sform(rotated_affine(rng, [1, 2, 3]), sform)
            image.header.set_xyzt_units("mm")
            names.append(f"{len(names)}.nii")
            image.to_filename(names[-1])
    steps = converting(names)
    splitbox.run(steps)
    for step in steps:
        assert geometry(step["output"]) == sized("xyz", [1, 2, 3], "millimeter")
        found = geometry(step["output"], names=["affine"])["affine"]
        np.testing.assert_allclose(found, nibabel.load(step["input"]).affine, atol=1e-5)


def test_each_voxel_keeps_its_place_through_selections_and_transposes(splitbox):
    rng = np.random.default_rng(2)
    array, sizes = numbered((7, 6, 5, 4)), np.array([0.5, 2, 3])
    affine = rotated_affine(rng, sizes)
    save_dataset("0.h5", array, axes="xyzt", voxel_size=sizes, affine=affine)
    steps, expected = [], []
    for index in range(1, 41):
        slices, text = random_slices(rng, array.shape)
        order = rng.permutation(array[slices].ndim).tolist()
        step = {"command": "convert", "input": "0.h5", "output": f"{index}.h5"}
        steps.append(step | {"select": text, "axes": order})
        kept = [axis for axis, part in enumerate(slices) if isinstance(part, slice)]
        expected.append("".join("xyzt"[kept[axis]] for axis in order))
    splitbox.run(steps)
    for step, axes in zip(steps, expected):
        values = read(step["output"])
        found = geometry(step["output"], names=["axes", "voxel_size", "affine"])
        assert found["axes"] == axes, step
        indices = [at for at, axis in zip(np.indices(values.shape), axes) if axis != "t"]
        before = world(affine, np.unravel_index(values, array.shape)[:3])
        moved = np.array(found["affine"])
        np.testing.assert_allclose(world(moved, indices), before, atol=1e-9, err_msg=str(step))
        lengths = np.linalg.norm(moved[:3, : len(indices)], axis=0)
        np.testing.assert_allclose(found["voxel_size"], lengths, err_msg=str(step))


def test_selections_of_a_hyperstack(splitbox):
    imagej("a.tif", random((3, 4, 8, 10), "u2"), "TZYX", spacing=3, unit="um")
    cases = {
        "4:8": sized("zyx", [3, 0.5, 0.25], UM),
        "1::4": sized("tyx", [0.5, 0.25], UM),
        "1::2,::2": sized("zyx", [6, 1, 0.25], UM, slices_per_time=2),
        "::-1": sized("zyx", [3, 0.5, 0.25], UM, slices_per_time=4),
        "2:10": sized("qyx", [0.5, 0.25], UM),
        "5": sized("yx", [0.5, 0.25], UM),
    }
    steps = [step | {"select": text} for step, text in zip(converting(["a.tif"] * 6), cases)]
    splitbox.run(steps)
    assert {step["select"]: geometry(step["output"]) for step in steps} == cases


def test_commands_that_keep_the_grid(splitbox):
    array = np.abs(random((12, 24, 28), "f4"))
    save_dataset("a.h5", array, axes="zyx", voxel_size=[3, 2, 1.5], voxel_unit="um")
    np.save("psf.npy", np.full((3, 3), 1 / 9))
    whole, plane = sized("zyx", [3, 2, 1.5], UM), sized("yx", [2, 1.5], UM)
    cases = [
        ({"command": "smooth", "sigma": 1, "select": "::2"}, sized("zyx", [6, 2, 1.5], UM)),
        ({"command": "sobel"}, whole),
        ({"command": "shift", "dy": 1}, whole),
        ({"command": "watershed"}, whole),
        ({"command": "blur", "psf": "psf.npy"}, whole),
        ({"command": "deblur", "psf": "psf.npy", "iterations": 1}, whole),
        ({"command": "filter", "lowpass": 0.2}, whole),
        ({"command": "switchtime", "half-width": 2}, plane),
        ({"command": "patches", "radius": 1, "spacing": 2}, sized("qzyxq", [6, 4, 1.5], UM)),
        ({"command": "dic", "residual": True}, {}),
        ({"command": "power", "box-len": 10}, {}),
        ({"command": "fft", "real": True, "output": "k.h5"}, whole),
        ({"command": "fft", "inverse": True, "input": "k.h5"}, whole),
        (
            {"command": "fft", "inverse": True, "input": "k.h5", "length": 14},
            sized("zyx", [3, 2, 3], UM),
        ),
        ({"command": "fft", "inverse": True, "input": "k.h5", "select": ":6"}, sized("zyx")),
        ({"command": "convert", "input": "k.h5", "select": "::2"}, sized("zyx")),
    ]
    steps = [{"input": "a.h5", "output": f"{i}.h5"} | step for i, (step, _) in enumerate(cases)]
    splitbox.run(steps, ranks=2)
    for step, (_, expected) in zip(steps, cases):
        assert geometry(step["output"]) == expected, step
    assert geometry("3.h5", "count") == {}
    assert geometry("9.h5", "residual") == whole


def test_the_options_describe_the_input_as_it_is_stored(splitbox):
    np.save("a.npy", STACK)
    imagej("z.tif", STACK, "ZYX", spacing=3, unit="um")
    save_dataset("a.h5", STACK, axes="zyx", voxel_size=[1, 1, 1], affine=np.diag([-1.0, 1, 1, 1]))
    cases = [
        ("a.npy", {"voxel-size": [3, 2, 1], "select": "::2,5"}, sized("zx", [6, 1])),
        ("a.npy", {"voxel-size": [2, 1], "voxel-unit": "µm"}, sized("qyx", [2, 1], UM)),
        ("a.npy", {"voxel-size": 2, "voxel-unit": "A"}, sized("zyx", [2, 2, 2], "angstrom")),
        ("z.tif", {"voxel-size": [0, 2, 1]}, sized("zyx", [0, 2, 1], UM)),
        ("z.tif", {"voxel-unit": "mm"}, sized("zyx", [3, 0.5, 0.25], "millimeter")),
        (
            "z.tif",
            {"voxel-size": [90, 80], "voxel-unit": "nm"},
            sized("zyx", [3000, 90, 80], "nanometer"),
        ),
        ("a.h5", {"voxel-size": [3, 2, 1]}, sized("zyx", [3, 2, 1])),
    ]
    steps = [a | b[1] for a, b in zip(converting([case[0] for case in cases]), cases)]
    splitbox.run(steps)
    assert [geometry(step["output"]) for step in steps] == [case[2] for case in cases]
    assert geometry("out6.h5", names=["affine"])["affine"] == np.diag([-3, 2, 1, 1]).tolist()

    chain = converting(["a.npy", "out0.h5:/data"], select="::2")
    splitbox.run(chain, "--voxel-size", "3,2,1")
    assert geometry("out1.h5") == sized("zyx", [12, 2, 1])
    assert b"voxel" not in read_attributes("out1.h5")["parameters"]


def test_doubtful_sizes_get_a_warning(splitbox):
    imagej("film.tif", STACK, "TYX")
    np.save("series.npy", STACK.reshape(2, 3, 8, 10))
    save_dataset("scan.h5", STACK, axes="xyz")
    save_dataset("box.h5", STACK, box_len=60.0)
    for line, warning in {
        "film.tif --voxel-size 3,2,1": "the axis t of film.tif is taken as z",
        "series.npy --voxel-size 3,2,1 --select ...,0": "--select drops one of those",
        "scan.h5 --voxel-size 3,2,1": "which is xyz",
        "box.h5 --voxel-size 3": "does not agree with the box_len",
        "series.npy --voxel-unit um": "has no effect",
    }.items():
        done = splitbox.attempt("convert", *line.split(), "-o", "out.h5", "--overwrite")
        assert done.returncode == 0
        assert warning in done.stderr


def test_sizes_in_another_unit_leave_the_origin_in_its_place(splitbox):
    affine = np.diag([2.0, 2, 2, 1])
    affine[:3, 3] = [-90, 12, 7]
    save_dataset("a.h5", STACK, axes="zyx", voxel_size=[2, 2, 2], voxel_unit="mm", affine=affine)
    splitbox("convert", "a.h5", "--voxel-size", "2000", "--voxel-unit", "um", "-o", "b.h5")
    found = geometry("b.h5", names=["affine"])["affine"]
    np.testing.assert_allclose(found[:3], 1000 * affine[:3], 1e-14)


def test_commands_that_treat_all_axes_alike_warn_of_uneven_voxels(splitbox):
    np.save("kernel.npy", np.ones((1, 3, 3)))
    cases = [
        ({"command": "power"}, [2, 1, 1], True),
        ({"command": "power", "select": ":,::2,::2"}, [2, 1, 1], False),
        ({"command": "power", "select": "0"}, [2, 1, 1], False),
        ({"command": "power"}, [0, 1, 1.0001], False),
        ({"command": "filter", "gaussian": 1}, [2, 1, 1], True),
        ({"command": "filter", "highpass": 0.1, "dims": 2}, [1, 1, 2], True),
        ({"command": "filter", "lowpass": 0.1, "dims": 2}, [2, 1, 1], False),
        ({"command": "filter", "convolve": "kernel.npy"}, [2, 1, 1], False),
    ]
    steps = [
        step | {"input": save_dataset(f"{i}.h5", STACK, voxel_size=sizes), "output": f"out{i}.h5"}
        for i, (step, sizes, _) in enumerate(cases)
    ]
    warnings = warnings_of(splitbox, steps)
    for step, (_, _, warns) in zip(steps, cases):
        assert (f"{step['input']}:/data: its voxels have sides from 1 to 2" in warnings) == warns


def test_attributes_that_mean_something_else(splitbox):
    cases = [
        ({"axes": "energy:theta:phi"}, {}, None),
        ({"axes": ["x", "y", "z"], "voxel_size": [1, 2, 3]}, sized("xyz", [1, 2, 3]), None),
        (
            {"voxel_size": [3, np.nan, -1], "voxel_unit": "nm"},
            sized("zyx", [3, 0, 0], "nanometer"),
            None,
        ),
        ({"axes": "phi:y:x", "voxel_size": [1, 2, 3]}, {}, "axes"),
        ({"axes": "zyx", "voxel_size": [1, 2]}, sized("zyx"), "voxel_size"),
        ({"voxel_size": "2 nm"}, {}, "voxel_size"),
        ({"voxel_size": [1, 1, 1, 1]}, {}, "voxel_size"),
        ({"axes": "zyx", "affine": np.ones((4, 4))}, sized("zyx"), "affine"),
        ({"axes": "zyx", "slices_per_time": 7}, sized("zyx"), None),
    ]
    steps = converting([save_dataset(f"{i}.h5", STACK, **case[0]) for i, case in enumerate(cases)])
    warnings = warnings_of(splitbox, steps)
    for step, (_, expected, blamed) in zip(steps, cases):
        assert geometry(step["output"]) == expected, step
        start = f"{step['input']}:/data: its attribute "
        assert start + blamed in warnings if blamed else start not in warnings


def test_refusals(splitbox):
    np.save("a.npy", STACK[0])
    save_dataset("colours.h5", STACK, axes="yxc")
    for line, message in {
        "convert a.npy --voxel-size 1,1,1": "has only 2 axes",
        "convert a.npy --voxel-size 1,1,1,1": "at most three",
        "convert a.npy --voxel-size -1,1": "--voxel-size",
        f"convert a.npy --voxel-unit {'m' * 40}": "under 32 bytes",
        "convert colours.h5 --voxel-size 1,1,1": "are yxc",
        "power a.npy --voxel-size 1": "does not apply",
    }.items():
        assert message in splitbox.refuses(*line.split(), "-o", "out.h5")
    Path("a.yml").write_text(
        "- {command: ics, hires-dim: 8, box-len: 9, output: a.h5}\n"
        "- {command: sobel, input: a.h5, output: b.h5}\n"
    )
    assert "no earlier step makes" in splitbox.refuses("run", "a.yml", "--voxel-size", "1")
