"""The panels of dic, psf, blur and deblur."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.ticker import MaxNLocator

from splitbox_analysis.colour_bars import add_colour_bar
from splitbox_analysis.drawing import (
    Item,
    Panel,
    leading_index,
    short_name,
    show_plane,
    slice_panel,
    title,
)
from splitbox_analysis.geometry import (
    place_axes,
)
from splitbox_analysis.outputs import Dataset, Output, text
from splitbox_analysis.slices import sample_plane

MOST_FRAMES = 2**16
MOST_NODES = 16
DETAIL_SIDE = 160
UNITS = {
    **dict.fromkeys(("x", "y", "uxx", "uyy", "uxy", "vxx", "vyy", "vxy"), "px"),
    **dict.fromkeys(("exx", "eyy", "exy", "eyx", "exy2", "z"), "%"),
    "r": "degrees",
}


def frames_of(file: Output) -> tuple[slice, range]:
    count = len(file["zncc"])
    every = slice(None, None, -(-count // MOST_FRAMES))
    return every, range(count)[every]


def label_frames(axes: Axes, frames: range) -> None:
    axes.set(xlabel="frame", xlim=(-0.5, frames.stop - 0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def draw_coefficients(file: Output, unit: str, axes: Axes) -> None:
    """Draw the motions that have this unit. A flagged frame leaves a gap."""
    every, frames = frames_of(file)
    names = text(file["coefficients"], "motions").split(",")
    for name, column in zip(names, file["coefficients"][every].T):
        if UNITS.get(name, "") == unit:
            axes.plot(frames, column, ".-", label=name)
    label_frames(axes, frames)
    axes.set(ylabel=f"coefficient [{unit}]" if unit else "coefficient", title="motions")
    axes.legend(ncols=1 + len(axes.lines) // 8)


def draw_zncc(file: Output, axes: Axes) -> None:
    every, frames = frames_of(file)
    zncc, flagged = file["zncc"][every], file["converged"][every] == 0
    axes.plot(frames, zncc, ".-")
    if flagged.any():
        axes.plot(np.array(frames)[flagged], zncc[flagged], "C3x", markersize=9, label="flagged")
        axes.legend()
    label_frames(axes, frames)
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set(ylabel="ZNCC", title="correlation with the reference")


def draw_map(file: Output, name: str, item: Item, axes: Axes) -> None:
    """Failed subsets are grey."""
    dataset = file[f"subsets/{name}"]
    index = leading_index(dataset, 2, item)
    is_strain = name.startswith("e")
    image = sample_plane(dataset, index) * (100 if is_strain else 1)
    low, high = (
        np.percentile(image[np.isfinite(image)], [2, 98]) if np.isfinite(image).any() else (0, 1)
    )
    x, y = file["subsets/x"][...], file["subsets/y"][...]
    half = max([*np.diff(x[:2]), *np.diff(y[:2]), 1]) / 2
    shown = axes.imshow(
        image,
        colormaps["viridis"].with_extremes(bad="0.85"),
        vmin=low,
        vmax=high,
        extent=(x[0] - half, x[-1] + half, y[-1] + half, y[0] - half),
        interpolation="nearest",
        aspect="equal" if 0.1 < len(y) / len(x) < 10 else "auto",
    )
    axes.set(xlabel="column [px]", ylabel="row [px]", title=title(dataset, index))
    add_colour_bar(axes, shown, name, "strain [%]" if is_strain else "displacement [px]")


def dic_panels(file: Output, item: Item) -> Iterator[Panel]:
    names = text(file["coefficients"], "motions").split(",")
    if len(file["zncc"]) > 1 or "subsets" not in file:
        for unit in dict.fromkeys(UNITS.get(name, "") for name in names):
            yield Panel("motions", partial(draw_coefficients, file, unit))
        yield Panel("zncc", partial(draw_zncc, file))
    if "residual" in file:
        yield slice_panel(file["residual"], item, "reference less warped frame")
    for name in ("u", "v", "exx", "eyy", "exy") if "subsets" in file else ():
        yield Panel(name, partial(draw_map, file, name, item))


def draw_kernels(kernels: Dataset, item: Item, axes: Axes) -> None:
    """Draw each node's kernel where the node lies in the grid."""
    index = leading_index(kernels, 4, item)
    steps = [-(-nodes // MOST_NODES) for nodes in kernels.shape[-4:-2]]
    grid = kernels[(*index, *(slice(None, None, step) for step in steps))]
    spaced = np.pad(grid, ((0, 0), (0, 0), (0, 1), (0, 1)), constant_values=np.nan)
    mosaic = np.block([list(row) for row in spaced])[:-1, :-1]
    right, bottom = (count * step - step / 2 for count, step in zip(grid.shape[1::-1], steps[::-1]))
    shown = axes.imshow(
        mosaic,
        colormaps["magma"].with_extremes(bad="0.5"),
        PowerNorm(0.5),
        extent=(-steps[1] / 2, right, bottom, -steps[0] / 2),
        aspect=grid.shape[2] / grid.shape[3] * steps[1] / steps[0],
    )
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    size = f"{grid.shape[2]} x {grid.shape[3]} px"
    axes.set(xlabel="node across", ylabel="node down", title=f"{title(kernels, index)}, {size}")
    add_colour_bar(axes, shown, short_name(kernels), "share of the light")


def psf_panels(file: Output, item: Item) -> Iterator[Panel]:
    """`item` is a pose."""
    for name in ("psf", "basis"):
        if name in file:
            yield Panel(name, partial(draw_kernels, file[name], item))


def draw_detail(dataset: Dataset, after: Dataset, index: Item, corner: Item, axes: Axes) -> None:
    top, left = corner
    part = (*index, slice(top, top + DETAIL_SIDE), slice(left, left + DETAIL_SIDE))
    image, (low, high) = dataset[part], np.percentile(after[part], [0.2, 99.8])
    style: dict[str, Any] = {"cmap": "gray", "vmin": low, "vmax": high, "interpolation": "nearest"}
    shown = show_plane(axes, image, place_axes(after), image.shape, corner, **style)
    axes.set_title(f"{'after' if dataset is after else 'before'}: {title(dataset, index)}")
    add_colour_bar(axes, shown, "detail", "value")


def detail_panels(after: Dataset, before: Dataset, item: Item) -> Iterator[Panel]:
    """Both images round the place where they differ most, on one grey scale."""
    if before.shape != after.shape or before.is_complex:
        return
    index = leading_index(after, 2, item)
    change = np.abs(sample_plane(after, index) - sample_plane(before, index))
    centre = np.divide(np.unravel_index(change.argmax(), change.shape), change.shape)
    corner = tuple(
        max(0, min(round(place * side) - DETAIL_SIDE // 2, side - DETAIL_SIDE))
        for place, side in zip(centre, after.shape[-2:])
    )
    for dataset in before, after:
        yield Panel("detail", partial(draw_detail, dataset, after, index, corner))
