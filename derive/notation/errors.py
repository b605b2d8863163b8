"""What goes wrong in reading mathematics."""

from derive.errors import InputError


class NotationError(InputError):
    """Mathematics that cannot be read. The offset counts characters from 0."""

    def __init__(self, offset: int, cause: str, remedy: str = "") -> None:
        super().__init__(offset, cause, remedy)
        self.offset, self.cause, self.remedy = offset, cause, remedy

    def __str__(self) -> str:
        return f"column {self.offset + 1}: {self.cause}\n{self.remedy}".rstrip()


class UndeclaredSymbol(NotationError):
    """A symbol of which the context says nothing."""

    def __init__(self, offset: int, symbol: str, name: str, indices: tuple[str, ...] = ()) -> None:
        self.symbol, self.name, self.indices = symbol, name, indices
        super().__init__(offset, f"{symbol} is not declared.", self.advice("symbols"))
        self.args = (offset, symbol, name, indices)

    def advice(self, key: str) -> str:
        return f"Add it to `{key}`, for example '{self.symbol} \\in \\mathbb{{R}}'."
