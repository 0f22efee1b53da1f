"""Time splitbox beside its peers and its floors, and write the page of figures."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import shutil
import signal
import sys
import time
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from splitbox_analysis.arguments import commas, count, positive, shape
from splitbox_analysis.command import InputError, check_output, exit_on_error
from splitbox_analysis.compare import hardware, page
from splitbox_analysis.compare.cases import CASES, Case, one_fft, shape_text
from splitbox_analysis.compare.floors import Ceilings
from splitbox_analysis.compare.gpu_ffts import GpuFfts
from splitbox_analysis.compare.headlines import with_headlines
from splitbox_analysis.compare.heffte import Heffte
from splitbox_analysis.compare.measure import Stopwatch
from splitbox_analysis.compare.programs import Programs
from splitbox_analysis.compare.results import BenchmarkError, Result, read_results
from splitbox_analysis.compare.seeded import SEEDED, TITLES
from splitbox_analysis.compare.whole_runs import WHOLE_RUNS, WholeRun, Workshop, side_for

NAME = "splitbox-compare"
Measurement = tuple[str, Callable[[], Result]]
FILTERS = {"part", "commands", "rows", "skip", "molecules"}
WITH_SHAPE = {"real", "precision", "ranks", "transport"}
WITH_RESULTS = {"results", "output", "json", "store", "readme", "memory_speed", "link_speed"}


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def parse_arguments(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=NAME, description=__doc__, allow_abbrev=False)
    default = " (default: %(default)s)"

    add = parser.add_argument_group("which rows").add_argument
    add("--device", choices=("gpu", "cpu"), help="only this one (default: all that there are)")
    add(
        "--part",
        choices=("compute", *TITLES, "whole"),
        help="only the standard rows with data on the device, the seeded boxes, the other seeded "
        "shapes, or the runs from files",
    )
    commands = sorted({case.command for case in CASES} | {run.command for run in WHOLE_RUNS})
    add("--commands", nargs="+", choices=commands, default=commands, metavar="COMMAND")
    add("--rows", type=pattern, default="", help="those whose names have this regular expression")
    add("--skip", type=pattern, default="^$", help="but not those whose names have this one")
    add("--list", action="store_true", help="print the names, and measure nothing")
    add("--molecules", metavar="FILE", help="add a row for lingo on these")
    add("--shape", type=shape, help="one 2-D or 3-D fft in place of all rows")
    add("--real", action="store_true", help="with --shape")
    add("--precision", choices=("single", "double"), help="with --shape, on a GPU")
    add("--ranks", type=count, default=1, help="with --shape")
    add("--transport", help="with --shape")

    add = parser.add_argument_group("measuring").add_argument
    built = Path(shutil.which("splitbox") or "build/splitbox").parent
    add("--programs", type=Path, default=built, help="splitbox's and the peers' folder" + default)
    add("--launcher", type=shlex.split, default="mpirun -n", help="goes before the ranks" + default)
    add("--cmfast-python", default=sys.executable, help="a Python that has 21cmFAST")
    add("--heffte-version", help="for the page, as its benchmark does not tell")
    add("--commit", help="splitbox's, for the page (default: that of the programs' checkout)")
    add("--repeat", type=count, default=20, help="the most timed runs in a process" + default)
    add("--rounds", type=count, default=3, help="processes of each program" + default)
    add("--timeout", type=positive, default=300, help="seconds for each process" + default)
    add("--no-peers", action="store_true", help="time only splitbox")
    add("--gib", type=positive, default=8, help="GiB in a whole run" + default)
    add("--scratch", type=Path, default=Path(), help="the folder for its files" + default)

    add = parser.add_argument_group("results").add_argument
    add("-o", "--output", type=Path, metavar="PAGE", help="write the page here, and not on stdout")
    add("--json", action="store_true", help="print a line for each row, and not the page")
    add("--results", type=Path, nargs="+", metavar="FILE", help="such lines, in place of measuring")
    add("--store", type=Path, metavar="FILE", help="merge the rows into this file of such lines")
    add("--readme", type=Path, metavar="FILE", help="rewrite its table of speeds from the store")
    add("--memory-speed", type=positive, default=Ceilings.memory, help="GB/s, for floors" + default)
    add("--link-speed", type=positive, default=Ceilings.link, help="GB/s each way" + default)
    arguments = parser.parse_args(words)

    # argparse gives no default to a name that is already there.
    bare = parser.parse_args(words, argparse.Namespace(**dict.fromkeys(vars(arguments))))
    check_options({name for name, value in vars(bare).items() if value is not None})
    if arguments.shape and len(arguments.shape) not in (2, 3):
        raise InputError("--shape takes two or three lengths")
    if arguments.precision == "double" and arguments.device != "gpu":
        raise InputError("--precision double needs --device gpu, as the CPU's peer lacks it")
    return arguments


def check_options(given: set[str]) -> None:
    if "readme" in given and "store" not in given:
        raise InputError("--readme needs --store, which has the rows that are not measured again")
    if "results" in given:
        idle, when = given - WITH_RESULTS, "with --results"
    elif "shape" in given:
        idle, when = given & (FILTERS | {"gib"}), "with --shape"
    else:
        idle, when = given & WITH_SHAPE, "without --shape"
    if idle:
        raise InputError(f"--{min(idle).replace('_', '-')} has no effect {when}")


def listed(row: Case | WholeRun) -> str:
    return f"{row.device} {row.name}" if isinstance(row, Case) else row.name


def choose(arguments: argparse.Namespace, devices: list[str]) -> tuple[list[Case], list[WholeRun]]:
    if arguments.shape:
        line = "fft" + " --real" * arguments.real
        line += " --precision double" * (arguments.precision == "double")
        line += f" --transport {arguments.transport}" if arguments.transport else ""
        return [one_fft(device, line, arguments.shape, arguments.ranks) for device in devices], []

    def is_chosen(row: Case | WholeRun, part: str) -> bool:
        names = [listed(row)]
        if isinstance(row, Case):
            names.append(names[0].replace(shape_text(row.shape), commas(row.shape)))
        is_named = any(map(arguments.rows.search, names)) and not any(
            map(arguments.skip.search, names)
        )
        return bool(
            is_named and row.command in arguments.commands and arguments.part in (None, part)
        )

    cases = [case for case in (*CASES, *SEEDED) if case.device in devices]
    if arguments.molecules:
        cases.append(Case(devices[0], "lingo", (), molecules=arguments.molecules))
    return (
        [case for case in cases if is_chosen(case, case.part)],
        [run for run in WHOLE_RUNS if is_chosen(run, "whole")],
    )


def measurements(arguments: argparse.Namespace) -> Generator[Measurement, None, None]:
    """Each row's name, and what measures it. Whole runs take the first device."""
    programs = Programs(arguments.programs.resolve(), arguments.launcher, arguments.timeout)
    devices = (
        [arguments.device] if arguments.device else ["gpu"] * hardware.has_gpu(programs) + ["cpu"]
    )
    cases, runs = choose(arguments, devices)
    if not cases and not runs:
        raise BenchmarkError("no row is chosen; --list shows their names")

    machine, heffte = (
        hardware.describe_machine(programs, arguments.commit),
        Heffte(programs, arguments.heffte_version),
    )
    scratch = TemporaryDirectory(prefix=f"{NAME}-", dir=arguments.scratch.resolve())
    with scratch as name, closing(GpuFfts(programs)) as gpu_ffts:
        setting = programs, machine, Path(name), arguments.rounds
        peers = arguments.cmfast_python, heffte, gpu_ffts, not arguments.no_peers
        stopwatch = Stopwatch(*setting, arguments.repeat, *peers)
        workshop = Workshop(*setting, devices[0], side_for(arguments.gib))
        for case in cases:
            yield listed(case), partial(stopwatch.measure, case)
        gpu_ffts.close()  # A GPU that is in use would shorten the whole runs' start-up.
        for run in runs:
            yield listed(run), partial(workshop.measure, run)


def measure_all(arguments: argparse.Namespace, keep: Callable[[Result], None]) -> int:
    """Returns how many rows have failed."""
    failures, ceilings = 0, Ceilings(arguments.memory_speed, arguments.link_speed)
    with closing(measurements(arguments)) as rows:
        for name, measure in rows:
            start = time.perf_counter()
            try:
                result = measure()
            except Exception as error:  # The other rows are still worth having.
                outcome = (
                    f"not measured: {error if isinstance(error, BenchmarkError) else repr(error)}"
                )
                failures += 1
            else:
                keep(result)
                floor = page.floor_ms(result, ceilings)
                remarks = (
                    page.duration(result.ms),
                    f"{result.ms / floor:.2f} of the floor" if floor else "",
                    f"{result.over_peer:.2f} of the peer" if result.over_peer else "",
                    page.peer_cell(result),
                    *(peer.get("failure") for peer in result.peers),
                    *result.warnings,
                )
                outcome = "; ".join(filter(None, remarks))
            print(f"{name} [{time.perf_counter() - start:.0f} s] {outcome}", file=sys.stderr)
    return failures


def replace_text(path: Path, text: str) -> None:
    """A kill or a full disk leaves the old text."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, "utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def check_files(arguments: argparse.Namespace) -> None:
    if not arguments.scratch.is_dir():
        raise InputError(f"{arguments.scratch}: is not a folder")
    inputs = arguments.results or [Path(name) for name in [arguments.molecules] if name]
    for path in inputs:
        path.stat()
    kept = [path for path in (arguments.store, arguments.readme) if path]
    if arguments.store:
        check_output(arguments.store, [])
    if arguments.readme:
        with_headlines(arguments.readme.read_text("utf-8"), [])
    if arguments.output:
        check_output(arguments.output, [*inputs, *kept])
        if arguments.store and arguments.output.resolve() == arguments.store.resolve():
            raise InputError(f"{arguments.output}: cannot be both the store and the page")


def report(arguments: argparse.Namespace) -> None:
    ceilings = Ceilings(arguments.memory_speed, arguments.link_speed)
    output, store, readme = arguments.output, arguments.store, arguments.readme
    check_files(arguments)

    def read(path: Path) -> list[Result]:
        return list(read_results(path, lambda one: page.render([one], ceilings)))

    stored = read(store) if store and store.exists() else []
    results: list[Result] = []

    def keep(*new: Result) -> None:
        """A run that is cut short leaves all that it has measured."""
        results.extend(new)
        merged = page.latest([*stored, *results])
        if arguments.json:
            print(*(result.line() for result in new), sep="\n", flush=True)
        if store:
            replace_text(store, "".join(f"{result.line()}\n" for result in merged))
        if output:
            output.write_text(page.render(merged, ceilings), "utf-8")
        if readme:
            replace_text(readme, with_headlines(readme.read_text("utf-8"), merged))

    failures = 0
    if arguments.results:
        saved = [result for path in arguments.results for result in read(path)]
        if not saved:
            raise BenchmarkError("the files hold no results")
        keep(*saved)
    else:
        failures = measure_all(arguments, keep)
    if results and not (output or store or arguments.json):
        print(page.render(results, ceilings), end="")
    if failures:
        sys.exit(f"{NAME}: {failures} of {failures + len(results)} rows were not measured")


def main(words: list[str] | None = None) -> None:
    # A batch system's signal should remove the scratch files too.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with exit_on_error(NAME, BenchmarkError):
            arguments = parse_arguments(words)
            if arguments.list:
                devices = [arguments.device] if arguments.device else ["gpu", "cpu"]
                cases, runs = choose(arguments, devices)
                print(*map(listed, cases), *map(listed, runs), sep="\n")
            else:
                report(arguments)
    finally:
        signal.signal(signal.SIGTERM, before)


if __name__ == "__main__":
    main()
