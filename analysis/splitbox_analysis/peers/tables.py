"""The commands for signals and tables as a user would write them, with the defaults of `bench`."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from splitbox_analysis.peers.library import Library, Shape, Way

TOP = 10


def resample(library: Library, shape: Shape) -> list[Way]:
    fft, spectra = library.scipy("fft"), library.noise((*shape, 2)).view("c8")[..., 0]
    n = 39 * 2 * (shape[1] - 1)
    m, k = n * 2048 // 2496, n * 150 // 2496
    scale = np.float32(1 / (n * 2 * (shape[1] - 1)))  # Of all the transforms, applied to the band.

    def by_real_transforms() -> Any:
        modes = fft.rfft(fft.irfft(spectra, norm="forward").reshape(-1, n), overwrite_x=True)
        band = modes[:, k : k + m // 2 + 1] * scale
        return fft.irfft(band, m, norm="forward", overwrite_x=True)

    return [by_real_transforms]


def elementop(library: Library, shape: Shape) -> list[Way]:
    field, matrix = library.noise(shape), library.noise((shape[-1], shape[-1]))
    scales = library.noise((shape[-2], 1))

    def by_matrix_product() -> Any:
        result = field @ matrix.T
        result *= scales
        return result

    return [by_matrix_product]


def feature_sets(library: Library, path: Path) -> Any:
    """Return a sparse row of ones for each SMILES, in which the repeats of a piece are numbered."""
    columns: dict[tuple[str, int], int] = {}
    indices, ends = [], [0]
    for smiles in path.read_text().split():
        text = re.sub(r"(\[[^]]*\])|(%)\d\d|\d", lambda m: m[1] or (m[2] or "") + "0", smiles)
        for piece, count in Counter(text[i : i + 4] for i in range(len(text) - 3)).items():
            indices += [columns.setdefault((piece, n), len(columns)) for n in range(count)]
        ends.append(len(indices))
    xp = library.xp
    parts = xp.ones(len(indices), "f4"), xp.array(np.array(indices, "i4")), xp.array(ends, "i4")
    return library.scipy("sparse").csr_matrix(parts, (len(ends) - 1, len(columns)))


def lingo(library: Library, shape: Shape, molecules: Path) -> list[Way]:
    xp, sets = library.xp, feature_sets(library, molecules)
    references, queries = sets[: shape[0]], sets[shape[0] :]
    sizes = xp.diff(sets.indptr).astype("f4")
    step = max(1, 2**28 // shape[1])

    def tanimoto(shared: Any, a: Any, b: Any) -> Any:
        return shared / xp.maximum(a + b - shared, 1)

    score = library.fused(tanimoto)

    def by_sparse_times_dense() -> Any:
        best = []
        for first in range(0, shape[0], step):
            block = references[first : min(first + step, shape[0])].toarray()
            own = sizes[first : first + len(block), None]
            similarity = xp.ascontiguousarray(score((queries @ block.T).T, own, sizes[shape[0] :]))
            # CuPy's argpartition sorts, which is slower than this.
            for _ in range(TOP):
                best.append(similarity.argmax(1))
                similarity[xp.arange(len(block)), best[-1]] = -1
        return best

    return [by_sparse_times_dense]
