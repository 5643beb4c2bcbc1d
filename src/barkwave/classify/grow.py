"""Grows full Gini trees, with exact splits.

Trees are kept as two arrays. `nodes` lists each tree breadth first, one tree after another: a
split holds its column, and a leaf `~class`. A tree's k-th split has children 2k + 1 and 2k + 2.
`thresholds` holds a value for each split; a row that exceeds it goes to the second child.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from barkwave.hints import Floats, Ints

Array = NDArray[Any]
# With unsigned indices, numba does not test for a negative index on every access.
U = np.uint64


def grow(
    table: Floats, codes: Ints, bags: Iterable[Ints], candidates: int, rng: np.random.Generator
) -> dict[str, Array]:
    """Grow a tree on each bag of row indices, trying `candidates` columns at each split."""
    columns = np.array(table.T, order="C")
    ranks, labels, classes = _ranks(columns), codes.astype(np.uint32), int(codes.max()) + 1
    code_type = np.min_scalar_type(-max(len(columns), classes))
    # The trees share this space for sorting, and each leaves it ready for the next.
    words = len(table) // 64 + 1
    bits, summary = np.zeros(words, U), np.zeros(words // 64 + 1, U)
    scratch = (bits, summary, np.zeros(len(table), np.uint32), np.zeros(len(table), U))
    all_nodes, all_thresholds = [], []
    for bag in bags:
        seed = int(rng.integers(1 << 63))
        weights = np.bincount(bag, minlength=len(table))
        rows = np.flatnonzero(weights).astype(np.uint32)
        nodes, thresholds = _grow_tree(
            columns, ranks, labels, classes, rows, weights, candidates, seed, scratch
        )
        all_nodes.append(nodes.astype(code_type))
        all_thresholds.append(thresholds.copy())
    return {"nodes": np.concatenate(all_nodes), "thresholds": np.concatenate(all_thresholds)}


def _ranks(columns: Floats) -> Array:
    """How many values of its column are below each value."""
    order = columns.argsort(axis=1)
    ordered = np.take_along_axis(columns, order, axis=1)
    below = np.zeros(columns.shape, np.uint32)
    below[:, 1:] = (ordered[:, 1:] != ordered[:, :-1]) * np.arange(1, columns.shape[1], dtype="u4")
    ranks = np.empty_like(below)
    np.put_along_axis(ranks, order, np.maximum.accumulate(below, axis=1), axis=1)
    return ranks


@njit(cache=True, inline="always")
def _draw(state: Any, below: int) -> tuple[Any, Any]:
    """One step of Knuth's linear congruential generator, and a number from its high bits."""
    state = state * U(6364136223846793005) + U(1442695040888963407)
    return state, ((state >> U(32)) * U(below)) >> U(32)


@njit(cache=True, error_model="numpy")
def _grow_tree(
    columns: Floats,
    ranks: Array,
    labels: Array,
    classes: int,
    rows: Array,
    weights: Ints,
    candidates: int,
    seed: int,
    scratch: tuple[Array, Array, Array, Array],
) -> tuple[Array, Floats]:
    bits, summary, ties, slots = scratch
    width, state = len(columns), U(seed)
    nodes, thresholds = np.empty(2 * len(rows), np.int64), np.empty(len(rows), np.float32)
    starts, stops = np.empty(2 * len(rows), np.int64), np.empty(2 * len(rows), np.int64)
    deck = np.arange(width)
    counts, left = np.empty(classes, np.int64), np.empty(classes, np.int64)
    keys, best_keys = np.empty(len(rows), U), np.empty(len(rows), U)
    starts[0], stops[0] = 0, len(rows)
    node = splits = 0
    while node <= 2 * splits:
        start, size = starts[node], stops[node] - starts[node]
        counts[:] = 0
        total = squares = 0
        for i in range(size):
            row = rows[U(start + i)]
            squares += weights[row] * (2 * counts[labels[row]] + weights[row])
            counts[labels[row]] += weights[row]
            total += weights[row]
        if squares == total * total:
            nodes[node] = ~np.int64(labels[rows[start]])
            node += 1
            continue

        # Purity is the sum over both sides of squared class counts / size; `total` is perfect.
        best, best_column, best_cut = 0.0, -1, 0
        dealt = tried = 0
        while tried < candidates and dealt < width and best < total:
            state, pick = _draw(state, width - dealt)
            other = U(dealt) + pick
            column = deck[other]
            deck[other], deck[dealt] = deck[dealt], column
            dealt += 1

            # Sort by rank with no comparisons: mark the ranks in a bitmap, and read it in order.
            for i in range(size):
                row = rows[U(start + i)]
                rank = ranks[U(column), row]
                place = U(rank + ties[rank])
                ties[rank] += 1
                slots[place] = U(rank) << U(32) | U(row)
                bits[place >> U(6)] |= U(1) << (place & U(63))
                summary[place >> U(12)] |= U(1) << (place >> U(6) & U(63))
            filled = U(0)
            for top in range(len(summary)):
                words, summary[top] = summary[top], 0
                while words:
                    word = U(top) << U(6) | trailing_zeros(words)
                    words &= words - U(1)
                    marks, bits[word] = bits[word], 0
                    while marks:
                        place = word << U(6) | trailing_zeros(marks)
                        marks &= marks - U(1)
                        keys[filled], ties[place] = slots[place], 0
                        filled += U(1)

            left[:] = 0
            left_total, left_squares, right_squares = 0, 0, squares
            purest, cut = 0.0, 0
            for i in range(size - 1):
                key = keys[U(i)]
                label, weight = labels[np.uint32(key)], weights[np.uint32(key)]
                left_squares += weight * (2 * left[label] + weight)
                right_squares -= weight * (2 * (counts[label] - left[label]) - weight)
                left[label] += weight
                left_total += weight
                purity = left_squares / left_total + right_squares / (total - left_total)
                purity *= (key ^ keys[U(i + 1)]) >> U(32) != 0
                cut = i + 1 if purity > purest else cut
                purest = max(purest, purity)
            tried += cut > 0  # A column that is constant here is no candidate.
            if purest > best:
                best, best_column, best_cut = purest, column, cut
                keys, best_keys = best_keys, keys

        if best_column < 0:
            # The rows are equal but their classes differ. Draw one of the commonest classes.
            state, pick = _draw(state, classes)
            label = np.int64(pick)
            for step in range(classes):
                rival = (np.int64(pick) + step) % classes
                label = rival if counts[rival] > counts[label] else label
            nodes[node] = ~label
        else:
            for i in range(size):
                rows[U(start + i)] = np.uint32(best_keys[U(i)])
            middle = start + best_cut
            low, high = columns[best_column, rows[middle - 1]], columns[best_column, rows[middle]]
            between = np.float32(low / 2.0 + high / 2.0)
            nodes[node], thresholds[splits] = best_column, between if between < high else low
            starts[2 * splits + 1], stops[2 * splits + 1] = start, middle
            starts[2 * splits + 2], stops[2 * splits + 2] = middle, start + size
            splits += 1
        node += 1
    return nodes[:node], thresholds[:splits]
