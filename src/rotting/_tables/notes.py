"""Remarks and refusals. One that an option would settle carries it, so that a page can ask."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from rotting._errors import InputError


@dataclass(frozen=True)
class Question:
    option: str
    """A keyword of the reader, such as "date_order"."""
    choices: tuple[str, ...]
    """Values for it, the likeliest first."""


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


@dataclass(frozen=True)
class Note:
    cause: str
    """What was found. It names no flag."""
    doubtful: bool = False
    """Figures were lost or may be wrong, so that library users are warned too."""
    remedy: str = ""
    question: Question | None = None

    @property
    def text(self) -> str:
        return f"{self.cause} {self.remedy}".strip()

    def asks_for(self, option: str) -> bool:
        return self.question is not None and self.question.option == option


class ChoiceError(InputError):
    """A refusal that an option would settle. Its `cause` names no flag."""

    def __init__(self, cause: str, remedy: str, question: Question) -> None:
        super().__init__(cause, remedy, question)
        self.cause, self.remedy, self.question = cause, remedy, question

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


def warn(notes: Iterable[Note], stacklevel: int) -> None:
    for note in notes:
        if note.doubtful:
            warnings.warn(note.text, stacklevel=stacklevel + 1)
