"""Spares Numba work that kernels do not need. It relies on the internals of the pinned version.

Python calls only entries, and no kernel calls one. The process that compiles them runs none.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys


class QuickCache(FunctionCache):
    """Numba's cache without what only a compiler needs, which is most of the time to load."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Numba would also import all that it can compile.
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Nothing links an entry's bitcode, so it need only say which symbols are defined.
        module = compiled.library._final_module
        symbols = (*module.functions, *module.global_variables)
        stubs = (f'@"{each.name}" = global i8 0' for each in symbols if not each.is_declaration)
        compiled.library._shared_module = binding.parse_assembly("\n".join(stubs))
        super().save_overload(signature, compiled)


def compile_only_entries(is_entry: Callable[[str], bool]) -> None:
    """Numba optimises and assembles each function, and again within each of its callers.

    After this it does so only within entries, and the process can run no kernel.
    """

    class Library(JITCodeLibrary):
        def _optimize_final_module(self) -> None:
            if is_entry(self.name):
                super()._optimize_final_module()

        def _finalize_final_module(self) -> None:
            if is_entry(self.name):
                super()._finalize_final_module()
            self._finalized = True

    rtsys.initialize(cpu_target.target_context)
    codegen = cpu_target.target_context.codegen()
    codegen._library_class, codegen.set_env = Library, lambda name, environment: None
