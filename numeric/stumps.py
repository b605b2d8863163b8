"""Decision stumps, and the search for those of least weighted error."""

from dataclasses import dataclass

import numpy as np

from numeric.arrays import Array

TIE_RULE = (
    "Among stumps of equal error, the constant comes first, then the first feature, "
    "then the lowest threshold."
)
ROUNDING = 1e-13  # floating-point errors that are this close are equal, as they would be in rationals
BLOCK = 32  # sorted points that the search accepts or dismisses together


@dataclass(frozen=True)
class Stump:
    """Predicts `sign` where x[feature] > threshold, and -sign elsewhere. With no feature, always `sign`."""

    feature: int | None
    threshold: float
    sign: int

    def __call__(self, X: Array) -> Array:
        above = X[:, self.feature or 0] > self.threshold
        return self.sign * (2 * above.astype(np.int8) - 1)


class StumpSearch:
    """All stumps on a data set, numbered in the order of the tie rule.

    With the features sorted and laid end to end, stump 2p + s cuts just before place p, and has sign +1
    if s = 0. The cut before place 0 has every point above it, so it gives the two constants.
    """

    def __init__(self, X: Array) -> None:
        n, d = X.shape
        order = np.argsort(X.T, axis=1)
        padding = ((0, 0), (0, -n % BLOCK))
        self.values = np.pad(np.take_along_axis(X.T, order, axis=1), padding, mode="edge")
        self.cuts = np.pad(self.values[:, 1:] > self.values[:, :-1], ((0, 0), (1, 0))).reshape(-1, BLOCK)
        self.cuts[0, 0] = True
        self.order = np.pad(order, padding, constant_values=n).reshape(d, -1, BLOCK)
        self.open = np.flatnonzero(self.cuts.any(axis=1))

    def stump(self, number: int) -> Stump:
        place, sign = int(number) // 2, -1 if number % 2 else 1
        if place == 0:
            return Stump(None, -np.inf, sign)
        below, above = self.values.flat[place - 1], self.values.flat[place]
        middle = below / 2 + above / 2  # between neighbouring floats, this may round up
        return Stump(place // self.values.shape[1], float(middle if middle < above else below), sign)

    def every(self) -> list[Stump]:
        return [self.stump(2 * place + s) for place in np.flatnonzero(self.cuts).tolist() for s in (0, 1)]

    def best(self, signed: Array) -> Array:
        """The numbers of the stumps of least error, given wᵢyᵢ.

        The error is (1 − edge)/2, where the edge Σᵢ wᵢyᵢh(xᵢ) is ±2(total/2 − the sum below the cut).
        Within a block that sum moves by at most the block's weight, which rules out nearly all blocks.
        """
        signed = np.append(signed, 0)
        slack = 0 if signed.dtype == object else ROUNDING
        sums, weights = _block_totals(signed, self.order)
        starts = (signed.sum() / 2 - np.cumsum(sums, axis=1) + sums).ravel()
        reach = (abs(2 * starts - sums.ravel()) + weights.ravel())[self.open] / 2

        def half_edges(blocks: Array) -> Array:
            terms = signed[self.order.reshape(-1, BLOCK)[blocks]]
            halves = starts[blocks, None] - np.cumsum(terms, axis=1) + terms
            return np.where(self.cuts[blocks, :, None], np.stack([halves, -halves], axis=2), -1)

        reached = half_edges(self.open[[abs(starts[self.open]).argmax()]]).max()
        blocks = self.open[reach >= reached - 2 * slack]
        halves = half_edges(blocks).reshape(len(blocks), -1)
        row, column = np.nonzero(halves >= halves.max() - slack)
        return np.asarray(2 * BLOCK * blocks[row] + column)


def _block_totals(signed: Array, order: Array) -> tuple[Array, Array]:
    """Σ wᵢyᵢ and Σ wᵢ over each block, a feature at a time so as to stay in the cache."""
    sums, weights = np.empty((2, *order.shape[:2]), signed.dtype)
    ones, terms = np.ones(BLOCK, signed.dtype), np.empty(order.shape[1:], signed.dtype)
    for feature, places in enumerate(order):
        sums[feature] = signed.take(places, out=terms, mode="wrap") @ ones
        weights[feature] = np.abs(terms, out=terms) @ ones
    return sums, weights
