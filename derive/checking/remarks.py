"""Telling a claim from mathematics that is only mentioned."""

import re

from derive.checking import prose
from derive.checking.links import Link
from derive.checking.prose import Mood
from derive.notation.context import Context

_PLAIN = re.compile(r"[A-Za-z]'*(?: ?[-+] ?\d+)?|[-+]?[\d.]+|\\infty")
_FIGURE = re.compile(r"[-+]?[\d./]+|[a-z]")
_CONDITION_FOLLOWS = re.compile(r"(?:\$|\\\))\s+(?:if|when|iff|otherwise|unless|only)\b")
_IS_WORKED_OUT = re.compile(r"\\(?:sum|prod|frac|log|ln|exp)|\^")
_AT_THE_START = re.compile(r"\^(?:0|\{\(?0\)?\})")
_NAMES_IT = re.compile(
    r"\b(?:equation|condition|problem|relation|formula|recall(?: that)?)\W*$", re.IGNORECASE
)
_OPERATES = re.compile(r"[-+^]|\\(?:sum|prod|frac|partial|nabla|sqrt|log|ln)")


def mood_of(link: Link, lead: str, *, gives_a_parameter: bool = False) -> Mood:
    """What the sentence does with the link's chain, given the words before that chain."""
    if prose.mood(link.formula.before, slight=False) == Mood.POSED:
        return Mood.POSED
    if link.statement.arrow:
        return Mood.CLAIMED
    if link.first and _AT_THE_START.search(link.left.latex) and gives_a_parameter:
        return Mood.STARTED
    slight = not link.formula.display and not _IS_WORKED_OUT.search(link.latex)
    mood = prose.mood(lead, slight=slight)
    if (mood == Mood.SUPPOSED and gives_a_parameter and not slight) or (
        mood == Mood.STARTED and "sum" in link.latex
    ):
        return Mood.CLAIMED
    if mood == Mood.CLAIMED and (_names_a_case(link) or _has_a_condition_after_it(link)):
        mood = Mood.SUPPOSED
    return Mood.CLAIMED if mood == Mood.SUPPOSED and link.before_arrow else mood


def recalls(link: Link) -> bool:
    """Whether the link is only named within a sentence, as in "the equation $Cv = λv$"."""
    in_a_sentence = not link.formula.display and bool(prose.last_sentence(link.lead))
    return (
        in_a_sentence
        and link.first
        and link.last
        and not link.before_arrow
        and bool(_NAMES_IT.search(link.lead))
    )


def is_a_case(link: Link) -> bool:
    """Whether the link only names a case, and so defines nothing even if its symbol is fresh."""
    return _has_a_condition_after_it(link) or (_names_a_case(link) and not prose.defines(link.lead))


def _has_a_condition_after_it(link: Link) -> bool:
    return not link.formula.display and bool(_CONDITION_FOLLOWS.match(link.formula.after))


def _names_a_case(link: Link) -> bool:
    """As in "points with the label $y_i = 0$", where no word draws a conclusion."""
    if link.formula.display or not (link.first and link.last and _FIGURE.fullmatch(link.right.latex)):
        return False
    in_a_sentence = bool(prose.last_sentence(link.lead)) and not prose.concludes(link.lead)
    of_a_symbol = re.search("[A-Za-z]", link.left.latex) and not _OPERATES.search(link.left.latex)
    return in_a_sentence and bool(of_a_symbol)


def gives_a_size(link: Link, context: Context) -> bool:
    """K = 2 in a sentence, or 1 ≤ k ≤ K anywhere."""
    sides = [side.latex for side in link.statement.sides[:4]]
    if (
        link.statement.arrow
        or link.passage.resumes
        or link.before_arrow
        or not all(map(_PLAIN.fullmatch, sides))
    ):
        return False
    letters = {letter for side in sides for letter in re.findall(r"(?<!\\)\b[A-Za-z]\b", side)}
    if not letters or any(context.lookup(letter, 0) for letter in letters):
        return False
    defines = prose.defines(link.lead) and letters.isdisjoint(context.sizes)
    return any(map(context.index, letters)) or not (link.formula.display or defines)
