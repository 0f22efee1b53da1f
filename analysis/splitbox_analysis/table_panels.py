"""The panels of resample and lingo."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from splitbox_analysis.colour_bars import add_colour_bar
from splitbox_analysis.drawing import Item, Panel, leading_index, title
from splitbox_analysis.geometry import (
    with_unit,
)
from splitbox_analysis.outputs import Dataset, Output, text
from splitbox_analysis.slices import sample_plane
from splitbox_analysis.spectra import Spectrum, draw_curve

SAMPLES_DRAWN, SEGMENT, MOST_SEGMENTS = 400, 4096, 1024
ROWS_AT_ONCE = 2**16


def draw_samples(series: Dataset, index: Item, axes: Axes) -> None:
    samples = series[(*index, slice(SAMPLES_DRAWN))]
    axes.plot(np.arange(len(samples)) / series.file.attrs["sample_rate"], samples, linewidth=0.8)
    axes.set(xlabel="time [µs]", ylabel=with_unit("value", text(series, "units")))
    axes.set_title(f"start of {title(series, index)}")


def mean_spectrum(file: Output, item: Item) -> Spectrum:
    series = file["series"]
    index = leading_index(series, 1, item)
    rate, length = series.file.attrs["sample_rate"], min(SEGMENT, series.shape[-1])
    count = min(MOST_SEGMENTS, series.shape[-1] // length)
    window = np.hanning(length + 2)[1:-1]
    modes = np.fft.rfft(series[(*index, slice(count * length))].reshape(count, -1) * window)
    density = 2 * np.mean(np.abs(modes) ** 2, axis=0) / (rate * np.sum(window**2))
    unit = text(series, "units")
    label = with_unit("power per MHz", unit and f"({unit})^2/MHz")
    return Spectrum(np.fft.rfftfreq(length, 1 / rate), density, "frequency [MHz]", label)


def resample_panels(file: Output, item: Item) -> Iterator[Panel]:
    index = leading_index(file["series"], 1, item)
    yield Panel("samples", partial(draw_samples, file["series"], index))
    yield Panel(
        "spectrum", lambda axes: draw_curve(mean_spectrum(file, item), "mean spectrum", axes)
    )


def row_blocks(dataset: Dataset) -> Iterator[slice]:
    return (slice(first, first + ROWS_AT_ONCE) for first in range(0, len(dataset), ROWS_AT_ONCE))


def draw_best(top: Dataset, axes: Axes) -> None:
    """The second match is drawn too, since in one file the first is the molecule itself."""
    edges = np.linspace(0, 1, 51)
    for rank in sorted({0, min(1, top.shape[1] - 1), top.shape[1] - 1}):
        counts = sum(np.histogram(top[rows, rank], edges)[0] for rows in row_blocks(top))
        axes.stairs(counts, edges, label=f"match {rank + 1}")
    axes.set(xlabel="similarity", ylabel="references", yscale="log", title="the best matches")
    axes.legend()


def draw_all_pairs(histogram: Dataset, axes: Axes) -> None:
    counts = sum(histogram[rows].sum(axis=0) for rows in row_blocks(histogram))
    axes.stairs(counts, np.arange(histogram.shape[1] + 1) / 100, fill=True)
    axes.set(xlabel="similarity", ylabel="pairs", yscale="log", title="all pairs")


def draw_matrix(matrix: Dataset, axes: Axes) -> None:
    extent = (0, matrix.shape[1], matrix.shape[0], 0)
    shown = axes.imshow(sample_plane(matrix, ()), extent=extent, aspect="auto", vmin=0, vmax=1)
    axes.set(xlabel="query", ylabel="reference", title="matrix")
    add_colour_bar(axes, shown, "matrix", "similarity")


def lingo_panels(file: Output, _item: Item) -> Iterator[Panel]:
    yield Panel("best", partial(draw_best, file["top/similarity"]))
    if "histogram" in file:
        yield Panel("histogram", partial(draw_all_pairs, file["histogram"]))
    if "matrix" in file:
        yield Panel("matrix", partial(draw_matrix, file["matrix"]))
