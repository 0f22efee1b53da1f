"""OME-Zarr images as inputs, compared with NumPy and with the same images in OME-TIFF."""

import json
from pathlib import Path

import numpy as np
import pytest
import tifffile

from harness import random
from stores import as_frames, edit, pick, random_selection, random_storage, save_image, zarr

pytestmark = pytest.mark.filterwarnings("ignore:Combining a `sharding_indexed`")


def converted(splitbox, cases, **options):
    return [found["data"] for found in splitbox.each("convert", cases, **options)]


@pytest.mark.parametrize("ranks", [1, 3])
def test_random_images(splitbox, ranks):
    rng, cases, right = np.random.default_rng(ranks), [], []
    for index, axes in enumerate(
        ["yx", "zyx", "tyx", "cyx", "tzyx", "czyx", "ztyxc"] + ["tczyx"] * 4
    ):
        shape = tuple(int(rng.integers(1, 5 if axis in "tcz" else 8)) for axis in axes)
        array, version = random(shape, "u2", index), pick(rng, 2, 3)
        array[: shape[0] // 2] = 5
        storage = random_storage(rng, shape, version)
        storage.pop("zarr_format", None)
        save_image(f"{index}.zarr", array, axes, version=version, fill_value=5, **storage)
        for channel in "mean", shape[axes.index("c")] - 1 if "c" in axes else 0:
            frames = as_frames(array, axes, channel)
            slices, text = random_selection(rng, frames.shape)
            cases += [(f"{index}.zarr", {"channel": channel, **s}) for s in ({}, {"select": text})]
            right += [frames, frames[slices]]
    for found, wanted, case in zip(converted(splitbox, cases, ranks=ranks), right, cases):
        np.testing.assert_array_equal(found, wanted, str(case), strict=True)


def test_every_step_through_times_and_slices(splitbox):
    array = random((5, 4, 2, 3), "u1")
    save_image("a.zarr", array, "tzyx", (2, 3, 2, 3))
    slices = [(start, step) for start in (0, 1, 6) for step in (1, 2, 3, 4, 5, 8)]
    cases = [("a.zarr", {"select": f"{start}:19:{step}"}) for start, step in slices]
    for found, (start, step) in zip(converted(splitbox, cases), slices):
        np.testing.assert_array_equal(found, array.reshape(20, 2, 3)[start:19:step])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("version", ["04", "05"])
def test_ome_zarr_gives_what_ome_tiff_gives(splitbox, version):
    writer, formats = map(pytest.importorskip, ("ome_zarr.writer", "ome_zarr.format"))
    form = getattr(formats, f"FormatV{version}")()
    array, labels = random((2, 3, 2, 16, 20), "u2"), random((2, 1, 2, 16, 20), "u1")
    root = zarr.create_group("a.ome.zarr", zarr_format=form.zarr_format)
    writer.write_image(array, root, axes="tczyx", fmt=form, scale_factors=[2])
    writer.write_labels(labels, root, "cells", axes="tczyx", fmt=form, scale_factors=[2])
    tifffile.imwrite("a.ome.tif", array, metadata={"axes": "TCZYX"}, photometric="minisblack")

    names = "a.ome.zarr", "a.ome.tif"
    cases = [(name, {"channel": channel}) for channel in (2, "mean") for name in names]
    level = min(root.array_keys())
    others = "a.ome.zarr/labels", "a.ome.zarr:/labels/cells", f"a.ome.zarr:/{level}"
    found = converted(splitbox, cases + [(name, {}) for name in others])
    right = [found[1], found[1], found[3], found[3], *[labels.reshape(4, 16, 20)] * 2, array]
    for one, other in zip(found, right):
        np.testing.assert_array_equal(one, other, strict=True)

    for line in "convert", "convert --channel 3", "switchtime --channel 0":
        ours, tiffs = (splitbox.refuses(*line.split(), name, "-o", "out.h5") for name in names)
        assert ours == tiffs.replace(".tif", ".zarr")
    lines = splitbox("info", "a.ome.zarr").splitlines()
    assert lines[0].endswith("OME-Zarr image, 4 x 16 x 20 uint16")
    assert lines[1:3] == ["  3 channels", "  2 times and 2 slices: frame = 2 t + z"]


def test_axes_and_voxel_sizes(splitbox):
    zarr.create_group("a.zarr", zarr_format=2)
    save_image(
        "a.zarr", random((2, 1, 3, 4), "u1"), "tzyx", version=2, name="film", scale=[250, 1, 1, 1]
    )
    (film,) = json.loads(Path("a.zarr/film/.zattrs").read_text())["multiscales"]
    film["axes"][0]["unit"] = "millisecond"
    edit("a.zarr/film/.zattrs", multiscales=[film])
    save_image(
        "a.zarr",
        random((2, 2, 3, 4), "u1"),
        "czyx",
        version=2,
        name="stack",
        scale=[1, 250, 0.5, 0.25],
    )
    path = Path("a.zarr/stack/.zattrs")
    (pyramid,) = json.loads(path.read_text())["multiscales"]
    for axis, unit in zip(pyramid["axes"][1:], ("nanometer", "micrometer", "micrometer")):
        axis["unit"] = unit
    pyramid["coordinateTransformations"] = [{"type": "scale", "scale": [1, 3, 1, 1]}]
    edit(path, multiscales=[pyramid])
    assert [
        line for line in splitbox("info", "a.zarr").splitlines() if line.startswith("  axes")
    ] == [
        "  axes tyx, 0.25 s from one time to the next",
        "  axes zyx, voxel size 0.75 x 0.5 x 0.25 micrometer",
    ]


def test_a_level_of_nested_labels_stays_labels(splitbox):
    labels = random((130, 4), "u2")
    zarr.create_group("a.zarr")
    save_image("a.zarr", labels, "yx", name="labels/cells")
    zarr.open_group("a.zarr/labels/cells").attrs["image-label"] = {}
    splitbox("convert", "a.zarr:/labels/cells/s0", "-o", "b.ome.zarr")
    np.testing.assert_array_equal(zarr.open_array("b.ome.zarr/1"), labels[::2, ::2])


def test_the_series_of_bioformats2raw(splitbox):
    images = [random((1, 1, 2, 3, 4 + index), "u1") for index in range(2)]
    layout = {"bioformats2raw.layout": 3}
    zarr.create_group("numbered.zarr", zarr_format=2, attributes=layout)
    zarr.create_group("listed.zarr", attributes={"ome": layout})
    zarr.create_group("listed.zarr", path="OME", attributes={"ome": {"series": ["B/0", "A/0"]}})
    for index, image in enumerate(images):
        save_image("numbered.zarr", image, "tczyx", version=2, name=str(index))
        save_image("listed.zarr", image, "tczyx", name="BA"[index] + "/0")
    cases = [
        (f"{name}.zarr", {"series": index}) for name in ("numbered", "listed") for index in (0, 1)
    ]
    for found, image in zip(converted(splitbox, cases), images * 2):
        np.testing.assert_array_equal(found, image[0, 0])

    def refusal(*words):
        return splitbox.refuses("convert", *words, "-o", "out.h5")

    assert "has 2 series; choose one with --series" in refusal("numbered.zarr")
    assert "only the series 0 to 1" in refusal("listed.zarr", "--series", 2)
    edit("listed.zarr/zarr.json", attributes={"ome": {"plate": {}}})
    assert "holds 2 datasets (/A/0, /B/0)" in refusal("listed.zarr")
    save_image("flat.zarr", images[0], "zyx")
    assert "name that array, as in flat.zarr:/s0" in refusal("flat.zarr")
