"""What the words before a formula say of it. They can make it no step, but never make it true."""

import re
from enum import Enum


class Mood(Enum):
    CLAIMED = "is claimed"
    POSED = "poses a problem"
    SUPPOSED = "is a supposition"
    STARTED = "gives a starting value"
    DENIED = "is said to be false"


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_MARKUP = re.compile(r"\$[^$]*\$|\\(?:begin|end|label|ref|eqref|cite)\{[^{}]*\}|\\[A-Za-z]+|[\\{}*_~#>]")
_SENTENCE_END = re.compile(
    r"(?<!\b[a-z])[.!?](?=\s)|\n\s*\n(?=\s*\S)|\b(?:solution|answer|proof)\s*[:.]", re.I
)
_POSES = _words(
    r"(?:^[\W\d]*(?:\w\)|[^()]{0,16}[])])?\W*|, |(?<!we )\b(?:hence|then|now|please) )"
    r"(?:(?:show|prove|verify|disprove|decide)\b.*\b(?:that|whether|following)|explain why|is it true)\b"
    r"|\b(?:want|need|wish|asked|have|aim|goal is|remains|going) to (?:show|prove)\b"
    r"|\b(?:will|must|shall) (?:now )?(?:show|prove)\b"
)
_DENIES = _words(r"\b(?:not true|is false|is wrong|not the case|not follow|not imply|not have|cannot say)\b")
_SUPPOSES = _words(
    r"\b(?:(?:suppos|assum)(?:e|ing)(?: that)?|if|iff|when(?:ever)?|unless|until|whether|provided(?: that)?"
    r"|subject to|s\.t\.|such that)(?:[\s,:]|§|\band\b|\bor\b)*$"
)
_MAY_SUPPOSE = _words(
    r"\b(?:for(?: all| each| every| any| some)?|with|at|given|let|take|taking|choose|e\.g\.|say"
    r"|(?:constraint|condition|case)s?(?: that| where| of)?)(?:\s|§\s*(?:,|and\b|or\b))*$"
)
_STARTS = _words(r"\binitiali[sz]|\bstart(?:ing)? (?:with|from|at) *$|\b(?:initial|starting) (?:value|guess)")
_CONCLUDES = _words(
    r"\b(?:so|thus|hence|therefore|then|gives?|giving|gets?|obtain|yields?|yielding|finds?|have|leads?|impl(?:y|ies)"
    r"|solv\w+|rearrang\w+|multipl(?:y|ying)|divid\w+|follows|answer|result|is)\b"
)
_SETS_TO_ZERO = _words(
    r"\b(?:set|setting|equat\w+|put|putting|equals?|let|letting|make|making)\b.{0,120}?(?:\bzero\b|\b0\b)"
    r"|\bzero (?:when|if|at|for)\b|\bvanish|\bstationar|first.order condition"
)
_DEFINES = _words(
    r"\b(?:let|letting|define[sd]?|defining|where|denot\w+|writ(?:e|ing)|with|recall)\b[^.]{0,40}$"
)


def _without_markup(match: re.Match[str]) -> str:
    if not match[0].startswith("$"):
        return " "
    return " § . " if match[0].rstrip("$ ").endswith(".") else " § "


def last_sentence(prose: str) -> str:
    """The words of the sentence in progress, with § for each formula."""
    words = _MARKUP.sub(_without_markup, prose)
    return " ".join(_SENTENCE_END.split(words)[-1].split())


def mood(prose: str, *, slight: bool) -> Mood:
    """Before a `slight` formula, such as $y_i = 0$, words like "for" and "with" are enough to suppose it."""
    sentence = last_sentence(prose)
    if _DENIES.search(sentence):
        return Mood.DENIED
    if _POSES.search(sentence):
        return Mood.POSED
    if _STARTS.search(sentence):
        return Mood.STARTED
    supposes = _SUPPOSES.search(sentence) or (slight and _MAY_SUPPOSE.search(sentence))
    if supposes and not sets_to_zero(prose[-60:]):
        return Mood.SUPPOSED
    return Mood.CLAIMED


def concludes(prose: str) -> bool:
    return bool(_CONCLUDES.search(last_sentence(prose)))


def defines(prose: str) -> bool:
    return bool(_DEFINES.search(last_sentence(prose)))


def sets_to_zero(prose: str) -> bool:
    return bool(_SETS_TO_ZERO.search(" ".join(prose.split())))


def names_a_responsibility(prose: str) -> bool:
    return bool(re.search("responsibilit|posterior", last_sentence(prose), re.IGNORECASE))


def introduces_a_lagrangian(prose: str) -> bool:
    return "lagrang" in last_sentence(prose).lower()
