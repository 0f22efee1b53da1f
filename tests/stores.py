"""Makes Zarr stores with zarr-python, and damages them."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest

zarr = pytest.importorskip("zarr")
numcodecs = pytest.importorskip("numcodecs")
codecs = zarr.codecs
OME_TYPES = {"t": "time", "c": "channel"}


def save(path, array, chunks="auto", **options):
    """`array` as the node at `path`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        stored = zarr.create_array(
            path, shape=array.shape, dtype=array.dtype, chunks=chunks, **options
        )
        stored[...] = array
    return stored


def save_group(path, arrays, attributes=None, version=3):
    zarr.create_group(path, zarr_format=version, attributes=attributes)
    for name, array in arrays.items():
        save(path, array, name=name, zarr_format=version)


def save_image(path, array, axes, chunks="auto", version=3, name="", scale=None, **options):
    """An OME-Zarr image with one level, in version 0.5 or, as Zarr 2, in version 0.4."""
    described = [{"name": axis, "type": OME_TYPES.get(axis, "space")} for axis in axes]
    scaling = {"type": "scale", "scale": scale or [1.0] * len(axes)}
    level = {"path": "s0", "coordinateTransformations": [scaling]}
    ome = {"multiscales": [{"axes": described, "datasets": [level]}]}
    attributes = {"ome": {"version": "0.5", **ome}} if version == 3 else ome
    zarr.create_group(path, path=name, zarr_format=version, attributes=attributes)
    save(path, array, chunks, name=f"{name}/s0", zarr_format=version, **options)


def edit(path, **changes):
    """Replaces keys of a JSON file."""
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | changes))


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_version_2(rng, chunks):
    compressors = None, numcodecs.Zlib(), numcodecs.GZip(), numcodecs.Zstd(), numcodecs.Blosc()
    return {
        "chunks": chunks,
        "zarr_format": 2,
        "order": pick(rng, "C", "F"),
        "compressors": pick(rng, *compressors),
        "chunk_key_encoding": {"name": "v2", "separator": pick(rng, ".", "/")},
    }


def random_version_3(rng, chunks):
    def some_bytes():
        return codecs.BytesCodec(endian=pick(rng, "little", "big"))

    def perhaps(codec):
        return [codec] * int(rng.integers(2))

    blosc = codecs.BloscCodec(
        cname=pick(rng, "lz4", "zstd", "zlib", "blosclz"),
        shuffle=pick(rng, "shuffle", "bitshuffle", "noshuffle"),
    )
    zstd, checksum = codecs.ZstdCodec(checksum=pick(rng, True, False)), codecs.Crc32cCodec()
    compressor = pick(rng, [], [codecs.GzipCodec()], [zstd], [blosc])
    transposes = [
        codecs.TransposeCodec(order=rng.permutation(len(chunks)).tolist())
        for _ in range(rng.integers(3) if chunks else 0)
    ]
    after = [*perhaps(checksum), *compressor, *perhaps(checksum)]
    keys = {"name": pick(rng, "default", "v2"), "separator": pick(rng, ".", "/")}
    options = {"chunks": chunks, "chunk_key_encoding": keys}
    if not chunks or rng.random() < 0.5:
        return options | {"filters": transposes, "serializer": some_bytes(), "compressors": after}
    sharding = codecs.ShardingCodec(
        chunk_shape=chunks,
        codecs=[*transposes, some_bytes(), *after],
        index_codecs=[some_bytes(), *perhaps(checksum)],
        index_location=pick(rng, "start", "end"),
    )
    shards = tuple(int(length * rng.integers(1, 4)) for length in chunks)
    return options | {"chunks": shards, "serializer": sharding, "compressors": None}


def random_storage(rng, shape, version):
    """Options for `save`. An axis has at most four chunks, and a chunk may be the longer."""
    chunks = tuple(int(rng.integers(-(-length // 4), length + 2)) for length in shape)
    return (random_version_2 if version == 2 else random_version_3)(rng, chunks)


def random_selection(rng, shape):
    """As NumPy and as --select take it."""
    slices = []
    for length in shape:
        start, step = int(rng.integers(length)), pick(rng, 1, 1, 2, 3, 4, 7, -1, -2)
        slices.append(pick(rng, slice(None), slice(None, None, step), slice(start, None, step)))
    words = (f"{'' if s.start is None else s.start}::{s.step or 1}" for s in slices)
    return tuple(slices), ",".join(words)


def as_frames(array, axes, channel):
    """What splitbox makes of an OME image."""
    for axis in "tcz":
        if axis not in axes:
            array, axes = array[None], axis + axes
    array = array.transpose([axes.index(axis) for axis in "ctzyx"])
    is_mean = channel == "mean" and len(array) > 1
    image = (
        array.mean(0, "f8").astype("f4") if is_mean else array[0 if channel == "mean" else channel]
    )
    frames = np.reshape(image, (-1, *image.shape[-2:]))
    return frames if len(frames) > 1 else frames[0]
