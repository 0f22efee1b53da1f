"""Draw the figure that suits each of splitbox's output files."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import h5py
from matplotlib.figure import Figure

from splitbox_analysis.colour_bars import Limited, Limits, Sheet
from splitbox_analysis.command import PlotError, check_figure, exit_on_error
from splitbox_analysis.drawing import Panel, text
from splitbox_analysis.panels import COMPARISONS, PANELS

__all__ = ["PlotError", "figure"]

PANEL_INCHES = (5.6, 4.4)


def figure(
    paths: Sequence[Path], item: Sequence[int] = (0,), limits: Limited | None = None
) -> Figure:
    """Return one figure with the panels of all the files, two to a row.

    `limits` gives the lower and upper end of colour bars, by the names of their datasets.
    """
    with ExitStack() as stack:
        panels: list[Panel] = []
        earlier = None
        for path in paths:
            if ":/" in str(path) and not path.exists():
                raise PlotError(f"{path}: give a whole file, without ':' and a dataset")
            if not h5py.is_hdf5(path):
                other = "is not HDF5; 'splitbox convert' makes a file that can be drawn"
                raise PlotError(f"{path}: {other if path.exists() else 'no such file'}")
            file = stack.enter_context(h5py.File(path, "r"))
            command = text(file, "command")
            if command not in PANELS:
                raise PlotError(f"{path}: is not an output of {', '.join(PANELS)}")
            panels += PANELS[command](file, tuple(item))
            dataset = file[text(file, "main")]
            if command in COMPARISONS and earlier is not None:
                panels += COMPARISONS[command](dataset, earlier, tuple(item))
            earlier = dataset

        columns, rows = min(2, len(panels)), -(-len(panels) // 2)
        size = (PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows)
        result = Sheet(limits, figsize=size)
        result.set_layout_engine("constrained", w_pad=0.1, h_pad=0.1)
        for number, draw in enumerate(panels, start=1):
            draw(result.add_subplot(rows, columns, number))
    result.check_limits()
    return result


def indices(line: str) -> tuple[int, ...]:
    return tuple(int(index) for index in line.split(","))


def named_limits(line: str) -> dict[str, Limits]:
    names, _, ends = line.partition("=")
    try:
        low, high = map(float, ends.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{line}' is not NAME=LOW,HIGH") from None
    return dict.fromkeys(names.split(","), (low, high))


def main() -> None:
    parser = argparse.ArgumentParser(prog="splitbox-plot", description=__doc__, allow_abbrev=False)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.h5")
    parser.add_argument(
        "-o", "--output", required=True, type=Path, help="a .png, .pdf or .svg file"
    )
    parser.add_argument(
        "--item",
        type=indices,
        default=(0,),
        help="indices on the leading axes: a plane or a frame, or a redshift and a plane (2,17)",
    )
    parser.add_argument(
        "--limits",
        type=named_limits,
        action="append",
        default=[],
        metavar="NAME=LOW,HIGH",
        help="the ends of a dataset's colour bar, in the bar's units (eyy=0,2.5); can be repeated",
    )
    arguments = parser.parse_args()
    chosen = {name: ends for given in arguments.limits for name, ends in given.items()}
    with exit_on_error(parser.prog, PlotError, KeyError):
        check_figure(arguments.output, arguments.files)
        figure(arguments.files, arguments.item, chosen).savefig(arguments.output, dpi=100)


if __name__ == "__main__":
    main()
