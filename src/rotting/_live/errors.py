"""How a live call fails. After an `InputError` of any kind, nothing has changed."""

from rotting._errors import InputError, RottingError


class NotFoundError(InputError):
    """There is no such bandit, arm or decision.

    >>> import rotting
    >>> try:
    ...     rotting.Bandit(["sale"], policy="round-robin").reward("no such id", 1)
    ... except rotting.NotFoundError:
    ...     print("refused")
    refused
    """


class ConflictError(InputError):
    """The request contradicts what the bandit already holds.

    >>> import rotting
    >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
    >>> bandit.retire_arm("sale")
    >>> try:
    ...     bandit.resume_arm("sale")
    ... except rotting.ConflictError as error:
    ...     print(error)
    The arm 'sale' is retired. Add it, to bring it back.
    """


class CappedError(ConflictError):
    """The frequency caps leave no arm for this person now. Show nothing, or ask again later.

    >>> import rotting
    >>> bandit = rotting.Bandit(["sale"], policy="rotation", caps=[rotting.Cap(1, days=7)])
    >>> bandit.choose(person="u81").arm
    'sale'
    >>> try:
    ...     bandit.choose(person="u81")
    ... except rotting.CappedError:
    ...     print("nothing to send")
    nothing to send
    """

    problem_type = "capped"


class SkippedError(CappedError):
    """Send this person nothing now: they have opted out, or it is better to wait.

    It is a `CappedError`, so that code which sends nothing for one does so for both.

    >>> import rotting
    >>> bandit = rotting.Bandit(["sale"], policy="round-robin")
    >>> bandit.opt_out("u81")
    >>> try:
    ...     bandit.choose(person="u81")
    ... except rotting.SkippedError as error:
    ...     print(error.opted_out)
    True
    """

    def __init__(self, message: str, opted_out: bool = False) -> None:
        super().__init__(message)
        self.opted_out, self.problem_type = opted_out, "opted-out" if opted_out else "skipped"


class StoreError(RottingError):
    """The store cannot be read or written. The next call connects and loads again.

    >>> import rotting
    >>> try:
    ...     rotting.Bandit(["sale"], store="no such folder/bandits.db")
    ... except rotting.StoreError:
    ...     print("try again later")
    try again later
    """


class NotCopiedError(InputError, TypeError):
    """A bandit was given to pickle or copy, whose callers expect a `TypeError`."""
