"""Numbers that are packed, or marked as absent, by the CF conventions."""

import h5py
import numpy as np

from harness import random
from images import check_reads, selected


def save(name, array, fill=None, **attributes):
    with h5py.File("a.nc", "a") as file:
        dataset = file.create_dataset(name, data=array, compression="gzip", fillvalue=fill)
        dataset.attrs.update(attributes)
    return f"a.nc:/{name}"


def test_packed_numbers_and_fill_values(splitbox):
    stored = random((5, 40, 30), "i2")
    stored[1, 2, 3], stored[4, 5, 6] = -32767, -9999
    absent = np.where(np.isin(stored, [-32767, -9999]), np.nan, 1)
    marks = {"_FillValue": np.int16([-32767]), "missing_value": np.int16(-9999)}
    wide = save("wide", stored.astype(">i2"), scale_factor=[0.001], add_offset=[285.0], **marks)
    narrow = save("narrow", stored, scale_factor=np.float32(0.25), **marks)
    small = stored.astype("i1")
    unsigned = save("bytes", small, _Unsigned="true", add_offset=np.float32(3), _FillValue=-1)
    floats = np.float32([[1, 1e20], [-2, 3]])
    cases = [
        (wide, (stored * 0.001 + 285) * absent),
        (wide, selected((stored * 0.001 + 285) * absent, "::-1,3:"), {"select": "::-1,3:"}),
        (narrow, np.float32(stored / 4 * absent)),
        (unsigned, np.float32(np.where(small == -1, np.nan, small.view("u1") + 3.0))),
        (save("floats", floats, missing_value=1e20), np.float32([[1, np.nan], [-2, 3]])),
        (save("plain", stored, scale_factor=1.0, add_offset=0.0), stored),
    ]
    assert check_reads(splitbox, cases, ranks=2) == []


def test_default_fill_values_and_valid_ranges(splitbox):
    floats, stored = np.float32([1, 9.969209968386869e36, 0]), np.int16([-32767, -5, 0, 7, 8])
    netcdf = {"_Netcdf4Coordinates": [0]}

    def packed(name, absent, **attributes):
        right = stored * 0.5
        right[absent] = np.nan
        return save(name, stored, scale_factor=0.5, **attributes), right

    cases = [
        (save("unwritten", floats, floats[1], **netcdf), np.float32([1, np.nan, 0])),
        (save("not_netcdf", floats, floats[1]), floats),
        (save("counts", stored, stored[0], **netcdf), stored),
        packed("default", [0], fill=stored[0], **netcdf),
        packed("range", [0, 4], valid_range=np.int16([-5, 7])),
        packed("least", [0, 1], valid_min=np.int16(0)),
        packed("unpacked_limits", [], valid_range=[0.0, 4.0]),
    ]
    assert check_reads(splitbox, cases) == []


def test_what_is_not_followed_is_named(splitbox):
    counts, density = random((4, 5), "i2"), random((4, 5), "f4")
    cases = {
        "-7 means no data": (save("a", counts, _FillValue=np.int16(-7)), counts),
        "scale_factor of 0.5 is not applied": (save("b", density, scale_factor=0.5), density),
        "is not one number": (save("c", counts, scale_factor=[1.0, 2.0]), counts),
        "scaling_factor of 2 is not applied": (save("d", counts, scaling_factor=2.0), counts),
    }
    warnings = check_reads(splitbox, list(cases.values()))
    assert len(warnings) == len(cases)
    for warning, (words, (source, _)) in zip(warnings, cases.items()):
        assert warning.startswith(f"{source}: ")
        assert words in warning
