"""The check of the layers, which .ci/lint runs, on small trees of sources."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / ".ci" / "includes.py"

Tree = dict[str, list[str]]

# Each file is listed with what it includes.
SOUND: Tree = {
    "src/main.c": ["src/commands/fft.h", "stdio.h"],
    "src/commands/fft.h": ["src/run/job.h", "src/methods/fourier/filter.h"],
    "src/methods/fourier/filter.h": ["src/methods/stacks/stack.h", "src/run/report.h"],
    "src/methods/stacks/stack.h": ["kernels/pointwise/launch.h"],
    "src/run/job.h": ["src/cli/step.h"],
    "src/run/report.h": ["src/cli/progress.h"],
    "src/cli/step.h": [],
    "src/cli/progress.h": [],
    "src/io/hdf5/common.h": ["hdf5.h"],
    "kernels/pointwise/launch.h": ["kernels/cuda/runtime.cuh"],
    "kernels/cuda/runtime.cuh": ["cuda_runtime.h"],
    "kernels/blur/blur.cu": ["cufft.h"],
}


def check(root: Path, tree: Tree) -> tuple[int, list[str]]:
    for name, headers in tree.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("".join(f'#include "{header}"\n' for header in headers))
    done = subprocess.run([sys.executable, CHECK, root], capture_output=True, text=True)
    return done.returncode, done.stderr.splitlines()


def test_a_sound_tree_passes(tmp_path: Path) -> None:
    assert check(tmp_path, SOUND) == (0, [])


def test_an_empty_tree_fails(tmp_path: Path) -> None:
    assert check(tmp_path, {}) == (1, [f"{tmp_path.resolve()}: has no sources"])


@pytest.mark.parametrize(
    ("added", "message"),
    [
        ({"src/base/host.c": ["src/run/job.h"]}, "includes src/run/job.h, which is in a higher"),
        ({"src/base/host.c": ["../run/job.h"]}, "includes src/run/job.h, which is in a higher"),
        ({"mpi/plan.c": ["src/cli/step.h"]}, "mpi/plan.c: includes src/cli/step.h"),
        ({"mpi/a.h": ["mpi/b.h"], "mpi/b.h": ["mpi/a.h"]}, "mpi/a.h -> mpi/b.h"),
        (
            {"src/methods/stacks/batch.c": ["src/methods/fourier/filter.h"]},
            "src/methods/stacks/ -> src/methods/fourier/",
        ),
        ({"mpi/plan.c": ["cuda_runtime.h"]}, "includes the CUDA header cuda_runtime.h"),
        ({"mpi/plan.c": ["kernels/cuda/runtime.cuh"]}, "includes the CUDA header"),
        ({"src/run/job.c": ["src/io/hdf5/common.h"]}, "only src/io/ may see HDF5"),
        ({"src/run/report.h": ["src/cli/step.h"]}, "filter.h: sees src/cli/step.h"),
        ({"src/misc/odd.c": []}, "belongs to no layer"),
    ],
)
def test_a_violation_is_named(tmp_path: Path, added: Tree, message: str) -> None:
    status, lines = check(tmp_path, SOUND | added)
    assert status == 1
    assert len(lines) == 1
    assert message in lines[0]


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        ("src/methods/stacks/sum.c", "MPI_Barrier(all);", "has MPI_Barrier"),
        ("src/commands/fft.c", "if (sb_world()->rank == 0)", "has sb_world()"),
        ("src/methods/stacks/sum.c", 'sb_refuse("give --min-depth");', "has --min-depth"),
        ("src/methods/stacks/sum.c", "pixel = stack[ --depth];", None),
        ("src/commands/fft.c", 'sb_refuse("give --min-depth");', None),
        ("src/run/job.c", "MPI_Barrier(sb_world()->all);", None),
    ],
)
def test_calls_and_options_keep_to_their_layers(
    tmp_path: Path, name: str, line: str, message: str | None
) -> None:
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text(line)
    status, lines = check(tmp_path, SOUND)
    assert (status, len(lines)) == ((1, 1) if message else (0, 0))
    assert not message or message in lines[0]


@pytest.mark.parametrize("text", ["struct sb_page {\n};\n", "#ifndef SB_PAGE_H\n#endif\n"])
def test_two_headers_may_not_define_one_name(tmp_path: Path, text: str) -> None:
    (tmp_path / "mpi").mkdir()
    for name in "ab":
        (tmp_path / "mpi" / f"{name}.h").write_text(text)
    status, (message,) = check(tmp_path, SOUND)
    assert status == 1
    assert message.startswith("mpi/b.h: defines")
    assert message.endswith("so does mpi/a.h")
