"""The worker's main loop: run each job that Rust sends, and report how it ended."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from typing import Any, NoReturn

from spkg_runtime import channel, context
from spkg_runtime.failure import describe_failure
from spkg_worker import importer


def start() -> None:
    channel.connect()
    _configure(channel.receive())


def serve() -> None:
    start()
    take_jobs()


def take_jobs() -> NoReturn:
    while True:
        job, arguments = channel.receive()
        try:
            module, _, function = job.partition(":")
            result = getattr(importlib.import_module(module), function)(**arguments)
            _flush_output()
            channel.send({"done": result})
        except BaseException as error:  # A recipe may call sys.exit().
            _flush_output()
            channel.send({"failed": describe_failure(error)})
        # What a job leaves is mostly recipes. They stay, so no collection need look at them again.
        gc.freeze()


def _configure(setup: dict[str, Any]) -> None:
    context.host.update(setup["host"])
    context.package_attributes.update(setup["package_attributes"])
    _pose_as(context.host["platform"], context.host["machine"])
    importer.install(setup["repositories"], setup["bundled"])


def _pose_as(system: str, machine: str) -> None:
    """Recipes choose their versions by `platform`, which must describe the host asked for."""
    actual = os.uname()
    name = {"linux": "Linux", "darwin": "Darwin", "freebsd": "FreeBSD", "windows": "Windows"}
    wanted = (name.get(system, actual.sysname), machine)
    if wanted == (actual.sysname, actual.machine):
        return
    import platform

    vars(platform).update(system=lambda: wanted[0], machine=lambda: machine)
    vars(platform).update(processor=lambda: machine)


def _flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        if not stream.closed:
            stream.flush()
