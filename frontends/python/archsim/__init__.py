"""Cycle-level simulation of CPUs, GPUs and accelerators, through the archsim executable.

>>> archsim.run(archsim.gemm(m=4, n=4, k=4), machine="textbook-tpu").cycles
14
"""

from typing import TYPE_CHECKING

from ._commands import compare, run, serve
from ._errors import CheckFailed, Error, InputError, Note
from ._results import Comparison, Run, Serving, Sweep
from ._sweep import sweep
from ._workload import (
    Workload,
    allgather,
    allreduce,
    alltoall,
    attention,
    conv,
    copy,
    gemm,
    let,
    reducescatter,
    repeat,
    vector,
)

__all__ = [
    "CheckFailed",
    "Comparison",
    "Error",
    "InputError",
    "Note",
    "Run",
    "Serving",
    "Sweep",
    "Workload",
    "allgather",
    "allreduce",
    "alltoall",
    "attention",
    "compare",
    "conv",
    "copy",
    "gemm",
    "let",
    "reducescatter",
    "repeat",
    "run",
    "serve",
    "sweep",
    "vector",
]

__version__: str

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name):
        if name != "__version__":
            raise AttributeError(f"module 'archsim' has no attribute {name!r}")
        from ._executable import version

        return version()
