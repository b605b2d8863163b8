"""A run of AdaBoost, told in words and tables."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from derive.errors import InputError
from derive.wording import counted, listed
from derive.writeup import Prose
from numeric.boosting import TIE_RULE, Boosting, Round, Stump
from numeric.checks import Check, within
from numeric.exhaustion import best_vote, every_tie_break
from reports.figures import boosting_rounds
from reports.kinds.numerals import decimal, fraction, literal, point
from reports.kinds.task import Answer
from reports.render.blocks import Figure, Table

EXACT_ROUNDS = 8  # the digits of exact weights can double with each round
ACROSS = 10  # examples that a table can set side by side
_LARGEST_VOTE = 3  # that exhaustion can settle
_WEIGHTS_SHOWN = 10  # rounds
_METHOD = r"""Each round takes the stump $h_t$ of least weighted error $\epsilon_t$, gives it the weight
$\alpha_t = \frac12 \ln \frac{1 - \epsilon_t}{\epsilon_t}$ in the vote, and multiplies the weight of example
$i$ by $e^{-\alpha_t y_i h_t(x_i)} / Z_t$, where $Z_t$ makes the weights sum to 1."""


def first_round(run: Boosting) -> Answer:
    title = "The first round"
    if not run.rounds:
        return Answer(title, (Prose("No stump beats chance, so **no weight changes**."),), {"risen": []})
    first, (before, after) = run.rounds[0], run.weights[:2]
    wrong = np.flatnonzero(first.stump(run.X) != run.y)
    tied = f" (one of {first.ties} that tie)" * (first.ties > 1)
    text = (
        f"Every example starts with weight ${fraction(before[0])}$."
        f" The stump of least weighted error is “{_stump(first.stump, run)}”{tied}. "
    )
    if wrong.size:
        names = listed(f"$x_{{{i + 1}}} = {point(run.X[i])}$" for i in wrong)
        text += (
            rf"It is wrong on {names} alone, so $$\epsilon_1 = {fraction(first.error)}, \qquad \alpha_1 ="
            rf" \frac12 \ln \frac{{1 - \epsilon_1}}{{\epsilon_1}} \approx {decimal(first.alpha)}.$$"
            r" A mistake's weight is multiplied by $e^{\alpha_1}$ and any other by $e^{-\alpha_1}$; after"
            f" normalising, the mistakes hold half of the weight. So **only the weight of {names} rises,"
            f" from ${fraction(before[0])}$ to ${fraction(after.max())}$**, and every other falls to"
            f" ${fraction(after.min())}$."
        )
    else:
        text += "It makes no mistake, so **no weight rises**, and boosting ends."
    weights = dict(zip(("weights_before", "weights_after"), run.weights.astype(float).tolist(), strict=False))
    return Answer(title, (Prose(text),), {"risen": (wrong + 1).tolist(), **weights})


def rounds(run: Boosting) -> Answer:
    title = "The rounds"
    if not run.rounds:
        return Answer(title, (Prose(f"**{run.stopped}**"),), {"rounds": 0})
    coordinates = " Coordinate $j$ of $x$ is written $x[j]$." * (run.X.shape[1] > 1)
    ties = f" {TIE_RULE}" * any(round.ties > 1 for round in run.rounds)
    header = ("$t$", "Stump $h_t$", r"$\epsilon_t$", r"$\alpha_t$", "$Z_t$", "Training error")
    caption = "Each round's stump. A point's area is its weight, and a ring marks a mistake."
    blocks = (
        Prose(_METHOD + coordinates + ties),
        Table(header, [_row(t, round, run) for t, round in enumerate(run.rounds, 1)]),
        Prose("The weights that each round sees are these."),
        _weights(run),
        Figure("rounds", caption, partial(boosting_rounds, run)),
        Prose(_outcome(run)),
    )
    values = {
        "rounds": len(run.rounds),
        "errors": run.errors.astype(float).tolist(),
        "alphas": [round.alpha for round in run.rounds if round.error],  # JSON has no infinity
        "weights": run.weights.astype(float).tolist(),
        "training_errors": [float(round.training_error) for round in run.rounds],
    }
    return Answer(title, blocks, values, checks=tuple(_checks(run)))


def _checks(run: Boosting) -> Iterator[Check]:
    """The rounds, against the vote that they end in. A perfect stump's weight is infinite, so it has none."""
    if run.rounds[-1].error:
        losses = np.exp(-run.y * run.decision_function(run.X))
        gap = abs(losses.mean() - run.rounds[-1].bound)
        yield within(r"The vote's exponential loss is $\prod_t Z_t$", [gap], "these examples")
        gaps = abs(losses / losses.sum() - run.weights[-1].astype(float))
        yield within("The last weights are the examples' shares of it", [gaps], "these examples")


def _row(t: int, round: Round, run: Boosting) -> tuple[str, ...]:
    error, missed = fraction(round.error), fraction(round.training_error)
    numbers = (error, decimal(round.alpha), decimal(round.normaliser), missed)
    return (f"${t}$", _stump(round.stump, run), *(f"${number}$" for number in numbers))


def _weights(run: Boosting) -> Table:
    lines = [("", *(f"$i = {i}$" for i in range(1, len(run.y) + 1)))]
    for t, weights in enumerate(run.weights[:-1][:_WEIGHTS_SHOWN], 1):
        lines.append((f"$t = {t}$", *(f"${fraction(weight)}$" for weight in weights)))
    header, *rows = lines if len(run.y) <= ACROSS else zip(*lines, strict=True)
    return Table(header, rows)


def _outcome(run: Boosting) -> str:
    last = run.rounds[-1]
    if not last.error:
        return f"**{run.stopped}**"
    vote = " + ".join(rf"{decimal(alpha)}\, h_{{{t}}}(x)" for t, alpha in enumerate(run.alphas, 1))
    text = rf"The final classifier is $$H(x) = \operatorname{{sign}}\left({vote}\right).$$"
    if run.rounds_to_zero:
        return (
            f"{text} **The training error first reaches zero after {counted(run.rounds_to_zero, 'round')}.**"
        )
    return f"{text} {run.stopped} **The training error is then ${fraction(last.training_error)}$.**"


def fewest(run: Boosting) -> Answer:
    title, needed = "Could fewer rounds do?", run.rounds_to_zero
    if not needed:
        return Answer(title, (Prose("These rounds do not bring the training error to zero."),))
    text = " ".join([_tie_breaks(run), *_exhaustion(run, needed)])
    return Answer(title, (Prose(text),), {"rounds_to_zero": needed})


def _tie_breaks(run: Boosting) -> str:
    if all(round.ties == 1 for round in run.rounds):
        return "No two stumps tie for the least error in any round, so this run is the only one."
    try:
        runs = every_tie_break(run.X, run.y, EXACT_ROUNDS)
    except InputError:
        return "There are too many ways of breaking ties to try them all."
    ways = f"the {len(runs)} ways of breaking"
    lengths = sorted({each.rounds_to_zero or EXACT_ROUNDS + 1 for each in runs})
    if len({tuple(each.errors) for each in runs}) == 1 and lengths[-1] <= EXACT_ROUNDS:
        return (
            f"Ties do not matter: each of {ways} them gives these errors and {counted(lengths[0], 'round')}."
        )
    told = listed((str(n) if n <= EXACT_ROUNDS else f"more than {EXACT_ROUNDS}" for n in lengths), "or")
    return f"With {ways} ties, the number of rounds is {told}."


def _exhaustion(run: Boosting, needed: int) -> Iterator[str]:
    if needed == 1:
        yield "One round is the least possible."
        return
    size = min(needed - 1, _LARGEST_VOTE)
    try:
        vote = best_vote(run.X, run.y, size)
    except InputError:
        yield "There are too many stumps to try every shorter vote."
        return
    yield f"Stumps can label these points in {vote.stumps_tried} ways."
    if size > 1:
        yield f"In a vote of at most {size}, either one stump outweighs the rest and decides alone,"
        yield "or the vote does no better than with equal weights."
        yield f"That leaves {vote.votes_tried} votes to try, a tie counting as a mistake."
    if vote.mistakes:
        yield f"The best still makes {counted(vote.mistakes, 'mistake')},"
        yield f"so **no fewer than {size + 1} rounds can do**, whatever the weights."
    else:
        stumps = listed(f"({_stump(stump, run)})" for stump in vote.stumps)
        yield f"**A vote of {counted(len(vote.stumps), 'stump')} gets every example right**: {stumps}."
        yield "AdaBoost, being greedy, does not find it."


def _stump(stump: Stump, run: Boosting) -> str:
    if stump.feature is None:
        return f"always ${stump.sign:+d}$"
    feature = f"x[{stump.feature + 1}]" if run.X.shape[1] > 1 else "x"
    return f"$+1$ if ${feature} {'>' if stump.sign > 0 else '<'} {literal(stump.threshold)}$, else $-1$"
