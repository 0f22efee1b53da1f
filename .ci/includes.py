"""Checks the includes and calls of the C and CUDA sources against the layers in docs/design.md.

Usage: includes.py [ROOT]. It prints each violation, and exits with status 1 if there is any.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# A file may include its own layer and those after it.
LAYERS = (
    "src/main.c",
    "src/man_page.c",
    "src/bench/",
    "src/commands/",
    "src/methods/",
    "src/run/",
    "src/cli/",
    "src/io/",
    "src/base/",
    "mpi/",
    "kernels/",
)
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)
CUDA_HEADER = re.compile(r"cu(da|fft|blas|rand|Complex)|cub/|thrust/|cooperative_groups|.*\.cuh$")
MAY_SEE_CUDA = re.compile(r".*\.cuh?$|kernels/cuda/|kernels/pointwise/launch\.h$")
HDF5_HEADER = re.compile(r"hdf5(_hl)?\.h$|H5\w+\.h$")
HIDDEN_FROM_METHODS = re.compile(r"src/run/job\.h$|src/cli/(?!progress\.h$)")

# For some folders, a pattern that their sources must not contain, and the reason.
FORBIDDEN = (
    (
        ("src/commands/", "src/methods/"),
        re.compile(r"\bMPI_\w+|\bsb_world\(\)"),
        "a command or a method has its rank as an argument, and calls the collectives of world.h",
    ),
    (
        ("src/methods/",),
        re.compile(r"(?<=[\"' ])--[a-z][a-z-]*(?=.*\")"),
        "a method names no option",
    ),
)

DEFINITION = re.compile(r"^(?:struct|enum) (sb_\w+) \{|^#ifndef (SB_\w+_(?:CU)?H)$", re.MULTILINE)

Graph = dict[str, set[str]]


def read_includes(root: Path) -> Graph:
    """Maps each source to what it includes. The project's own files are named from the root."""

    def resolve(source: Path, name: str) -> str:
        beside = (source.parent / name).resolve()
        return str(beside.relative_to(root)) if beside.is_file() else name

    return {
        str(path.relative_to(root)): {
            resolve(path, name) for name in INCLUDE.findall(path.read_text(encoding="utf-8"))
        }
        for top in ("src", "mpi", "kernels")
        for path in sorted((root / top).rglob("*"))
        if path.suffix in {".c", ".h", ".cu", ".cuh"}
    }


def layer_of(path: str) -> int | None:
    return next((i for i, layer in enumerate(LAYERS) if path.startswith(layer)), None)


def seen_by(graph: Graph, source: str) -> set[str]:
    """Lists what a source includes, directly or through other headers."""
    seen: set[str] = set()
    waiting = [source]
    while waiting:
        new = graph.get(waiting.pop(), set()) - seen
        seen |= new
        waiting += new
    return seen


def check_source(graph: Graph, source: str) -> Iterator[str]:
    own = layer_of(source)
    if own is None:
        yield f"{source}: belongs to no layer"
        return
    for header in sorted(graph[source]):
        other = layer_of(header)
        if other is not None and other < own:
            yield f"{source}: includes {header}, which is in a higher layer"
        if CUDA_HEADER.match(header) and not MAY_SEE_CUDA.match(source):
            yield f"{source}: includes the CUDA header {header}"
    for header in sorted(seen_by(graph, source)):
        if HDF5_HEADER.match(header) and not source.startswith("src/io/"):
            yield f"{source}: sees {header}, and only src/io/ may see HDF5"
        if HIDDEN_FROM_METHODS.match(header) and source.startswith("src/methods/"):
            yield f"{source}: sees {header}, and a method may see neither the job nor options"


def check_text(root: Path, source: str) -> Iterator[str]:
    for folders, pattern, reason in FORBIDDEN:
        if source.startswith(folders):
            for found in sorted(set(pattern.findall((root / source).read_text(encoding="utf-8")))):
                yield f"{source}: has {found}, and {reason}"


def find_clashes(root: Path, graph: Graph) -> Iterator[str]:
    """Names the tags and guards that two headers define, so that no file could include both."""
    first: dict[str, str] = {}
    for header in (source for source in graph if source.endswith("h")):
        for found in DEFINITION.finditer((root / header).read_text(encoding="utf-8")):
            name = found[1] or found[2]
            if first.setdefault(name, header) != header:
                yield f"{header}: defines {name}, and so does {first[name]}"


def between_folders(graph: Graph) -> Graph:
    """Links two subfolders of one folder if a file below the first includes one below the other."""
    links: Graph = {}
    for source, headers in graph.items():
        for header in headers & graph.keys():
            pairs = zip(reversed(Path(source).parents), reversed(Path(header).parents))
            fork = next(((one, other) for one, other in pairs if one != other), None)
            if fork:
                links.setdefault(f"{fork[0]}/", set()).add(f"{fork[1]}/")
    return links


def find_circles(graph: Graph) -> Iterator[str]:
    """Names a circle, cuts it, and looks again, until there is none."""
    remaining = {node: sorted(targets) for node, targets in graph.items()}
    while True:
        try:
            TopologicalSorter(remaining).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle of includes: " + " -> ".join(circle)
            remaining[circle[0]].remove(circle[1])
        else:
            return


def main() -> int:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else ".").resolve()
    graph = read_includes(root)
    violations = [violation for source in graph for violation in check_source(graph, source)]
    violations += [violation for source in graph for violation in check_text(root, source)]
    violations += [*find_circles(graph), *find_circles(between_folders(graph))]
    violations += find_clashes(root, graph)
    if not graph:
        violations.append(f"{root}: has no sources")
    for violation in violations:
        print(violation, file=sys.stderr)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
