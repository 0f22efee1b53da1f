"""Times one case: splitbox and its peer by turns, so that a drifting machine treats both alike."""

from __future__ import annotations

import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from splitbox_analysis import peers
from splitbox_analysis.arguments import commas
from splitbox_analysis.compare.cases import BENCH, BOX_LEN, Case, Shape
from splitbox_analysis.compare.heffte import Heffte
from splitbox_analysis.compare.programs import Finished, Programs, median_run
from splitbox_analysis.compare.results import BenchmarkError, Figures, Machine, Result

COMPILED_PEERS = {"cuFFT": "peer-cufft", "FFTW-MPI": "peer-fftw-mpi"}
# The other works of splitbox_analysis.peers have their commands' names.
WORKS = {"fft --real": "real-fft", "dic --subset 31": "subsets"}


def kind(case: Case) -> str:
    return "real" if "--real" in case.options else "complex"


def other_choices(ours: Figures, theirs: Figures) -> list[str]:
    """The library and the program each choose for themselves."""
    return [
        f"the peer's {key} was {theirs[key]}, and not {ours[key]}"
        for key in ("transport", "process_grid")
        if key in ours and key in theirs and ours[key] != theirs[key]
    ]


@dataclass
class Stopwatch:
    programs: Programs
    machine: Machine
    folder: Path
    rounds: int
    repeat: int
    cmfast_python: str
    heffte: Heffte
    cufft_times: dict[Shape, Figures] = field(default_factory=dict)

    def run(self, case: Case, *words: object, ranks: int = 1) -> Finished:
        return self.programs.run(*words, ranks=ranks, one_thread=case.device == "cpu")

    def repeats(self, case: Case) -> int:
        return min(self.repeat, case.most_repeats)

    def time_python(self, case: Case, package: str) -> Figures:
        words = f"{peers.__name__}.distributed", package, kind(case), self.repeats(case)
        line = sys.executable, "-m", *words, commas(case.shape)
        return self.run(case, *line, ranks=case.ranks).reported()

    def time_splitbox(self, case: Case, folder: Path) -> Figures:
        if case.command == "python":
            return self.time_python(case, "splitbox")
        line = [*case.line.split(), f"--device={case.device}"]
        if case.is_whole_process:
            line += [f"--hires-dim={case.shape[0]}", f"--box-len={BOX_LEN}"]
            done = self.run(case, "splitbox", *line, "-o", folder / "ics.h5")
            return {**done.observed(), **self.programs.read_back(case.line, folder / "ics.h5")}
        line += [
            f"--molecules={case.molecules}" if case.molecules else f"--shape={commas(case.shape)}"
        ]
        line += [f"--repeat={self.repeats(case)}"]
        if case.command == "library":
            return self.run(case, "time-library", *line[1:], ranks=case.ranks).reported()
        if case.command == "lingo" and case.peer:
            line += [f"--save-molecules={folder / 'molecules.smi'}"]
        return self.programs.bench(*line, ranks=case.ranks, one_thread=case.device == "cpu")

    def time_peer(self, case: Case, folder: Path) -> Figures:
        if case.peer in COMPILED_PEERS:
            line = COMPILED_PEERS[case.peer], kind(case), self.repeats(case), *case.shape
            return self.run(case, *line, ranks=case.ranks if case.device == "cpu" else 1).reported()
        if case.peer == BENCH:
            return self.time_splitbox(replace(case, line=" ".join(["fft", *case.options])), folder)
        if case.peer == "mpi4py-fft":
            return self.time_python(case, case.peer)
        if case.peer == "heFFTe":
            return self.heffte.measure(
                case, self.machine.is_cuda_aware and "staged" not in case.line
            )
        if case.peer == "21cmFAST":
            script, side = Path(peers.__file__).with_name("cmfast.py"), case.shape[0]
            done = self.run(case, self.cmfast_python, "-I", script, side, side // 4, BOX_LEN)
            return {**done.reported(), **done.observed()}
        work, device = WORKS.get(case.line, case.command), "gpu" if case.peer == "CuPy" else "cpu"
        words = work, device, self.repeats(case), commas(case.shape), *folder.glob("*.smi")
        return self.run(case, sys.executable, "-m", peers.__name__, *words).reported()

    def floor_transform(self, case: Case) -> Figures:
        if not (case.traffic and case.traffic.transforms):
            return {}
        if case.shape not in self.cufft_times:
            transform = replace(case, line="fft --real", peer="cuFFT")
            self.cufft_times[case.shape] = self.try_peer(transform, self.folder)
        return self.cufft_times[case.shape]

    def try_peer(self, case: Case, folder: Path) -> Figures:
        try:
            return {"name": case.peer, **self.time_peer(case, folder)}
        except BenchmarkError as error:
            return {"name": case.peer, "failure": str(error)}

    def measure(self, case: Case) -> Result:
        ours: list[Figures] = []
        theirs: list[Figures] = []
        peer: Figures = {}
        warnings: list[str] = []
        for _ in range(self.rounds):
            with TemporaryDirectory(dir=self.folder) as folder:
                ours.append(self.time_splitbox(case, Path(folder)))
                if case.peer and "failure" not in peer:
                    peer = self.try_peer(case, Path(folder))
                    warnings += peer.pop("warnings", []) + other_choices(ours[-1], peer)
                    theirs += [peer] * ("failure" not in peer)
        if theirs and "failure" in peer:
            warnings.append(f"{case.peer} failed in round {len(theirs) + 1}: {peer['failure']}")
        peer, transform = median_run(theirs) if theirs else peer, self.floor_transform(case)
        if "failure" in transform:
            warnings.append(f"the floor's cuFFT failed: {transform['failure']}")
        row = case.name, case.device, case.ranks, self.machine, median_run(ours), peer
        return Result(*row, transform.get("median_ms"), warnings=list(dict.fromkeys(warnings)))
