"""Reads the Zarr stores that splitbox writes, with zarr-python."""

import json
import warnings
from pathlib import Path

import h5py
import numpy as np
import pytest

zarr = pytest.importorskip("zarr")


def read_store(path):
    """All arrays of a store, and the attributes of all its nodes."""
    for metadata in Path(path).rglob("zarr.json"):
        json.loads(metadata.read_text(encoding="utf-8"), parse_constant=pytest.fail)
    with warnings.catch_warnings():
        # Strings of a fixed length are an extension.
        warnings.simplefilter("ignore", zarr.errors.UnstableSpecificationWarning)
        root = zarr.open_group(path, mode="r", zarr_format=3)
        nodes = dict(root.members(max_depth=None))
        arrays = {n: np.asarray(a[...]) for n, a in nodes.items() if isinstance(a, zarr.Array)}
        return arrays, {name: dict(node.attrs) for name, node in (nodes | {"/": root}).items()}


def as_json(value):
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if np.ndim(value):
        return [as_json(each) for each in value]
    value = value.item()
    if isinstance(value, int):
        return value if value < 2**63 else str(value)
    return value if np.isfinite(value) else json.dumps(value)


def read_hdf5(path):
    """As `read_store`, with the attributes as a store should have them."""
    with h5py.File(path, "r") as file:
        names = ["/"]
        file.visit(names.append)
        arrays = {n: file[n][...] for n in names if isinstance(file[n], h5py.Dataset)}
        return arrays, {n: {k: as_json(v) for k, v in file[n].attrs.items()} for n in names}


def assert_same_arrays(found, right, tolerance=0):
    assert found.keys() == right.keys()
    for name, values in right.items():
        assert (found[name].dtype, found[name].shape) == (values.dtype, values.shape), name
        if tolerance and values.dtype.kind in "fc":
            scale = np.abs(np.nan_to_num(values)).max(initial=0)
            np.testing.assert_allclose(found[name], values, 0, tolerance * scale, err_msg=name)
        else:
            assert found[name].tobytes() == values.tobytes(), name


def files_of(path):
    return sorted(str(file.relative_to(path)) for file in Path(path).rglob("*") if file.is_file())
