"""`rotting serve`."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from rotting._errors import import_extra

HostOption = Annotated[str, typer.Option(metavar="H", help="The address to listen on.")]
PortOption = Annotated[
    int, typer.Option(metavar="P", min=0, max=65535, help="The port. 0 takes a free one.")
]


@contextmanager
def listening(host: str, port: int) -> Iterator[tuple[socket.socket, str | None]]:
    """The socket and the token. Taken first, so that a refusal does not wait for the imports."""
    from rotting._server.listening import read_token, reserve

    token = read_token("ROTTING_TOKEN")
    with reserve(host, port, guarded=token is not None) as listener:
        yield listener, token


def serve(
    store: Annotated[
        str,
        typer.Option(
            metavar="PATH_OR_URL",
            envvar="ROTTING_STORE",
            help="A SQLite file, made if it is missing, or a postgresql:// URL.",
        ),
    ] = "bandits.db",
    host: HostOption = "127.0.0.1",
    port: PortOption = 8000,
) -> None:
    """Serve live decisions over HTTP, with a dashboard.

    Set ROTTING_TOKEN to require a token. An address that other machines can reach needs one.
    ROTTING_DECISION_TOKEN is a second one, which is good only for decisions and their rewards.
    """
    for module in ("fastapi_swagger", "prometheus_client"):
        import_extra(module, extra="server", feature="rotting serve")
    with listening(host, port) as (listener, token):
        from rotting._server.listening import read_decision_token

        decision_token = read_decision_token(token)
        from rotting._server.running import run

        run(store, listener, token=token, decision_token=decision_token)
