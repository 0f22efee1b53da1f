"""The channels, series and look-ups that microscopes' files declare."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from harness import random, read
from images import check_reads, refusal, save_tiff

PAGES = random((12, 5, 6), "u2")


def described(path, pages=PAGES, **tags):
    return save_tiff(path, pages, metadata=None, **tags)


def test_scanimage_channels(splitbox):
    texts = {
        2: {"software": "SI.hChannels.channelDisplay = 1\nSI.hChannels.channelSave = [1;2]\n"},
        3: {"description": "scanimage.SI5.channelsSave = [1 2 4]\nscanimage.SI5.zoom = 2\n"},
        4: {"description": "state.acq.zoom=1\rstate.acq.numberOfChannelsSave=4\r"},
        1: {"software": "SI.hChannels.channelSave = 2\nSI.hStackManager.numSlices = 1\n"},
    }
    cases = [
        (described(f"{n}.tif", **tags), PAGES[n - 1 :: n], {"channel": n - 1})
        for n, tags in texts.items()
    ]
    assert check_reads(splitbox, cases, ranks=2) == []
    assert "has 2 channels; choose with --channel" in refusal(splitbox, "2.tif")

    pages = np.full((30, 2, 4, 4), -20, "i2")
    pages[:15, 0], pages[15:, 0] = 900, 100
    described("step.tif", pages.reshape(60, 4, 4), **texts[2])
    splitbox("switchtime", "step.tif", "--channel=0", "-o", "map.h5")
    assert (read("map.h5") == 14).all()


def save_lsm(path, array, apart=0, encode=None):
    """[positions, times, slices, channels, y, x]. The directories come first, with a thumbnail
    after each page. The pixels follow in the order of time, `apart` bytes from each other."""
    positions, times, slices, channels, height, width = array.shape
    offsets = np.zeros(array.shape[:4], int)
    head, link = bytearray(b"II*\0\0\0\0\0"), 4

    def put(data):
        head.extend(data)
        return len(head) - len(data)

    def values(kind, numbers):
        data = np.array(numbers, {3: "<u2", 4: "<u4"}[kind]).tobytes()
        return kind, len(numbers), numbers[0] if len(numbers) == 1 else put(data)

    info = np.zeros(1, tifffile.TIFF.CZ_LSMINFO)
    sizes = {"X": width, "Y": height, "Z": slices, "Channels": channels, "Time": times}
    for key, size in (sizes | {"P": positions}).items():
        info[f"Dimension{key}"] = size
    info["MagicNumber"], info["StructureSize"], info["ScanType"] = 0x0400494C, info.nbytes, 6
    with open(path, "wb") as file:
        file.seek(1 << 16)
        for t, p, z, c in np.ndindex(times, positions, slices, channels):
            offsets[p, t, z, c] = file.seek(apart, os.SEEK_CUR)
            file.write((encode or bytes)(array[p, t, z, c].tobytes()))
        for index in np.ndindex(array.shape[:3]):
            for is_thumbnail in (0, 1):
                tags = {
                    254: values(4, [is_thumbnail]),
                    256: values(4, [width]),
                    257: values(4, [height]),
                    258: values(3, [16] * channels),
                    259: values(3, [5 if encode else 1]),
                    262: values(3, [1 if channels == 1 else 2]),
                    273: values(4, list(offsets[index] % 2**32)),
                    277: values(3, [channels]),
                    279: values(4, [2 * height * width] * channels),
                    284: values(3, [2]),
                }
                if link == 4:
                    tags[34412] = (1, info.nbytes, put(info.tobytes()))
                entries = [struct.pack("<HHII", tag, *value) for tag, value in tags.items()]
                here = put(struct.pack("<H", len(tags)) + b"".join(entries) + bytes(4))
                head[link : link + 4], link = struct.pack("<I", here), len(head) - 4
        file.seek(0)
        file.write(head)
    return path


def test_lsm_channels_positions_and_offsets_that_wrap_round(splitbox):
    lzw = pytest.importorskip("imagecodecs").lzw_encode
    cases = []
    for channels, apart, encode in [
        (1, 0, None),
        (2, 0, None),
        (3, 0, lzw),
        (1, 2**30, None),
        (2, 2**29, lzw),
    ]:
        array = random((2, 3, 2, channels, 5, 6), "u2", channels)
        path = save_lsm(f"{len(cases)}.lsm", array, apart, encode)
        for series, channel in (0, 0), (1, channels - 1):
            right = array[series, :, :, channel].reshape(6, 5, 6)
            cases.append((path, right, {"series": series, "channel": channel}))
    assert check_reads(splitbox, cases, ranks=2) == []
    np.testing.assert_array_equal(tifffile.imread("0.lsm")[1].reshape(6, 5, 6), cases[1][1])
    assert "has 2 series" in refusal(splitbox, "0.lsm")
    assert "3 times and 2 slices" in splitbox("info", "0.lsm")


def test_series_in_one_file(splitbox):
    colour = random((5, 6, 3), "u1")
    with tifffile.TiffWriter("positions.ome.tif") as file:
        file.write(PAGES[:6], metadata={"axes": "TYX", "Name": "well <A&1>"})
        file.write(colour, photometric="rgb")
        file.write(PAGES[6:, 1:].reshape(3, 2, 4, 6), metadata={"axes": "TCYX"})
    with tifffile.TiffWriter("previews.tif") as file:
        for page in PAGES:
            file.write(colour, photometric="rgb", metadata=None)
            file.write(page, metadata=None)
    cases = [
        ("positions.ome.tif", PAGES[:6], {"series": 0}),
        ("positions.ome.tif", colour[..., 2], {"series": 1, "channel": 2}),
        ("positions.ome.tif", PAGES[7::2, 1:], {"series": 2, "channel": 1}),
        ("previews.tif", PAGES, {"series": 1}),
        (described("one.tif"), PAGES, {"series": 0}),
    ]
    assert check_reads(splitbox, cases, ranks=3) == []
    assert "3 series: 0 is 'well <A&1>' with 6 planes" in splitbox("info", "positions.ome.tif")
    assert "has only the series 0 to 1" in refusal(splitbox, "previews.tif", "--series=2")
    assert "has only one series" in refusal(splitbox, "one.tif", "--series=1")
    np.save("a.npy", PAGES)
    assert "--series: a.npy is not a TIFF" in refusal(splitbox, "a.npy", "--series=0")


def save_set(folder, files, sizes, companion=False, uuid="urn:uuid:{}", seed=0):
    """`files` has, for each name, the (series, time, channel) of its pages. Returns the array."""
    array = random((*sizes, 5, 6), "u2", seed)
    Path(folder).mkdir(exist_ok=True)
    images = ""
    for series in range(sizes[0]):
        runs = "".join(
            f"<TiffData IFD='{page}' FirstT='{t}' FirstC='{c}'>"
            f"<UUID FileName='{name.replace('&', '&amp;')}'>{uuid.format(number)}</UUID></TiffData>"
            for number, (name, planes) in enumerate(files.items())
            for page, (s, t, c) in enumerate(planes)
            if s == series
        )
        axes = f"DimensionOrder='XYCZT' SizeX='6' SizeY='5' SizeZ='1' SizeT='{sizes[1]}'"
        images += f"<Image><Pixels {axes} SizeC='{sizes[2]}'>{runs}</Pixels></Image>"
    if companion:
        Path(folder, "all.companion.ome").write_text(f"<OME>{images}</OME>")
        images = "<BinaryOnly MetadataFile='all.companion.ome'/>"
    for number, (name, planes) in enumerate(files.items()):
        text = f"<OME UUID='{uuid.format(number)}'>{images}</OME>"
        described(Path(folder, name), np.stack([array[p] for p in planes]), description=text)
    return array


def test_ome_sets(splitbox):
    planes = list(np.ndindex(1, 6, 2))
    # The first file ends in the middle of a frame, and the names are in the wrong order.
    split = save_set("split", {"b&.tif": planes[:7], "a.tif": planes[7:]}, (1, 6, 2))[0]
    names = {f"t{t}_c{c}.tif": [(0, t, c)] for _, t, c in planes}
    single = save_set("single", names, (1, 6, 2), companion=True)[0]
    wells = {f"well{s}.tif": [(s, t, 0) for t in range(4)] for s in range(3)}
    plate = save_set("plate", wells, (3, 4, 1))[:, :, 0]
    os.rename("plate/well2.tif", "renamed.tif")
    cases = [(source, split[:, 1], {"channel": 1}) for source in ("split", "split/a.tif")]
    cases += [(source, single[:, 0], {"channel": 0}) for source in ("single", "single/t3_c1.tif")]
    cases += [("single/*_c1.tif", single[:, 1]), ("single/t[24]*", single[2::2, 1], {"channel": 1})]
    cases += [("plate/well1.tif", plate[1]), ("plate", plate[1], {"series": 1})]
    assert check_reads(splitbox, [*cases, ("renamed.tif", plate[2])], ranks=4) == []
    assert "has 2 channels" in refusal(splitbox, "single")
    assert "has 2 series" in refusal(splitbox, "plate")
    os.link("split/b&.tif", "out.h5")
    line = ["convert", "split/a.tif", "--channel=0", "-o", "out.h5", "--overwrite"]
    assert "would replace the input split/b&.tif" in splitbox.refuses(*line)

    os.remove("split/a.tif")
    assert "split/a.tif is missing" in refusal(splitbox, "split/b&.tif", "--channel=0")
    (warning,) = check_reads(splitbox, [("split", split[:3, 1], {"channel": 1})])
    assert "holds 6 images, and its description counts 12" in warning
    os.remove("single/t2_c0.tif")
    assert "do not make frames with the same channels" in refusal(splitbox, "single", "--channel=0")


def planes_in_files(*sizes):
    return {f"s{s}_t{t}_c{c}.tif": [(s, t, c)] for s, t, c in np.ndindex(sizes)}, sizes


def test_ome_sets_that_were_renamed_or_thinned_out(splitbox):
    first = save_set("twice", *planes_in_files(1, 11, 2))[0]
    for name in os.listdir("twice"):
        os.rename(f"twice/{name}", f"twice/first_{name}")
    second = save_set("twice", *planes_in_files(1, 11, 2), uuid="later{}", seed=1)[0]
    twins = save_set("twins", *planes_in_files(1, 3, 2), uuid="the same")[0]
    cases = [
        ("twice", np.concatenate([first, second])[:, 1], {"channel": 1}),
        ("twins", twins[:, 1], {"channel": 1}),
    ]
    assert check_reads(splitbox, cases) == []
    assert "another file of the same name" in refusal(splitbox, "twice/first_s0_t0_c0.tif")

    thin = save_set("thin", *planes_in_files(1, 3, 2))[0]
    nameless = save_set("nameless", *planes_in_files(1, 3, 2), uuid="")[0]
    three = save_set("three", *planes_in_files(1, 2, 3))[0]
    cycles = save_set("cycles", *planes_in_files(2, 3, 2))
    for t in range(3):
        os.remove(f"thin/s0_t{t}_c0.tif")
        os.rename(f"nameless/s0_t{t}_c1.tif", f"nameless/new{t}.tif")
        described(f"damaged{t}.tif", PAGES[t], description="<OME><Image></OME>")
    cases = {
        "holds 3 images, and its description counts 6": ("thin", thin[:, 1]),
        "does not say which": ("nameless/new*", nameless[:, 1]),
        "--channel counts only those": ("three/*c[12].tif", three[:, 2], {"channel": 1}),
        "the files of 2 OME series": ("cycles/*c1.tif", cycles[:, :, 1].reshape(6, 5, 6)),
        "damaged (mismatched tag); each file": ("damaged*.tif", PAGES[:3]),
    }
    warnings = check_reads(splitbox, list(cases.values()))
    assert len(warnings) == len(cases)
    assert all(words in warning for words, warning in zip(cases, warnings))
    assert "has 2 series" in refusal(splitbox, "cycles", "--channel=0")


def test_descriptions_as_programs_really_write_them(splitbox):
    pixels = "<o:Pixels DimensionOrder='XYCZT' SizeC='2' SizeZ='1' SizeT='6' Unit='\xb5m'/>"
    xml = f"\n<?xml version='1.0' encoding='UTF-8'?><o:OME xmlns:o='a'><o:Image>{pixels}</o:Image>"
    xml += "<!-- <Pixels/> --><StructuredAnnotations>a < b & c"
    json = '{"gain": [NaN, -Infinity, 1' + "0" * 30 + '], "axes": "TCYX", "shape": [6, 2, 5, 6]}'
    paths = [described("a.tif", description=xml.encode("latin-1"))]
    paths.append(described("b.tif", description=json))
    strays = f"<OME><Image Name='R&D &amp; \x01'>{pixels}</Image></OME>"
    paths.append(described("strays.tif", description=strays.encode()))
    metadata = {"axes": "TCYX", "origin": '<OME xmlns="a"></OME>'}
    paths.append(save_tiff("quoting.tif", PAGES.reshape(6, 2, 5, 6), metadata=metadata))
    with tifffile.TiffWriter("appended.tif") as file:
        for frame in PAGES.reshape(6, 2, 5, 6):
            file.write(frame, metadata={"axes": "CYX"})
    cases = [(path, PAGES[1::2], {"channel": 1}) for path in [*paths, "appended.tif"]]
    colour = random((4, 5, 6, 3), "u2")
    for name, array, text in ("c.tif", colour[0], ""), ("d.tif", colour, "images=4\nframes=4\n"):
        described(name, array, photometric="rgb", description=f"ImageJ=1.54\nchannels=3\n{text}")
        cases.append((name, array[..., 1], {"channel": 1}))
    assert check_reads(splitbox, cases) == []


def test_what_is_not_followed_is_named(splitbox):
    small = (PAGES[0] % 4).astype("u1")
    for name, levels in ("palette", [200, 10, 90, 40]), ("ramp", range(256)):
        picture = Image.fromarray(small)
        picture.putpalette([level for level in levels for _ in "rgb"])
        picture.save(f"{name}.png")
        picture.save(f"{name}.tif")
    calibration = "ImageJ=1.54\nimages=12\ncf=0\nc0=-32768\nc1=0.5\n"
    stack = "SI.hChannels.channelSave = 1\nSI.hStackManager.actualNumSlices = 4\n"
    fewer = "<OME><Pixels DimensionOrder='XYCZT' SizeC='1' SizeZ='1' SizeT='5'/></OME>"
    with tifffile.TiffWriter("unlike.tif") as file:
        file.write(PAGES[:2], metadata={"axes": "CYX"})
        file.write(PAGES[2:], metadata={"axes": "ZYX"})
    cases = [
        ("unlike.tif", PAGES, "has channels but does not suit its pages"),
        ("palette.png", small, "has a palette, so its picture shows other values"),
        ("palette.tif", small, "has a palette"),
        (described("a.tif", photometric="miniswhite"), PAGES, "is min-is-white"),
        (described("b.tif", extratags=[(274, 3, 1, 3, False)]), PAGES, "has an orientation"),
        (described("c.tif", description=calibration), PAGES, "-32768 + 0.5 times the stored"),
        (described("d.tif", description="ImageJ=1.51\nimages=40\n"), PAGES, "counts 40"),
        (described("e.tif", software=stack), PAGES, "ScanImage stack of 4 slices"),
        (described("f.tif", extratags=[(34361, 1, 8, bytes(8), True)]), PAGES, "Olympus FluoView"),
        (described("g.tif", software="PerkinElmer-QPI"), PAGES, "bioformats2raw"),
        (described("h.tif", description=fewer), PAGES[:5], "names 5; the others are left out"),
        (described("j.tif", description='{"shape": [4, 5, 6]}'), PAGES, "holds several arrays"),
        (described("i.tif", description='{"shape": [6, 2, '), PAGES, "tifffile that is damaged"),
    ]
    reads = [case[:2] for case in cases] + [("ramp.png", small), ("ramp.tif", small)]
    warnings = check_reads(splitbox, reads, ranks=2)
    assert len(warnings) == len(cases)
    for warning, (path, _, words) in zip(warnings, cases):
        assert warning.startswith(f"{path}: ")
        assert words in warning
    assert "has a palette" in splitbox("info", "palette.png")
