"""What a row was measured on."""

from __future__ import annotations

import os
import platform
import re
from pathlib import Path

from splitbox_analysis.compare.programs import Programs
from splitbox_analysis.compare.results import BenchmarkError, Machine


def has_gpu(programs: Programs) -> bool:
    return bool(programs.bench("fft", "--shape=8,8", "--repeat=1")["device"] == "gpu")


def gpu_names(programs: Programs) -> list[str]:
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    if visible := os.environ.get("CUDA_VISIBLE_DEVICES"):
        query.append(f"--id={visible}")
    try:
        return programs.run(*query).output.splitlines()
    except BenchmarkError:
        return []


def commit_of(programs: Programs) -> str:
    """That of the checkout in which the programs lie."""
    query = ["git", "-C", programs.folder, "describe", "--always", "--dirty", "--exclude=*"]
    try:
        return programs.run(*query, is_quiet=True).output.strip()
    except BenchmarkError:
        return ""


def describe_machine(programs: Programs, commit: str | None) -> Machine:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    versions = programs.run("splitbox", "--version").output.splitlines()
    return Machine(
        cpu=model[1] if model else platform.machine(),
        cores=len(os.sched_getaffinity(0)),
        gpus=gpu_names(programs),
        versions=[" ".join(line.split()) for line in versions],
        commit=commit or commit_of(programs),
    )
