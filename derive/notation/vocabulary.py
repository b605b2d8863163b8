"""The commands and characters that are read, and which of them mean the same."""

from derive.notation.syntax import Function


def commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _synonyms(table: dict[str, str]) -> dict[str, str]:
    return {other: usual for usual, others in table.items() for other in others.split()}


_GREEK_NAMES = """alpha beta gamma delta varepsilon epsilon zeta eta theta vartheta iota kappa lambda mu nu
    xi pi varpi rho varrho sigma varsigma tau upsilon varphi phi chi psi omega Gamma Delta Theta Lambda Xi Pi
    Sigma Upsilon Phi Psi Omega ell imath jmath"""
_GREEK_LETTERS = "αβγδεϵζηθϑικλμνξπϖρϱσςτυφϕχψωΓΔΘΛΞΠΣΥΦΨΩℓıȷ"
GREEK = {"\\" + name: letter for name, letter in zip(_GREEK_NAMES.split(), _GREEK_LETTERS, strict=True)}
CHARACTERS = GREEK | {
    r"\le": "≤", r"\ge": "≥", r"\ne": "≠", r"\approx": "≈", r"\propto": "∝", r"\in": "∈", r"\notin": "∉",
    r"\sim": "∼", r"\to": "→", r"\leftarrow": "←", r"\Rightarrow": "⇒", r"\Leftarrow": "⇐", r"\iff": "⇔",
    r"\equiv": "≡", r"\triangleq": "≜", r"\coloneqq": "≔", r"\sum": "∑", r"\prod": "∏", r"\int": "∫",
    r"\partial": "∂", r"\nabla": "∇", r"\infty": "∞", r"\sqrt": "√", r"\cdot": "·", r"\times": "×",
    r"\circ": "∘", r"\odot": "⊙", r"\top": "⊤", r"\forall": "∀", r"\exists": "∃", r"\dots": "…", r"\|": "‖",
    r"\langle": "⟨", r"\rangle": "⟩", r"\lfloor": "⌊", r"\rfloor": "⌋", r"\lceil": "⌈", r"\rceil": "⌉",
    r"\pm": "±", r"\land": "∧", r"\therefore": "∴", r"\because": "∵", r"\star": "⋆", r"\div": "÷",
}  # fmt: skip
ACCENTS = {r"\hat": "\u0302", r"\bar": "\u0304", r"\tilde": "\u0303", r"\dot": "\u0307", r"\check": "\u030c"}

SYNONYMS = _synonyms(
    {
        r"\le": r"\leq \leqslant \leqq ⩽",
        r"\ge": r"\geq \geqslant \geqq ⩾",
        r"\ne": r"\neq",
        "<": r"\lt",
        ">": r"\gt",
        r"\approx": r"\simeq \cong \approxeq \thickapprox",
        r"\propto": r"\varpropto",
        ":=": r"\coloneqq \coloneq \triangleq \doteq \defeq",
        r"\leftarrow": r"\gets \longleftarrow",
        r"\to": r"\rightarrow \longrightarrow",
        r"\Rightarrow": r"\implies \Longrightarrow \leadsto \rightsquigarrow ⟹",
        r"\Leftarrow": r"\impliedby \Longleftarrow",
        r"\iff": r"\Leftrightarrow \Longleftrightarrow \leftrightarrow \longleftrightarrow ⟺",
        r"\dots": r"\ldots \cdots \dotsc \dotsb \dotsm \hdots ⋯",
        r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac",
        r"\binom": r"\dbinom \tbinom",
        r"\top": r"\intercal",
        r"\cdot": r"\bullet \centerdot \cdotp ⋅ ∙",
        r"\circ": r"\odot",
        "*": r"\ast \star ∗",
        "/": r"\div \slash",
        "-": "− – ‐ ‑",
        "'": r"\prime ′ ’",
        ":": r"\colon",
        "|": r"\vert ∣",
        r"\|": r"\Vert \parallel ∥",
        "[": r"\lbrack \llbracket ⟦",
        "]": r"\rbrack \rrbracket ⟧",
        r"\{": r"\lbrace",
        r"\}": r"\rbrace",
        r"\land": r"\wedge",
        r"\quad": r"\qquad \hfill",
        r"\\": r"\newline \cr",
        r"\hat": r"\widehat",
        r"\bar": r"\overline",
        r"\tilde": r"\widetilde",
        r"\mathcal": r"\mathscr",
        r"\mathbb": r"\mathbbm \mathds \Bbb",
        r"\overset": r"\stackrel",
        r"\Sigma": r"\varSigma",
        r"\Lambda": r"\varLambda",
        r"\Gamma": r"\varGamma",
        r"\mu": "µ",
    }
)

FUNCTIONS: dict[str, Function] = {
    "exp": "exp", "log": "log", "ln": "log", "sin": "sin", "cos": "cos", "tanh": "tanh", "det": "det",
    "tr": "trace", "trace": "trace", "diag": "diag", "sign": "sign", "sgn": "sign", "abs": "abs",
    "digamma": "digamma", "trigamma": "trigamma",
}  # fmt: skip
DERIVED_FUNCTIONS = commands("cosh sinh sech tan")  # their formulas are with the densities
OPERATORS = commands("sum prod max min lim int argmax argmin nabla")
SIGNS = {
    "=": "=", ":=": "=", "=:": "=", r"\equiv": "=", r"\leftarrow": "=", r"\ne": "!=", "<": "<", r"\le": "<=",
    ">": ">", r"\ge": ">=", r"\approx": "approx", r"\propto": "propto", r"\in": "in", r"\notin": "in",
    r"\subset": "in", r"\subseteq": "in", r"\sim": "sim", r"\to": "to", r"\mapsto": "to",
    r"\ll": "order", r"\gg": "order", r"\succ": "order", r"\succeq": "order", r"\prec": "order",
    r"\preceq": "order", r"\lesssim": "order", r"\gtrsim": "order", r"\nleq": "order", r"\ngeq": "order",
}  # fmt: skip
ARROWS = {r"\therefore": "therefore", r"\Rightarrow": "implies", r"\Leftarrow": "implied", r"\iff": "iff"}
TIMES = frozenset((r"\cdot", r"\times", "*"))
BRACKETS = {
    "(": ")", "[": "]", r"\{": r"\}", r"\langle": r"\rangle", r"\lvert": r"\rvert", r"\lVert": r"\rVert",
    r"\lfloor": r"\rfloor", r"\lceil": r"\rceil",
}  # fmt: skip

# What changes only the look: alone, with an argument to drop, or around an argument to keep.
UNSEEN = {"~", "$", "\\ ", "\\\n", "\\\t", "\\\r", "\\"} | commands(
    """, ; : ! > / displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag
    big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm biggm Biggm middle bf rm it sf
    boldmath unboldmath thinspace medspace thickspace enspace enskip negthinspace space nobreak allowbreak
    displaybreak qed qedhere blacksquare square Box checkmark small footnotesize scriptsize tiny large Large
    LARGE huge Huge normalsize strut mathstrut xspace relax protect hline centering noindent par"""
)
DROPPED = commands("label tag hspace vspace mspace phantom hphantom vphantom color eqref ref footnote cite")
DECORATIONS = commands(
    """mathbf boldsymbol bm pmb bold vec underline mathit mathnormal boxed Aboxed fbox ensuremath mathop
    mathrel mathbin mathord smash mathclap mathllap mathrlap lefteqn shoveleft shoveright cancel bcancel
    xcancel substack symbf mathbfit overrightarrow"""
)
UPRIGHT = commands("mathrm operatorname operatornamewithlimits mathsf mathtt")
TEXT = commands("text textrm textnormal textit textbf textsf texttt textup mbox hbox emph")
ROW_ENVIRONMENTS = words(
    "aligned alignedat split gathered multlined align alignat flalign gather multline eqnarray equation"
)

# Words that are prose even when they stand alone.
CONDITION_WORDS = words(
    "if for when whenever provided assuming unless otherwise else given only at while except"
)
ARROW_WORDS = words("so thus hence therefore then giving gives yields implies whence consequently")
REASON_WORDS = words("since because as using by from recall note")
PROPERTIES = words(
    """symmetric invertible nonsingular singular positive negative nonnegative nonzero definite orthogonal
    orthonormal diagonal commute commuting"""
)
PROSE = (
    PROPERTIES
    | CONDITION_WORDS
    | ARROW_WORDS
    | REASON_WORDS
    | words("and or where with let set setting iff but now also is we define solving st")
)
