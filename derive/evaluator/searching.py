"""The search for a point at which a claim fails."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from random import Random

from gmpy2 import mpq

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import Meter, Value, divide
from derive.evaluator.calculus import magnitude
from derive.evaluator.comparing import Claim, Outcome, Violation
from derive.evaluator.compiler import Trait
from derive.evaluator.draws import Style
from derive.evaluator.points import Point
from derive.evaluator.sampling import Group, Sampler
from derive.evaluator.solving import redrawn, settle
from derive.evaluator.statements import Instance
from derive.evaluator.tables import World
from derive.evaluator.worlds import Scale

# Every claim is tried at these, in this order. A seed is a place in the list.
BASICS = (
    (Scale.FALLING, Style.PLAIN),
    (Scale.RISING, Style.PLAIN),
    (Scale.LEAST, Style.PLAIN),
    (Scale.SMALL, Style.EDGE),
    (Scale.SMALL, Style.WIDE),
    (Scale.LARGE, Style.PLAIN),
)
# These follow in turn for an inequality, a piecewise claim, or one that is seldom defined.
EXTRAS = (
    (Scale.FALLING, Style.UNIT),
    (Scale.SMALL, Style.PLAIN),
    (Scale.SMALL, Style.WIDE),
    (Scale.LEAST, Style.WIDE),
    (Scale.SMALL, Style.EDGE),
    (Scale.FAR, Style.PLAIN),
    (Scale.SMALL, Style.SIMPLE),
    (Scale.SMALL, Style.WIDE),
)
POINT_WORK = 500_000  # for one point
LARGE_WORK = 40_000  # for one point at large sizes
TOTAL_WORK = 300_000  # after this, two points that held are enough
EXTRA_WORK = 12_000  # for the extras, once enough points have held
INSTANCES = 36  # a claim with more than these at one point is tried at the first, the last and others between


class Search:
    def __init__(self, claim: Claim, facts: Group) -> None:
        self.claim = claim
        self.sampler = Sampler(claim.variables, claim.sizes, facts)
        self.held = 0  # points at which the claim was defined, and held
        self.sampled = self.tied = self.doubts = self.spent = 0
        self.too_large = False
        self.closest: tuple[Value, Point, Instance] | None = None

    @property
    def work(self) -> int:
        return self.spent + self.sampler.work

    def run(self) -> Violation | None:
        for seed, (scale, style) in self._schedule():
            large = scale in (Scale.LARGE, Scale.FAR) and self.held
            meter = Meter((LARGE_WORK if scale is Scale.LARGE else 3000) if large else POINT_WORK)
            point = self.sampler.draw(scale, Style.PLAIN if self.claim.rough else style, seed, meter)
            if point and (violation := self._try(point)):
                return violation
        return self._climb() if self.closest else None

    def _schedule(self) -> Iterator[tuple[int, tuple[Scale, Style]]]:
        claim = self.claim
        if not claim.variables and not claim.sizes:
            yield 0, BASICS[0]
            return
        for seed, kind in enumerate(BASICS):
            if self.work < TOTAL_WORK * (1 if self.held >= 2 else 4):
                yield seed, kind
        solved = any(fact not in self.sampler.layout.kept for fact in self.sampler.facts)
        rounds = 8 if claim.sign != "=" else 3 if Trait.PIECEWISE in claim.reads or solved else 0
        start = self.work
        for turn in range(8 * len(EXTRAS)):
            if self.held >= 4 and (turn >= rounds * len(EXTRAS) or self.work - start > EXTRA_WORK):
                return
            if self.work > TOTAL_WORK * (1 if self.held else 4) or (claim.rough and turn > 3):
                return
            yield len(BASICS) + turn, EXTRAS[turn % len(EXTRAS)]

    def _try(self, point: Point) -> Violation | None:
        self.sampled += 1
        outcomes = set()
        try:
            for instance in self._instances(point):
                outcome, violation = self._try_instance(point, instance)
                if violation:
                    return violation
                outcomes.add(outcome)
        except TooMuchWork:
            self.too_large = True
        except ArithmeticError:
            pass
        finally:
            self.spent += point.meter.used + 30
        self.held += Outcome.HOLDS in outcomes
        self.tied += Outcome.TIED in outcomes
        return None

    def _instances(self, point: Point) -> Sequence[Instance]:
        far = point.world.style is Style.WIDE
        instances = self.claim.instances(point.env, terms=(40 if far else 5) if self.claim.variables else 40)
        if len(instances) <= INSTANCES:
            return instances
        count = 7 if min((n for _, n in point.world.sizes), default=0) > 6 else INSTANCES
        return [instances[(len(instances) - 1) * place // count] for place in (0, count, *range(1, count))]

    def _try_instance(self, point: Point, instance: Instance) -> tuple[Outcome, Violation | None]:
        claim = self.claim
        try:
            left, right = claim.sides(point.env | instance)
            excess = claim.excess(left, right)
            if claim.sign != "=":
                self._note_margin(divide(excess, magnitude(left) + magnitude(right) or 1), point, instance)
            elif excess == 0:
                return Outcome.HOLDS, None
            point.meter.limit += POINT_WORK * (excess > 0)
            outcome = claim.judge(point, instance, excess, self.sampler)
        except ArithmeticError:
            return Outcome.UNCLEAR, None
        if outcome is Outcome.FAILS and self.sampler.allows(point.world.sizes):
            return outcome, Violation(point, instance, left, right)
        self.doubts += outcome is not Outcome.HOLDS and point.world.seed < 2 and excess > 0
        return outcome, None

    def _note_margin(self, margin: Value, point: Point, instance: Instance) -> None:
        if margin < -1e-30 and point.meter.used < 2000 and (not self.closest or margin > self.closest[0]):
            self.closest = margin, point, instance

    def _climb(self) -> Violation | None:
        """From where an inequality came closest to failing, change one entry at a time to come closer."""
        random, meter = Random(0), Meter(EXTRA_WORK)
        with suppress(TooMuchWork):
            for turn in range(80):
                assert self.closest
                _, point, instance = self.closest
                point = Point(point.layout, point.world, meter, point.chosen)
                entries = point.entries_read(lambda env: self.claim.sides(env | instance))  # noqa: B023
                if not entries:
                    break
                entry = random.choice(entries)
                with suppress(ArithmeticError):
                    factor = 1 + mpq(random.choice((-1, 1)), 2 ** random.randint(1, 2 + turn // 10))
                    trial = point.moved({entry: point[entry] * factor})
                    if turn % 4 == 0 or not trial.admits([entry]):
                        trial = redrawn(point, entry, random.choice((Style.PLAIN, Style.WIDE)), random)
                    settled = settle(trial, self.sampler.facts)
                    if settled and instance in self.claim.instances(settled.env, 40):
                        if violation := self._try_instance(settled, instance)[1]:
                            return violation
        return None

    def shrink(self, violation: Violation) -> Violation:
        """A violation at the smallest sizes and in simple numbers, if a short search finds one."""
        sizes, budget = self.sampler.sizes, self.work + LARGE_WORK
        found = violation.point.world.sizes
        ranges = [range(max(size.least, 1), min(n, 3) + 1) for size, (_, n) in zip(sizes, found, strict=True)]
        smaller = sorted(product(*ranges[:6], *[[n] for _, n in found[6:]]), key=sum)[:16]
        for values in [*smaller, [n for _, n in found]]:
            chosen = tuple(zip([size.name for size in sizes], values, strict=True))
            for seed in range(3 if sizes else 12):
                if self.work > budget:
                    return violation
                point = self.sampler.at(World(chosen, Style.SIMPLE, seed), Meter(LARGE_WORK))
                if point and self._meets_size_facts(point) and (simpler := self._try(point)):
                    return simpler
        return violation

    def _meets_size_facts(self, point: Point) -> bool:
        env, facts = point.env, self.sampler.size_facts
        return all(fact.is_met(env | instance) for fact in facts for instance in fact.instances(env))
