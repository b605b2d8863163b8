"""Choosing sizes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from random import Random

from derive.errors import TooMuchWork
from derive.evaluator.arithmetic import Meter, whole
from derive.evaluator.statements import Statement
from derive.evaluator.tables import MEMO, METER, Env, Shifts
from derive.notation.syntax import Size

Sizes = tuple[tuple[str, int], ...]
# Counts of samples come first, so that they are usually the largest, and dimensions last, as they cost most.
_RANKS = dict.fromkeys("NnM", -1) | dict.fromkeys("Ddm", 1) | dict.fromkeys("qr", 2)


class Scale(IntEnum):
    FALLING = 0  # all different, and above 1
    RISING = 1  # the same, in the other order
    LARGE = 2  # all different, and above 6
    LEAST = 3
    SMALL = 4  # from the least to 3, with ties
    FAR = 5  # one of them much larger than the rest


def in_order(sizes: Sequence[Size]) -> tuple[Size, ...]:
    """One for each name, with the greatest `least`."""
    by_name = {size.name: size for size in sorted(sizes, key=lambda size: size.least)}
    return tuple(sorted(by_name.values(), key=lambda size: (_RANKS.get(size.name, 0), size.name)))


@lru_cache(maxsize=4096)
def size_sets(
    sizes: tuple[Size, ...], scale: Scale, seed: int, facts: tuple[Statement, ...]
) -> tuple[Sizes, ...]:
    """A few different sets of sizes at this scale that meet facts about sizes, the most fitting first."""
    return tuple(islice(_size_sets(sizes, scale, seed, facts), 3))


def _size_sets(sizes: Sequence[Size], scale: Scale, seed: int, facts: Sequence[Statement]) -> Iterator[Sizes]:
    seen = set()
    for values in _candidates(sizes, scale, seed):
        chosen = {"#" + size.name: max(size.least, n) for size, n in zip(sizes, values, strict=True)}
        if facts and not _adjust(chosen, facts, sizes):
            continue
        if (found := tuple((size.name, chosen["#" + size.name]) for size in sizes)) not in seen:
            seen.add(found)
            yield found


def _candidates(sizes: Sequence[Size], scale: Scale, seed: int) -> Iterator[list[int]]:
    count = len(sizes)
    low = 7 if scale is Scale.LARGE else 2
    if scale <= Scale.LARGE:
        values = list(range(low, low + count))
        values[-1:] = [value + (low == 2 and scale is Scale.FALLING) for value in values[-1:]]
        yield values if scale is Scale.RISING else values[::-1]
    elif scale is Scale.LEAST:
        yield [0] * count
    random = Random(seed)
    for attempt in range(60 if count else 1):
        reach = attempt // 6
        if scale <= Scale.LARGE:
            values = random.sample(range(low, low + count + 1 + reach**2), count)
            yield sorted(values, reverse=True) if attempt == 0 else values
        elif scale is Scale.FAR:
            far = (12, 10**6, 40, 5, 1000)[(seed // 10 + attempt) % 5]
            yield random.sample([far] + [random.randint(1, 3 + reach) for _ in sizes[1:]], count)
        else:
            yield [random.randint(0 if attempt % 2 else 1, (scale - 1) + reach) for _ in sizes]


def _adjust(chosen: dict[str, int], facts: Sequence[Statement], sizes: Sequence[Size]) -> bool:
    """Give a size the value that an equation sets for it, and say whether all the facts are then met."""

    def scope() -> Env:
        env: Env = {METER: Meter(2000), MEMO: {}, **chosen}
        env |= {variable: Shifts(variable, env) for fact in facts for variable in fact.variables}
        return env

    with suppress(ArithmeticError, TooMuchWork):
        for fact in facts:
            relation = fact.relation
            for target, value in ((relation.left, fact.right), (relation.right, fact.left)):
                if fact.sign == "=" and isinstance(target, Size) and not fact.spans and not fact.where:
                    chosen["#" + target.name] = whole(value(scope()))
                    break
        env = scope()
        met = all(fact.is_met(env | instance) for fact in facts for instance in fact.instances(env))
        return met and all(chosen["#" + size.name] >= size.least for size in sizes)
    return False
