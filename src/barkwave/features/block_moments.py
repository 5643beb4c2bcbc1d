"""The image feature of Dennis, Tran & Li (2011): moments of blocks of pseudo-colour planes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le, MaxLen, MinLen

from barkwave.audio.framed import FramedTransformer
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats, Ints

#: Where jet's red, green and blue trapezoids are centred on the grey scale.
JET_CENTRES = np.array([0.75, 0.5, 0.25], np.float32)


@dataclass(kw_only=True, eq=False, repr=False)
class BlockMoments(FramedTransformer):
    """A feature that makes a grey image from a clip's frames, and describes it block by block.

    - `blocks`: how many blocks lie along each side of the image.
    - `moments`: the orders of the central moments; 1 stands for the mean.
    """

    blocks: Annotated[int, Ge(1), Le(100)] = 9
    moments: Annotated[tuple[Annotated[int, Ge(1), Le(8)], ...], MinLen(1), MaxLen(8)] = (2, 3)

    def _value_count(self, **sides: int) -> int:
        """The feature's length, given the image's two `sides`. Errors quote the sides' names."""
        for name, pixels in sides.items():
            if pixels < self.blocks:
                raise BarkwaveError(
                    f"blocks is {self.blocks}, but there are only {pixels} {name}. Lower blocks."
                )
        return len(JET_CENTRES) * len(self.moments) * self.blocks**2

    def _describe(self, images: Floats) -> Floats:
        """Grey images `(clips, rows, columns)` in 0…1 to `(clips, colour, moment, row, column)`."""
        heights, widths = (np.diff(block_edges(side, self.blocks)) for side in images.shape[1:])
        identity = np.eye(self.blocks, dtype=np.float32)
        down, across = identity.repeat(heights, axis=1), identity.repeat(widths, axis=0)
        areas = np.outer(heights, widths).astype(np.float32)

        def block_means(planes: Floats) -> Floats:
            # Summing before dividing keeps a plain block's moments at exactly zero.
            return np.divide(down @ planes @ across, areas, dtype=np.float32)

        planes = jet(images)
        means = block_means(planes)
        planes -= (means @ across.T).repeat(heights, axis=2)
        moments, raised = [means], planes.copy()
        for _ in range(1, max(self.moments)):
            raised *= planes
            moments.append(block_means(raised))
        return np.stack([moments[order - 1] for order in self.moments], axis=2)


def jet(images: Floats) -> Floats:
    """MATLAB's jet colour map: `(clips, rows, columns)` to `(clips, 3, rows, columns)`."""
    planes = images[:, None] - JET_CENTRES[:, None, None]
    np.abs(planes, out=planes)
    planes *= -4
    planes += 1.5
    return planes.clip(0, 1, out=planes)


def block_edges(pixels: int, blocks: int) -> Ints:
    """Cuts a side into blocks whose sizes differ by one pixel at most."""
    return np.arange(blocks + 1) * pixels // blocks
