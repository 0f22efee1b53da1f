"""The panels of resample and lingo."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import h5py
import numpy as np
from matplotlib.axes import Axes

from splitbox_analysis.colour_bars import add_colour_bar
from splitbox_analysis.drawing import Item, Panel, leading_index, text, title, with_unit
from splitbox_analysis.slices import sample_plane

SAMPLES_DRAWN, SEGMENT, MOST_SEGMENTS = 400, 4096, 1024
ROWS_AT_ONCE = 2**16


def draw_samples(series: h5py.Dataset, index: Item, axes: Axes) -> None:
    samples = series[(*index, slice(SAMPLES_DRAWN))]
    axes.plot(np.arange(len(samples)) / series.file.attrs["sample_rate"], samples, linewidth=0.8)
    axes.set(xlabel="time [µs]", ylabel=with_unit("value", text(series, "units")))
    axes.set_title(f"start of {title(series, index)}")


def draw_density(series: h5py.Dataset, index: Item, axes: Axes) -> None:
    rate, length = series.file.attrs["sample_rate"], min(SEGMENT, series.shape[-1])
    count = min(MOST_SEGMENTS, series.shape[-1] // length)
    window = np.hanning(length + 2)[1:-1]
    modes = np.fft.rfft(series[(*index, slice(count * length))].reshape(count, -1) * window)
    density = 2 * np.mean(np.abs(modes) ** 2, axis=0) / (rate * np.sum(window**2))
    axes.plot(np.fft.rfftfreq(length, 1 / rate), density, linewidth=0.8)
    axes.set(xlabel="frequency [MHz]", ylabel="power per MHz", title="mean spectrum")
    axes.set_yscale("log" if density.any() else "linear")


def resample_panels(file: h5py.File, item: Item) -> Iterator[Panel]:
    index = leading_index(file["series"], 1, item)
    yield partial(draw_samples, file["series"], index)
    yield partial(draw_density, file["series"], index)


def row_blocks(dataset: h5py.Dataset) -> Iterator[slice]:
    return (slice(first, first + ROWS_AT_ONCE) for first in range(0, len(dataset), ROWS_AT_ONCE))


def draw_best(top: h5py.Dataset, axes: Axes) -> None:
    """The second match is drawn too, since in one file the first is the molecule itself."""
    edges = np.linspace(0, 1, 51)
    for rank in sorted({0, min(1, top.shape[1] - 1), top.shape[1] - 1}):
        counts = sum(np.histogram(top[rows, rank], edges)[0] for rows in row_blocks(top))
        axes.stairs(counts, edges, label=f"match {rank + 1}")
    axes.set(xlabel="similarity", ylabel="references", yscale="log", title="the best matches")
    axes.legend()


def draw_all_pairs(histogram: h5py.Dataset, axes: Axes) -> None:
    counts = sum(histogram[rows].sum(axis=0) for rows in row_blocks(histogram))
    axes.stairs(counts, np.arange(histogram.shape[1] + 1) / 100, fill=True)
    axes.set(xlabel="similarity", ylabel="pairs", yscale="log", title="all pairs")


def draw_matrix(matrix: h5py.Dataset, axes: Axes) -> None:
    extent = (0, matrix.shape[1], matrix.shape[0], 0)
    shown = axes.imshow(sample_plane(matrix, ()), extent=extent, aspect="auto", vmin=0, vmax=1)
    axes.set(xlabel="query", ylabel="reference", title="matrix")
    add_colour_bar(axes, shown, "matrix", "similarity")


def lingo_panels(file: h5py.File, _item: Item) -> Iterator[Panel]:
    yield partial(draw_best, file["top/similarity"])
    if "histogram" in file:
        yield partial(draw_all_pairs, file["histogram"])
    if "matrix" in file:
        yield partial(draw_matrix, file["matrix"])
