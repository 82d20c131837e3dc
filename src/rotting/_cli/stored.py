"""What the commands that work on a stored bandit share."""

from typing import TYPE_CHECKING, Annotated

import typer

from rotting._errors import InputError, unknown

if TYPE_CHECKING:
    from rotting._live import Bandit

StoreOption = Annotated[
    str,
    typer.Option(
        metavar="PATH_OR_URL", envvar="ROTTING_STORE", help="The SQLite file or postgresql:// URL."
    ),
]
NameOption = Annotated[str, typer.Option(metavar="N", help="The bandit's name in the store.")]

_MAKE_ONE = "Make the bandit first, with rotting.Bandit(arms, store=…, name=…) or the service."


def stored_bandit(address: str, name: str) -> "Bandit":
    """It makes neither a store nor a bandit."""
    from contextlib import closing

    from rotting._live import Bandit, open_store
    from rotting._live.stores.sql.address import target_of

    if (file := target_of(address).file) and not file.is_file():
        raise InputError(f"There is no store {file}. Check --store. {_MAKE_ONE}")
    with closing(open_store(address)) as store:
        if name not in (names := store.names(limit=10_000)) and len(names) < 10_000:
            raise (
                unknown("bandit", name, names)
                if names
                else InputError(f"The store is empty. {_MAKE_ONE}")
            )
        return Bandit([], store=address, name=name)
