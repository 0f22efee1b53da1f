"""What the panels of all commands are made with: labels, lines and slices."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, TwoSlopeNorm

from splitbox_analysis.colour_bars import add_colour_bar
from splitbox_analysis.command import PlotError
from splitbox_analysis.slices import read_plane

Panel = Callable[[Axes], None]
Item = tuple[int, ...]
LONGEST_LINE = 2**24


def text(owner: h5py.HLObject, name: str) -> str:
    value = owner.attrs.get(name, "")
    return value.decode() if isinstance(value, bytes) else str(value)


def short_name(dataset: h5py.Dataset) -> str:
    return str(dataset.name).rpartition("/")[2]


def with_unit(label: str, unit: str) -> str:
    return f"{label} [{unit.replace('^3', '³').replace('^2', '²')}]" if unit else label


def leading_index(dataset: h5py.Dataset, axes: int, item: Item) -> Item:
    """Take the indices of `item`, and then zeros, until `axes` are left."""
    count = dataset.ndim - axes
    index = (*item, *[0] * count)[:count]
    if not all(0 <= i < length for i, length in zip(index, dataset.shape)):
        raise PlotError(
            f"--item: {list(index)} is outside {dataset.name}, of shape {dataset.shape}"
        )
    return index


def title(dataset: h5py.Dataset, index: tuple[int, ...]) -> str:
    name = dataset.name[1:] + (str(list(index)) if index else "")
    if "redshift" not in dataset.file.attrs:
        return str(name)
    redshifts = np.atleast_1d(dataset.file.attrs["redshift"])
    return f"{name} at redshift {redshifts[index[0] if len(redshifts) > 1 else 0]:g}"


def draw_line(dataset: h5py.Dataset, item: Item, is_spectrum: bool, axes: Axes) -> None:
    index = leading_index(dataset, 1, item)
    line = dataset[(*index, slice(LONGEST_LINE))]
    is_complex = np.iscomplexobj(line)
    axes.plot(np.abs(line) if is_complex else line, linewidth=0.8)
    axes.set_ylabel(with_unit("magnitude" if is_complex else "value", text(dataset, "units")))
    axes.set(xlabel="mode" if is_spectrum else "cell", title=title(dataset, index))
    if is_spectrum and line.any():
        axes.set_yscale("log")


def draw_slice(dataset: h5py.Dataset, item: Item, label: str, axes: Axes) -> None:
    index = leading_index(dataset, 2, item)
    is_complex = dataset.dtype.kind == "c"
    image = read_plane(dataset, index, np.abs if is_complex else np.asarray)
    cell, unit = 1.0, "cells" if text(dataset.file, "command") in ("fft", "filter") else "px"
    if "box_len" in dataset.file.attrs:
        cell = dataset.file.attrs["box_len"] / dataset.shape[max(0, dataset.ndim - 3)]
        unit = text(dataset.file, "length_unit") or "units of box_len"

    finite = image[np.isfinite(image)] if np.isfinite(image).any() else np.zeros(1)
    low, high = np.percentile(finite, [0.2, 99.8])
    is_signed = low < 0 < high
    limit = max(-low, high)
    norm = Normalize(finite.min(), finite.max())
    if is_signed:
        # An evolved density has shallow voids and tall peaks, and so gets unequal sides.
        norm = TwoSlopeNorm(0, low, high) if high > -2 * low else TwoSlopeNorm(0, -limit, limit)
    rows, columns = dataset.shape[-2:]
    height, width = rows * cell, columns * cell
    # Pictures have their first row at the top; boxes, at the bottom.
    is_box = unit == "Mpc"
    shown = axes.imshow(
        image,
        origin="lower" if is_box else "upper",
        extent=(0, width, 0, height) if is_box else (0, width, height, 0),
        cmap="RdBu_r" if is_signed else "gray",
        interpolation_stage="data",
        norm=norm,
        aspect="equal" if 0.1 < rows / columns < 10 else "auto",
    )
    across, up = ("z", "y") if is_box else ("column", "row")
    axes.set(
        xlabel=with_unit(across, unit), ylabel=with_unit(up, unit), title=title(dataset, index)
    )
    label = with_unit("magnitude" if is_complex else label, text(dataset, "units"))
    add_colour_bar(axes, shown, short_name(dataset), label, shrink=0.85)


def field_panels(dataset: h5py.Dataset, item: Item) -> Iterator[Panel]:
    if dataset.ndim == 0:
        raise PlotError(f"{dataset.file.filename}: holds a single number")
    if dataset.ndim == 1 or min(dataset.shape[-2:]) == 1 < dataset.shape[-1]:
        yield partial(draw_line, dataset, item, False)
    else:
        yield partial(draw_slice, dataset, item, "value")
