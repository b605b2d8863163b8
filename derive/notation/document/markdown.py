"""Finding the mathematics in Markdown, R Markdown and Quarto."""

import re

from derive.notation.document.scanner import DEFINERS, ENVIRONMENTS, Findings, Scanner, blank

_OPENS_A_DISPLAY = ("$$", r"\[", r"\begin")
_WORDS_THEN_DOLLARS = re.compile(r"\w,? \(?\$\$$")
_MARKUP = re.compile(r"(?<=\n)(?:[ \t]*>)+|\\\\|(\\)(?=[_*])|`")


class MarkdownScanner(Scanner):
    PATTERN = re.compile(
        r"(?P<fence>^[ \t>]*(?:`{3,}[^`\n]*|~{3,}.*)$)"
        r"|(?P<heading>^[ \t>]*#{1,6}\s"
        r"|^[ \t]*(?:\*\*|__)?(?i:problem|exercise|question|task) *\d+(?=[\w.()]*\s*[:.*_\n(])"
        r"|(?<=\S\n) {0,3}(?:={3,}|-{3,})[ \t]*$|<h[1-6][ >])"
        r"|(?P<indented>(?:(?<=\n\n)|\A)(?:(?: {4}|\t).*\n?)+)"
        r"|(?P<hidden><!--|<(?:pre|code|script|style)[ >])"
        r"|(?P<code>(?P<ticks>`+)[^`](?:[^\n]|\n(?!\n)){0,2000}?(?P=ticks))"
        rf"|(?P<environment>\\begin\s*\{{{ENVIRONMENTS}\}})"
        rf"|(?P<definition>{DEFINERS})"
        r"|(?P<bracket>\\\\[\[(]|\\[\[(]|\$\$)"
        r"|(?P<dollar>\$)"
        r"|(?P<text>\\.|`+)",
        re.MULTILINE,
    )

    def __init__(self, text: str, findings: Findings, file: str = "") -> None:
        super().__init__(text, findings, file)
        self.code_lines = _indented_code(text) if re.search(r"^(?: {4}|\t)", text, re.MULTILINE) else set()

    def on_code(self, match: re.Match[str]) -> int:
        return match.end()

    def on_indented(self, match: re.Match[str]) -> int:
        """Indented lines are code, unless they belong to a list or plainly open a display."""
        words = match[0].lstrip()
        if self.place(match.start())[0] in self.code_lines and not words.startswith(_OPENS_A_DISPLAY):
            return match.end()
        return match.end() - len(words)

    def on_fence(self, match: re.Match[str]) -> int:
        opening = match[0].lstrip(" \t>")
        language = opening.lstrip(opening[0])
        fence = opening.removesuffix(language)
        closing = re.compile(rf"^[ \t>]*{fence}{fence[0]}*[ \t]*$", re.MULTILINE).search(
            self.text, match.end()
        )
        if not closing:
            self.unclosed(match.end(), opening)
            return len(self.text)
        if language.strip(" {}") == "math":
            self.take_formula(match.end(), closing.start(), display=True)
        return closing.end()

    def on_hidden(self, match: re.Match[str]) -> int:
        closing = "-->" if match[0] == "<!--" else f"</{match[0][1:-1]}>"
        end = self.text.find(closing, match.end())
        if end < 0:
            self.unclosed(match.end(), match[0])
            return len(self.text)
        self.switch(self.text[match.end() : end])
        return end + len(closing)

    def on_dollar(self, match: re.Match[str]) -> int:
        start, end = match.end(), self.closing_dollar(match.end())
        if end is None or self.is_price(start, end):
            return self.on_text(match)
        self.take_formula(start, end, display=False)
        return end + 1

    def take_formula(self, start: int, end: int, *, display: bool) -> None:
        """Some renderers have only $$, and set it within the line if a sentence runs on around it."""
        line_start = self.line_starts[self.place(start)[0] - 1]
        before, after = self.text[max(line_start, start - 40) : start], self.text[end : end + 3]
        in_a_sentence = _WORDS_THEN_DOLLARS.search(before) and re.fullmatch(r"\$\$[ ,:)']", after)
        super().take_formula(start, end, display=display and not in_a_sentence)

    def is_price(self, start: int, end: int) -> bool:
        """$5 and $10, or $5 for $x$."""
        following = self.text[end + 1 : end + 2]
        opens_another = following.isdigit() or (self.text[end - 1].isspace() and following.strip(" \n.,;:)"))
        return self.text[start].isdigit() and bool(opens_another)

    def source(self, start: int, end: int) -> str:
        """Without the marks of a block quote, and without Markdown's own escapes."""
        quoted = self.text[self.line_starts[self.place(start)[0] - 1] : start][:80].lstrip().startswith(">")

        def without_markup(match: re.Match[str]) -> str:
            return match[0] if match[0] == r"\\" or (">" in match[0] and not quoted) else blank(match[0])

        return _MARKUP.sub(without_markup, self.text[start:end])


def _indented_code(text: str) -> set[int]:
    """The lines at which indented code starts. Telling it from a list's paragraphs takes a real parser."""
    from markdown_it import MarkdownIt

    blocks = MarkdownIt().disable("inline").parse(text)
    return {block.map[0] + 1 for block in blocks if block.type == "code_block" and block.map}
