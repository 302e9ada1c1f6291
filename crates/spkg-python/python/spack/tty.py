"""Messages from recipes. During a build they go to its log."""

from __future__ import annotations

import sys
import time
from typing import NoReturn

from spack.error import InstallError

_tracing = False


def set_debug(enabled: bool) -> None:
    """Turns on `debug` messages, and a time on every message, as a build log has them."""
    global _tracing
    _tracing = bool(enabled)


def is_debug(level: int = 1) -> bool:
    """Whether `debug` messages of this level are shown."""
    return _tracing and level <= 1


def _emit(label: str, message: object, details: tuple[object, ...]) -> None:
    stamp = ""
    if _tracing:
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)
        clock = time.strftime("%Y-%m-%d-%H:%M:%S", time.localtime(seconds))
        stamp = f"[{clock}.{nanoseconds // 1000:06}] "
    lines = [f"==> {stamp}{label}{message}", *(f"  {detail}" for detail in details)]
    sys.stdout.flush()
    print("\n".join(lines), file=sys.stderr, flush=True)


def msg(message: object, *details: object, **_style: object) -> None:
    """Reports progress. Each detail gets a line of its own."""
    _emit("", message, details)


info = msg


def debug(message: object, *details: object, level: int = 1, **_style: object) -> None:
    """Reports something that matters only in a log."""
    if is_debug(level):
        _emit("", message, details)


def warn(message: object, *details: object, **_style: object) -> None:
    """Reports something that may be wrong."""
    _emit("Warning: ", message, details)


def error(message: object, *details: object, **_style: object) -> None:
    """Reports something that is wrong, and goes on."""
    _emit("Error: ", message, details)


def die(message: object, *details: object, **_style: object) -> NoReturn:
    """Fails the build."""
    raise InstallError(str(message), "\n".join(map(str, details)))
