"""The definitions of the stack commands, in NumPy, SciPy, scikit-image and plain Python."""

from collections import deque

import numpy as np
from scipy import ndimage
from skimage import measure, morphology

NEIGHBOURS = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]


def by_frame(function, stack):
    frames = [function(frame) for frame in stack.reshape(-1, *stack.shape[-2:])]
    return np.reshape(frames, stack.shape)


def sobel(stack, magnitude="l1", scale=1, dtype="float32"):
    wide = stack.astype("f8")
    gy, gx = (
        by_frame(lambda f, a=axis: ndimage.sobel(f, a, mode="nearest"), wide) for axis in (0, 1)
    )
    edges = scale * (abs(gx) + abs(gy) if magnitude == "l1" else np.sqrt(gx**2 + gy**2))
    return (np.minimum(edges, 255) if dtype == "uint8" else edges).astype(dtype)


def switchtime(stack, options):
    """The switch frames and the heights. Integers are Python's, which cannot overflow."""
    h, gap = options.get("half-width", 5), options.get("kernel") == "zero"
    mode = {"reflect": "symmetric", "nearest": "edge"}[options.get("edge", "reflect")]
    frames = np.pad(np.arange(len(stack)), h + 1, mode)
    padded = stack.astype("f8" if stack.dtype.kind == "f" else object)[frames]
    changes = np.array(
        [
            sum(padded[t + 1 : t + h + 1]) - sum(padded[t - gap - h + 1 : t - gap + 1])
            for t in range(h + 1, h + 1 + len(stack))
        ]
    )
    scores = {"falling": changes, "rising": -changes, "either": -abs(changes)}
    switch = scores[options.get("polarity", "falling")].argmin(0)
    return switch, np.take_along_axis(changes, switch[None], 0)[0].astype("f8") / h


def avalanches(switch):
    labels = measure.label(switch, background=-1, connectivity=2)
    inner = labels[1:-1, 1:-1]
    rows = [
        (switch[tuple(r.coords[0])], r.area, *r.centroid, (inner == r.label).sum() < r.area)
        for r in measure.regionprops(labels)
    ]
    names = ("frame", "area", "y", "x", "touches_edge")
    return {f"avalanches/{name}": [row[i] for row in rows] for i, name in enumerate(names)}


def patches(array, radius=5, spacing=1, stride=1, mask=True, border="fill"):
    array = array.astype("c8").reshape(-1, *array.shape[-3:])
    side, reach = 2 * radius + 1, radius * spacing
    cut, centres, valid = [], [], []
    for s, r, c in np.argwhere(np.broadcast_to(mask, array.shape[:3])):
        inside = reach <= r < array.shape[1] - reach and reach <= c < array.shape[2] - reach
        if r % stride or c % stride or (border == "drop" and not inside):
            continue
        patch = array[s, r - reach : r + reach + 1 : spacing, c - reach : c + reach + 1 : spacing]
        cut.append(patch if inside else np.full((side, side, array.shape[3]), -1 - 1j, "c8"))
        centres.append((s, r, c))
        valid.append(inside)
    return {
        "patches": np.array(cut, "c8").view("f4").reshape(-1, side, side, array.shape[3], 2),
        "centres": np.array(centres, "i4").reshape(-1, 3),
        "valid": np.array(valid, "u1"),
    }


def watershed_levels(image, options):
    levels = image.astype("f4" if image.dtype == "f4" else "f8") * (
        -1 if options.get("invert") else 1
    )
    if options.get("min-depth"):
        levels = morphology.reconstruction(levels + options["min-depth"], levels, "erosion")
    return levels


def watershed(image, options):
    kept = image.astype("f8") >= options.get("min-value", -np.inf)
    levels = watershed_levels(image, options)
    level = {(y, x): levels[y, x] for y, x in np.argwhere(kept).tolist()}
    around = {
        (y, x): [(y + i, x + j) for i, j in NEIGHBOURS if (y + i, x + j) in level] for y, x in level
    }
    lowest = {p: min(around[p], key=level.get, default=p) for p in level}
    parent = {p: q for p, q in lowest.items() if level[q] < level[p]}

    distance, queue = dict.fromkeys(parent, 0), deque(parent)
    while queue:
        p = queue.popleft()
        equal = [q for q in around[p] if level[q] == level[p]]
        if distance[p]:
            parent[p] = next(q for q in equal if distance.get(q) == distance[p] - 1)
        for q in equal:
            if q not in distance:
                distance[q] = distance[p] + 1
                queue.append(q)

    minima = kept.copy()
    for p in distance:
        minima[p] = False
    labels, _ = ndimage.label(minima, np.ones((3, 3)))
    for p in sorted(distance, key=lambda p: (level[p], distance[p])):
        labels[p] = labels[parent[p]]
    return labels.astype("i4")


def regions(labels):
    rows = [
        (frame, r.label, r.area, *r.centroid)
        for frame, image in enumerate(labels.reshape(-1, *labels.shape[-2:]))
        for r in measure.regionprops(image)
    ]
    names = ("frame", "label", "area", "y", "x")
    return {f"regions/{name}": [row[i] for row in rows] for i, name in enumerate(names)}


def assert_table(found, right, context=""):
    for name, column in right.items():
        np.testing.assert_allclose(found[name], np.array(column, "f8"), 1e-13, err_msg=str(context))
