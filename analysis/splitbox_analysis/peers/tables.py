"""The commands for signals and tables as a user would write them, with the defaults of `bench`."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from splitbox_analysis.peers.checks import on_host, relative_error, sample, take, worst
from splitbox_analysis.peers.library import Library, Shape, Work

TOP = 10


def resample(library: Library, shape: Shape) -> Work:
    fft, spectra = library.scipy("fft"), (library.noise((*shape, 2)) - 0.5).view("c8")[..., 0]
    spectra.imag[:, 0] = spectra.imag[:, -1] = 0  # As in the spectrum of any real signal.
    n = 39 * 2 * (shape[1] - 1)
    m, k = n * 2048 // 2496, n * 150 // 2496
    scale = np.float32(1 / (n * 2 * (shape[1] - 1)))  # Of all the transforms, applied to the band.

    def by_real_transforms() -> Any:
        modes = fft.rfft(fft.irfft(spectra, norm="forward").reshape(-1, n), overwrite_x=True)
        band = modes[:, k : k + m // 2 + 1] * scale
        band.imag[:, :: m // 2] = 0  # cuFFT does not promise to ignore these.
        return fft.irfft(band, m, norm="forward", overwrite_x=True)

    def error(series: Any) -> float:
        errors = []
        for segment in 0, shape[0] // 39 - 1:
            signal = np.fft.irfft(on_host(spectra[39 * segment : 39 * (segment + 1)]).astype("c16"))
            right = np.fft.irfft(np.fft.rfft(signal.ravel())[k : k + m // 2 + 1], m) * m / n
            errors.append(relative_error(series[segment], right))
        return worst(*errors)

    return Work([by_real_transforms], error)


def elementop(library: Library, shape: Shape) -> Work:
    field, matrix = library.noise(shape), library.noise((shape[-1], shape[-1]))
    scales = library.noise((shape[-2], 1))

    def by_matrix_product() -> Any:
        result = field @ matrix.T
        result *= scales
        return result

    def error(result: Any) -> float:
        rows = sample(shape[:1])
        found, inputs, factors = (take(library.xp, each, rows) for each in (result, field, scales))
        return relative_error(found, inputs.astype("f8") @ on_host(matrix).T * factors)

    return Work([by_matrix_product], error)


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


def lingo(library: Library, shape: Shape, molecules: Path) -> Work:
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

    def error(best: Any) -> float:
        """The chosen queries of a few references must have the best similarities that there are."""
        features, ends, counts = on_host(sets.indices), on_host(sets.indptr), on_host(sizes)
        errors = []
        for i in sample(shape[:1], 2)[0].tolist():
            is_shared = np.isin(features, features[ends[i] : ends[i + 1]])
            shared = np.diff(np.r_[0, is_shared.cumsum()][ends])[shape[0] :]
            row = shared / np.maximum(counts[i] + counts[shape[0] :] - shared, 1)
            chosen = {int(best[i // step * TOP + rank][i % step]) for rank in range(TOP)}
            errors.append(relative_error(np.sort(row[list(chosen)]), np.sort(row)[-TOP:]))
        return worst(*errors)

    return Work([by_sparse_times_dense], error)
