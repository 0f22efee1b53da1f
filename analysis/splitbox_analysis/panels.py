"""The panels that show each command's output. A command that is added gets an entry in PANELS."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize, TwoSlopeNorm

from splitbox_analysis.slices import read_plane

Panel = Callable[[Axes], None]
Item = tuple[int, ...]
LONGEST_LINE = 2**24


class PlotError(Exception):
    """The file has nothing that can be drawn in the way that was asked for."""


def text(owner: h5py.HLObject, name: str) -> str:
    value = owner.attrs.get(name, "")
    return value.decode() if isinstance(value, bytes) else str(value)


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
    cell, unit = 1.0, "cells"
    if "box_len" in dataset.file.attrs:
        cell = dataset.file.attrs["box_len"] / dataset.shape[max(0, dataset.ndim - 3)]
        unit = text(dataset.file, "length_unit") or "units of box_len"

    low, high = np.percentile(image, [0.2, 99.8])
    is_signed = low < 0 < high
    limit = max(-low, high)
    norm = Normalize(-limit, limit) if is_signed else Normalize(image.min(), image.max())
    if is_signed and high > -2 * low:
        norm = TwoSlopeNorm(0, low, high)  # An evolved density: shallow voids and tall peaks.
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
    axes.figure.colorbar(shown, ax=axes, label=label, shrink=0.85)


def draw_spectrum(dataset: h5py.Dataset, item: Item, length: int, axes: Axes) -> None:
    """Show the first plane, with frequency 0 in the middle. `length` is the field's last axis."""
    index = leading_index(dataset, 2, item)
    image = read_plane(dataset, index, np.abs, keep_peaks=True)
    rows, columns = dataset.shape[-2:]
    is_half = columns < length
    image = np.fft.fftshift(image, axes=0 if is_half else (0, 1))

    def edges(first: int, count: int, cells: int) -> tuple[float, float]:
        return (first - 0.5) / cells, (first + count - 0.5) / cells

    left, right = edges(0 if is_half else -(length // 2), columns, length)
    peak = image.max() or 1.0
    floor = min(max(image.min(), peak * 1e-7), peak / 10)
    shown = axes.imshow(
        np.maximum(image, floor),
        origin="lower",
        extent=(left, right, *edges(-(rows // 2), rows, rows)),
        norm=LogNorm(floor, peak),
        cmap="magma",
        aspect="auto",
    )
    row, column = np.unravel_index(image.argmax(), image.shape)
    bottom, top = axes.get_ylim()
    axes.plot(
        left + (right - left) * (column + 0.5) / image.shape[1],
        bottom + (top - bottom) * (row + 0.5) / image.shape[0],
        "co",
        fillstyle="none",
        label="strongest in this plane",
    )
    axes.legend(loc="upper right")
    axes.set_xlabel("frequency along the last axis [cycles/cell]")
    axes.set(ylabel="frequency along the one before [cycles/cell]", title=title(dataset, index))
    axes.figure.colorbar(shown, ax=axes, label=with_unit("magnitude", text(dataset, "units")))


def draw_power(file: h5py.File, as_ratio: bool, axes: Axes) -> None:
    k, power, modes = (file[name][...] for name in ("k", "power", "modes"))
    axes.set_xscale("log" if k[-1] > 10 * k[0] else "linear")
    axes.set(yscale="linear" if as_ratio or not power.any() else "log")
    axes.set_xlabel(with_unit("k", text(file["k"], "units") or "radians per unit of box_len"))
    axes.set_ylabel(
        "measured / input" if as_ratio else with_unit("P(k)", text(file["power"], "units"))
    )
    if "input_power" in file:
        table = np.log(file["input_power"][...])
        expected = np.exp(np.interp(np.log(k), *table.T))
        if as_ratio:
            power, expected = power / expected, np.ones_like(k)
        # A mode and its conjugate are one sample.
        scatter = expected * np.sqrt(2 / modes)
        band = expected - scatter, expected + scatter
        axes.fill_between(k, *band, color="C1", alpha=0.3, linewidth=0, label="expected scatter")
        axes.plot(k, expected, "C1", label="input")
    axes.plot(k, power, "C0.", markersize=4, label="measured")
    axes.set_title("against the input" if as_ratio else "power spectrum")
    axes.legend()


def field_panels(dataset: h5py.Dataset, item: Item) -> Iterator[Panel]:
    if dataset.ndim == 1 or min(dataset.shape[-2:]) == 1 < dataset.shape[-1]:
        yield partial(draw_line, dataset, item, False)
    else:
        yield partial(draw_slice, dataset, item, "value")


def fft_panels(file: h5py.File, item: Item) -> Iterator[Panel]:
    if "field" in file:
        yield from field_panels(file["field"], item)
    elif file["spectrum"].attrs["fft_dims"] == 1:
        yield partial(draw_line, file["spectrum"], item, True)
    else:
        yield partial(draw_spectrum, file["spectrum"], item, file["spectrum"].attrs["fft_length"])


def filter_panels(file: h5py.File, item: Item) -> Iterator[Panel]:
    return field_panels(file["filtered"], item)


def ics_panels(file: h5py.File, item: Item) -> Iterator[Panel]:
    """Show the finest density and one displacement, preferring one that lies in the slice."""
    densities = [name for name in ("hires_density", "lowres_density") if name in file]
    displacements = [f"lowres_v{axis}{order}" for order in ("", "_2LPT") for axis in "yzx"]
    shown = [(name, "linear density contrast at z = 0") for name in densities[:1]]
    shown += [(name, "displacement") for name in displacements if name in file][:1]
    for name, label in shown:
        # The same place in the box, whatever the resolution.
        plane = item[0] * len(file[name]) // len(file[shown[0][0]])
        yield partial(draw_slice, file[name], (plane,), label)
    if not shown:
        length = 2 * (file["deltak"].shape[-1] - 1)
        yield partial(draw_spectrum, file["deltak"], item, length)


def perturb_panels(file: h5py.File, item: Item) -> Iterator[Panel]:
    yield partial(draw_slice, file["density"], item, "density contrast")
    yield partial(draw_slice, file["velocity_z"], item, "comoving velocity along z")


def power_panels(file: h5py.File, _item: Item) -> Iterator[Panel]:
    yield partial(draw_power, file, False)
    if "input_power" in file:
        yield partial(draw_power, file, True)


PANELS = {
    "fft": fft_panels,
    "filter": filter_panels,
    "ics": ics_panels,
    "perturb": perturb_panels,
    "power": power_panels,
}
