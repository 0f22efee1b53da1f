"""The README's table of speeds, from the same measurements as the page."""

from __future__ import annotations

import re
from collections.abc import Iterable

from splitbox_analysis.compare.cases import TIMES
from splitbox_analysis.compare.page import duration, gigabytes, peer_remarks
from splitbox_analysis.compare.results import BenchmarkError, Result

HEAD = "| work | splitbox | peer |\n|---|---|---|\n"
TABLE = re.compile(re.escape(HEAD) + r"(?:\|.*\n)*")
# A row on the GPU, and what the README calls it. An x stands for the multiplication sign.
HEADLINES = {
    "fft: 1024³": "FFT, 1024³ complex",
    "fft --real: 2048³": "FFT, 2048³ real",
    "fft --real: 1080³": "FFT, 1080³ real",
    "fft --real --precision double: 1280³": "FFT, 1280³ real, in double precision",
    "ics: 1024³": "Initial conditions, 1024³ → 256³",
    "particles: 512³": "512³ particles of third order",
    "label --dims 3: 1024³": "Labelling the objects in 1024³ voxels",
    "watershed: 2048²": "Watershed of 2048²",
}
WITH_MEMORY = {"fft --real: 2048³", "ics: 1024³"}


def line_of(result: Result, title: str) -> str:
    ours, theirs = duration(result.ms), ""
    if "median_ms" in result.peer:
        theirs = f"{result.peer['name']} {duration(result.peer['median_ms'])}"
    if result.name in WITH_MEMORY:
        ours += f" in {gigabytes(result.splitbox['peak_bytes'])}"
        theirs += f" in {gigabytes(result.peer['peak_bytes'])}" if theirs else ""
    if theirs:
        theirs = ", ".join([theirs, *peer_remarks(result, result.peer)])
    return f"| {title} | {ours} | {theirs} |\n".replace("|  |", "| |")


def with_headlines(readme: str, results: Iterable[Result]) -> str:
    """The text with its table replaced. A row that has not been measured is left out."""
    if not TABLE.search(readme):
        raise BenchmarkError("--readme: has no table with the columns work, splitbox and peer")
    on_gpu = {result.name: result for result in results if result.device == "gpu"}
    titles = {
        name.replace(" x ", TIMES): title.replace(" x ", TIMES) for name, title in HEADLINES.items()
    }
    lines = [line_of(on_gpu[name], title) for name, title in titles.items() if name in on_gpu]
    return TABLE.sub(lambda _: HEAD + "".join(lines), readme, count=1)
