"""Decisions' ids, and the keyed hashes that stand for persons and keys. Both are stored formats."""

import re
import struct
import zlib
from hashlib import blake2b

_NO_NUMBER = 2**63
_OF_A_BLOCK = re.compile(r"(\w+)-((?:\d{1,9}\.){3}\d{1,9})-\d+", re.ASCII)
ADDRESS = r"^[^@ ]+@[^@ ]+\.[^@ ]+$"  # Of e-mail.
_is_address = re.compile(ADDRESS).fullmatch
_arm_and_time = struct.Struct("<qd").pack
_as_number = struct.Struct("<q").unpack


def decision_id(token: str, decision: int | str, checksum: int) -> str:
    """A decision of a block goes by its label, which does not depend on the order of the blocks."""
    return f"{token}-{decision}-{checksum}"


def number_in(id: object, token: str) -> int:
    """The decision's number, or one that no bandit reaches unless the id has this token."""
    try:
        start, decision, _ = id.split("-")  # type: ignore[attr-defined]
        return int(decision) if start == token else _NO_NUMBER
    except (AttributeError, TypeError, ValueError):
        return _NO_NUMBER


def label_in(id: object, token: str) -> list[int] | None:
    """The block's name and the row, if it is the id of a block's decision."""
    found = _OF_A_BLOCK.fullmatch(id) if isinstance(id, str) else None
    return list(map(int, found[2].split("."))) if found and found[1] == token else None


def id_checksum(arm: int, time: float) -> int:
    """After a restore a number is given out again. The checksum tells the two decisions apart."""
    return zlib.crc32(_arm_and_time(arm, time))


class KeyedHash:
    """Text as a signed 64-bit number other than 0. Each `purpose` gives unrelated numbers."""

    def __init__(self, secret: str, purpose: str, lowers_addresses: bool = False) -> None:
        self.secret, self.purpose = secret.encode(), purpose.encode()
        self.lowers_addresses = lowers_addresses
        self._started = blake2b(key=self.secret, person=self.purpose, digest_size=8)

    def of(self, text: str) -> int:
        if self.lowers_addresses and "@" in text and _is_address(text):
            text = text.lower()
        digest = self._started.copy()
        digest.update(text.encode())
        number: int = _as_number(digest.digest())[0]
        return number or 1


def hash_as_text(number: int) -> str:
    """With a letter in front, or a spreadsheet would take some for numbers."""
    return f"p{number % 2**64:016x}"


def request_checksum(
    count: int,
    eligible: list[str] | list[int] | None,
    person: int | None,
    context: str,
    slate: bool,
) -> int:
    return zlib.crc32(f"{count} {eligible} {person} {context} {slate}".encode())
