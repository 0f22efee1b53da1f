"""What a single-precision FFT of a cube would cost on many GPUs, with the direct transport.

The kernels' times were measured on one H100 (docs/speed.md). All that concerns a second GPU is
stated or assumed. Bandwidths are in GB/s each way, and times in seconds.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from splitbox_analysis.scaling_report import Point, Report, ScalingError

GB = 1e9
COPY_BANDWIDTH = 3000
CARD_BYTES = 80 * GB
# As in mpi/exchange.c.
CHUNK_BYTES = 128 * 2**20
SMALLEST_MESSAGE = 256 * 2**10


@dataclass(frozen=True)
class Link:
    """What one GPU has to itself."""

    bandwidth: float
    latency: float

    def seconds(self, size: float, messages: int) -> float:
        return size / (self.bandwidth * GB) + messages * self.latency

    def __str__(self) -> str:
        return f"{self.bandwidth:g} GB/s and {1e6 * self.latency:g} µs"


@dataclass(frozen=True)
class Cluster:
    """The default is DGX H100 nodes at their nominal bandwidths. The latencies are assumed."""

    gpus_per_node: int = 8
    within_node: Link = Link(450, 2e-6)
    between_nodes: Link = Link(50, 5e-6)
    memory_speed: float = 1  # Over the H100's. The kernels are bound by it.


@dataclass(frozen=True)
class Cube:
    side: int
    real: bool = False

    @property
    def line_bytes(self) -> int:
        return 8 * (self.side // 2 + 1 if self.real else self.side)

    def planes(self, ranks: int) -> int:
        """Of the largest slab. It sets the pace, and is never less than one plane."""
        return math.ceil(self.side / ranks)

    def slab_bytes(self, ranks: int) -> int:
        return self.planes(ranks) * self.side * self.line_bytes

    def fits(self, ranks: int) -> bool:
        return self.slab_bytes(ranks) * (1 if ranks == 1 else 2) <= CARD_BYTES


MEASURED_SECONDS = {
    Cube(1024): 18.0e-3,
    Cube(1024, real=True): 9.36e-3,
    Cube(2048, real=True): 83.9e-3,
}


def seconds_per_byte(cube: Cube) -> float:
    """Of all three passes, from the measured cube that is nearest in side, and then in kind."""
    nearest = min(
        MEASURED_SECONDS,
        key=lambda known: (abs(math.log(known.side / cube.side)), known.real != cube.real),
    )
    return MEASURED_SECONDS[nearest] / nearest.slab_bytes(1)


def chunk_count(cube: Cube, ranks: int) -> int:
    chunk_bytes = max(CHUNK_BYTES, ranks * SMALLEST_MESSAGE)
    planes_in_chunk = max(1, chunk_bytes // (cube.side * cube.line_bytes))
    return math.ceil(cube.planes(ranks) / planes_in_chunk)


def link_seconds(cube: Cube, ranks: int, cluster: Cluster, chunks: int) -> float:
    """A rank sends each chunk to the other ranks that hold planes, one after another."""
    holders = min(ranks, cube.side)
    on_node = min(holders, cluster.gpus_per_node)
    share = cube.slab_bytes(ranks) / holders
    to_neighbours = (on_node - 1) * cluster.within_node.seconds(share, chunks)
    return to_neighbours + (holders - on_node) * cluster.between_nodes.seconds(share, chunks)


def predict(cube: Cube, ranks: int, cluster: Cluster, pipelined: bool = True) -> Point:
    """One transform. Its exchange is all the time that the three passes do not account for."""
    slab = cube.slab_bytes(ranks)
    passes = slab * seconds_per_byte(cube) / cluster.memory_speed
    total = passes
    if ranks > 1:
        chunks = chunk_count(cube, ranks) if pipelined else 1
        packing = 2 * slab / (COPY_BANDWIDTH * GB * cluster.memory_speed)
        # Two passes and the packing of one chunk overlap the sending of the chunk before it.
        stages = (2 / 3 * passes + packing, link_seconds(cube, ranks, cluster, chunks))
        total = max(stages) + min(stages) / chunks + passes / 3
    nodes = math.ceil(ranks / cluster.gpus_per_node)
    return Point(ranks, nodes, (cube.side,) * 3, 1e3 * total, 1e3 * (total - passes))


def project(cube: Cube, most_gpus: int, cluster: Cluster) -> Report:
    """Strong scaling, on the powers of two up to `most_gpus` whose cards can hold the cube."""
    counts = sorted({most_gpus, *(2**power for power in range(most_gpus.bit_length()))})
    points = [predict(cube, ranks, cluster) for ranks in counts if cube.fits(ranks)]
    if not points:
        raise ScalingError(
            f"a cube of side {cube.side} does not fit on {most_gpus} GPUs of {CARD_BYTES / GB:g} GB"
        )
    notes = [
        f"From kernel times on one H100. Assumed: {cluster.gpus_per_node} GPUs a node, each with "
        f"{cluster.within_node} a message within it, and {cluster.between_nodes} beyond it."
    ]
    if most_gpus > cube.side:
        notes.append(f"A box is split along one axis, so ranks beyond {cube.side} are idle.")
    subject = f"strong scaling of a {'real' if cube.real else 'complex'} fft, transport direct"
    return Report(subject, points, notes, is_projection=True)
