"""Zarr stores that are damaged, or that use what splitbox does not read."""

import json
import os
import shutil
from pathlib import Path

import numpy as np

from harness import random
from stores import codecs, edit, numcodecs, save, save_image

ARRAY = random((4, 6), "u2")
BYTES = {"name": "bytes", "configuration": {"endian": "little"}}


def named(name, **configuration):
    return {"name": name, "configuration": configuration}


def grid(*lengths):
    return named("regular", chunk_shape=lengths)


def shards(*inner, chunk_shape=(1, 1), index=(BYTES,)):
    return named("sharding_indexed", chunk_shape=chunk_shape, codecs=inner, index_codecs=index)


def refusal(splitbox, name="a.zarr", **options):
    return splitbox.refuses("convert", name, "-o", "out.h5", **options)


VERSION_3 = [
    ({"codecs": [BYTES, named("numcodecs.lzma")]}, 'the codec "numcodecs.lzma"'),
    ({"codecs": [named("numcodecs.delta"), BYTES]}, 'the codec "numcodecs.delta"'),
    ({"codecs": [BYTES, "gzip", "zstd"]}, "compressed twice"),
    ({"codecs": []}, "list of codecs"),
    ({"codecs": ["bytes"]}, "endian is missing"),
    ({"codecs": [named("transpose", order=[1, 1]), BYTES]}, "each axis once"),
    ({"codecs": [shards(shards(BYTES))]}, "nested shards"),
    ({"codecs": [shards(BYTES), "gzip"]}, '"gzip" around whole shards'),
    ({"codecs": [shards(BYTES, chunk_shape=(3, 1))]}, "divides a shard"),
    ({"codecs": [shards(BYTES, index=(BYTES, "zstd"))]}, "does not compress"),
    ({"codecs": [shards(BYTES)], "chunk_grid": grid(2**40, 2**40)}, "limit for a shard's index"),
    ({"chunk_grid": grid(2**40, 2**40)}, "limit for a chunk"),
    ({"chunk_grid": grid(0, 2)}, "chunk shape is [0, 2]"),
    ({"chunk_grid": named("rectilinear")}, '"rectilinear"'),
    ({"chunk_key_encoding": named("default", separator="/../")}, "separator is"),
    ({"chunk_key_encoding": named("v2")}, "holds 'c'"),
    ({"storage_transformers": [named("manifest")]}, 'storage transformer "manifest"'),
    ({"novel": {"must_understand": True}}, 'extension "novel"'),
    ({"data_type": named("numpy.datetime64")}, '"numpy.datetime64"'),
    ({"shape": [2**64, 1]}, "2^48"),
    ({"shape": [4, 0]}, "is empty"),
    ({"fill_value": 65536}, "fill_value is 65536"),
    ({"fill_value": -1}, "fill_value is -1"),
    ({"fill_value": 0.5}, "fill_value is 0.5"),
    ({"zarr_format": 4}, "zarr_format is 4"),
    ({"attributes": {"a": json.loads("[" * 70 + "]" * 70)}}, "nested more than 64"),
    ({"attributes": {"a": [0] * 1_000_001}}, "more than 1000000 values"),
]
VERSION_2 = [
    ({"filters": [{"id": "delta"}]}, 'the filter "delta"'),
    ({"compressor": {"id": "bz2"}}, 'the codec "bz2"'),
    ({"dtype": "<U4"}, '"<U4"'),
    ({"dtype": [["a", "<f4"]]}, '[["a", "<f4"]]'),
    ({"dimension_separator": "/"}, "is their separator wrong"),
]


def test_metadata_are_refused_by_name(splitbox):
    for version, file, cases in (3, "zarr.json", VERSION_3), (2, ".zarray", VERSION_2):
        save("a.zarr", ARRAY, (2, 6), zarr_format=version, overwrite=True)
        path = Path("a.zarr", file)
        sound = path.read_text()
        for changes, message in cases:
            edit(path, **changes)
            assert message in refusal(splitbox)
            path.write_text(sound)
    path.write_text(sound[:-20])
    assert ".zarray: is not JSON" in refusal(splitbox)
    os.truncate(path, 1 << 40)
    assert "the limit for metadata" in refusal(splitbox)


def test_an_extension_may_say_that_it_does_not_matter(splitbox):
    save("a.zarr", ARRAY)
    edit("a.zarr/zarr.json", novel={"must_understand": False})
    splitbox("convert", "a.zarr", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), ARRAY)


def test_stores_that_are_no_folders(splitbox):
    save("a.zarr", ARRAY)
    shutil.make_archive("a.zarr", "zip", "a.zarr")
    assert "zipped Zarr store" in refusal(splitbox, "a.zarr.zip")
    assert "is a URL" in refusal(splitbox, "file:///a.zarr")


def test_paths_stay_in_the_store(splitbox):
    save("other.zarr", ARRAY)
    save_image("a.zarr", ARRAY, "yx", version=2)
    edit("a.zarr/.zattrs", multiscales=[{"datasets": [{"path": "s0/../../other.zarr"}]}])
    assert "may leave the store" in refusal(splitbox)
    edit("a.zarr/.zattrs", multiscales=[], main="../other.zarr")
    assert "may leave the store" in refusal(splitbox)
    edit("a.zarr/.zattrs", main="")
    os.symlink(".", "a.zarr/loop")
    assert "more than 32 deep" in refusal(splitbox)


def test_chunks_of_the_wrong_size(splitbox):
    for codec in None, numcodecs.Zlib(), numcodecs.GZip(), numcodecs.Zstd(), numcodecs.Blosc():
        save("a.zarr", ARRAY, (2, 6), zarr_format=2, compressors=codec, overwrite=True)
        chunk = Path("a.zarr/1.0")
        wrong = [codec.encode(bytes(size)) if codec else bytes(size) for size in (22, 26, 10**6)]
        for stored in *wrong, chunk.read_bytes()[:-3], b"":
            chunk.write_bytes(stored)
            assert "a.zarr/1.0: is damaged: the chunk at [2, 0]" in refusal(splitbox)


def test_checksums_are_checked(splitbox):
    crc, zstd = codecs.Crc32cCodec(), codecs.ZstdCodec()
    for compressors in [crc], [crc, zstd], [zstd, crc], [codecs.ZstdCodec(checksum=True)]:
        save("a.zarr", ARRAY, (2, 6), compressors=compressors, overwrite=True)
        chunk = Path("a.zarr/c/1/0")
        stored = bytearray(chunk.read_bytes())
        stored[-8] ^= 1
        chunk.write_bytes(stored)
        assert "fails its checksum" in refusal(splitbox, ranks=2)


def test_damaged_shards(splitbox):
    for place in "start", "end":
        for index in [BYTES, "crc32c"], [BYTES]:
            index = [codec if isinstance(codec, dict) else {"name": codec} for codec in index]
            codec = codecs.ShardingCodec(
                chunk_shape=(2, 3), index_codecs=index, index_location=place
            )
            save("a.zarr", ARRAY, (4, 6), serializer=codec, compressors=None, overwrite=True)
            shard = Path("a.zarr/c/0/0")
            sound = shard.read_bytes()
            first = 0 if place == "start" else ARRAY.nbytes
            far = [
                sound[:first] + np.array(entry, "<u8").tobytes() + sound[first + 16 :]
                for entry in ((len(sound), 12), (2**64 - 4, 12), (2**64 - 1, 12), (64, 2**63))
            ]
            for stored in sound[:-1], sound[:10], b"", *far:
                shard.write_bytes(stored)
                assert "c/0/0: the shard is" in refusal(splitbox)


def test_a_chunk_that_cannot_be_read_is_not_absent(splitbox):
    cases = [
        ("c/1/0", lambda path: path.symlink_to("nowhere"), "c/1/0: is a link that leads nowhere"),
        ("c/1", lambda path: path.symlink_to("nowhere"), "c/1: is a link that leads nowhere"),
        ("c/1/0", lambda path: path.symlink_to("0"), "symbolic links"),
        ("c/1/0", Path.mkdir, "is not a regular file"),
        ("c/1/0", os.mkfifo, "is not a regular file"),
        ("c/1", Path.touch, "Not a directory"),
        ("c/1", lambda path: path.symlink_to("."), "a link to a folder above it"),
    ]
    for key, make, message in cases:
        save("a.zarr", ARRAY, (2, 6))
        Path("a.zarr", key).rename("removed")
        make(Path("a.zarr", key))
        assert message in refusal(splitbox)
        Path("removed").rename("a.zarr/removed")
        shutil.rmtree("a.zarr")
