"""numba's cache, without importing the compiler to read it. That would double a command's start-up."""

import importlib
import sys
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

from numba.core import environment
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class MachineCode(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba holds its compiler's lock meanwhile, and sets the compiler up itself before it compiles."""
        context.refresh = partial(rtsys.initialize, context)
        environment.importlib = SimpleNamespace(import_module=_globals_of)
        try:
            return super().load_overload(signature, context)
        finally:
            del context.refresh
            environment.importlib = importlib


def _globals_of(name: str) -> ModuleType:
    """Only object mode reads a function's globals. Those of `.sum()` alone would bring in scipy.linalg."""
    return sys.modules.get(name) or ModuleType(name)
