"""Smooth curves for the chance that a window is right, against its score.

A plain count above a threshold is blind to the mistakes just under it, so it looks best where a run
of luck ends. A curve that rises with the score has to explain those mistakes too.
"""

import numpy as np
from scipy.special import expit, logit

from barkwave.survey.store.layers import Values

#: How many curves there are to choose from, and how many are drawn from them.
CURVES, DRAWN = 2048, 200
#: Keeps logarithms finite.
_TINY = 1e-6

# Steps of these three sizes fill a cube evenly, as the golden ratio's fill a line.
_CUBE = ((0.5 + np.arange(CURVES) / 1.2207440846 ** np.c_[1:4]) % 1).astype(np.float32)[..., None]
#: In log odds of the score: where each curve is halfway up, and how steeply it rises.
_MIDDLES, _SLOPES = 20 * _CUBE[0] - 10, 0.5 * 6 ** _CUBE[1]
#: A model may be wrong however high its score. One curve in seven never reaches 0.9.
_CEILINGS = _CUBE[2] ** (1 / 19)


def plausible_curves(scores: Values, yes: Values, worth: Values) -> Values:
    """`(curves, verdicts)`: each curve's height at each score. Those that fit best come most often.

    Each verdict counts as `worth` of one.
    """
    odds = logit(scores.clip(_TINY, 1 - _TINY)).astype(np.float32)
    heights = (_CEILINGS * expit(_SLOPES * (odds - _MIDDLES))).clip(_TINY, 1 - _TINY)
    fits = np.log(np.where(yes, heights, 1 - heights)) @ worth
    order = fits.argsort()
    belief = np.exp(fits[order] - fits.max()).cumsum()
    drawn = belief.searchsorted(belief[-1] * (np.arange(DRAWN) + 0.5) / DRAWN)
    return np.asarray(heights[order[drawn]])
