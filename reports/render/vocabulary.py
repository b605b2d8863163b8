"""All the mathematics that may be typeset: what LaTeX, amsmath and amssymb define, and that only draws.

This is an allow-list. A command that is not here never reaches a TeX engine.
"""

from dataclasses import dataclass
from typing import Literal

Role = Literal[
    "letter", "symbol", "number", "operator", "name", "binary", "relation", "open", "close", "punctuation",
    "space",
]  # fmt: skip


@dataclass(frozen=True)
class Glyph:
    """One mark. Its role decides the space around it, and whether a line may break there."""

    latex: str
    text: str
    role: Role


# Each word is a command's name followed by its character, or a character alone.
_MARKS: dict[Role, str] = {
    "letter": """alphaα betaβ gammaγ deltaδ epsilonϵ varepsilonε zetaζ etaη thetaθ varthetaϑ iotaι kappaκ
        varkappaϰ lambdaλ muμ nuν xiξ piπ varpiϖ rhoρ varrhoϱ sigmaσ varsigmaς tauτ upsilonυ phiϕ varphiφ chiχ
        psiψ omegaω digammaϝ ellℓ imathı jmathȷ partial∂ hbarℏ""",
    "symbol": r"""GammaΓ DeltaΔ ThetaΘ LambdaΛ XiΞ PiΠ SigmaΣ UpsilonΥ PhiΦ PsiΨ OmegaΩ infty∞ nabla∇ top⊤
        bot⊥ intercal⊺ forall∀ exists∃ nexists∄ neg¬ lnot¬ emptyset∅ varnothing∅ prime′ angle∠ triangle△
        square□ Box□ blacksquare■ checkmark✓ dots… ldots… dotsc… cdots⋯ dotsb⋯ vdots⋮ ddots⋱ alephℵ Reℜ Imℑ
        complement∁ backslash\ | vert| Vert‖ |‖ . / ! ? @ %% ## && __ $$""",
    "operator": "sum∑ prod∏ coprod∐ int∫ iint∬ iiint∭ oint∮ bigcup⋃ bigcap⋂ bigoplus⨁ bigotimes⨂ bigvee⋁ "
    "bigwedge⋀",
    "binary": """+ pm± mp∓ times× div÷ cdot⋅ ast∗ star⋆ circ∘ bullet∙ odot⊙ oplus⊕ ominus⊖ otimes⊗ oslash⊘
        cup∪ cap∩ sqcup⊔ setminus∖ wedge∧ land∧ vee∨ lor∨ dagger† ddagger‡ diamond⋄""",
    "relation": """= < > : le≤ leq≤ ge≥ geq≥ leqslant⩽ geqslant⩾ ne≠ neq≠ ll≪ gg≫ nleq≰ ngeq≱ lesssim≲
        gtrsim≳ gtrless≷ lessgtr≶ approx≈ sim∼ simeq≃ cong≅ asymp≍ equiv≡ propto∝ doteq≐ triangleq≜ in∈
        notin∉ ni∋ subset⊂ supset⊃ subseteq⊆ supseteq⊇ subsetneq⊊ prec≺ succ≻ preceq⪯ succeq⪰ perp⟂ mid∣
        nmid∤ parallel∥ models⊨ vdash⊢ to→ rightarrow→ leftarrow← gets← leftrightarrow↔ Rightarrow⇒
        Leftarrow⇐ Leftrightarrow⇔ nRightarrow⇏ longrightarrow⟶ longleftarrow⟵ implies⟹ Longrightarrow⟹
        impliedby⟸ Longleftarrow⟸ iff⟺ Longleftrightarrow⟺ mapsto↦ uparrow↑ downarrow↓ nearrow↗ searrow↘
        therefore∴ because∵""",
    "open": "( [ {{ lbrace{ lbrack[ langle⟨ lfloor⌊ lceil⌈ lvert| lVert‖",
    "close": ") ] }} rbrace} rbrack] rangle⟩ rfloor⌋ rceil⌉ rvert| rVert‖",
    "punctuation": ", ; colon:",
}
_NAMES = """log ln lg exp sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan arg deg dim ker hom
    det gcd Pr max min sup inf lim liminf limsup"""
# Names that LaTeX lacks, but that people define so often that they forget it.
CUSTOMARY = {"\\" + name for name in "tr Tr trace diag rank sign sgn Var Cov KL argmax argmin".split()}  # noqa: SIM905
SPACES = {
    r"\,": 0.17, r"\:": 0.22, r"\;": 0.28, r"\!": -0.17, "\\ ": 0.33, "~": 0.33, r"\enspace": 0.5,
    r"\quad": 1.0, r"\qquad": 2.0,
}  # fmt: skip


def _glyph(word: str, role: Role) -> Glyph:
    return Glyph("\\" + word[:-1] if word[:-1] else word, word[-1], role)


_GLYPHS = [
    *(_glyph(word, role) for role, words in _MARKS.items() for word in words.split()),
    *(Glyph("\\" + name, name, "name") for name in _NAMES.split()),
    *(Glyph(latex, "", "space") for latex in SPACES),
    Glyph("-", "−", "binary"),
    Glyph("*", "∗", "binary"),
    Glyph(":=", "≔", "relation"),
    Glyph(r"\bmod", "mod", "binary"),
]
# By command or by character: α reads as \alpha. Where commands share a character, the first has it.
GLYPHS = {glyph.text: glyph for glyph in reversed(_GLYPHS) if len(glyph.text) == 1} | {
    glyph.latex: glyph for glyph in _GLYPHS
}
WITH_LIMITS = {"det", "gcd", "Pr", "max", "min", "sup", "inf", "lim", "liminf", "limsup"}

# Commands of other packages, and Unicode, by what stands for them in stock LaTeX.
SYNONYMS = {
    r"\bm": r"\boldsymbol", r"\pmb": r"\boldsymbol", r"\mathbbm": r"\mathbb", r"\mathds": r"\mathbb",
    r"\mathscr": r"\mathcal", r"\coloneqq": ":=", r"\lt": "<", r"\gt": ">", r"\cfrac": r"\dfrac",
    r"\stackrel": r"\overset", r"\mbox": r"\text", r"\textrm": r"\text", r"\textnormal": r"\text",
    "·": r"\cdot", "µ": r"\mu", "–": "-", "’": "'", "′": "'",
    "ℝ": r"\mathbb{R}", "ℕ": r"\mathbb{N}", "ℤ": r"\mathbb{Z}", "𝔼": r"\mathbb{E}", "ᵀ": r"^\top",
}  # fmt: skip
RAISED, LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁱʲᵏⁿᵗ", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₗₘₙₜ"

FRACTIONS = {r"\frac", r"\dfrac", r"\tfrac", r"\binom", r"\dbinom", r"\tbinom"}
ACCENTS = {
    r"\hat": "ˆ", r"\widehat": "\u0302", r"\tilde": "˜", r"\widetilde": "\u0303", r"\bar": "‾",
    r"\overline": "‾", r"\vec": "→", r"\dot": "˙", r"\ddot": "¨", r"\check": "ˇ", r"\overbrace": "⏞",
    r"\underline": "_", r"\underbrace": "⏟",
}  # fmt: skip
# Each font by the name of its letters in Unicode.
FONTS = {
    r"\mathbf": "BOLD", r"\boldsymbol": "BOLD ITALIC", r"\mathbb": "DOUBLE-STRUCK", r"\mathcal": "SCRIPT",
    r"\mathfrak": "FRAKTUR", r"\mathsf": "SANS-SERIF", r"\mathtt": "MONOSPACE", r"\mathit": "ITALIC",
    r"\mathrm": "",
}  # fmt: skip
ARITIES = {
    **dict.fromkeys([*FRACTIONS, r"\overset", r"\underset"], 2),
    **dict.fromkeys([*ACCENTS, *FONTS, r"\sqrt", r"\boxed", r"\phantom", r"\vphantom", r"\xrightarrow"], 1),
    **dict.fromkeys([r"\mathop", r"\mathrel", r"\mathbin", r"\pmod", r"\not"], 1),
}
WORDS = {r"\text", r"\textbf", r"\textit", r"\texttt", r"\operatorname", r"\operatorname*"}
HEIGHTS = {r"\big": 1.2, r"\Big": 1.8, r"\bigg": 2.4, r"\Bigg": 3.0}  # of a delimiter, in ems
IGNORED = {r"\nonumber", r"\notag", r"\displaystyle", r"\textstyle", r"\limits", r"\nolimits", r"\hline"}
IGNORED_WITH_ARGUMENT = {r"\label", r"\tag", r"\tag*", r"\hspace", r"\color", r"\textcolor"}

# Each environment's delimiters.
ENVIRONMENTS = {
    "matrix": ("", ""), "smallmatrix": ("", ""), "pmatrix": ("(", ")"), "bmatrix": ("[", "]"),
    "Bmatrix": ("{", "}"), "vmatrix": ("|", "|"), "Vmatrix": ("‖", "‖"), "cases": ("{", ""),
    "array": ("", ""), "aligned": ("", ""), "gathered": ("", ""),
}  # fmt: skip
DISPLAYS = ("align", "equation", "gather", "multline", "eqnarray", "split")  # all are set as `aligned`
