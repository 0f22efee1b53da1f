"""Follows examples as a reader would, in one folder, with a link to inputs/ and to jobs/.

Every example runs as it is written and must leave the outputs that it names, but for these rules.
One that no rule fits fails.

    an example that is              is
    a block marked `text`           left out: it is a formula
    C, Fortran or CMake             left out: tests/library finds its lines in tested programs
    in SET_UP or OTHER_PROGRAMS     left out, but the files of the checkout that it names must exist
    a SYNOPSIS, or a benchmark      checked for its command and options against the help; of a job
                                    script's synopsis, only the script is checked
    a large universe                sized by --dry-run, and then run on a SMALL_UNIVERSE or on
                                    FEW_PARTICLES
    a grating                       made with a SMALL_GRATING
    a job for Slurm                 run up to srun, and then sized by --dry-run for its GPUs
    Python with a FOREIGN_IMPORT    compiled
"""

import contextlib
import importlib
import io
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import yaml

import manual
import stand_ins
from harness import HANG_SECONDS, ROOT, read

SET_UP = {"cmake", "pip", "micromamba", "module", "export"}
SET_UP |= {"jobs/setup", "jobs/quickstart", "tests/run"}
OTHER_PROGRAMS = {"compute-sanitizer", "speed3d_c2c", "time-library", "mpicc", "./poisson"}
FOREIGN_IMPORT = "import py21cmfast"
# A word in brackets, or a placeholder in capitals such as INPUT or OUT.h5.
SYNOPSIS = re.compile(r"(^| )(\[|[A-Z]{3,}\b)")
LARGE_SIDE = 64
SMALL_UNIVERSE = ("--hires-dim=24", "--lowres-dim=6")
FEW_PARTICLES = ("--dim=12",)
SMALL_GRATING = ("--side=1024",)

INSTALLED = re.compile(r"^(~/\.local/share/splitbox|\.venv/bin|build)/")
OF_THE_CHECKOUT = re.compile(r"(\./)?(jobs|inputs|tests|analysis)(/|$)")
OPTION = re.compile(r"--[a-z][a-z0-9-]*")
SCRIPTS = dict(
    re.findall(r'(splitbox-\w+) = "(.*):main"', (ROOT / "analysis/pyproject.toml").read_text())
)
SUBMITTERS = {"sbatch", "jobs/submit", "jobs/strong-scaling", "jobs/weak-scaling"}
# From sbatch(1): those that the examples and the sweeps use.
SBATCH_OPTIONS = {
    "--array",
    "--cpus-per-gpu",
    "--dependency",
    "--exclusive",
    "--gpus-per-node",
    "--nodes",
    "--time",
}
CARD = "--memory=79G"
# This is the last check of a dry run, and the only one that depends on the machine of the test.
DISK_TOO_SMALL = re.compile(r"needs .*, and the disk has .* free")

# The first two print their arguments. srun adds a result, for a sweep's report to read.
SLURM = {
    "sbatch": 'echo "${*@Q}"',
    "srun": 'echo "${*@Q}"; echo "$RESULT"',
    "scontrol": "",
}
RESULT = {"command": "fft", "shape": [8, 8], "device": "gpu", "transport": "direct"}
RESULT |= {"median_ms": 2, "exchange_ms": 1}
HELP = {}


def launched(words):
    """The ranks of a line, and its words after the launcher, with paths as in a checkout."""
    words = [INSTALLED.sub("", word) for word in words]
    return (int(words[2]), words[3:]) if words[:2] == ["mpirun", "-n"] else (1, words)


def value_after(words, *options):
    return next((value for option, value in zip(words, words[1:]) if option in options), None)


def steps_of(arguments):
    """What matters here of each step of `splitbox ARGUMENTS`."""
    if arguments[0] == "run":
        text = Path(arguments[1]).read_text("utf-8")
        name, _, value = (value_after(arguments, "--set") or "").partition("=")
        steps = yaml.safe_load(text.replace(f"${{{name}}}", value))
        return steps if isinstance(steps, list) else [steps]
    output, side = value_after(arguments, "-o", "--output"), value_after(arguments, "--hires-dim")
    return [{"output": output, "hires-dim": int(side or 0)}]


def run_script(name, *arguments):
    """Runs in this process, so the package need not be installed. Returns what it has printed."""
    printed = io.StringIO()
    with mock.patch.object(sys, "argv", [name, *arguments]), contextlib.redirect_stdout(printed):
        try:
            importlib.import_module(SCRIPTS[name]).main()
        except SystemExit as end:
            if end.code:
                raise AssertionError(f"{name} ended with: {end.code}") from end
    return printed.getvalue()


class Reader:
    def __init__(self, splitbox, least_ranks=1):
        self.splitbox, self.least_ranks, self.python_names = splitbox, least_ranks, {}
        self.warnings = []
        for folder in ("inputs", "jobs"):
            Path(folder).symlink_to(ROOT / folder)

    def follow(self, examples):
        for example in examples:
            print(example.text)  # For the report of a failure.
            if example.language == "sh":
                for words in manual.command_lines(example.text):
                    self.type(words)
            elif example.language == "console":
                line, _, shown = example.text.removeprefix("$ ").partition("\n")
                assert self.type(shlex.split(line)) == shown
            elif example.language == "yaml":
                Path("example.yml").write_text(example.text, "utf-8")
                self.run(["run", "example.yml"])
            elif example.language == "python":
                code = compile(example.text, "example.py", "exec")
                if FOREIGN_IMPORT not in example.text:
                    exec(code, self.python_names)
            else:
                assert example.language in ("text", "c", "fortran", "cmake"), (
                    "no rule fits this block"
                )

    def type(self, line):
        """Follows one line for the shell, and returns what it has printed, if it has run."""
        ranks, (program, *arguments) = launched(line)
        is_synopsis = SYNOPSIS.search(" ".join(arguments))
        for word in (program, *arguments):
            if OF_THE_CHECKOUT.match(word) and not SYNOPSIS.search(Path(word).name):
                assert (ROOT / word).exists()

        if program in SET_UP | OTHER_PROGRAMS:
            return None
        if program in SUBMITTERS:
            return None if is_synopsis else self.submit(program, *arguments)
        assert program in ("splitbox", *SCRIPTS), "no rule fits this line"
        if is_synopsis or program == "splitbox-compare" or arguments[0] == "bench":
            return self.check_options(program, arguments)
        if program == "splitbox":
            return self.run(arguments, ranks)
        if (program, arguments[0]) == ("splitbox-grating", "make"):
            arguments += SMALL_GRATING
        printed = run_script(program, *arguments)
        if figure := value_after(arguments, "-o", "--output"):
            assert Path(figure).stat().st_size > 0
        return printed

    def help(self, *topic):
        if topic not in HELP:
            HELP[topic] = self.splitbox("help", *topic)
        return HELP[topic]

    def check_options(self, program, arguments):
        topics = re.match(r"([a-z]+( |$))*", " ".join(arguments))[0].split()
        if program != "splitbox":
            known = run_script(program, *topics, "--help")
        else:
            known = self.help() + "".join(self.help(topic) for topic in topics if topic != "help")
        assert set(OPTION.findall(" ".join(arguments))) <= set(OPTION.findall(known))

    def run(self, arguments, ranks=1):
        steps = steps_of(arguments)
        if "--dry-run" in arguments:
            return self.size(arguments)
        if any(np.max(step.get("hires-dim", 0)) > LARGE_SIDE for step in steps):
            self.size([*arguments, "--dry-run", f"--ranks={ranks}", CARD])
            arguments = [*arguments, *SMALL_UNIVERSE]
        elif any(step.get("dim", 0) > LARGE_SIDE for step in steps):
            self.size([*arguments, "--dry-run", "--ranks=64", CARD])
            arguments = [*arguments, *FEW_PARTICLES]

        stand_ins.make_those_in(f"{arguments} {steps}")
        done = self.splitbox.attempt(*arguments, ranks=max(ranks, self.least_ranks))
        assert done.returncode == 0, done.stderr
        self.warnings += re.findall("splitbox: warning: (.*)", done.stderr)
        kept = [step["output"] for step in steps if not step.get("temporary")]
        for output in map(Path, filter(None, kept)):
            is_in_parts = output.with_suffix(".0.hdf5").exists()
            assert is_in_parts or output.stat().st_size > 0
            if output.suffix == ".h5":
                assert np.nanstd(read(output)) > 0, f"{output} is blank"
        return done.stdout

    def size(self, arguments):
        """A dry run is for the machine that the job will run on, whatever the test's device."""
        stand_ins.make_those_in(f"{arguments} {steps_of(arguments)}")
        done = self.splitbox.attempt(*arguments, "--device=auto")
        assert done.returncode == 0 or DISK_TOO_SMALL.search(done.stderr), done.stderr
        assert "dry run" in done.stdout
        return done.stdout

    def slurm_calls(self, *command, **variables):
        """Runs a script, and returns the arguments of each call that it makes to Slurm."""
        folder = Path("bin").resolve()
        if not folder.exists():
            folder.mkdir()
            (folder / "splitbox").symlink_to(self.splitbox.program)
            for name, body in SLURM.items():
                (folder / name).write_text(f"#!/bin/bash\n{body}\n")
                (folder / name).chmod(0o755)
        Path("site.sh").touch()
        variables |= {"SPLITBOX_JOBS": str(ROOT / "jobs"), "SPLITBOX_SITE": "./site.sh"}
        variables["PATH"] = f"{folder}:/usr/bin:/bin"
        done = subprocess.run(
            command,
            env=self.splitbox.environment | variables,
            capture_output=True,
            encoding="utf-8",
            timeout=HANG_SECONDS,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return [shlex.split(line) for line in done.stdout.splitlines() if line.startswith("'")]

    def submit(self, *command):
        jobs = self.slurm_calls(*command)
        assert jobs
        for job in jobs:
            start = next(index for index, word in enumerate(job) if not word.startswith("-"))
            assert {option.partition("=")[0] for option in job[:start]} <= SBATCH_OPTIONS
            in_script = re.findall(r"(?m)^#(?:DEFAULT|SBATCH) (\S+)", Path(job[start]).read_text())
            asked = dict(
                option.partition("=")[::2] for option in ["--nodes=1", *in_script, *job[:start]]
            )
            nodes = int(asked["--nodes"].split("-")[-1])
            ranks = nodes * int(asked["--gpus-per-node"])
            (srun,) = self.slurm_calls(
                *job[start:],
                RESULT=json.dumps(RESULT | {"nodes": nodes, "ranks": ranks}),
                **({"SLURM_ARRAY_TASK_ID": "3"} if "--array" in asked else {}),
                SLURM_JOB_ID="1",
                SLURM_JOB_NUM_NODES=str(nodes),
                SLURM_GPUS_PER_NODE=asked["--gpus-per-node"],
            )
            arguments = srun[[Path(word).name for word in srun].index("splitbox") + 1 :]
            if arguments[0] == "bench":
                self.check_options("splitbox", arguments)
            else:
                self.size([*arguments, "--dry-run", "--overwrite", f"--ranks={ranks}", CARD])
