"""A pretrained model's classifier, moved as far as the user's recordings give cause."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from barkwave.classify.detector import near_best
from barkwave.classify.pretrained import Pretrained, Start
from barkwave.core.truth import ABSENT, PRESENT, SOMEWHERE, UNKNOWN, States, Truth
from barkwave.hints import Count, Floats, Ints, Positive, Share

#: Where a label is absent, it starts from this logit: on average, or always if the model lacks it.
ABSENT_LOGIT = -5.5
#: A label that the model lacks has nothing to lean on, so it is held this share as tightly.
LOOSER = 0.2
#: In a blend, a label that the model knows has this many times the weight: with no evidence of the
#: user's, and with a great deal. It is halfway between them at `HALF_EVIDENCE`.
MOST_TRUST, LEAST_TRUST, HALF_EVIDENCE = 20.0, 3.0, 20.0


@dataclass(kw_only=True, eq=False, repr=False)
class Adapted(Pretrained):
    """One sigmoid a label, on `share` of the model's own logit plus a learned linear correction.

    The correction's squared weights cost `penalty`, which does not grow with the corpus. So a label
    with two recordings stays near the model, and one with two hundred follows them.
    It has no bias, which would learn how common a label is and not how it sounds.
    `iterations` is the most steps that L-BFGS may take.
    """

    is_fixed = False

    share: Share = 0.6
    penalty: Positive = 1.0
    iterations: Count = 60

    def _learn(self, rows: Floats, truth: Truth, start: Start) -> tuple[Floats, Floats]:
        weights, biases = self.share * start.weights, self.share * start.biases
        # Models differ in what they score a species that is not there.
        absent = (rows @ weights.T + biases)[(truth.state == ABSENT) & start.known]
        level = absent.mean() if absent.size else ABSENT_LOGIT
        biases = (biases + ABSENT_LOGIT - level * start.known).astype(np.float32)
        prior, centre = rows @ weights.T + biases, rows.mean(axis=0)
        table = rows - centre
        spread = np.linalg.norm(table) / len(rows) ** 0.5 or np.float32(1)
        table /= spread
        penalties = self.penalty * np.where(start.known, 1, LOOSER).astype(np.float32)

        state, bagged = truth.state, truth.state == SOMEWHERE
        change = self._correction(table, prior, state, truth.bag, penalties)
        if bagged.any():  # That first fit finds the windows of each bag that hold its label.
            likely = near_best(expit(prior + table @ change), truth.bag)
            state = np.where(bagged & ~likely, UNKNOWN, state)
            change = self._correction(table, prior, state, truth.bag, penalties)
        self.trust_ = self._trust(start, _evidence(state >= PRESENT, truth.bag).sum(axis=0))
        slopes = change.T / spread
        return weights + slopes, biases - slopes @ centre

    def _trust(self, start: Start, evidence: Floats) -> Floats:
        """For each class. The background's is the labels' mean."""
        trust = LEAST_TRUST + (MOST_TRUST - LEAST_TRUST) / (1 + evidence / HALF_EVIDENCE)
        trust = np.where(start.known, trust, 1)
        return np.append(trust, trust.mean())[: len(self.classes_)]

    def _correction(
        self, table: Floats, prior: Floats, state: States, bags: Ints, penalties: Floats
    ) -> Floats:
        """`(values, labels)`: the weights that best mend the `prior` logits."""
        holds, shape = state >= PRESENT, (table.shape[1], state.shape[1])
        counts = _evidence(holds, bags) + _evidence(state == ABSENT, bags)

        def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
            change = flat.reshape(shape).astype(np.float32)
            logits = prior + table @ change
            losses = counts * np.logaddexp(0, np.where(holds, -logits, logits))
            slope = table.T @ (counts * (expit(logits) - holds)) + penalties * change
            total = losses.sum(dtype=float) + (penalties * change**2).sum(dtype=float) / 2
            return total, slope.ravel().astype(float)

        options = {"maxiter": self.iterations}
        found = minimize(
            cost, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options
        )
        return found.x.reshape(shape).astype(np.float32)


def _evidence(marked: np.ndarray, bags: Ints) -> Floats:
    """The windows of one recording are much alike, so n of them together count as √n."""
    in_bag = np.zeros((bags.max() + 1, marked.shape[1]), np.float32)
    np.add.at(in_bag, bags, marked)
    return marked / np.sqrt(np.maximum(in_bag[bags], 1))
