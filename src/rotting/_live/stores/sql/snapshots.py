"""A bandit's state as bytes. This is a stored format: a pruned bandit has nothing else.

A snapshot is a NumPy .npz file, whose array `facts` is JSON. It holds nothing of any person.
"""

import io
import json
import zipfile
from typing import Any

import numpy as np

from rotting._live.log.events import to_json
from rotting._live.state.arrays import Named

VERSION = 3


def pack(facts: dict[str, Any], arrays: Named) -> bytes:
    text = to_json(facts | {"version": VERSION})
    named: dict[str, Any] = {"facts": np.frombuffer(text.encode(), np.uint8), **arrays}
    np.savez(file := io.BytesIO(), **named)
    return file.getvalue()


def unpack(snapshot: bytes) -> tuple[dict[str, Any], Named] | None:
    """None if the bytes are damaged."""
    try:
        arrays = dict(np.load(io.BytesIO(snapshot), allow_pickle=False))
        facts = json.loads(arrays.pop("facts").tobytes())
    except (zipfile.BadZipFile, EOFError, KeyError, OSError, RuntimeError, ValueError):
        return None
    if facts.get("version", 1) > VERSION:
        raise ValueError(f"Its snapshot has version {facts['version']}.")
    return facts, arrays
