"""Lays results out as a page of Markdown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from splitbox_analysis.compare.cases import CASES, shape_text
from splitbox_analysis.compare.floors import Ceilings
from splitbox_analysis.compare.results import Figures, Machine, Result
from splitbox_analysis.compare.targets import RATES, WHOLE_RUN_SLACK, Target, bound_ms
from splitbox_analysis.compare.whole_runs import WHOLE_RUNS

Row = dict[str, str]
TRAFFIC = {(case.device, case.name): case.traffic for case in CASES}
TARGETS = {(case.device, case.name): case.targets for case in CASES} | {
    (device, run.name): run.targets for device in ("gpu", "cpu") for run in WHOLE_RUNS
}
WHOLE_NAMES = [run.name for run in WHOLE_RUNS]
SHARED = "† The ranks take turns on one GPU, so this measures overhead and not scaling."
HAMPERED = (
    "‡ Not like for like: without a GPU-aware MPI, heFFTe's data went through the host, and "
    "splitbox's did not."
)
INTRODUCTION = """\
`splitbox-compare` writes this page, and [speed.md](speed.md) gives its methods. All is in single
precision. Memory is that of the largest rank. A ratio is splitbox's time over the other."""


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if value >= 999.5 else f"{value:#.3g}".rstrip(".")


def duration(ms: float | None) -> str:
    if ms is None:
        return ""
    return f"{number(ms / 1e3)} s" if ms >= 999.5 else f"{number(ms)} ms"


def gigabytes(size: float | None) -> str:
    return "" if size is None else f"{number(size / 1e9)} GB"


def cost(figures: Figures) -> str:
    parts = duration(figures["median_ms"]), gigabytes(figures.get("peak_bytes"))
    return ", ".join(filter(None, parts))


def literal(text: str) -> str:
    """Text from outside, as code that cannot end early or split a cell."""
    return "`" + " ".join(text.split()).replace("`", "'").replace("|", "\\|") + "`"


def work(name: str) -> str:
    line, _, detail = name.partition(": ")
    return f"{literal(line)} " + detail.replace("|", "\\|")


def table(rows: Sequence[Row]) -> str:
    """A column that is empty throughout is left out."""
    titles = [title for title in rows[0] if any(row[title] for row in rows)]
    lines = [titles, *([row[title] for title in titles] for row in rows)]
    head, *body = ("| " + " | ".join(cells) + " |" for cells in lines)
    return "\n".join([head, "|---" * len(titles) + "|", *body])


def section(title: str, rows: Sequence[Row], *remarks: str) -> list[str]:
    if not rows:
        return []
    shared = SHARED * any("†" in row.get("work", "") for row in rows)
    return [f"## {title}", table(rows), *filter(None, (shared, *remarks))]


def peer_cell(peer: Figures) -> str:
    if "median_ms" not in peer:
        return f"{peer['name']} did not run" if peer else ""
    settings = f", with {literal(peer['settings'])}" if "settings" in peer else ""
    return f"{peer['name']} {cost(peer)}{settings}"


@dataclass
class Page:
    results: list[Result]
    ceilings: Ceilings

    @property
    def machines(self) -> list[Machine]:
        every = [result.machine for result in self.results]
        return [machine for index, machine in enumerate(every) if machine not in every[:index]]

    def label(self, machine: Machine) -> str:
        return chr(ord("A") + self.machines.index(machine))

    def row(self, result: Result, cells: Row) -> Row:
        on = self.label(result.machine) if len(self.machines) > 1 else ""
        return {"work": work(result.name) + " †" * result.shares_a_gpu, **cells, "machine": on}

    def target_row(self, result: Result, target: Target) -> Row:
        figure = target.figure(result)
        verdict = "no figure" if figure is None else "yes" if target.is_met_by(figure) else "**no**"
        cells = {
            "on": result.device.upper(),
            "target": f"{'≥' if target.is_least else '≤'} {target.limit:g} {target.unit}",
            "measured": number(figure),
            "met": verdict,
        }
        return self.row(result, cells)

    def compute_row(self, result: Result) -> Row:
        ours, traffic = result.splitbox, TRAFFIC.get((result.device, result.name))
        floor = traffic.floor_ms(result, self.ceilings) if traffic else None
        rates = [
            f"{number(ours[key] / n)} {unit}" for key, (unit, n) in RATES.items() if key in ours
        ]
        cells = {
            "splitbox": ", ".join([cost(ours), *rates]),
            "in MPI": duration(ours.get("exchange_ms") if result.ranks > 1 else None),
            "floor": duration(floor),
            "to floor": number(floor and result.ms / floor),
            "peer": peer_cell(result.peer),
            "to peer": number(result.over_peer) + " ‡" * result.peer_is_hampered,
        }
        return self.row(result, cells)

    def whole_row(self, result: Result) -> Row:
        alone, ours = result.alone, result.splitbox
        bound = bound_ms(result) if alone else None
        cells = {
            "reading": duration(alone.get("read_ms") or None),
            "computing": duration(alone.get("compute_ms")),
            "writing": duration(alone.get("write_ms")),
            "bound": duration(bound),
            "whole run": duration(result.ms),
            "to bound": number(bound and result.ms / bound),
            "host memory": gigabytes(ours["peak_bytes"] if alone else None),
            "on a tenth": gigabytes(ours.get("tenth_peak_bytes")),
        }
        return self.row(result, cells)

    def targets(self) -> list[str]:
        rows = [
            self.target_row(result, target)
            for result in self.results
            for target in TARGETS.get((result.device, result.name), ())
        ]
        met = sum(row["met"] == "yes" for row in rows)
        judged = sum(bool(row["measured"]) for row in rows)
        measured = {(result.device, result.name) for result in self.results}
        names = [c.name for c in CASES if c.targets and (c.device, c.name) not in measured]
        names += [name for name in WHOLE_NAMES if name not in {name for _, name in measured}]
        absent = f"Not measured: {'; '.join(map(work, names))}." if names else ""
        return section("Targets", rows, f"Met: {met} of {judged}.", absent)

    def computing(self, title: str, results: list[Result], remark: str) -> list[str]:
        # dic's errors are in pixels.
        errors = [r.splitbox.get("error") for r in results if not r.name.startswith("dic")]
        worst = max((error for error in errors if error is not None), default=None)
        checked = (
            "" if worst is None else f"The largest relative error of the checks is {worst:.1e}."
        )
        failed = {r.peer["name"]: r.peer["failure"] for r in results if "failure" in r.peer}
        reasons = [f"{name} did not run: {literal(reason)}" for name, reason in failed.items()]
        warnings = [f"For {work(r.name)}: {literal(text)}" for r in results for text in r.warnings]
        hampered = HAMPERED * any(result.peer_is_hampered for result in results)
        rows = [self.compute_row(result) for result in results]
        return section(title, rows, hampered, f"{remark} {checked}".strip(), *reasons, *warnings)

    def whole_runs(self, device: str) -> list[str]:
        runs = [r for r in self.results if r.name in WHOLE_NAMES and r.device == device]
        shapes = dict.fromkeys(shape_text(r.splitbox["shape"]) for r in runs if r.alone)
        bound = (
            f"The bound is {WHOLE_RUN_SLACK} times the slowest of a stream's three parts, or the "
            f"sum of a box's, plus the start-up. Shapes: {', '.join(shapes)}."
        )
        rows = [self.whole_row(run) for run in runs]
        return section(f"Whole runs on the {device.upper()}", rows, bound if shapes else "")

    def hardware(self, machine: Machine) -> str:
        peers: dict[str, str] = {}
        for result in self.results:
            if result.machine == machine:
                peers.update(result.peer.get("versions", {}))
        gpus = [f"{machine.gpus.count(name)} {name}" for name in dict.fromkeys(machine.gpus)]
        parts = ", ".join([*gpus, f"{machine.cores} cores of {machine.cpu}"])
        versions = [*machine.versions, ", ".join(map(" ".join, sorted(peers.items())))]
        lines = "".join(f"\n- {line}" for line in versions if line)
        return f"**{self.label(machine)}:** {parts}\n{lines}"

    def text(self) -> str:
        on_device = [result for result in self.results if result.name not in WHOLE_NAMES]
        gpu, cpu = ([r for r in on_device if r.device == device] for device in ("gpu", "cpu"))
        floors = (
            "The data is on the GPU. [Floors](speed.md#floors) are for "
            f"{self.ceilings.memory:g} GB/s in its memory, and {self.ceilings.link:g} GB/s each "
            "way to the host."
        )
        blocks = [
            "# Benchmarks",
            INTRODUCTION,
            *self.computing("One rank on a GPU", [r for r in gpu if r.ranks == 1], floors),
            *self.computing("Several ranks on GPUs", [r for r in gpu if r.ranks > 1], ""),
            *self.computing("The CPU", cpu, "Both programs have one thread a rank."),
            *self.whole_runs("gpu"),
            *self.whole_runs("cpu"),
            *self.targets(),
            "## Machines",
            *map(self.hardware, self.machines),
        ]
        return "\n\n".join(blocks) + "\n"


def render(results: Iterable[Result], ceilings: Ceilings) -> str:
    """A later result replaces an earlier one of its row. The rows of a command stay together."""
    latest = {(result.device, result.name): result for result in results}
    commands = list(dict.fromkeys(case.command for case in CASES))
    places = {key: place for place, key in enumerate(TARGETS)}

    def order(key: tuple[str, str]) -> tuple[int, int]:
        command = key[1].split(":")[0].split()[0]
        is_grouped = command in commands and key[1] not in WHOLE_NAMES
        return commands.index(command) if is_grouped else len(commands), places.get(
            key, len(places)
        )

    return Page([latest[key] for key in sorted(latest, key=order)], ceilings).text()
