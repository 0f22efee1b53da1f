"""Reads files through `convert`, and writes the images that Python's libraries will not."""

import re
import struct
import zlib
from pathlib import Path

import numpy as np
import tifffile
import yaml

from harness import read

ADAM7 = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
]


def check_reads(splitbox, cases, ranks=1, **launch):
    """Each case is an input, the array that it must give, and perhaps options. One launch, whose
    warnings are returned."""
    steps = [
        {"command": "convert", "input": str(source), "output": f"out{index}.h5", **dict(*options)}
        for index, (source, _, *options) in enumerate(cases)
    ]
    Path("steps.yml").write_text(yaml.safe_dump(steps))
    done = splitbox.attempt("run", "steps.yml", "--overwrite", ranks=ranks, **launch)
    assert done.returncode == 0, done.stderr
    for step, (_, right, *_) in zip(steps, cases):
        found = read(step["output"])
        assert (found.shape, found.dtype) == (right.shape, right.dtype.newbyteorder("=")), step
        np.testing.assert_array_equal(found, right, str(step))
    return re.findall("^splitbox: warning: (.*)", done.stderr, re.MULTILINE)


def refusal(splitbox, source, *options, ranks=1):
    return splitbox.refuses("convert", source, "-o", "refused.h5", *options, ranks=ranks)


def selected(array, slices):
    return array[eval(f"np.s_[{slices}]")]


def random_selection(rng, shape):
    """Slices that select something, with steps of either sign."""

    def term(length):
        first, last = sorted(rng.integers(length, size=2))
        return rng.choice(
            [":", f"{first}:{last + 1}", f"{first}::3", f"{last}::-2", f"{first}::17"]
        )

    return ",".join(term(length) for length in shape)


def mean_of(channels, axis):
    wide = channels.dtype.itemsize >= (8 if channels.dtype.kind == "f" else 4)
    return channels.mean(axis, np.float64).astype("f8" if wide else "f4")


def cut(path, keep):
    content = Path(path).read_bytes()
    Path(path).write_bytes(content[: int(keep * len(content))])


def patch(path, offset, content):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(content)


def save_tiff(path, array, **options):
    tifffile.imwrite(path, array, **{"photometric": "minisblack", **options})
    return path


def set_tags(path, page=0, **values):
    with tifffile.TiffFile(path, mode="r+b") as file:
        for name, value in values.items():
            file.pages[page].tags[name].overwrite(value)


def png_chunk(name, data=b""):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def save_png(path, pixels, bits=8, colours=0, interlaced=False, chunks=b"", size=None):
    def row_bytes(row):
        digits = row.reshape(-1, 1) >> np.arange(bits)[::-1] & 1
        return b"\0" + np.packbits(digits).tobytes()

    passes = [pixels[y::dy, x::dx] for y, x, dy, dx in ADAM7] if interlaced else [pixels]
    rows = b"".join(row_bytes(row) for part in passes if part.size for row in part)
    height, width = size or pixels.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, bits, colours, 0, 0, interlaced)
    if colours == 3:
        chunks += png_chunk(b"PLTE", bytes(3 * 2**bits))
    body = png_chunk(b"IHDR", header) + chunks + png_chunk(b"IDAT", zlib.compress(rows))
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + body + png_chunk(b"IEND"))
    return path
