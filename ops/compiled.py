"""The one way in which kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a serial kernel that releases the GIL; Dask supplies the parallelism.

    Fast-math stays off, so that every CPU does the same IEEE operations in the same order.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # With nowhere to write (a read-only install and home), each process compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)
