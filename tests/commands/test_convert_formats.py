"""The NIfTI, OME-TIFF and ImageJ files that `convert` writes, against nibabel and tifffile."""

import zlib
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
from harness import random, read

HYPERSTACK = numbered((3, 4, 5, 6))
SIZES = {"PhysicalSizeZ": 3, "PhysicalSizeY": 0.5, "PhysicalSizeX": 0.25}


@pytest.fixture
def nibabel():
    return pytest.importorskip("nibabel")


def step(source, output, **options):
    return {"command": "convert", "input": source, "output": output, **options}


def series_of(path):
    with tifffile.TiffFile(path) as file:
        return file.series[0].axes, file.asarray()


@pytest.mark.parametrize("ranks", [1, 5])
def test_every_type_as_nifti_and_as_ome_tiff(splitbox, nibabel, ranks):
    wider = {"bool": "u1", "float16": "f4"}
    codes = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "f2", "f4", "f8", "c8", "c16", "i8", "u8"]
    shapes = [(5, 6), (3, 5, 6), (2, 3, 5, 6), (2, 4, 3, 5, 6)]
    arrays = [random(shapes[i % 4], code) for i, code in enumerate(codes)]
    names = [save_dataset(f"{i}.h5", array) for i, array in enumerate(arrays)]
    steps = converting(names, "nii") + converting(names[:-2], "ome.tif")
    assert warnings_of(splitbox, steps, ranks=ranks) == ""
    for each, array in zip(steps, arrays * 2):
        name = each["output"]
        found = np.asarray(nibabel.load(name).dataobj) if "nii" in name else tifffile.imread(name)
        right = array.astype(wider.get(array.dtype.name, array.dtype))
        np.testing.assert_array_equal(found, right, strict=True)
    assert [series_of(f"out{i}.ome.tif")[0] for i in range(4)] == ["YX", "TYX", "TZYX", "TCZYX"]


def test_gzip_is_one_stream_that_does_not_depend_on_the_ranks(splitbox, nibabel):
    noise = random((40000, 130), "u1")
    arrays = [noise, noise // 64, noise[:2, 0]]
    names = [save_dataset(f"{i}.h5", array) for i, array in enumerate(arrays)]
    splitbox.run(converting(names, "nii") + converting(names, "1.nii.gz"))
    splitbox.run(converting(names, "3.nii.gz"), ranks=3, env={"OMP_NUM_THREADS": "1"})
    for index, array in enumerate(arrays):
        packed = Path(f"out{index}.3.nii.gz").read_bytes()
        assert packed == Path(f"out{index}.1.nii.gz").read_bytes()
        stream = zlib.decompressobj(zlib.MAX_WBITS + 16)
        assert stream.decompress(packed) == Path(f"out{index}.nii").read_bytes()
        assert (stream.eof, stream.unused_data) == (True, b"")
        image = nibabel.load(f"out{index}.3.nii.gz")
        assert isinstance(image, nibabel.Nifti2Image) == (len(array) > 32767)
        np.testing.assert_array_equal(image.dataobj, array)
    assert Path("out1.3.nii.gz").stat().st_size < noise.size / 2


def test_each_voxel_of_a_nifti_output_keeps_its_place(splitbox, nibabel):
    rng, array = np.random.default_rng(3), numbered((7, 6, 5, 4))
    source = nibabel.Nifti1Image(array, rotated_affine(rng, [0.5, 2, 3]))
    source.to_filename("a.nii")
    steps = []
    for index in range(30):
        slices, text = random_slices(rng, array.shape)
        options = {"select": text, "axes": rng.permutation(array[slices].ndim).tolist()}
        steps.append(step("a.nii", f"direct{index}.nii", **options))
        steps.append(step("a.nii", f"{index}.h5", **options))
        steps.append(step(f"{index}.h5", f"by_hdf5_{index}.nii"))
    splitbox.run(steps, ranks=2)
    for each in (each for each in steps if each["output"].endswith(".nii")):
        image = nibabel.load(each["output"])
        values = np.asarray(image.dataobj)
        before = world(source.affine, np.unravel_index(values, array.shape)[:3])
        for affine in (image.get_sform(coded=True)[0], image.get_qform(coded=True)[0]):
            found = world(affine, np.indices(values.shape)[:3])
            np.testing.assert_allclose(found, before, atol=5e-3, err_msg=str(each))


def test_nifti_comes_back_as_it_was(splitbox, nibabel):
    affine = rotated_affine(np.random.default_rng(4), [0.5, 2, 3])
    affine[0, 1] += 0.3
    source = nibabel.Nifti1Image(HYPERSTACK, affine)
    source.header.set_sform(affine, "mni")
    source.header.set_xyzt_units("mm", "msec")
    source.header["pixdim"][4] = 1500
    source.to_filename("a.nii.gz")
    splitbox.run([step("a.nii.gz", "a.h5", axes=[3, 2, 1, 0]), step("a.h5", "b.nii.gz")])
    source, image = nibabel.load("a.nii.gz"), nibabel.load("b.nii.gz")
    np.testing.assert_array_equal(image.dataobj, HYPERSTACK)
    np.testing.assert_array_equal(image.affine, source.affine)
    assert image.header.get_zooms() == (*source.header.get_zooms()[:3], 1.5)
    assert image.header.get_xyzt_units() == ("mm", "sec")
    assert (image.header["sform_code"], image.header["qform_code"]) == (4, 0)


def test_a_microscope_stack_becomes_x_y_z_t(splitbox, nibabel):
    ome("tz.ome.tif", HYPERSTACK, "TZYX", **SIZES)
    ome("t.ome.tif", HYPERSTACK[0], "TYX", **SIZES)
    save_dataset("nm.h5", HYPERSTACK[0], axes="zyx", voxel_size=[3000, 500, 250], voxel_unit="nm")
    steps = converting(["tz.ome.tif", "t.ome.tif", "nm.h5"], "nii")
    assert "6 x 5 x 4 x 3" in splitbox.run([*steps, step("nm.h5", "own.nii", axes=[0, 1, 2])])
    cases = [(HYPERSTACK.T, 3), (HYPERSTACK[0].T[:, :, None], 1), (HYPERSTACK[0].T, 3)]
    for each, (right, depth) in zip(steps, cases):
        image = nibabel.load(each["output"])
        np.testing.assert_array_equal(image.dataobj, right, strict=True)
        np.testing.assert_allclose(image.affine, np.diag([0.25, 0.5, depth, 1]))
        assert image.header.get_xyzt_units()[0] == "micron"
    own = nibabel.load("own.nii")
    np.testing.assert_array_equal(own.dataobj, HYPERSTACK[0])
    np.testing.assert_allclose(own.affine, np.diag([0.25, 0.5, 3, 1])[:, [2, 1, 0, 3]])


def test_frames_are_regrouped_if_they_form_whole_times(splitbox):
    imagej("tz.tif", HYPERSTACK, "TZYX")
    ome("zt.ome.tif", HYPERSTACK.swapaxes(0, 1), "ZTYX", **SIZES)
    splitbox.run([step("tz.tif", "tz.h5"), step("zt.ome.tif", "zt.h5")])
    cases = [
        ("tz.tif", ":", "TZYX", HYPERSTACK),
        ("tz.tif", "4:,::2", "TZYX", HYPERSTACK[1:, :, ::2]),
        ("tz.h5", "1::2", "TZYX", HYPERSTACK[:, 1::2]),
        ("tz.h5", "::-1", "TZYX", HYPERSTACK[::-1, ::-1]),
        ("tz.tif", "4:8", "ZYX", HYPERSTACK[1]),
        ("tz.tif", "2::4", "TYX", HYPERSTACK[:, 2]),
        ("tz.tif", "2:10", "TYX", HYPERSTACK.reshape(12, 5, 6)[2:10]),
        ("zt.ome.tif", ":", "TZYX", HYPERSTACK),
        ("zt.h5", "8:2:-1", "TZYX", HYPERSTACK[::-1, 2:0:-1]),
        ("zt.ome.tif", "1::3", "ZYX", HYPERSTACK[1]),
    ]
    for ending, ranks in (("tif", 1), ("ome.tiff", 3)):
        steps = [step(case[0], f"{i}.{ending}", select=case[1]) for i, case in enumerate(cases)]
        assert warnings_of(splitbox, steps, ranks=ranks).count("cannot be regrouped") == 1
        for each, (_, _, axes, right) in zip(steps, cases):
            assert series_of(each["output"])[0] == axes, each
            np.testing.assert_array_equal(series_of(each["output"])[1], right, str(each))


def test_tiff_files_hold_the_voxel_size(splitbox):
    units = {"um": "micron", "angstrom": "\\u00C5", 'a<\\é"': 'a<\\u005C\\u00E9"'}
    sizes = [3, 0.65, 1 / 3]
    names = [
        save_dataset(f"{i}.h5", HYPERSTACK[0], axes="zyx", voxel_size=sizes, voxel_unit=unit)
        for i, unit in enumerate(units)
    ]
    steps = converting(names, "tif") + converting(names, "ome.tif")
    steps += [step(each["output"], each["output"] + ".h5") for each in steps]
    assert "out2.ome.tif: OME has no such unit" in warnings_of(splitbox, steps)
    for index, (written, unit) in enumerate(zip(units.values(), ["micrometer", *list(units)[1:]])):
        with tifffile.TiffFile(f"out{index}.tif") as file:
            said = file.imagej_metadata
            assert (said["slices"], said["spacing"], said["unit"]) == (4, 3, written)
            assert file.pages[-1].resolution == pytest.approx((3, 1 / 0.65), rel=1e-12)
        assert geometry(f"out{index}.tif.h5") == sized("zyx", sizes, unit)
    with tifffile.TiffFile("out0.ome.tif") as file:
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
    assert [pixels[f"PhysicalSize{axis}"] for axis in "ZYX"] == sizes
    assert {pixels[f"PhysicalSize{axis}Unit"] for axis in "ZYX"} == {"µm"}
    assert geometry("out1.ome.tif.h5") == sized("zyx", sizes, "angstrom")
    assert geometry("out2.ome.tif.h5") == sized("zyx")


def test_axes_that_do_not_suit_a_format(splitbox):
    cases = [
        ("czyx", "ome.tif", "CZYX", None),
        ("zcyx", "tif", "ZCYX", None),
        ("czyx", "tif", "TZYX", "ImageJ needs the order t, z, c"),
        ("txyz", "ome.tif", "TZYX", "takes the last two of the axes txyz for y and x"),
        ("xyzt", "ome.tif", "TZYX", "their names and sizes are left out"),
    ]
    steps = [
        step(save_dataset(f"{i}.h5", HYPERSTACK, axes=case[0]), f"{i}.{case[1]}")
        for i, case in enumerate(cases)
    ]
    warnings = dict(line.split(": ", 3)[2:] for line in warnings_of(splitbox, steps).splitlines())
    for each, (_, _, axes, warning) in zip(steps, cases):
        assert series_of(each["output"])[0] == axes
        np.testing.assert_array_equal(series_of(each["output"])[1], HYPERSTACK)
        assert warning in warnings[each["output"]] if warning else each["output"] not in warnings


@pytest.mark.large
def test_ome_tiff_beyond_four_gigabytes(splitbox):
    shape = (65, 8192, 8192)
    source = np.memmap("a.raw", "u1", "w+", shape=shape)
    source[-1, -1] = random(shape[-1], "u1")
    options = {"raw-shape": list(shape), "raw-dtype": "u1", "voxel-size": 2, "voxel-unit": "nm"}
    splitbox.run(
        [step("a.raw", "a.ome.tif", **options), step("a.ome.tif", "a.h5", select="-1:,-1:")]
    )
    with tifffile.TiffFile("a.ome.tif") as file:
        assert (file.is_bigtiff, file.series[0].axes, file.series[0].shape) == (True, "ZYX", shape)
        np.testing.assert_array_equal(file.pages[-1].asarray(), source[-1])
    Path("a.ome.tif").unlink()
    np.testing.assert_array_equal(read("a.h5"), source[-1:, -1:])
    assert geometry("a.h5") == sized("zyx", [2, 2, 2], "nanometer")


def test_refusals(splitbox):
    np.save("a.npy", np.ones((3, 4)))
    np.save("deep.npy", np.ones((1,) * 8, "f4"))
    for line, message in {
        "convert a.npy -o out.mrc": "MRC has no float64; choose",
        "convert a.npy -o out.mrc --dtype uint8": "MRC has no uint8",
        "convert a.npy -o out.nii --dtype float16": "NIfTI has no float16",
        "convert a.npy -o out.ome.tif --dtype int64": "OME-TIFF has no int64",
        "convert deep.npy -o out.mrc": "2 to 4 axes",
        "convert deep.npy -o out.ome.tif": "2 to 5 axes",
        "convert deep.npy -o out.nii.gz": "1 to 7 axes",
        "convert a.npy -o out.nii --select 0,0": "1 to 7 axes",
        "fft a.npy -o out.nii.gz": "use 'splitbox convert' for",
    }.items():
        assert message in splitbox.refuses(*line.split())
