"""Facts and arrays as bytes: a NumPy .npz file, whose array `facts` is JSON.

This is the stored format of a snapshot, and of a send's model.
"""

import io
import json
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotting._live.log.events import to_json

VERSION = 3
# In bytes. Only a catalogue's arrays are so large, and they are mostly zeros.
_WORTH_COMPRESSING = 64 << 20

Named = dict[str, NDArray[Any]]


def pack(facts: dict[str, Any], arrays: Named) -> bytes:
    text = to_json(facts | {"version": VERSION})
    named: dict[str, Any] = {"facts": np.frombuffer(text.encode(), np.uint8), **arrays}
    is_large = sum(array.nbytes for array in arrays.values()) > _WORTH_COMPRESSING
    (np.savez_compressed if is_large else np.savez)(file := io.BytesIO(), **named)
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
