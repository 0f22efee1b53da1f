"""What a single-precision FFT of a cube would cost on many GPUs.

The kernels' times and the host link were measured on one H100. All that concerns a second GPU is
stated or assumed. Bandwidths are in GB/s each way, and times in seconds.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from splitbox_analysis.compare.floors import Ceilings
from splitbox_analysis.process_grid import Cube, Grid, default_grid
from splitbox_analysis.scaling_report import Point, Report, ScalingError

GB = 1e9
CARD_BYTES = 80 * GB
# As in mpi/transport/.
CHUNK_BYTES = {"peer": 2**27, "direct": 2**27, "staged": 2**24, "nccl": 2**27}
SMALLEST_MESSAGE = 256 * 2**10

# Whole transforms on one rank, from docs/benchmarks.jsonl.
MEASURED_MS = {
    Cube(1024): 17.6,
    Cube(1024, real=True): 9.19,
    Cube(2048, real=True): 79.7,
}


@dataclass(frozen=True)
class Link:
    """What one GPU has to itself."""

    bandwidth: float
    latency: float

    def seconds(self, size: float, waits: int) -> float:
        return size / (self.bandwidth * GB) + waits * self.latency

    def __str__(self) -> str:
        return f"{self.bandwidth:g} GB/s and {1e6 * self.latency:g} µs"


@dataclass(frozen=True)
class Cluster:
    """The default is DGX H100 nodes at their nominal bandwidths. The latencies are assumed."""

    gpus_per_node: int = 8
    within_node: Link = Link(450, 2e-6)
    between_nodes: Link = Link(50, 5e-6)
    to_host: Link = Link(Ceilings.link, 2e-6)
    memory_speed: float = 1  # Over the H100's. The kernels are bound by it.


@dataclass(frozen=True)
class Exchange:
    """One transpose, as the first rank sees it."""

    size: int
    planes: int
    ranks: int
    spacing: int  # Between the numbers of those ranks.
    copies: int  # The passes that pack and unpack what a transport carries.

    def chunks(self, transport: str) -> int:
        chunk_bytes = max(CHUNK_BYTES[transport], self.ranks * SMALLEST_MESSAGE)
        return math.ceil(self.planes / max(1, chunk_bytes * self.planes // self.size))


@dataclass(frozen=True)
class Model:
    cube: Cube
    cluster: Cluster
    transport: str = "peer"
    pipelined: bool = True

    def pass_seconds(self, size: float) -> float:
        """From the measured cube that is nearest in side, and then in kind."""
        side, real = self.cube.side, self.cube.real
        nearest = min(MEASURED_MS, key=lambda c: (abs(math.log(c.side / side)), c.real != real))
        return size / nearest.bytes * 1e-3 * MEASURED_MS[nearest] / 3 / self.cluster.memory_speed

    def step_seconds(self, earlier_pass: float, last_pass: float, exchange: Exchange) -> float:
        """The GPU works on one chunk while the chunk before it travels."""
        if exchange.ranks == 1:
            return earlier_pass + last_pass
        cluster, share = self.cluster, exchange.size / exchange.ranks
        near = min(exchange.ranks, math.ceil(cluster.gpus_per_node / exchange.spacing)) - 1
        far = exchange.ranks - 1 - near
        chunks = exchange.chunks(self.transport) if self.pipelined else 1

        def in_turn(link: Link, ranks: int) -> float:
            return link.seconds(ranks * share, ranks * chunks)

        def at_once(link: Link, ranks: int) -> float:
            return link.seconds(ranks * share, chunks if ranks else 0)

        packed, links = float(exchange.size), in_turn(cluster.between_nodes, far)
        if self.transport == "peer":
            packed, last_pass = far * share, max(last_pass, at_once(cluster.within_node, near))
        elif self.transport == "direct":
            links += in_turn(cluster.within_node, near)
        elif self.transport == "staged":
            links = max(links, at_once(cluster.to_host, near + far))
        else:
            links = max(at_once(cluster.within_node, near), at_once(cluster.between_nodes, far))
        packing = exchange.copies * 2 * packed / (Ceilings.memory * GB * cluster.memory_speed)
        stages = earlier_pass + last_pass + packing, links
        return max(stages) + min(stages) / chunks

    def predict(self, grid: Grid) -> Point:
        """One transform. Its exchange is all the time that the three passes do not account for."""
        sizes, planes, side = self.cube.pencil_bytes(grid), self.cube.planes(grid), self.cube.side
        z, y, x = map(self.pass_seconds, sizes)
        in_row = Exchange(sizes[0], planes, min(grid.q, self.cube.row), 1, copies=2)
        in_column = Exchange(sizes[1], planes, min(grid.p, side), grid.q, copies=1)
        if grid.q == 1:
            total = self.step_seconds(z, y, in_column) + x
        else:
            total = self.step_seconds(0, z, in_row) + self.step_seconds(0, y, in_column) + x
        nodes = math.ceil(grid.ranks / self.cluster.gpus_per_node)
        times = 1e3 * total, 1e3 * max(0, total - (z + y + x))
        return Point(grid.ranks, nodes, (side,) * 3, *times, grid=grid)

    def fits(self, grid: Grid) -> bool:
        return max(self.cube.pencil_bytes(grid)) * min(2, grid.ranks) <= CARD_BYTES

    def project(self, most_gpus: int, row_ranks: int | None = None) -> Report:
        """Strong scaling, on `most_gpus` and the powers of two below it that can hold the cube."""
        cube, cluster = self.cube, self.cluster
        if row_ranks and most_gpus % row_ranks:
            raise ScalingError(f"{most_gpus} GPUs do not form rows of {row_ranks}")
        counts = sorted({most_gpus, *(2**power for power in range(most_gpus.bit_length()))})
        grids = [
            Grid(ranks // row_ranks, row_ranks) if row_ranks else default_grid(cube, ranks)
            for ranks in counts
            if ranks % (row_ranks or 1) == 0
        ]
        points = [self.predict(grid) for grid in grids if self.fits(grid)]
        if not points:
            cards = f"{most_gpus} GPUs of {CARD_BYTES / GB:g} GB"
            raise ScalingError(f"a cube of side {cube.side} does not fit on {cards}")
        local = f"{cluster.within_node} within it"
        if self.transport == "staged":
            local = f"{cluster.to_host} to its host"
        others = [
            f"{replace(self, transport=name).predict(grids[-1]).ms:.1f} ms with {name}"
            for name in CHUNK_BYTES
            if name != self.transport
        ]
        notes = [
            f"From kernel times on one H100. Assumed: {cluster.gpus_per_node} GPUs a node, each "
            f"with {local}, and {cluster.between_nodes} beyond it.",
            f"The projection for {most_gpus} GPUs is {', '.join(others)}.",
        ]
        if (busy := max(cube.holders(grids[-1]))) < most_gpus:
            notes.append(f"Only {busy} of the {most_gpus} ranks hold a part of the cube at a time.")
        kind = "real" if cube.real else "complex"
        subject = f"strong scaling of a {kind} fft, transport {self.transport}"
        return Report(subject, points, notes, is_projection=True)
