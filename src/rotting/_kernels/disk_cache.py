"""Where compiled code is kept between processes.

numba's own cache passes over a folder that it cannot write, even to read it. So a read-only
container would compile again what its image already holds.
"""

import logging
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

from numba.core import caching

_log = logging.getLogger("rotting.compiling")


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
                self._caches.append(place(function))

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
