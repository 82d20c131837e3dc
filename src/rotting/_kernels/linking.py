"""Kernels are only ever linked into a compiled function, so only that one is optimised.

numba would optimise each kernel with all that it calls, and make machine code for it. The work on
a kernel would so be repeated for every layer of calls above it.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _NoEngine:
    def set_env(self, name: str, environment: object) -> None:
        """Only code that Python calls has one."""


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    codegen = _NoEngine()

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class LinkOnlyCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _LinkOnlyLibrary(codegen, function.__qualname__)
        return super().compile_extra(function)
