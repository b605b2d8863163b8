"""Which of several tests gains the most information about the label."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from random import Random
from typing import Self

from derive.notation import tomlfile
from derive.wording import listed
from derive.writeup import Prose
from numeric.checks import within
from numeric.information import entropy, information_gain
from reports.kinds import settings
from reports.kinds.numerals import decimal
from reports.kinds.task import Answer, Given, Sections, Surroundings, Task
from reports.render.blocks import Table
from reports.render.prose import as_markdown

_PLACES = 6
_TIE = 1e-12
_CLEAR_LEAD = 0.005  # in bits, between any two drawn tests
_NARROW = 0.02  # a lead below this share of the gain


@dataclass(frozen=True)
class Information(Task):
    KEYS = ("tests", "classes", "vary")

    names: tuple[str, ...]
    splits: tuple[settings.Rows, ...]  # for each test, each branch's count of each class
    classes: tuple[str, ...]
    vary: tuple[tuple[str, settings.Span], ...]

    @classmethod
    def read(cls, table: tomlfile.Table, surroundings: Surroundings) -> Self:
        tests, example = table.table("tests"), "[[5, 15], [38, 15]]"
        if not tests.values:
            raise table.error(
                "tests", "there is no test.", f'Give each its branches: tests = {{ "Test 1" = {example} }}.'
            )
        splits = tuple(settings.rows(tests, name, example) for name in tests.values)
        for name, split in zip(tests.values, splits, strict=True):
            whole = all(type(n) is int and n >= 0 for branch in split for n in branch)
            if not whole or not all(map(sum, split)):
                raise tests.error(
                    name, "these are not counts.", "Give whole numbers from 0, and no empty branch."
                )
            if _totals(split) != _totals(splits[0]):
                cause = (
                    f"its branches add up to {_totals(split)}, but the first test's to {_totals(splits[0])}."
                )
                raise tests.error(name, cause, "Every test must split the same examples.")
        size = len(splits[0][0])
        classes = table.texts("classes") or (
            ("$+$", "$-$") if size == 2 else tuple(f"class {c + 1}" for c in range(size))
        )
        if len(classes) != size:
            raise table.error("classes", f"each branch counts {size} classes.", "Give each one name.")
        return cls(tuple(tests.values), splits, classes, settings.spans(table, {"counts": (1, 10**6)}))

    @cached_property
    def given(self) -> Given:
        totals = _totals(self.splits[0])
        values = {"counts": self._counts(totals), "examples": f"${sum(totals)}$"}
        rows = [
            (name * (place == 1), str(place), *(f"${n}$" for n in branch))
            for name, split in zip(self.names, self.splits, strict=True)
            for place, branch in enumerate(split, 1)
        ]
        statement = (
            "A node of a decision tree holds the labels <<counts>>."
            " Find the information gain of each test below."
        )
        return Given(statement, values, (Table(("", "Branch", *self.classes), rows),))

    def _counts(self, counts: list[float]) -> str:
        if self.classes == ("$+$", "$-$"):
            return f"$[{counts[0]}{{+}}, {counts[1]}{{-}}]$"
        return "[" + ", ".join(f"{n} {name}" for n, name in zip(counts, self.classes, strict=True)) + "]"

    @property
    def varies(self) -> bool:
        return bool(self.vary)

    def drawn(self, random: Random) -> Self | None:
        """A draw serves if no branch is empty, and the gains are clearly apart from each other and from 0."""
        totals = [random.randint(*dict(self.vary)["counts"]) for _ in self.classes]

        def shared(total: int, branches: int) -> list[int]:
            cuts = sorted(random.randint(0, total) for _ in range(branches - 1))
            return [b - a for a, b in pairwise([0, *cuts, total])]

        splits = tuple(
            tuple(zip(*(shared(total, len(split)) for total in totals), strict=True)) for split in self.splits
        )
        gains = sorted([0, *map(information_gain, splits)])
        apart = all(b - a >= _CLEAR_LEAD for a, b in pairwise(gains))
        return (
            replace(self, splits=splits)
            if apart and all(sum(branch) for split in splits for branch in split)
            else None
        )

    def sections(self) -> Sections:
        return {"gain": self._gain}

    def _gain(self) -> Answer:
        totals = _totals(self.splits[0])
        n, before = sum(totals), entropy(totals)
        gains = [information_gain(split) for split in self.splits]
        terms = " ".join(rf"- \frac{{{c}}}{{{n}}} \log_2 \frac{{{c}}}{{{n}}}" for c in totals if c)
        text = [
            "Before any test, the entropy of the labels, in bits,"
            f" is $$H{_arguments(totals)} = {terms} = {decimal(before, _PLACES)}.$$"
            " A test gains this, less the entropies of its branches,"
            " each weighted by its share of the examples."
        ]
        for name, split, gain in zip(self.names, self.splits, gains, strict=True):
            shares = [rf"- \frac{{{sum(branch)}}}{{{n}}}" for branch in split]
            symbolic = " ".join(
                f"{share} H{_arguments(branch)}" for share, branch in zip(shares, split, strict=True)
            )
            numeric = " ".join(
                rf"{share} \cdot {decimal(entropy(branch), _PLACES)}"
                for share, branch in zip(shares, split, strict=True)
            )
            text.append(
                f"{as_markdown(name)} gains $$H{_arguments(totals)} {symbolic} ="
                f" {decimal(before, _PLACES)} {numeric} = {decimal(gain, _PLACES)}.$$"
            )
        drops = [before - sum(sum(branch) / n * entropy(branch) for branch in split) for split in self.splits]
        check = within(
            "The fall in entropy equals the mutual information",
            (abs(a - b) for a, b in zip(drops, gains, strict=True)),
            "these counts",
        )
        best = [place for place, gain in enumerate(gains, 1) if gain >= max(gains) - _TIE]
        blocks = tuple(map(Prose, [*text, *[self._winner(gains, best)] * (len(gains) > 1)]))
        return Answer(
            "Information gain", blocks, {"entropy": before, "gains": gains, "best": best}, checks=(check,)
        )

    def _winner(self, gains: list[float], best: list[int]) -> str:
        names = listed(as_markdown(self.names[place - 1]) for place in best)
        if len(best) > 1:
            return f"**{names} tie**, at ${decimal(max(gains), _PLACES)}$ bits."
        first, second, *_ = *sorted(gains, reverse=True), 0
        margin = ", narrowly" * (first - second < _NARROW * first)
        most = "more" if len(gains) == 2 else "the most"
        return (
            f"**{names} gains {most} information**{margin}:"
            f" ${decimal(first, _PLACES)}$ bits against ${decimal(second, _PLACES)}$."
        )


def _totals(split: settings.Rows) -> list[float]:
    return [sum(column) for column in zip(*split, strict=True)]


def _arguments(counts: list[float] | settings.Vector) -> str:
    return f"({', '.join(map(str, counts))})"


KIND = Information
