"""Zarr arrays and groups as inputs, compared with what zarr-python reads."""

import json
import os
import shutil
import struct
from base64 import b64encode
from pathlib import Path

import h5py
import numpy as np
import pytest

from harness import RANKS, Case, random, read, read_all, read_attributes
from stores import codecs, edit, pick, random_selection, random_storage, save, save_group, zarr

pytestmark = pytest.mark.filterwarnings("ignore:Combining a `sharding_indexed`")
TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


def convert_all(splitbox, cases, **options):
    """Each case is an input, its options, and the array that it must give."""
    steps = [(name, given) for name, given, _ in cases]
    for found, (name, given, right) in zip(splitbox.each("convert", steps, **options), cases):
        right = np.asarray(right)
        right = right.astype(right.dtype.newbyteorder("="))
        np.testing.assert_array_equal(found["data"], right, f"{name} {given}", strict=True)


@pytest.mark.parametrize("ranks", RANKS)
def test_random_stores_and_selections(splitbox, ranks):
    rng, cases = np.random.default_rng(ranks), []
    for index, dtype in enumerate(TYPES * int(os.environ.get("SPLITBOX_TEST_STORES", "1"))):
        axes, version = pick(rng, 1, 2, 2, 3, 3, 3, 4), pick(rng, 2, 3, 3)
        shape = tuple(map(int, rng.integers(1, 90 // axes**2 + 2, axes)))
        dtype = np.dtype(dtype).newbyteorder(pick(rng, "<", ">") if version == 2 else "=")
        array, name = random(shape, dtype, index), f"{index}.zarr"
        # zarr-python leaves out the chunks that have only the fill value.
        fill = array.flat[0]
        array[tuple(slice(rng.integers(length + 1)) for length in shape)] = fill
        save(name, array, fill_value=fill.item(), **random_storage(rng, shape, version))
        cases.append((name, {}, array))
        slices, text = random_selection(rng, shape)
        order = rng.permutation(axes).tolist()
        cases.append((name, {"select": text, "axes": order}, array[slices].transpose(order)))
    convert_all(splitbox, cases, ranks=ranks)


def test_boxes_read_their_own_regions(splitbox):
    array = random((21, 18, 25), "f4")
    save("a.zarr", array, (8, 5, 7), shards=(16, 10, 14))
    grids = {}, {"process-grid": [2, 2]}
    splitbox.check([Case(array, {"input": "a.zarr", **grid}) for grid in grids], ranks=4)


def test_unusual_layouts(splitbox):
    array = random((8, 12, 6), "i2")
    turned = {"filters": [codecs.TransposeCodec(order=(1, 2, 0))], "compressors": None}
    shards = codecs.ShardingCodec(chunk_shape=(2, 1, 2))
    save("turned.zarr", array, (4, 6, 6), serializer=shards, **turned)
    save("whole.zarr", array, (1, 12, 6), compressors=None)
    save("zlib.zarr", array, compressors={"name": "numcodecs.zlib", "configuration": {}})
    cases = [(f"{name}.zarr", {}, array) for name in ("turned", "whole", "zlib")]
    for version in 2, 3:
        save(f"point{version}.zarr", np.array(2.5), zarr_format=version)
        cases.append((f"point{version}.zarr", {}, 2.5))
    convert_all(splitbox, cases)


def test_fill_values(splitbox):
    spellings = [
        ("f4", "NaN", np.nan),
        ("f8", "-Infinity", -np.inf),
        ("f8", float("inf"), np.inf),
        ("f4", "0x3fc00000", 1.5),
        ("f2", "0xc000", -2),
        ("f8", 10**30, 1e30),
        ("c8", [1, "Infinity"], complex(1, np.inf)),
        ("c16", ["0x4000000000000000", -0.5], 2 - 0.5j),
        ("u8", 2**64 - 1, 2**64 - 1),
        ("i8", -(2**63), -(2**63)),
        ("i1", -128, -128),
        ("u2", 7.0, 7),
        ("i4", None, 0),
        ("?", True, True),
    ]
    cases = []
    for index, (dtype, spelling, value) in enumerate(spellings):
        version = 2 if spelling is None else 3
        zarr.create_array(f"{index}.zarr", shape=(3, 2), dtype=dtype, zarr_format=version)
        edit(f"{index}.zarr/{'.zarray' if version == 2 else 'zarr.json'}", fill_value=spelling)
        cases.append((f"{index}.zarr", {}, np.full((3, 2), value, dtype)))
    convert_all(splitbox, cases)


@pytest.mark.parametrize("version", [2, 3])
def test_groups_and_their_spellings(splitbox, version):
    a, b = random((4, 5), "f4"), random((3, 6), "u2")
    save_group("two.zarr", {"a": a, "deep/b": b}, version=version)
    save_group("main.zarr", {"a": a, "b": b}, {"main": "b"}, version)
    save_group("plain name", {"deep/a": a}, version=version)
    of_a = "two.zarr:/a", "two.zarr:a", "two.zarr/a", "two.zarr/a/", "two.zarr/:/a", "plain name/"
    of_b = "two.zarr:/deep/b", "two.zarr/deep:/b", "./two.zarr//deep", "main.zarr", "main.zarr/"
    convert_all(splitbox, [(name, {}, a) for name in of_a] + [(name, {}, b) for name in of_b])

    messages = {
        "two.zarr": "holds 2 datasets (/a, /deep/b); name one, as in two.zarr:/a",
        "two.zarr/c": "two.zarr:/c: no such dataset; the store holds /a, /deep/b",
        "none.zarr/a": "none.zarr: No such file",
    }
    for name, message in messages.items():
        assert message in splitbox.refuses("convert", name, "-o", "out.h5")
    assert splitbox("info", "main.zarr").splitlines() == [
        f"main.zarr: Zarr {version}, group",
        "    main = b",
        "/a: 4 x 5 float32",
        "/b: 3 x 6 uint16",
    ]


def copy_to_zarr(name):
    """The datasets and the attributes of an HDF5 output, and a NaN such as other programs add."""

    def attributes_of(node):
        return {"other": float("nan")} | {
            key: value.decode() if isinstance(value, bytes) else value.tolist()
            for key, value in node.attrs.items()
        }

    with h5py.File(f"{name}.h5") as file:
        save_group(f"{name}.zarr", {}, attributes_of(file))
        for key, dataset in file.items():
            save(f"{name}.zarr", dataset[...], name=key, attributes=attributes_of(dataset))


def test_a_store_feeds_commands_as_an_hdf5_file_does(splitbox):
    seed = 2**64 - 3
    np.save("odd.npy", random((4, 6, 7), "f4"))
    splitbox.run(
        [
            {"command": "ics", "hires-dim": 12, "box-len": 50, "seed": seed, "output": "ics.h5"},
            {"command": "fft", "input": "odd.npy", "real": True, "output": "modes.h5"},
        ]
    )
    copy_to_zarr("ics")
    copy_to_zarr("modes")
    uses = [
        ("ics", {"command": "perturb", "redshift": 8}),
        ("ics", {"command": "power"}),
        ("modes", {"command": "fft", "inverse": True, "real": True}),
    ]
    splitbox.run(
        [
            {**step, "input": f"{name}.{ending}", "output": f"{ending}{index}.h5"}
            for index, (name, step) in enumerate(uses)
            for ending in ("h5", "zarr")
        ],
        ranks=2,
    )
    for index in range(len(uses)):
        np.testing.assert_equal(read_all(f"zarr{index}.h5"), read_all(f"h5{index}.h5"))
    assert int(read_attributes("zarr0.h5")["seed"]) == seed
    assert read("zarr2.h5").shape == (4, 6, 7)


def test_what_xarray_packs_and_marks(splitbox):
    packed, reals = np.array([[1, -9], [0, 4]], "i2"), np.array([[1, -9], [0, 4]], "f4")
    names, scale = {"_ARRAY_DIMENSIONS": ["y", "x"]}, {"scale_factor": 0.5, "add_offset": 3.0}
    save("v2.zarr", packed, zarr_format=2, fill_value=-9, attributes=names | scale)
    save("v3.zarr", packed, attributes={"_FillValue": -9, **scale})
    mark = b64encode(struct.pack("<d", -9)).decode()
    save("marked.zarr", reals, attributes={"_FillValue": mark})
    save("image.zarr", reals, zarr_format=2, fill_value=0, attributes=names)
    unpacked = np.array([[3.5, np.nan], [3, 5]])
    cases = [("v2.zarr", {}, unpacked), ("v3.zarr", {}, unpacked), ("image.zarr", {}, reals)]
    convert_all(splitbox, [*cases, ("marked.zarr", {}, np.where(reals < 0, np.nan, reals))])


def test_only_the_chunks_of_a_selection_are_read(splitbox):
    array = random((8, 8), "u2")
    save("a.zarr", array, (2, 8), shards=(4, 8), compressors=codecs.Crc32cCodec())
    Path("a.zarr/c/1/0").write_bytes(b"")
    with open("a.zarr/c/0/0", "r+b") as shard:
        shard.write(b"spoilt")
    convert_all(splitbox, [("a.zarr", {"select": "2:4"}, array[2:4])])


def test_a_stream_with_little_memory(splitbox):
    array = np.arange(70 * 200 * 300, dtype="u4").reshape(70, 200, 300)
    save("a.zarr", array, (32, 64, 64), shards=(64, 128, 128))
    cases = [
        ("a.zarr", {"host-memory": limit, "select": f"{first}:"}, array[first:])
        for limit, first in (("12M", 0), ("80M", 0), ("80M", 7))
    ]
    convert_all(splitbox, cases, ranks=2)


def test_an_output_cannot_harm_its_store(splitbox):
    save_group("a.zarr", {"x": random((4, 4), "f4"), "y": random(3, "f4")}, {"main": "x"})
    os.symlink("a.zarr/x/c", "link")
    os.symlink("a.zarr/x/c/0/0", "chunk.h5")
    save_group("linked.zarr", {})
    os.symlink("../a.zarr/x", "linked.zarr/x")
    outputs = "a.zarr/out.h5", "a.zarr/y/c/0", "link/0/0", "chunk.h5", "a.zarr"
    cases = [(name, output) for name in ("a.zarr", "a.zarr/x/") for output in outputs]
    for name, output in *cases, ("linked.zarr", "link/0/0"):
        message = splitbox.refuses("convert", name, "-o", output, "--overwrite")
        assert "the input" in message


def test_resuming_sees_a_changed_chunk(splitbox):
    stored = save("a.zarr", np.eye(4, dtype="u1"), (2, 2))

    def fingerprint():
        splitbox("convert", "a.zarr", "-o", "out.h5", "--overwrite")
        return read_attributes("out.h5")["fingerprint"]

    seen = [fingerprint()]
    assert fingerprint() == seen[0]
    for row, column, value in (0, 1, 7), (0, 3, 7), (slice(2, 4), slice(2, 4), 0):
        stored[row, column] = value
        seen.append(fingerprint())
    assert len(set(seen)) == len(seen)
    stored[0, 0] = 9
    assert "has changed" in splitbox.refuses("convert", "a.zarr", "-o", "out.h5", "--resume")


def test_an_unfinished_output_is_not_read(splitbox):
    save_group("a.zarr.partial", {"x": random(3, "f4")})
    os.remove("a.zarr.partial/zarr.json")
    shutil.copytree("a.zarr.partial", "renamed.zarr")
    for name in "a.zarr.partial", "a.zarr.partial:/x", "a.zarr.partial/x", "renamed.zarr":
        assert "unfinished" in splitbox.refuses("convert", name, "-o", "out.h5")


def test_info_shows_attributes_and_what_it_cannot_read(splitbox):
    attributes = {"big": 2**70, "nested": [[1, 2.5], [True, "NaN"]], "long": [0] * 17}
    save_group("a.zarr", {"x": random(3, "f4"), "y": random(3, "f4")}, attributes)
    edit("a.zarr/x/zarr.json", data_type="string")
    root = Path("a.zarr/zarr.json")
    root.write_text("\ufeff" + json.dumps(json.loads(root.read_text())) + "\r\n", "utf-8")
    lines = splitbox("info", "a.zarr").splitlines()
    assert lines[1:4] == [
        f"    big = {2**70}",
        "    nested = 1, 2.5, true, NaN",
        "    long = (17 values)",
    ]
    assert lines[4].startswith('/x: cannot be read (a.zarr:/x: its elements are "string"')
    assert lines[5] == "/y: 3 float32"


def test_a_long_step_visits_only_the_chunks_that_it_takes(splitbox):
    """Trying each shard's million places for each element would outlast the limit for a hang."""
    zarr.create_array(
        "a.zarr", shape=(2**40,), chunks=(1,), shards=(2**20,), dtype="u1", fill_value=3
    )
    splitbox("convert", "a.zarr", "--select", f"::{2**23}", "-o", "a.npy")
    np.testing.assert_array_equal(np.load("a.npy"), np.full(2**17, 3))
