"""Where compiled code is kept between processes.

numba's own cache passes over a folder that it cannot write, even to read it. So a read-only
container would compile again what its image already holds. And it trusts its files, so one that
a full disk or a power cut has damaged would crash every later run.
"""

import hashlib
import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core import caching

_log = logging.getLogger("rotting.compiling")


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Each file ends with its digest, past all that numba reads. One that differs is a miss."""

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (content := io.BytesIO())
        with super()._open_for_write(path) as file:
            file.write(content.getvalue() + hashlib.sha256(content.getvalue()).digest())

    def _load_index(self) -> Any:
        return super()._load_index() if _is_whole(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None


def _is_whole(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except FileNotFoundError:
        return False
    return hashlib.sha256(content[:-32]).digest() == content[-32:]


def _cache_in(locator: type) -> type:
    """numba's cache for one kind of folder, without the trial write."""
    trusting = type(locator.__name__, (locator,), {"ensure_cache_path": lambda _: None})
    finder = type("Finder", (caching.CompileResultCacheImpl,), {"_locator_classes": [trusting]})
    return type("Cache", (caching.FunctionCache,), {"_impl_class": finder})


# NUMBA_CACHE_DIR, beside the source, and the user's cache folder.
_PLACES = [
    _cache_in(caching.UserProvidedCacheLocator),
    _cache_in(caching.InTreeCacheLocator),
    _cache_in(caching.UserWideCacheLocator),
]


class DiskCache(caching.NullCache):  # type: ignore[misc]
    """Reads from the first folder that has the code, and writes to the first that takes it."""

    def __init__(self, function: FunctionType) -> None:
        self._caches: list[Any] = []
        for place in _PLACES:
            with suppress(RuntimeError):  # There is no such folder.
                self._caches.append(cache := place(function))
                cache._cache_file.__class__ = _CheckedFiles

    def load_overload(self, signature: Any, context: Any) -> Any:
        for cache in self._caches:
            with suppress(OSError):
                if (code := cache.load_overload(signature, context)) is not None:
                    return code
        _log.info("Compiling for this computer. The next run will start sooner.")
        return None

    def save_overload(self, signature: Any, code: Any) -> None:
        for cache in self._caches:
            with suppress(OSError):
                Path(cache.cache_path).mkdir(parents=True, exist_ok=True)
                cache.save_overload(signature, code)
                return
