"""A last look at a claim that held at every sampled point, in the places that sampling seldom reaches.

A strict inequality fails at one point only, and a solver finds one root of several. Such points are
mostly made of zeros, ties and the numbers that the formulas name, so all entries are drawn from those.
"""

from collections.abc import Sequence
from contextlib import suppress
from random import Random

from gmpy2 import mpq

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import Infeasible, Meter, Value
from derive.evaluator.comparing import Violation
from derive.evaluator.draws import Style
from derive.evaluator.points import Entry, Point
from derive.evaluator.searching import Search
from derive.evaluator.solving import is_sound, unmet
from derive.evaluator.tables import World
from derive.evaluator.worlds import Scale, size_sets
from derive.notation.syntax import Number
from derive.notation.trees import walk

_PLAIN = (0, 0, 1, 1, -1, 2, mpq(1, 2), mpq(1, 4))
_SCALES = (Scale.LEAST, *[Scale.SMALL] * 5, Scale.FAR)
_POINTS = 300
_WORK = 60_000


def violation_at_landmarks(search: Search) -> Violation | None:
    sampler = search.sampler
    if search.claim.rough or any(variable.opaque for variable in sampler.layout.variables):
        return None
    named, random, spent = _named_numbers(search), Random(0), 0
    for seed in range(_POINTS):
        scale, meter = _SCALES[seed % len(_SCALES)], Meter(_WORK // 10)
        for sizes in size_sets(sampler.sizes, scale, seed % 49, sampler.size_facts)[:1]:
            with suppress(ArithmeticError, Infeasible, TooMuchWork):
                start = Point(sampler.layout, World(sizes, Style.SIMPLE, seed), meter, {})
                point = start.moved(_values(start, _PLAIN + named * (seed % 2), random))
                if unmet(point, sampler.facts) or not is_sound(point):
                    continue
                if violation := search.violation_at(point) or search.violation_far_out(point):
                    return violation
        if (spent := spent + meter.used) > _WORK:
            break
    return None


def _named_numbers(search: Search) -> tuple[Value, ...]:
    parts = (part for one in (search.claim, *search.sampler.facts) for part in walk(one.relation))
    numbers = dict.fromkeys(mpq(part.value) for part in parts if isinstance(part, Number))
    return tuple(sign * (int(n) if n.denominator == 1 else n) for n in numbers for sign in (1, -1))


def _values(point: Point, landmarks: Sequence[Value], random: Random) -> dict[Entry, Value]:
    """A landmark for each entry that may be chosen freely and has one in its declared set.

    For a positive definite matrix, that is the identity.
    """
    values: dict[Entry, Value] = {}
    for variable in point.layout.variables:
        declared, table = variable.declaration, point.env[variable]
        if declared.definition is not None or variable.endless:
            continue
        if declared.domain.positive_definite:
            identity = {(variable, place): int(place[-1] == place[-2]) for place in table.places()}
            values |= random.choice((identity, {}))
        else:
            for place in table.places():
                if admitted := list(filter(table.interval(place).admits, landmarks)):
                    values[variable, place] = random.choice(admitted)
    return values
