"""Puts the worker under the Landlock rules that spkg has drawn up for its build."""

from __future__ import annotations

import os
import sys

from spkg_runtime import repositories

_PR_SET_NO_NEW_PRIVS = 38
#: The same on every architecture that spkg runs on.
_SYS_LANDLOCK_RESTRICT_SELF = 446

_ruleset: int | None = None


def prepare(ruleset: int, pool: str) -> list[str]:
    """Notes the descriptor of the rules, and returns the folders from which this worker imports."""
    global _ruleset
    _ruleset = ruleset
    # A confined program cannot open a descriptor of spkg's, but it can open one of this process.
    own_pool = f"/proc/{os.getpid()}/fd/{os.open(pool, os.O_RDWR)}"
    for name in {"MAKEFLAGS", "SPKG_JOB_POOL"} & os.environ.keys():
        os.environ[name] = os.environ[name].replace(pool, own_pool)
    known = (*repositories.configured, *repositories.libraries)
    return [*sys.path, *(repository.root for repository in known)]


def enter() -> None:
    """Confines this process and all that it starts from now on, if rules were prepared."""
    if _ruleset is None:
        return
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    for call, arguments in (
        (libc.prctl, (_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)),
        (libc.syscall, (_SYS_LANDLOCK_RESTRICT_SELF, _ruleset, 0)),
    ):
        if call(*map(ctypes.c_long, arguments)) != 0:
            raise RuntimeError(f"cannot enter the sandbox: {os.strerror(ctypes.get_errno())}")
    os.close(_ruleset)
