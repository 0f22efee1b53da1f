"""convert writes OME-Zarr pyramids that the OME packages accept."""

import itertools
import warnings
from fractions import Fraction

import h5py
import numpy as np
import pytest

from harness import random, read
from written_stores import read_store, zarr


def open_image(path):
    """The levels as ome-zarr reads them, and the metadata, which ome-zarr-models has accepted."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        models = pytest.importorskip("ome_zarr_models.v05")
        reader, io = (pytest.importorskip(f"ome_zarr.{name}") for name in ("reader", "io"))
        group = zarr.open_group(path, mode="r")
        ome = group.attrs["ome"]
        (models.ImageLabel if "image-label" in ome else models.Image).from_zarr(group)
        node = next(iter(reader.Reader(io.parse_url(path))()))
        return [np.asarray(level) for level in node.data], ome


def transforms(ome, kind):
    levels = ome["multiscales"][0]["datasets"]
    return [level["coordinateTransformations"][kind == "translation"][kind] for level in levels]


def axes_of(ome):
    return "".join(axis["name"] for axis in ome["multiscales"][0]["axes"])


def block_means(array, steps):
    """Repeating the last voxel of an odd side leaves its block's mean as it is."""
    padded = np.pad(
        array, [(0, -length % step) for length, step in zip(array.shape, steps)], "edge"
    )
    is_long = array.dtype.kind in "iu" and array.dtype.itemsize == 8
    corners = list(itertools.product(*map(range, steps)))
    parts = (padded[tuple(map(slice, corner, padded.shape, steps))] for corner in corners)
    sums = sum(part.astype(object if is_long else "f8") for part in parts)
    if is_long:
        return np.frompyfunc(lambda s: round(Fraction(s, len(corners))), 1, 1)(sums).astype(
            array.dtype
        )
    means = sums / len(corners)
    return (means if array.dtype.kind == "f" else np.rint(means)).astype(array.dtype)


def convert_all(splitbox, cases, **options):
    steps = []
    for index, (array, given) in enumerate(cases):
        np.save(f"{index}.npy", array)
        steps.append({"command": "convert", "input": f"{index}.npy", "output": f"{index}.ome.zarr"})
        steps[-1] |= given
    splitbox.run(steps, **options)
    return [open_image(each["output"]) for each in steps]


@pytest.mark.parametrize("ranks", [1, 4])
def test_levels_are_block_means(splitbox, ranks):
    cases = [
        ((1501, 2203), "u2", "yx", [(2, 2)] * 5),
        ((7, 515, 1031), "f4", "zyx", [(2, 2, 2)] * 3 + [(1, 2, 2)]),
        ((2, 3, 259, 131), "i1", "tzyx", [(1, 2, 2, 2)] * 2),
        ((2, 2, 1, 5, 257), "f2", "tczyx", [(1, 1, 1, 2, 2)] * 2),
        ((3, 9, 131), "i8", "zyx", [(2, 2, 2)]),
        ((131, 1), "u8", "yx", [(2, 1)]),
        ((4, 5), "f8", "yx", []),
    ]
    arrays = [random(shape, dtype) for shape, dtype, _, _ in cases]
    arrays[0][:800] = 0
    limits = {"host-memory": "24M", "memory": "1M"} if ranks > 1 else {}
    images = convert_all(splitbox, [(array, limits) for array in arrays], ranks=ranks)
    for array, (_, _, axes, steps), (levels, ome) in zip(arrays, cases, images):
        right = list(itertools.accumulate(steps, block_means, initial=array))
        assert (axes_of(ome), len(levels), "image-label" in ome) == (axes, len(right), False)
        for found, level in zip(levels, right):
            np.testing.assert_array_equal(found, level, strict=True)
        factors = np.cumprod([(1,) * array.ndim, *steps], 0)
        assert transforms(ome, "scale") == factors.tolist()
        assert transforms(ome, "translation") == ((factors - 1) / 2).tolist()


def test_labels_are_subsampled(splitbox):
    np.save("frames.npy", random((3, 150, 261), "f4"))
    labels, mask = random((301, 259), "u4"), random((301, 259), "?")
    splitbox.run([{"command": "watershed", "input": "frames.npy", "output": "basins.h5"}])
    cases = [(labels, {"labels": True}), (mask, {}), (labels, {"input": "basins.h5"})]
    images = convert_all(splitbox, cases, ranks=2)
    splitbox("convert", "0.ome.zarr", "-o", "again.ome.zarr")
    images.append(open_image("again.ome.zarr"))
    for array, (levels, ome) in zip([labels, mask.astype("u1"), read("basins.h5"), labels], images):
        assert ("image-label" in ome, len(levels)) == (True, 3)
        for number, level in enumerate(levels):
            right = array[(slice(None, None, 2**number),) * array.ndim]
            np.testing.assert_array_equal(level, right, strict=True)
        assert not np.any(transforms(ome, "translation"))
    assert read_store("0.ome.zarr")[1]["/"]["main"] == "0"


def test_what_ome_cannot_hold_is_refused(splitbox):
    cases = {
        "no complex images": random((4, 5), "c8"),
        "this array is 7": random(7, "f4"),
        "2 to 5 axes": random((2,) * 6, "u1"),
    }
    for cause, array in cases.items():
        np.save("a.npy", array)
        assert cause in splitbox.refuses("convert", "a.npy", "-o", "a.ome.zarr")
    assert "only 'splitbox convert'" in splitbox.refuses("sobel", "a.npy", "-o", "a.OME.zarr/")
    done = splitbox.attempt("convert", "a.npy", "-o", "b.npy", "--labels")
    assert "unless the output is HDF5 or Zarr" in done.stderr


def test_axes_and_sizes_come_from_the_input(splitbox):
    tifffile = pytest.importorskip("tifffile")
    film = random((2, 6, 600, 40), "u2")
    metadata = {"axes": "TZYX", "spacing": 2.0, "unit": "um"}
    tifffile.imwrite("film.tif", film, imagej=True, resolution=(2, 2), metadata=metadata)
    given = {"input": "film.tif"}
    cases = [given, given | {"select": "2:9"}, {"voxel-size": "3,1,1", "voxel-unit": "nm"}]
    with h5py.File("timed.h5", "w") as file:
        file.create_dataset("data", data=film[0]).attrs.update(
            axes="tyx", seconds_per_time=30, voxel_size=1.0, voxel_unit="mm"
        )
    cases.append({"input": "timed.h5"})
    whole, part, given, timed = convert_all(splitbox, [(film[0], case) for case in cases], ranks=3)

    levels, ome = whole
    steps = [(1, 1, 2, 2), (1, 1, 2, 2), (1, 2, 2, 2)]
    right = list(itertools.accumulate(steps, block_means, initial=film))
    assert [level.tobytes() for level in levels] == [level.tobytes() for level in right]
    sizes = np.cumprod([(1, 2, 0.5, 0.5), *steps], 0)
    assert transforms(ome, "scale") == sizes.tolist()
    assert transforms(ome, "translation") == ((sizes - sizes[0]) / 2).tolist()
    units = [axis.get("unit") for axis in ome["multiscales"][0]["axes"]]
    assert (axes_of(ome), units) == ("tzyx", [None, *["micrometer"] * 3])

    assert (axes_of(part[1]), [len(level) for level in part[0]]) == ("qyx", [7] * 4)
    assert transforms(given[1], "scale") == [[3, 1, 1], [3, 2, 2], [3, 4, 4], [6, 8, 8]]
    assert transforms(timed[1], "scale") == [[30, side, side] for side in (1, 2, 4, 8)]
    assert timed[1]["multiscales"][0]["axes"][0] == {"name": "t", "type": "time", "unit": "second"}

    again = [
        {"command": "convert", "input": f"{index}.ome.zarr", "output": f"again{index}.ome.zarr"}
        for index in range(len(cases))
    ]
    splitbox.run(again)
    for each, first in zip(again, (whole, part, given, timed)):
        assert open_image(each["output"])[1] == first[1]
    line = ["convert", "0.ome.zarr:/0", "--axes=1,2,3,0", "-o", "x.ome.zarr"]
    assert "and these are zyxt; reorder them" in splitbox.refuses(*line)
