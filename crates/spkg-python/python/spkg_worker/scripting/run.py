"""Runs a user's script as Python itself would, so that it ends in the usual way."""

from __future__ import annotations

import code
import importlib
import importlib.util
import os
import runpy
import sys
from types import ModuleType, TracebackType
from typing import Any

from spkg_runtime import channel, repositories
from spkg_worker import serve
from spkg_worker.scripting import imports, interface, specs

_LIBRARY = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_HINT = "hint: spkg provides only a part of Spack's Python interface: see `spkg python --help`"


def main() -> None:
    serve.start()
    _, job = channel.receive()
    os.dup2(job["input"], 0)
    os.close(job["input"])
    # Python has put the worker's own folder on the path, where it would hide the user's modules.
    sys.path[:] = [it for it in sys.path if it != os.path.join(_LIBRARY, "spkg_worker")]
    repositories.configured.fetch = lambda: specs.ask("repositories")
    interface.install(job["version"])
    sys.excepthook = _report
    _run(job["program"]["kind"], job["program"].get("text"), job["arguments"])


def _run(kind: str, text: str, arguments: list[str]) -> None:
    sys.argv = [{"code": "-c"}.get(kind, text or ""), *arguments]
    if kind == "module":
        runpy.run_module(text, run_name="__main__", alter_sys=True)
        return
    script = ModuleType("__main__")
    names: dict[str, Any] = vars(script)
    names["spack"] = sys.modules["spack"]
    sys.modules["spkg_worker.__main__"], sys.modules["__main__"] = sys.modules["__main__"], script
    if kind == "file":
        names["__file__"] = text
        with open(text, "rb") as file:
            source = file.read()
        exec(compile(source, text, "exec", dont_inherit=True), names)
    elif kind == "code":
        exec(compile(text, "<string>", "exec", dont_inherit=True), names)
    elif kind == "ipython":
        importlib.import_module("IPython").start_ipython(arguments, user_ns=names)
    elif os.isatty(0):
        if importlib.util.find_spec("readline"):
            importlib.import_module("readline")
        code.interact(f"Python {sys.version.split()[0]}, with spkg as `spack`", local=names)
    else:
        exec(compile(sys.stdin.buffer.read(), "<stdin>", "exec", dont_inherit=True), names)


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """Prints a traceback from the script on, and says so if a name of Spack's is what it lacks."""
    while trace and trace.tb_frame.f_code.co_filename.startswith(_LIBRARY):
        trace = trace.tb_next
    sys.__excepthook__(kind, error.with_traceback(trace), trace)
    if _is_about_spack(error):
        print(_HINT, file=sys.stderr)


def _is_about_spack(error: BaseException) -> bool:
    if isinstance(error, ImportError):
        return imports.is_spacks(error.name or "")
    if not isinstance(error, AttributeError):
        return False
    owner = getattr(error, "obj", None)  # Python 3.9 does not say.
    module = owner.__name__ if isinstance(owner, ModuleType) else type(owner).__module__
    return "spack" in str(error).lower() or module.startswith(("spack", "spkg_"))
