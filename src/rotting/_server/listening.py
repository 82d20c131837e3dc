"""The socket, and who may be given one."""

import ipaddress
import os
import re
import socket

from rotting._errors import InputError, quoted


def read_token(variable: str) -> str | None:
    if not (token := os.environ.get(variable)):
        return None
    # A token read from a file often ends in a line break.
    token = token.strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(
            f"{variable} must be ASCII letters, digits or punctuation, with no spaces. "
            "Make one with: openssl rand -hex 24"
        )
    return token


def read_decision_token(token: str | None) -> str | None:
    """The second token, which cannot manage."""
    second = read_token("ROTTING_DECISION_TOKEN")
    if second and token in (None, second):
        raise InputError(
            "ROTTING_DECISION_TOKEN would restrict nobody. Set ROTTING_TOKEN too, to another value."
        )
    return second


def reserve(host: str, port: int, *, guarded: bool) -> socket.socket:
    """Take the port, to listen on later. Other machines may reach only a guarded service."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(
            f"The host {quoted(host)} is not known. Give an address, such as 127.0.0.1."
        ) from None
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    if not guarded and not ipaddress.ip_address(address[0]).is_loopback:
        raise InputError(
            f"Other machines could reach {host}, so it needs a token. "
            "Set ROTTING_TOKEN, or leave out --host."
        )
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":  # Restart at once. On Windows the option would share the port.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise InputError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Give another --port or --host."
        ) from None
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
