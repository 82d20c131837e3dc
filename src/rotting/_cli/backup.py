"""`rotting backup`."""

import sys
from typing import Annotated

import typer

from rotting._cli.stored import StoreOption


def backup(
    to: Annotated[
        str,
        typer.Argument(
            metavar="TO", help="A new SQLite file, or the URL of an empty PostgreSQL database."
        ),
    ],
    store: StoreOption = "bandits.db",
) -> None:
    """Copy a store of live bandits, even while it is in use.

    The copy is a store too. To restore it, serve it as it is, or copy it again in the same way.
    """
    from rotting._live.stores.sql.address import target_of
    from rotting._live.stores.sql.backup import back_up

    print(f"Wrote {back_up(target_of(store), to)}", file=sys.stderr)
