"""The jobs of a template: a worker that imports what all builds need, and forks for each build.

A template imports no package's recipe and runs no build code, so each fork starts from the same
state. `worker/template.rs` is the other side.
"""

from __future__ import annotations

import _socket  # All that is needed of `socket`, which is slow to import.
import array
import contextlib
import fcntl
import gc
import importlib
import os
import sys
import time
from typing import Any, NoReturn

from spkg_runtime import channel, repositories
from spkg_worker import serve

_MODULES = ("spack.package", "spkg_worker.build", "spkg_worker.personal", "platform")
_USUAL_BUILD_SYSTEMS = ("generic", "autotools", "cmake", "compiler", "gnu", "makefile")
_CANNOT_START = 127

#: Descriptors arrive here, since a buffered read of the channel would drop them.
_hatch: _socket.socket


def warm_up() -> None:
    """Takes over the socket that came as standard output, and does the imports."""
    global _hatch
    _hatch = _socket.socket(fileno=os.dup(1))
    os.dup2(2, 1)
    for name in _MODULES:
        importlib.import_module(name)
    stock = (it for it in repositories.configured if it.namespace in ("builtin", "bundled"))
    if (repository := next(stock, None)) and not repository.is_legacy:
        for name in _USUAL_BUILD_SYSTEMS:
            if os.path.isfile(f"{repository.root}/build_systems/{name}.py"):
                # A build that needs it fails by itself, and has a log to say why.
                with contextlib.suppress(Exception):
                    importlib.import_module(f"{repository.module}.build_systems.{name}")
    # A fork's garbage collector would write to every object so far, and so copy its memory.
    gc.freeze()


def fork(numbers: list[int], supervisor: dict[str, Any]) -> int:
    """Starts a worker below a supervising program, and returns the process id of that.

    The descriptors that were sent are the worker's channel, the supervisor's standard input, and
    one for each of `numbers`, which both processes get under that number. The worker's first
    message is its environment, which so never enters the memory that later forks inherit.
    """
    received = _receive_descriptors(2 + len(numbers))
    try:
        reap(os.WNOHANG)
        child = os.fork()
        if child == 0:
            try:
                _split(received, numbers, supervisor)
            except BaseException as error:
                print(f"cannot start the build: {error}", file=sys.stderr)
            finally:
                os._exit(_CANNOT_START)
        return child
    finally:
        for descriptor in received:
            os.close(descriptor)


def reap(options: int = 0) -> None:
    """Waits for the supervisors, which also counts the builds' processor time as spkg's."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _receive_descriptors(count: int) -> list[int]:
    received = array.array("i")
    for _, _, data in _hatch.recvmsg(1, _socket.CMSG_SPACE(count * received.itemsize))[1]:
        received.frombytes(data)
    if len(received) != count:
        raise OSError("too many files are open")
    return list(received)


def _split(received: list[int], numbers: list[int], supervisor: dict[str, Any]) -> NoReturn:
    """Turns a fresh fork into the supervisor, and a fork of that into the worker."""
    # Out of spkg's process group the supervisor outlives a signal to that group, and without a
    # terminal no build can stop to ask a question.
    os.setsid()
    channel.disconnect()
    _hatch.close()
    worker_input, supervisor_input = _renumber(received, numbers)
    if worker := os.fork():
        os.dup2(supervisor_input, 0)
        words = [supervisor["name"], str(worker)]
        os.execve(supervisor["program"], words, {**os.environ, **supervisor["variables"]})
    os.dup2(worker_input, 0)
    os.close(worker_input)
    os.close(supervisor_input)
    channel.connect()
    _replace_environment(channel.receive())
    serve.take_jobs()


def _renumber(received: list[int], numbers: list[int]) -> list[int]:
    """Gives the last descriptors these numbers, and returns the others. Only the former survive
    an `exec`."""
    # One may have arrived under the number that another is to get.
    aside = [fcntl.fcntl(it, fcntl.F_DUPFD_CLOEXEC, max(numbers) + 1) for it in received]
    for descriptor in received:
        os.close(descriptor)
    others = len(aside) - len(numbers)
    for descriptor, number in zip(aside[others:], numbers):
        os.dup2(descriptor, number)
        os.close(descriptor)
    return aside[:others]


def _replace_environment(variables: dict[str, str]) -> None:
    before = dict(os.environ)
    for name in before.keys() - variables.keys():
        del os.environ[name]
    for name, value in variables.items():
        if before.get(name) != value:
            os.environ[name] = value
    time.tzset()
