"""jobs/run.sbatch, with the environment that Slurm gives it and an srun that only reports."""

import subprocess
from pathlib import Path

import pytest

from harness import ROOT


def submit(splitbox, *arguments, path=None, **slurm):
    srun = Path("srun")
    srun.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    srun.chmod(0o755)
    environment = {f"SLURM_{name.upper()}": str(value) for name, value in slurm.items()}
    environment["PATH"] = f"{Path.cwd()}:{path or splitbox.program.parent}:/usr/bin:/bin"
    command = [ROOT / "jobs" / "run.sbatch", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("granted", "layout"),
    [
        ({"gpus_on_node": 4}, ["--ntasks=12", "--ntasks-per-node=4"]),
        ({}, ["--ntasks=3", "--ntasks-per-node=1"]),
        ({"gpus_on_node": 4, "ntasks": 6}, []),
    ],
)
def test_one_rank_for_each_gpu(splitbox, granted, layout):
    done = submit(splitbox, "my job.yml", "--quiet", job_id=1, job_num_nodes=3, **granted)
    program = [str(splitbox.program), "run", "my job.yml", "--quiet"]
    assert done.stdout.splitlines() == ["--mpi=pmix", *layout, *program]


def test_what_is_missing_is_named(splitbox):
    for done, cause in [
        (submit(splitbox, job_id=1), "usage"),
        (submit(splitbox, "job.yml"), "with sbatch"),
        (submit(splitbox, "job.yml", job_id=1, path="nowhere"), "not on PATH"),
    ]:
        assert (done.returncode, done.stdout) == (2, "")
        assert cause in done.stderr
