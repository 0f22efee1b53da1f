"""TIFF and PNG files, and their channels, against tifffile, imagecodecs and Pillow."""

import itertools
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from harness import RANKS, random, read
from images import (
    check_reads,
    mean_of,
    patch,
    png_chunk,
    random_selection,
    refusal,
    save_png,
    save_tiff,
    selected,
)

imagecodecs = pytest.importorskip("imagecodecs")

TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]

# The sum of all samples, and the axis of the channels as tifffile reads them.
PUBLISHED = {
    "shapes_deflate.tif": (5901990, -1),
    "shapes_lzw_tiled.tif": (5901990, -1),
    "shapes_lzw_planar.tif": (5901990, 0),
    "shapes_tiled_multi.tif": (17705970, -1),
    "minisblack-1c-16b.tiff": (733126239, None),
    "miniswhite-1c-1b.tiff": (11854, None),
    "palette-1c-8b.tiff": (2876948, None),
    "predictor-3-gray-f32.tif": (20008.279, None),
    "int16.tif": (354396, None),
    "time-series.ome.tif": (24387471, None),
    "2ch_ij.tif": (153, 1),
}


def each_channel(path, array, axis):
    channels = [array] if axis is None else np.moveaxis(array, axis, 0)
    return [(path, channel, {"channel": index}) for index, channel in enumerate(channels)]


def test_published_files(splitbox, data):
    paths = {data(f"tiff/{name}"): axis for name, (_, axis) in PUBLISHED.items()}
    cases = [c for p, axis in paths.items() for c in each_channel(p, tifffile.imread(p), axis)]
    nuclei = data("microscopy/nuclei.tif")
    check_reads(splitbox, [*cases, (nuclei, tifffile.imread(nuclei))], ranks=2)
    for name, (total, _) in PUBLISHED.items():
        outputs = [f"out{i}.h5" for i, case in enumerate(cases) if case[0].name == name]
        assert sum(read(out).sum(dtype="f8") for out in outputs) == pytest.approx(total, abs=0.01)


def test_every_sample_type(splitbox):
    cases = []
    for code, order, codec in itertools.product(TYPES, "<>", [None, "zlib"]):
        array = random((2, 5, 19), code)
        path = save_tiff(f"{len(cases)}.tif", array, byteorder=order, compression=codec)
        cases.append((path, array))
    for bits, order in itertools.product([2, 3, 4, 7, 10, 12, 14, 17, 31], "<>"):
        array = (random((5, 19), "u4") >> 32 - bits).astype(np.min_scalar_type(2**bits - 1))
        packed = b"".join(np.packbits(row[:, None] >> np.arange(bits)[::-1] & 1) for row in array)
        cases.append((save_packed(f"{len(cases)}.tif", packed, array.shape, bits, order), array))
    array = random((5, 19), "i4") >> 8
    for order, name in ("<", "little"), (">", "big"):
        packed = b"".join(int(value).to_bytes(3, name, signed=True) for value in array.flat)
        cases.append((save_packed(f"{name}.tif", packed, array.shape, 24, order, 2), array))
    check_reads(splitbox, cases)


def save_packed(path, packed, shape, bits, order="<", kind=1, pages=1):
    """The least that a TIFF can be. Each page is one strip, and starts a byte after the last."""
    first = 8 + len(packed) + len(packed) % 2
    parts = [b"II" if order == "<" else b"MM", struct.pack(order + "HI", 42, first)]
    parts.append(packed.ljust(first - 8, b"\0"))
    for page in range(pages):
        size = len(packed) - pages + 1
        tags = {
            256: shape[1],
            257: shape[0],
            258: bits,
            262: 1,
            273: 8 + page,
            279: size,
            339: kind,
        }
        parts.append(struct.pack(order + "H", len(tags)))
        parts += [struct.pack(order + "HHII", tag, 4, 1, value) for tag, value in tags.items()]
        following = first + (page + 1) * (6 + 12 * len(tags))
        parts.append(struct.pack(order + "I", following if page + 1 < pages else 0))
    Path(path).write_bytes(b"".join(parts))
    return path


def test_more_pages_than_16_bits_can_count(splitbox):
    values = random(66_001, "u1")
    save_packed("long.tif", values.tobytes(), (1, 2), 8, pages=66_000)
    frames = np.stack([values[:-1], values[1:]], -1)[:, None]
    check_reads(splitbox, [("long.tif", frames[::-11], {"select": "::-11"})])


def random_layout(rng, path):
    """Saves a TIFF, and returns the options that choose a channel and the array that they give."""
    samples = rng.choice([1, 1, 2, 3])
    code = rng.choice(["u1", "i2", "u2", "f4", "f8"])
    array = random((*rng.integers(2, [5, 70, 70]), samples), code, rng.integers(99))
    codec = rng.choice([None, None, "zlib", "lzw", "packbits"])
    layout = {
        "compression": codec,
        "byteorder": rng.choice(["<", ">"]),
        "bigtiff": rng.random() < 0.3,
    }
    layout["predictor"] = bool(codec in ("zlib", "lzw") and code[0] != "f" and rng.random() < 0.5)
    layout |= rng.choice([{}, {"rowsperstrip": 1}, {"rowsperstrip": 7}, {"tile": (16, 32)}])
    if samples == 1:
        save_tiff(path, array[..., 0], **layout)
        return {}, array[..., 0]
    planes = rng.choice(["contig", "separate"])
    stored = array if planes == "contig" else np.moveaxis(array, -1, 1)
    save_tiff(path, stored, planarconfig=str(planes), **layout)
    channel = int(rng.integers(-1, samples))
    if channel < 0:
        return {"channel": "mean"}, mean_of(array, -1)
    return {"channel": channel}, array[..., channel]


@pytest.mark.parametrize("ranks", RANKS)
def test_random_layouts_and_selections(splitbox, ranks):
    rng = np.random.default_rng(ranks)
    cases = []
    for index in range(16):
        options, array = random_layout(rng, f"{index}.tif")
        for slices in (":", random_selection(rng, array.shape)):
            cases.append((f"{index}.tif", selected(array, slices), options | {"select": slices}))
    check_reads(splitbox, cases, ranks)


def test_frames_of_many_bands(splitbox):
    array = random((1500, 1100), "u2") % 64
    layouts = [{"byteorder": ">"}, {"rowsperstrip": 3}, {"tile": (256, 256), "compression": "lzw"}]
    layouts.append({"rowsperstrip": 100, "compression": "zlib"})
    paths = [save_tiff(f"{i}.tif", array, **layout) for i, layout in enumerate(layouts)]
    Path("a.png").write_bytes(imagecodecs.png_encode(array, level=1))
    slices = [":", "470:1490:7,3:"]
    cases = [(p, selected(array, s), {"select": s}) for p in [*paths, "a.png"] for s in slices]
    check_reads(splitbox, cases, ranks=2)


def test_only_the_blocks_that_are_wanted_are_decoded(splitbox):
    array = random((64, 64), "u2")
    save_tiff("a.tif", array, tile=(16, 16), compression="zlib")
    with tifffile.TiffFile("a.tif") as file:
        for tile, offset in enumerate(file.pages[0].dataoffsets):
            if tile not in (5, 6):
                patch("a.tif", offset, bytes(8))
    check_reads(splitbox, [("a.tif", array[16:32, 20:48], {"select": "16:32,20:48"})])
    assert "a.tif: page 0 is damaged (" in refusal(splitbox, "a.tif", ranks=3)


def test_codecs_and_other_writers(splitbox):
    y, x = np.mgrid[:40, :50]
    colour = np.stack([x * 5, y * 6, x + y], -1).astype("u1")
    bits = random((40, 50), "?")
    Image.fromarray(bits).save("fax.tif", compression="group4")
    Image.fromarray(bits).save("reversed.tif", compression="packbits", tiffinfo={266: 2})
    cases = [("fax.tif", bits), ("reversed.tif", bits)]
    cases.append((save_tiff("zstd.tif", colour[..., 0], compression="zstd"), colour[..., 0]))
    save_tiff("jpeg.tif", colour, photometric="rgb", compression="jpeg", rowsperstrip=16)
    check_reads(splitbox, cases + each_channel("jpeg.tif", tifffile.imread("jpeg.tif"), -1))


def test_thumbnails_are_passed_over(splitbox):
    array = random((3, 8, 9), "u2")
    with tifffile.TiffWriter("a.tif") as file:
        for frame in array:
            file.write(np.zeros((2, 2, 3), "u1"), subfiletype=1, metadata=None)
            file.write(frame, subifds=1, metadata=None)
            file.write(frame[::2, ::2], subfiletype=1, metadata=None)
    check_reads(splitbox, [("a.tif", array)])


def test_imagej_stacks(splitbox):
    array = random((2, 3, 2, 5, 6), "u2")
    colour = random((4, 5, 6, 3), "u1")
    cases = []
    for one_directory in (False, True):
        options = {"imagej": True, "byteorder": ">", "truncate": one_directory}
        path = save_tiff(f"{one_directory}.tif", array, **options)
        frames = array.reshape(6, 2, 5, 6)
        cases += [*each_channel(path, frames, 1), (path, mean_of(frames, 1), {"channel": "mean"})]
        path = save_tiff(
            f"rgb{one_directory}.tif",
            colour,
            photometric="rgb",
            metadata={"axes": "TYXS"},
            **options,
        )
        cases.append((path, colour[1:, ::2, 1:, 2], {"channel": 2, "select": "1:,::2,1:"}))
    cases.append((save_tiff("tifffile.tif", array[0, :, 0], truncate=True), array[0, :, 0]))
    check_reads(splitbox, cases, ranks=4)
    assert splitbox("info", "True.tif").splitlines() == [
        "True.tif: ImageJ TIFF, 6 x 5 x 6 uint16",
        "  2 channels",
        "  2 times and 3 slices: frame = 3 t + z",
        "  axes zyx",
    ]
    assert "has 2 channels; choose with --channel 0 to 1" in refusal(splitbox, "True.tif")


def test_tifffiles_own_axes(splitbox):
    cases = []
    for axes in ("TCYX", "CTYX", "TCZYX", "TZCYX", "CZTYX", "QQQYX"):
        array = random((*(3, 2, 4)[: len(axes) - 2], 5, 6), "u1")
        metadata = {"note": {"shape": [1], "axes": "C"}, "axes": axes}
        path = save_tiff(f"{axes}.tif", array, metadata=metadata, photometric="minisblack")
        right = array.take(1, axes.index("C")) if "C" in axes else array
        cases.append((path, right.reshape(-1, 5, 6), {"channel": int("C" in axes)}))
    check_reads(splitbox, cases, ranks=2)
    assert "has 2 channels" in refusal(splitbox, "TCYX.tif")
    line = ["switchtime", "TCZYX.tif", "--channel=0", "-o", "out.h5"]
    assert "has 3 times and 4 slices: frame = 4 t + z" in splitbox.refuses(*line)
    assert "3 x 5 x 6" in splitbox(*line, "--select=1::4")


def test_metamorph_stack(splitbox):
    array = random((3, 5, 6), "u2")
    planes = [(33629, 5, 3, (1, 1) * 3, True)]
    save_tiff("a.stk", array[0], extratags=planes, metadata=None)
    with open("a.stk", "ab") as file:
        file.write(array[1:].tobytes())
    check_reads(splitbox, [("a.stk", array)])


def test_ome_dimension_orders(splitbox):
    cases = []
    for order in map("".join, itertools.permutations("TZC")):
        array = random((*({"T": 2, "Z": 4, "C": 3}[axis] for axis in order), 5, 6), "i2")
        path = save_tiff(f"{order}.ome.tif", array, metadata={"axes": order + "YX"})
        channels = np.moveaxis(array, order.index("C"), 0).reshape(3, 8, 5, 6)
        cases += each_channel(path, channels, 0)
    colour = random((2, 2, 5, 6, 3), "u1")
    save_tiff("rgb.ome.tif", colour, photometric="rgb", metadata={"axes": "TCYXS"})
    cases.append(("rgb.ome.tif", colour[:, 1, ..., 1], {"channel": 4}))

    pages = random((4, 5, 6), "u1")
    places = [(1, 1), (0, 0), (0, 1), (1, 0)]
    data = "".join(
        f"<TiffData IFD='{i}' FirstC='{c}' FirstT='{t}'/>" for i, (c, t) in enumerate(places)
    )
    pixels = f"<Pixels DimensionOrder='XYCZT' SizeC='2' SizeZ='1' SizeT='2'>{data}</Pixels>"
    save_tiff("mixed.tif", pages, description=f"<OME><Image>{pixels}</Image></OME>", metadata=None)
    check_reads(splitbox, cases + each_channel("mixed.tif", pages[[[1, 2], [3, 0]]], 0), ranks=2)
    assert "frame = 2 z + t" in splitbox("info", "ZCT.ome.tif")


def test_every_kind_of_png(splitbox):
    depths = {0: [1, 2, 4, 8, 16], 2: [8, 16], 3: [1, 2, 4, 8], 4: [8, 16], 6: [8, 16]}
    # None of these may change a value.
    chunks = png_chunk(b"gAMA", struct.pack(">I", 20000)) + png_chunk(b"tEXt", b"a\0b")
    cases = []
    for colours, interlaced in itertools.product(depths, [False, True]):
        for bits in depths[colours]:
            samples = {2: 3, 4: 2, 6: 4}.get(colours, 1)
            pixels = (random((13, 11, samples), "u2") >> 16 - bits).astype(f"u{(bits + 7) // 8}")
            path = save_png(f"{len(cases)}.png", pixels, bits, colours, interlaced, chunks)
            if bits >= 8 and colours != 3:
                assert np.array_equal(np.atleast_3d(imagecodecs.imread(path)), pixels)
            last = pixels[..., -1].astype(bool if (colours, bits) == (0, 1) else pixels.dtype)
            cases.append((path, last, {"channel": samples - 1}))
            cases.append(
                (
                    path,
                    pixels[2:11:3, 1::2, 0].astype(last.dtype),
                    {"channel": 0, "select": "2:11:3,1::2"},
                )
            )
    with open(path, "ab") as file:
        file.write(b"some programs append notes")
    check_reads(splitbox, cases, ranks=2)


def test_alpha_is_no_colour_and_equal_colours_need_no_choice(splitbox):
    grey, alpha = random((2, 7, 9), "u1")
    colour = random((7, 9, 4), "u1")
    cases = []
    for kind in ("png", "tif"):
        for name, planes in {
            "la": [grey, alpha],
            "rgb": [grey] * 3,
            "rgba": [grey] * 3 + [alpha],
        }.items():
            Image.fromarray(np.stack(planes, -1)).save(f"{name}.{kind}")
            cases.append((f"{name}.{kind}", grey))
        Image.fromarray(colour).save(f"colour.{kind}")
        cases.append((f"colour.{kind}", mean_of(colour[..., :3], -1), {"channel": "mean"}))
        cases.append((f"rgba.{kind}", alpha, {"channel": 3}))
    check_reads(splitbox, cases)
    assert "4 channels, of which channel 3 is alpha" in splitbox("info", "colour.png")
    assert "has 4 channels, whose colours differ; choose with --channel" in refusal(
        splitbox, "colour.png"
    )
    assert "has only the channels 0 to 3" in refusal(splitbox, "colour.tif", "--channel=4")


def test_colours_that_differ_only_in_a_late_frame(splitbox):
    array = random((6, 4, 5, 1), "u1").repeat(3, -1)
    array[5, 3, 4, 2] ^= 1
    save_tiff("a.tif", array, photometric="rgb")
    assert "colours differ in frame 5" in refusal(splitbox, "a.tif", ranks=3)
