"""How plain functions become compiled code that is kept on disk.

Kernels are compiled without numba's runtime, so they cannot allocate. In return no array is
reference-counted, which would otherwise take most of a step's time.
"""

import hashlib
import importlib.util
import re
import threading
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba
from numba.extending import overload_method, register_jitable

from rotting._kernels.disk_cache import DiskCache
from rotting._kernels.linking import LinkOnlyCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_LINKED = _OPTIONS | {"pipeline_class": LinkOnlyCompiler, "no_cfunc_wrapper": True}
_INLINED = _LINKED | {"forceinline": True}
_OWN_IMPORT = re.compile(r"^from (rotting[\w.]*) import", re.MULTILINE)
_one_dispatcher_each = threading.Lock()


def kernel(function: Function) -> Function:
    """Let compiled code call this function, inlined. From Python it stays a plain function."""
    register_jitable(**_INLINED)(function)
    return function


def slicing_kernel(function: Function) -> Function:
    """A kernel that returns part of an array. Without the runtime, only inlined source may."""
    inlined: Function = numba.njit(inline="always")(function)
    return inlined


def large_kernel(function: Function) -> Function:
    """A kernel that is long or seldom reached, and so is not forced inline."""
    register_jitable(**_LINKED)(function)
    return function


def kernel_method(prototype: Callable[..., Any]) -> None:
    """Let compiled code call a method with this name and these arguments on any NamedTuple.

    No NamedTuple in compiled code may then have a field of that name.
    """
    name = prototype.__name__

    @wraps(prototype)
    def implementation(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name, None)

    register = overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=_INLINED)
    register(implementation)


def compiled(
    function: Function, state_type: type | None = None, *, free_gil: bool = True
) -> Function:
    """The function, compiled on its first call, for one policy's type of state.

    A very short call should keep the GIL: beside a busy thread, getting it back takes 5 ms.
    """
    with _one_dispatcher_each:
        dispatcher: Function = _dispatcher(function, state_type, free_gil)
    return dispatcher


@cache
def _dispatcher(function: FunctionType, state_type: type | None, free_gil: bool) -> Any:
    owner = state_type or function
    copy = FunctionType(function.__code__, function.__globals__, function.__name__)
    # numba watches only the entry's own file. A digest in the name makes it see the others too,
    # and gives each policy its own cache files, so that processes do not race for one index.
    digest = source_digest(function.__module__, owner.__module__)
    copy.__qualname__ = f"{function.__name__}_{owner.__name__}_{digest}_{free_gil:d}"
    dispatcher = numba.njit(nogil=free_gil, **_OPTIONS)(copy)
    dispatcher._cache = DiskCache(copy)
    return dispatcher


def source_digest(*modules: str) -> str:
    """A digest of these modules and of all that they import from this package."""
    sources: dict[str, str] = {}
    unread = [*modules]
    while unread:
        if (module := unread.pop()) not in sources:
            sources[module] = _source(module)
            unread += _OWN_IMPORT.findall(sources[module])
    text = repr([modules, sorted(sources.items())])
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@cache
def _source(module: str) -> str:
    spec: Any = importlib.util.find_spec(module)
    return Path(spec.origin).read_text(encoding="utf-8")
