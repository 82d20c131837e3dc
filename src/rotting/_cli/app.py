"""`rotting app`."""

from typing import Annotated

import typer

from rotting._cli.serve import HostOption, PortOption, listening


def app(
    host: HostOption = "127.0.0.1",
    port: PortOption = 8765,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
) -> None:
    """In the browser: drop an export for next week's plan, or a log to see if people tire.

    Set ROTTING_TOKEN to require a password. An address that other machines can reach needs one.
    """
    with listening(host, port) as (listener, token):
        from rotting._app.running import run

        run(listener, token=token, opens_browser=not no_browser)
