"""Reads the geometry of outputs, and makes inputs that have one."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile
import yaml

NAMES = ("axes", "voxel_size", "voxel_unit", "slices_per_time", "times_per_slice")


def geometry(path, dataset=None, names=NAMES):
    """Those attributes that the dataset has, as plain Python values."""
    with h5py.File(path, "r") as file:
        found = dict(file[dataset or file.attrs["main"].decode()].attrs)
    return {
        name: found[name].decode() if isinstance(found[name], bytes) else found[name].tolist()
        for name in names
        if name in found
    }


def sized(axes, size=None, unit=None, **more):
    size = None if size is None else pytest.approx(size, rel=1e-6)
    known = {"axes": axes, "voxel_size": size, "voxel_unit": unit, **more}
    return {name: value for name, value in known.items() if value is not None}


def save_dataset(path, array, **attributes):
    with h5py.File(path, "w") as file:
        file.create_dataset("data", data=array).attrs.update(attributes)
    return path


def converting(inputs, ending="h5", **options):
    return [
        {"command": "convert", "input": name, "output": f"out{index}.{ending}", **options}
        for index, name in enumerate(inputs)
    ]


def numbered(shape):
    """Each element is its own flat index, and so tells where it has come from."""
    return np.arange(np.prod(shape), dtype="i2").reshape(shape)


def rotated_affine(rng, sizes):
    affine = np.eye(4)
    affine[:3, :3] = np.linalg.qr(rng.standard_normal((3, 3)))[0] * sizes
    affine[:3, 3] = rng.uniform(-50, 50, 3)
    return affine


def random_slices(rng, shape):
    """As NumPy and as --select take them. At least one of the first three axes is kept."""
    parts, kept = [], rng.integers(3)
    for axis, length in enumerate(shape):
        step = int(rng.choice([1, 1, 2, 3, -1, -2]))
        start = int(rng.integers(length))
        parts.append(start if axis != kept and rng.random() < 0.2 else slice(start, None, step))
    text = [f"{p.start}::{p.step}" if isinstance(p, slice) else str(p) for p in parts]
    return tuple(parts), ",".join(text)


def world(affine, indices):
    """The points of voxels, of whose three indices the last may be missing."""
    return affine[:3, : len(indices)] @ np.reshape(indices, (len(indices), -1)) + affine[:3, 3:]


def warnings_of(splitbox, steps, **options):
    """Runs steps in one launch, which must succeed."""
    Path("steps.yml").write_text(yaml.safe_dump(steps))
    done = splitbox.attempt("run", "steps.yml", "--quiet", **options)
    assert done.returncode == 0, done.stderr
    return done.stderr


def imagej(path, array, axes, resolution=(4, 2), **metadata):
    tifffile.imwrite(
        path, array, imagej=True, resolution=resolution, metadata={"axes": axes, **metadata}
    )
    return path


def ome(path, array, axes, **metadata):
    tifffile.imwrite(
        path, array, ome=True, photometric="minisblack", metadata={"axes": axes, **metadata}
    )
    return path
