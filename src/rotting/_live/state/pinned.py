"""Calling compiled steps with one address in place of many arrays.

Handing numba a tuple of thirty arrays takes longer than the step that uses them. So the tuple is
copied once into numba's own form, and a step reads it from there as `at[0]`.
"""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.extending import NativeValue, models, register_model, unbox

from rotting._kernels.compiling import compiled

INTERPRETED = bool(numba.config.DISABLE_JIT)
# Held across a fork too: a child would wait for good for a compiler that it did not inherit.
COMPILER = threading.RLock()


class Address(numba.types.CPointer):  # type: ignore[misc]
    """A pointer that Python gives as an int."""


def _unbox_address(address_type: Address, number: Any, builder: Any) -> Any:
    pointer = builder.pyapi.long_as_voidptr(number)
    return NativeValue(
        builder.builder.bitcast(pointer, builder.context.get_value_type(address_type))
    )


register_model(Address)(models.PointerModel)
unbox(Address)(_unbox_address)


def _pin(at: Any, arrays: Any) -> None:
    at[0] = arrays


def _form(part: Any) -> Any:
    """All that decides numba's type for it, which numba takes milliseconds to work out."""
    if isinstance(part, np.ndarray):
        return part.dtype, part.ndim, part.flags.c_contiguous, part.flags.writeable
    return (type(part), *map(_form, part)) if isinstance(part, tuple) else type(part)


# Remembered by form, because even a look-up in numba waits while another thread compiles.
_sizes: dict[Any, int] = {}
_entries: dict[tuple[Any, Any], Any] = {}


def is_compiled(step: Callable[..., Any], arrays: Any) -> bool:
    return INTERPRETED or (step, _form(arrays)) in _entries


class Pinned:
    """A named tuple of arrays, whose first field is a policy's state. It keeps them alive."""

    def __init__(self, arrays: Any) -> None:
        self._arrays, self._form = arrays, _form(arrays)
        self.at: Any = [arrays]
        if not INTERPRETED:
            if self._form not in _sizes:
                with COMPILER:
                    context = cpu_target.target_context
                    native = context.get_data_type(numba.typeof(arrays))
                    _sizes[self._form] = context.get_abi_sizeof(native)
            self._native = np.zeros(_sizes[self._form], np.uint8)
            self.at = self._native.ctypes.data
            self.bind(_pin, arrays)(arrays)

    def bind(self, step: Callable[..., Any], *examples: Any) -> Any:
        """`step(at, *others)` as a function of others, which have the examples' types."""
        if INTERPRETED:
            return partial(step, self.at)
        if (key := (step, self._form)) not in _entries:
            with COMPILER:
                types = (Address(numba.typeof(self._arrays)), *map(numba.typeof, examples))
                dispatcher: Any = compiled(step, type(self._arrays[0]), free_gil=False)
                _entries[key] = dispatcher.compile(types)
        return partial(_entries[key], self.at)
