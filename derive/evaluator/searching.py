"""The search for a point at which a claim fails."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from random import Random

from gmpy2 import mpq

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import Infeasible, Meter, Value, divide
from derive.evaluator.calculus import Diverges, magnitude
from derive.evaluator.comparing import Claim, Outcome, Violation
from derive.evaluator.compiler import Trait
from derive.evaluator.draws import Style
from derive.evaluator.points import Entry, Point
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
# Solving equations is dear and often fails at extreme sizes, so under such facts the order differs.
WHEN_SOLVING = (BASICS[0], BASICS[0], *BASICS[2:4], (Scale.LEAST, Style.WIDE), BASICS[1], BASICS[5])
# These follow in turn for an inequality, a piecewise claim, or one that is seldom defined.
EXTRAS = (
    (Scale.FALLING, Style.UNIT),
    (Scale.FAR, Style.PLAIN),
    (Scale.SMALL, Style.HUGE),  # twice, for both signs
    (Scale.SMALL, Style.HUGE),
    (Scale.SMALL, Style.PLAIN),
    (Scale.SMALL, Style.WIDE),
    (Scale.SMALL, Style.EDGE),
    (Scale.LEAST, Style.WIDE),
    (Scale.SMALL, Style.SIMPLE),
    (Scale.SMALL, Style.WIDE),
)
POINT_WORK = 300_000  # for one point
LARGE_WORK = 20_000  # for one point at large sizes, once the claim has held at another
EFFORTS = (150_000, 25_000, 2_500)  # for solving the facts at one point
INSTANCES_WORK = 2_000  # at one point; past it, further values of the free indices are passed over
ENOUGH = 15_000  # in all, once two points have held
HOPELESS = 350_000  # in all
EXTRA_WORK = 5_000  # for the extras, and again for climbing


def effort_at(seed: int, held: int = 0) -> int:
    """Most goes to the first point, but not so much that smaller sizes are never reached."""
    return EFFORTS[0 if seed == 0 else 1 if seed == 1 or not held else 2]


def _nudged(point: Point, entry: Entry, turn: int, random: Random) -> Point:
    factor = 1 + mpq(random.choice((-1, 1)), 2 ** random.randint(1, 2 + turn // 6))
    trial = point.moved({entry: point[entry] * factor})
    if turn % 4 and trial.admits([entry]):
        return trial
    return redrawn(point, entry, random.choice((Style.PLAIN, Style.WIDE)), random)


class Search:
    def __init__(self, claim: Claim, facts: Group) -> None:
        self.claim = claim
        self.sampler = Sampler(claim.variables, claim.sizes, facts)
        equations = tuple(fact for fact in facts if fact.sign == "=" or not fact.unknowns)
        self.loose = (
            Sampler(claim.variables, self.sampler.sizes, equations)
            if equations != facts and claim.sign == "="
            else None
        )
        self.held = 0  # points at which the claim was defined, and held
        self.sampled = self.tied = self.doubts = self.spent = 0
        self.too_large = self.diverges = False
        self.witness: Violation | None = None  # the first place at which it held
        self.closest: tuple[Value, Point, Instance] | None = None

    @property
    def work(self) -> int:
        return self.spent + self.sampler.work + (self.loose.work if self.loose else 0)

    def run(self) -> Violation | None:
        for seed, (scale, style) in self._schedule():
            limit = {Scale.LARGE: LARGE_WORK, Scale.FAR: INSTANCES_WORK}.get(scale, POINT_WORK)
            limit = min(limit, LARGE_WORK) if self.claim.rough and self.held else limit
            style = Style.PLAIN if self.claim.rough else style
            if self.held == 1 and self.work > ENOUGH and scale is Scale.FALLING:
                continue
            effort = effort_at(seed, self.held)
            if (
                self.held
                and self.loose
                and self._settled_by(self.loose.draw(scale, style, seed, Meter(limit), effort))
            ):
                continue
            point = self.sampler.draw(scale, style, seed, Meter(limit), effort)
            if point and (violation := self.violation_at(point)):
                return violation
        return self._climb() if self.closest else None

    def _settled_by(self, point: Point | None) -> bool:
        """An equation that holds where only the equations are met saves meeting the inequalities."""
        held, doubts = self.held, self.doubts
        failed = point and self.violation_at(point, self.loose)
        self.doubts, doubted = doubts, self.doubts > doubts
        return not failed and not doubted and (self.held > held or held > 2)

    def _schedule(self) -> Iterator[tuple[int, tuple[Scale, Style]]]:
        claim = self.claim
        if not claim.variables and not claim.sizes:
            yield 0, BASICS[0]
            return
        for seed, kind in enumerate(WHEN_SOLVING if self.sampler.solves else BASICS):
            if self._goes_on():
                yield seed, kind
        rounds = 5 if claim.sign != "=" else 2 if Trait.PIECEWISE in claim.reads or self.sampler.solves else 0
        start = self.work
        for turn in range(1 if claim.rough else 5 * len(EXTRAS)):
            searched = turn >= rounds * len(EXTRAS) or self.work - start > EXTRA_WORK // (
                1 + 2 * (claim.sign == "=")
            )
            if not self._goes_on() or (searched and self.held >= 3):
                return
            yield len(EXTRAS) + turn, EXTRAS[turn % len(EXTRAS)]

    def _goes_on(self) -> bool:
        return self.work < (ENOUGH if self.held >= 2 else HOPELESS // 10 if self.held else HOPELESS)

    def violation_at(self, point: Point, sampler: Sampler | None = None) -> Violation | None:
        self.sampled += 1
        outcomes: Counter[Outcome] = Counter()
        claim = self.claim.by_entry if self.held and point.world.style is Style.PLAIN else self.claim
        try:
            for instance in claim.scattered(point.env, self._terms(point)):
                outcome, violation = self._try_instance(claim, point, instance, sampler or self.sampler)
                if violation:
                    return violation
                outcomes[outcome] += 1
                enough = outcomes[Outcome.HOLDS] > 1 and point.meter.used > self._allowance(point)
                if enough or outcome is Outcome.FAILS or outcomes[Outcome.UNCLEAR] > 2:
                    break
        except TooMuchWork:
            self.too_large = True
        except (ArithmeticError, Infeasible):
            pass
        finally:
            self.spent += point.meter.used + 100
        self.held += Outcome.HOLDS in outcomes
        self.tied += Outcome.TIED in outcomes
        return None

    def violation_far_out(self, point: Point) -> Violation | None:
        """At terms of a sequence that are well past those that are usually tried."""
        for instance in self.claim.far_instances(point.env):
            if violation := self._try_instance(self.claim, point, instance, self.sampler)[1]:
                return violation
        return None

    def _allowance(self, point: Point) -> int:
        """The first point is tried at all values of the free indices unless that is a lot of work."""
        return INSTANCES_WORK * 10 if not self.held else INSTANCES_WORK if point.world.seed == 1 else 400

    def _terms(self, point: Point) -> int:
        """How many terms of a sequence are tried."""
        return 5 if self.claim.variables and point.world.style is not Style.WIDE else 40

    def _try_instance(
        self, claim: Claim, point: Point, instance: Instance, sampler: Sampler
    ) -> tuple[Outcome, Violation | None]:
        try:
            left, right = claim.sides(point.env | instance)
            excess = claim.excess(left, right)
            if claim.sign != "=" and claim is self.claim:
                self._note_margin(
                    divide(excess, min(magnitude(left), magnitude(right)) or 1), point, instance
                )
            elif excess == 0:
                self.witness = self.witness or Violation(point, instance, left, right)
                return Outcome.HOLDS, None
            point.meter.limit = max(point.meter.limit, POINT_WORK * (excess > 0))
            outcome = claim.judge(point, instance, excess, sampler)
        except ArithmeticError as error:
            self.diverges |= isinstance(error, Diverges) and sampler.vouches_for(point)
            return Outcome.UNDEFINED, None
        if outcome is Outcome.FAILS and sampler.vouches_for(point):
            return outcome, Violation(point, instance, left, right)
        self.doubts += outcome in (Outcome.FAILS, Outcome.UNCLEAR) and point.world.seed == 0
        return outcome, None

    def _note_margin(self, margin: Value, point: Point, instance: Instance) -> None:
        if (
            margin < -1e-30
            and point.meter.used < EXTRA_WORK
            and (not self.closest or margin > self.closest[0])
        ):
            self.closest = margin, point, instance

    def _climb(self) -> Violation | None:
        """From where an inequality came closest to failing, change one entry at a time to come closer."""
        assert self.closest
        random, meter, stalled = Random(0), Meter(EXTRA_WORK), 0
        _, point, instance = self.closest
        point = Point(point.layout, point.world, meter, point.chosen)
        with suppress(TooMuchWork, Infeasible):
            entries = point.entries_read(lambda env: self.claim.sides(env | instance))
            for turn in range(50 if entries else 0):
                best, stalled = self.closest, stalled + 1
                with suppress(ArithmeticError):
                    trial = _nudged(point, random.choice(entries), turn, random)
                    settled = settle(trial, self.sampler.facts) if self.sampler.facts else trial
                    if settled and self.claim.applies(settled.env | instance):
                        if violation := self._try_instance(self.claim, settled, instance, self.sampler)[1]:
                            return violation
                        point, stalled = (point, stalled) if self.closest is best else (settled, 0)
                if stalled > 10 + len(entries):
                    break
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
                point = self.sampler.at(World(chosen, Style.SIMPLE, seed), Meter(LARGE_WORK), EFFORTS[2])
                if point and self._meets_size_facts(point) and (simpler := self.violation_at(point)):
                    return simpler
        return violation

    def _meets_size_facts(self, point: Point) -> bool:
        env, facts = point.env, self.sampler.size_facts
        return all(fact.is_met(env | instance) for fact in facts for instance in fact.instances(env))
