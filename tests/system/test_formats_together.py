"""What one format says of an array reaches the others, through files and temporary steps."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

from chains import places_in, spell, step
from geometry import geometry, numbered, rotated_affine, sized, warnings_of, world
from harness import random, read
from stores import edit, save, save_group, save_image, zarr

nibabel, mrcfile = map(pytest.importorskip, ("nibabel", "mrcfile"))

UM = "micrometer"
ENDINGS = "h5", "ome.tif", "nii"


def series_of(path):
    with tifffile.TiffFile(path) as file:
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
        sizes = [pixels.get(f"PhysicalSize{axis}") for axis in "ZYX"]
        return file.asarray(), file.series[0].axes, sizes


def finest_level(path):
    """Its array, the names and units of its axes, and their scale."""
    root = zarr.open_group(path, mode="r")
    (image,) = root.attrs["ome"]["multiscales"]
    level = image["datasets"][0]
    axes = [(axis["name"], axis.get("unit")) for axis in image["axes"]]
    return root[level["path"]][...], axes, level["coordinateTransformations"][0]["scale"]


def test_the_geometry_of_ome_zarr_reaches_other_formats(splitbox):
    array = numbered((2, 3, 8, 10))
    save_image("a.ome.zarr", array, "tzyx", scale=[1, 3, 0.5, 0.25])
    attributes = zarr.open_group("a.ome.zarr", mode="r").attrs.asdict()
    for axis in attributes["ome"]["multiscales"][0]["axes"][1:]:
        axis["unit"] = UM
    edit("a.ome.zarr/zarr.json", attributes=attributes)
    steps = [step("convert", "a.ome.zarr", f"a.{ending}", select=":,::2") for ending in ENDINGS]
    assert warnings_of(splitbox, steps, ranks=2) == ""

    right = array[:, :, ::2]
    assert geometry("a.h5") == sized("zyx", [3, 1, 0.25], UM, slices_per_time=3)
    np.testing.assert_array_equal(read("a.h5"), right.reshape(6, 4, 10))
    np.testing.assert_equal(series_of("a.ome.tif"), (right, "TZYX", [3, 1, 0.25]))
    image = nibabel.load("a.nii")
    np.testing.assert_array_equal(image.dataobj, right.T)
    assert image.header.get_zooms()[:3] == (0.25, 1, 3)
    assert image.header.get_xyzt_units()[0] == "micron"


def test_dimension_names_reach_other_formats(splitbox):
    array = numbered((3, 8, 10))
    stored = save("z.zarr", array, dimension_names=["z", "y", "x"])
    stored.attrs.update(voxel_size=[3, 0.5, 0.25], voxel_unit="um")
    save("t.zarr", array, dimension_names=["t", "y", "x"])
    steps = [step("convert", f"{n}.zarr", f"{n}.{ending}") for n in "zt" for ending in ENDINGS]
    assert warnings_of(splitbox, steps) == ""

    assert [geometry(f"{n}.h5") for n in "zt"] == [sized("zyx", [3, 0.5, 0.25], UM), sized("tyx")]
    np.testing.assert_equal(series_of("z.ome.tif"), (array, "ZYX", [3, 0.5, 0.25]))
    np.testing.assert_equal(series_of("t.ome.tif"), (array, "TYX", [None] * 3))
    np.testing.assert_array_equal(nibabel.load("z.nii").dataobj, array.T)
    assert nibabel.load("z.nii").header.get_zooms() == (0.25, 0.5, 3)
    np.testing.assert_array_equal(nibabel.load("t.nii").dataobj, array.T[:, :, None])


def save_turned_volume(array):
    image = nibabel.Nifti1Image(array, rotated_affine(np.random.default_rng(1), [1, 2, 3]))
    image.header.set_xyzt_units("mm")
    image.set_sform(image.affine, "mni")
    image.to_filename("in.nii")
    return nibabel.load("in.nii").affine


def test_each_voxel_keeps_its_place_through_zarr_and_temporary_steps(splitbox):
    array = numbered((7, 8, 9))
    affine, middles = save_turned_volume(array), ["_a.h5", "_b.zarr", "c.zarr", "d.ome.zarr"]
    steps = []
    for index, middle in enumerate(middles):
        steps.append(step("convert", "in.nii", f"@{middle}", select="1::2,:,::-1"))
        steps.append(step("convert", f"@{middle}", f"@{index}.nii", select=":,2::3"))
    assert warnings_of(splitbox, spell(steps, "."), ranks=3) == ""

    for index in range(len(middles)):
        image = nibabel.load(f"{index}.nii")
        found = np.asarray(image.dataobj)
        np.testing.assert_array_equal(found, array[1::2, 2::3, ::-1])
        right = world(affine, np.unravel_index(found, array.shape))
        np.testing.assert_allclose(world(image.affine, np.indices(found.shape)), right, atol=1e-5)
        assert image.header.get_zooms() == pytest.approx((2, 6, 3))
        assert (image.header["sform_code"], image.header.get_xyzt_units()[0]) == (4, "mm")
    stored = np.array(zarr.open_group("c.zarr", mode="r")["data"].attrs["affine"])
    np.testing.assert_allclose(world(stored, [1, 2, 0]), world(affine, [3, 2, 8]))


def test_ome_zarr_loses_its_affine_when_its_scale_is_edited(splitbox):
    save_turned_volume(numbered((7, 8, 9)))
    splitbox("convert", "in.nii", "-o", "a.ome.zarr")
    attributes = zarr.open_group("a.ome.zarr", mode="r").attrs.asdict()
    level = attributes["ome"]["multiscales"][0]["datasets"][0]
    level["coordinateTransformations"][0]["scale"] = [4, 5, 6]
    edit("a.ome.zarr/zarr.json", attributes=attributes)
    splitbox("convert", "a.ome.zarr", "-o", "a.h5")
    right = {"voxel_size": [4, 5, 6], "affine": np.diag([4, 5, 6, 1]).tolist()}
    assert geometry("a.h5", names=("voxel_size", "affine")) == right


def test_a_temporary_store_is_named_as_a_real_one_and_hides_an_old_one(splitbox):
    array = random((6, 40, 50), "f4")
    np.save("in.npy", array)
    Path("held").mkdir()
    save_group("held/_old.zarr", {"data": np.zeros_like(array)})
    small = {"host_memory": "40K", "memory": "20K", "device": "cpu"}
    names = ["_new.zarr/", "_old.zarr"]
    steps = [step("convert", "in.npy", f"@{name}", **small) for name in names]
    ends = ["", "/", ":/data", "/:/data", "/data", "/data/"]
    sources = [name.rstrip("/") + end for name in names for end in ends]
    steps += [step("convert", f"@{name}", f"@{i}.h5") for i, name in enumerate(sources)]
    places = places_in(splitbox.run(spell(steps, "held")))
    assert places == {name: ["in a scratch file"] for name in names}
    for index, source in enumerate(sources):
        np.testing.assert_array_equal(read(f"held/{index}.h5"), array, source)
    assert [path.name for path in Path("held").glob("*.zarr*")] == ["_old.zarr"]
    assert not zarr.open_group("held/_old.zarr", mode="r")["data"][...].any()


def test_mrc_and_raw_become_ome_zarr(splitbox):
    array = random((5, 6, 7), "i2")
    with mrcfile.new("a.mrc", array) as file:
        file.voxel_size = 1.5, 2, 3
    array.astype(">i2").tofile("a.raw")
    raw = {"raw_shape": [5, 6, 7], "raw_dtype": ">i2", "voxel_size": [4, 2, 1], "voxel_unit": "nm"}
    steps = [step("convert", "a.mrc", "m.ome.zarr"), step("convert", "a.raw", "r.ome.zarr/", **raw)]
    assert warnings_of(splitbox, steps, ranks=2) == ""
    for name, unit, scale in ("m", "angstrom", [3, 2, 1.5]), ("r", "nanometer", [4, 2, 1]):
        right = array, [(axis, unit) for axis in "zyx"], scale
        np.testing.assert_equal(finest_level(f"{name}.ome.zarr"), right)
