"""Planes of datasets that may be far larger than memory, reduced to a size that can be drawn."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.float64]
MOST_PIXELS = 1024


def read_plane(
    dataset: h5py.Dataset,
    leading: tuple[int, ...],
    values: Callable[[NDArray[Any]], NDArray[Any]],
    keep_peaks: bool = False,
) -> Image:
    """Return `values` of `dataset[leading]`, as the mean or the maximum over blocks of cells.

    The plane is read one row of blocks at a time.
    """
    rows, columns = dataset.shape[-2:]
    tall, wide = (-(-length // MOST_PIXELS) for length in (rows, columns))
    starts = np.arange(0, columns, wide)
    image = []
    for top in range(0, rows, tall):
        band = values(dataset[(*leading, slice(top, top + tall))])
        if keep_peaks:
            image.append(np.maximum.reduceat(band.max(axis=0), starts))
        else:
            image.append(
                np.add.reduceat(band.mean(axis=0, dtype=np.float64), starts)
                / np.diff([*starts, columns])
            )
    return np.array(image, dtype=np.float64)


def sample_plane(dataset: h5py.Dataset, leading: tuple[int, ...]) -> NDArray[Any]:
    """Return evenly spaced cells of `dataset[leading]`, for labels, which have no mean."""
    every = slice(None, None, -(-max(dataset.shape[-2:]) // MOST_PIXELS))
    return np.asarray(dataset[(*leading, every, every)])
