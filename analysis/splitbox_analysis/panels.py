"""The panels that show each command's output. A command that is added gets an entry in PANELS."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import h5py
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter
from numpy.typing import NDArray

from splitbox_analysis import motion_panels, stack_panels, table_panels
from splitbox_analysis.colour_bars import add_colour_bar
from splitbox_analysis.drawing import (
    Item,
    Panel,
    draw_line,
    draw_slice,
    field_panels,
    leading_index,
    short_name,
    text,
    title,
    with_unit,
)
from splitbox_analysis.slices import read_plane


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
        image,
        origin="lower",
        extent=(left, right, *edges(-(rows // 2), rows, rows)),
        norm=LogNorm(floor, peak),
        cmap=colormaps["magma"].with_extremes(bad="k"),  # A log scale has no place for 0.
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
    add_colour_bar(axes, shown, short_name(dataset), with_unit("magnitude", text(dataset, "units")))


def scale_wave_numbers(axes: Axes, k: NDArray[np.float64]) -> None:
    """Choose the scale of k, with so few labels that they cannot overprint."""
    decades = np.log10(k[-1] / k[0])
    if decades <= 1:
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.ticklabel_format(axis="x", scilimits=(-2, 4))
        return
    axes.set_xscale("log")
    axes.xaxis.set_minor_formatter(NullFormatter())
    if decades < 2:
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))


def draw_power(file: h5py.File, as_ratio: bool, axes: Axes) -> None:
    k, power, modes = (file[name][...] for name in ("k", "power", "modes"))
    scale_wave_numbers(axes, k)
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


def fft_panels(file: h5py.File, item: Item) -> Iterator[Panel]:
    if "field" in file:
        yield from field_panels(file["field"], item)
    elif file["spectrum"].attrs["fft_dims"] == 1:
        yield partial(draw_line, file["spectrum"], item, True)
    else:
        yield partial(draw_spectrum, file["spectrum"], item, file["spectrum"].attrs["fft_length"])


def array_panels(file: h5py.File, item: Item) -> Iterator[Panel]:
    """For the commands whose result is one array."""
    return field_panels(file[text(file, "main")], item)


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
    "ics": ics_panels,
    "perturb": perturb_panels,
    "power": power_panels,
    "switchtime": stack_panels.switchtime_panels,
    "patches": stack_panels.patches_panels,
    "watershed": stack_panels.watershed_panels,
    "dic": motion_panels.dic_panels,
    "psf": motion_panels.psf_panels,
    "resample": table_panels.resample_panels,
    "lingo": table_panels.lingo_panels,
    **dict.fromkeys(("filter", "smooth", "sobel", "shift", "blur", "deblur"), array_panels),
    **dict.fromkeys(("elementop", "convert"), array_panels),
}

# Further panels, for a file that comes after another: of its main dataset with the other's.
COMPARISONS = {
    "watershed": stack_panels.outline_panels,
    "blur": motion_panels.detail_panels,
    "deblur": motion_panels.detail_panels,
}
