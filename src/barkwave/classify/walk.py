"""Walks rows down the trees that `grow` makes. The trees may come from a damaged file."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from barkwave.hints import Floats

Array = NDArray[Any]
# With unsigned indices, numba does not test for a negative index on every access.
U = np.uint64
#: Rows walk in blocks that stay in the processor's cache.
BLOCK_VALUES, BLOCK_ROWS = 1 << 17, 512


class Trees:
    """Trees checked and linked, so that no walk can leave the arrays or loop."""

    def __init__(self, model: dict[str, Array], width: int, classes: int) -> None:
        nodes, thresholds = model["nodes"], model["thresholds"]
        if nodes.ndim != 1 or nodes.dtype.kind != "i" or not 0 < len(nodes) < 1 << 31:
            raise ValueError("the trees' nodes are not a list of integers")
        if nodes.min() < -classes or nodes.max() >= width:
            raise ValueError("a tree names a class or a value that does not exist")
        if thresholds.shape != (np.count_nonzero(nodes >= 0),):
            raise ValueError("the trees' thresholds do not match their splits")
        self.width, self.classes = width, classes
        padded = np.append(thresholds, 0).astype(np.float32)
        self.links, self.roots = _link(nodes.astype(np.int32), padded.view(np.uint32))
        if not len(self.roots):
            raise ValueError("a tree is cut short")

    def shares(self, table: Floats, which: slice = slice(None)) -> NDArray[np.float64]:
        """The share of `which` trees that vote for each class, `(rows, classes)`."""
        if table.shape[1] != self.width:
            raise ValueError(f"the trees take {self.width} values, not {table.shape[1]}")
        roots = self.roots[which].copy()
        votes = np.zeros((len(table), self.classes), np.int32)
        block = np.clip(BLOCK_VALUES // self.width, 1, BLOCK_ROWS)
        for start in range(0, len(table), block):
            columns = np.array(table[start : start + block].T, np.float32, order="C")
            _vote(self.links, roots, columns, votes[start : start + block])
        return votes / len(roots)


@njit(cache=True)
def _link(nodes: Array, thresholds: Array) -> tuple[Array, Array]:
    """The nodes as rows, and each tree's first row. There are no trees if one is cut short.

    A split's row is (first child, column, the threshold's bits). A leaf's is (0, class, unused).
    """
    links, roots = np.empty((len(nodes), 3), np.uint32), np.empty(len(nodes), np.uint32)
    trees = splits = promised = 0
    for node in range(len(nodes)):
        if node == promised:
            roots[trees] = node
            trees += 1
            promised += 1
        is_split = int(nodes[node] >= 0)
        links[node, 0] = promised * is_split
        links[node, 1] = max(nodes[node], ~nodes[node])
        links[node, 2] = thresholds[splits]
        splits += is_split
        promised += 2 * is_split
    return links, roots[: trees if promised == len(nodes) else 0]


@njit(cache=True)
def _vote(links: Array, roots: Array, columns: Floats, votes: Array) -> None:
    """Add each tree's votes. Rows step down together, so their waits for memory overlap."""
    flat = links.reshape(-1)
    thresholds = flat.view(np.float32)
    count = columns.shape[1]
    at, walking = np.empty(count, np.uint32), np.empty(count, np.uint32)
    for root in roots:
        for row in range(count):
            at[row], walking[row] = root, row
        left = U(count if links[root, 0] else 0)
        while left:
            kept = U(0)
            for i in range(left):
                walker = walking[i]
                place = U(3) * at[walker]
                above = columns[flat[place + U(1)], walker] > thresholds[place + U(2)]
                node = U(flat[place]) + U(above)
                at[walker], walking[kept] = node, walker
                kept += U(flat[U(3) * node] != 0)
            left = kept
        for row in range(count):
            votes[row, flat[U(3) * at[row] + U(1)]] += 1
