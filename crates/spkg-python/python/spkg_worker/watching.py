"""Notices what recipes read while they are indexed, by whatever function they read it.

Python raises an audit event when a file is opened or a program is started. The functions that only
look, such as `os.stat`, raise none, so they are replaced by ones that take a note.
"""

from __future__ import annotations

import builtins
import functools
import os
import stat
import sys
import time
from collections.abc import Iterator
from types import CodeType, FrameType, ModuleType
from typing import Any, Callable

from spkg_runtime import inputs
from spkg_runtime.repositories import CURRENT_ROOT, LEGACY_ROOT

#: Python's own files and spkg's.
_LIBRARY = (os.path.dirname(os.path.dirname(__file__)), os.path.dirname(os.__file__))
#: What these hold changes without a trace in their metadata.
_KERNEL_FOLDERS = ("/proc/", "/sys/")
#: These look for recipes, and note by themselves what they did not find.
_FINDERS = ("spkg_runtime.repositories", "spkg_worker.generations", "spkg_worker.importer")
#: These copy the whole environment for a program. If that counted, so would any `cd`.
_STARTERS = ("spack.util.executable", "subprocess")

_FILE_EVENTS = frozenset(("open", "os.listdir", "os.scandir"))
_OUTSIDE_EVENTS = frozenset(("os.system", "socket.connect", "socket.getaddrinfo"))
_EVENTS = _FILE_EVENTS | _OUTSIDE_EVENTS | {"socket.gethostname", "subprocess.Popen"}

_is_on = False


def is_on() -> bool:
    return _is_on


def start() -> None:
    """From now on, note what recipe code learns of files, variables, the machine and the time."""
    global _is_on
    _is_on = True
    sys.addaudithook(_on_event)
    _watch_metadata()
    _watch_environment()
    _watch_machine()
    for name in ("time", "time_ns", "localtime", "gmtime", "strftime"):
        _watch(time, name, lambda *_, **__: inputs.note(inputs.DATE))


def _is_for_recipe(*unless_through: str) -> bool:
    """Whether recipe code wants what is being read, rather than a library that is being imported.

    What `platform` does on the way to an answer is left out. Its answers are watched instead.
    """
    frame: FrameType | None = sys._getframe(1) if inputs.is_collecting() else None
    while frame and frame.f_code.co_filename.startswith((*_LIBRARY, "<")):
        module = frame.f_globals.get("__name__")
        is_import = frame.f_code.co_name == "<module>" and frame.f_code.co_filename != "<string>"
        if is_import or module == "platform" or module in unless_through:
            return False
        frame = frame.f_back
    return frame is not None


def _watch(owner: Any, name: str, note: Callable[..., None]) -> None:
    """Has a function call `note` with its arguments first, when a recipe is behind the call."""
    original = getattr(owner, name)

    def watched(*arguments: Any, **keywords: Any) -> Any:
        if _is_for_recipe(*_FINDERS):
            note(*arguments, **keywords)
        return original(*arguments, **keywords)

    setattr(owner, name, staticmethod(watched) if isinstance(owner, type) else watched)
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if original in able:
            able.add(watched)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS:  # Each directive raises several others.
        return
    if event in _FILE_EVENTS:
        if _is_for_recipe():
            _note_path("file", "." if arguments[0] is None else arguments[0])
    elif event == "socket.gethostname":
        if _is_for_recipe():
            _note_facts("name")
    elif event == "subprocess.Popen":
        if _is_for_recipe():
            _note_program(os.fsdecode(arguments[0]))
    elif event in _OUTSIDE_EVENTS and _is_for_recipe():
        _note_unseen()


def _note_facts(*facts: str) -> None:
    for fact in facts:
        inputs.note(("machine", fact))


def _note_unseen() -> None:
    """What another program or the kernel consults cannot be seen, so its answer is not kept long."""
    _note_facts("name")
    inputs.note(inputs.DATE)


def _note_program(program: str) -> None:
    import shutil

    with inputs.paused():
        found = shutil.which(program)
    if os.sep not in program:
        inputs.note(("program", program), found)
    if found or os.sep in program:
        _note_path("status", found or program)
        _note_unseen()


def _note_path(kind: str, argument: Any) -> None:
    if not isinstance(argument, (str, bytes, os.PathLike)):
        return
    path = os.path.abspath(os.fsdecode(argument))
    if path.startswith(_KERNEL_FOLDERS):
        _note_unseen()
    elif not path.startswith(_LIBRARY) and (kind == "status" or not path.startswith("/dev/")):
        with inputs.paused():
            state = _content(path) if kind == "file" else _status(path)
        inputs.note((kind, path), state)


def _content(path: str) -> str | None:
    """The digest of a file's bytes or of a folder's names, as index/stamp.rs computes it."""
    try:
        if os.path.isdir(path):
            return inputs.digest(b"\0".join(sorted(os.listdir(os.fsencode(path)))))
        if os.path.isfile(path):
            with open(path, "rb") as stream:
                return inputs.digest(stream.read())
    except OSError:
        pass
    return None


def _status(path: str) -> str:
    """A file's metadata and the target of its link, as index/stamp.rs spells them."""
    target = os.readlink(path) if os.path.islink(path) else ""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return target
    size, written = (found.st_size, found.st_mtime_ns) if stat.S_ISREG(found.st_mode) else (0, 0)
    return f"{target} {found.st_mode} {found.st_uid} {found.st_gid} {size} {written}"


def _watch_metadata() -> None:
    import pathlib

    def note(path: Any = None, *_: Any, **__: Any) -> None:
        _note_path("status", path)

    # Before Python 3.11, pathlib keeps references of its own to these functions.
    accessor = getattr(pathlib, "_NormalAccessor", None)
    for name in ("stat", "lstat", "readlink", "access"):
        if accessor and getattr(accessor, name, None) is getattr(os, name):
            _watch(accessor, name, note)
        _watch(os, name, note)
    _watch(os, "access", lambda *_, **__: _note_facts("user"))


def _watch_environment() -> None:
    kind: Any = type(os.environ)
    lookup, iterate = kind.__getitem__, kind.__iter__

    def watched_iterate(environment: Any) -> Iterator[Any]:
        if _is_for_recipe(*_STARTERS):
            _note_facts("environment")
        names: Iterator[Any] = iterate(environment)
        return names

    def watched_lookup(environment: Any, name: Any) -> Any:
        value = None
        try:
            value = lookup(environment, name)
            return value
        finally:
            if isinstance(name, (str, bytes)) and _is_for_recipe(*_STARTERS):
                inputs.note(("variable", os.fsdecode(name)), value and os.fsdecode(value))

    kind.__getitem__, kind.__iter__ = watched_lookup, watched_iterate


def _watch_machine() -> None:
    """The platform, the system and the processor need no note, since each has its own index."""
    import platform

    revealing = [
        (os, "uname", ("name", "kernel")),
        (os, "getuid geteuid getgid getegid getgroups getlogin", ("user",)),
        (os, "cpu_count sched_getaffinity", ("processors",)),
        (platform, "node", ("name",)),
        (platform, "release version platform", ("kernel",)),
        (platform, "uname", ("name", "kernel")),
    ]
    for module, functions, facts in revealing:
        for name in filter(functools.partial(hasattr, module), functions.split()):
            _watch(module, name, lambda *_, facts=facts, **__: _note_facts(*facts))
    _watch(os, "getcwd", _note_directory)
    _watch(os, "getcwdb", _note_directory)


def _note_directory() -> None:
    """Many recipes use the folder only to spell the `file://` address of a manual download.

    A fetch asks the recipe for that anew. If it counted, Python would have to start after any `cd`.
    """
    caller = sys._getframe(2).f_code
    if not any(isinstance(it, str) and it.startswith("file:") for it in caller.co_consts):
        _note_facts("directory")


def note_use_of_date(code: CodeType, is_module: bool = True) -> None:
    """`datetime` reads the clock unseen, so look at the code. Methods run only in a build."""
    if not {"today", "now", "utcnow"}.isdisjoint(code.co_names):
        inputs.note(inputs.DATE)
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and (is_module or not inner.co_flags & inputs.IS_FUNCTION):
            note_use_of_date(inner, is_module=False)


_NO_NAMES = ModuleType("spack.package")


@functools.cache
def _public_names(module: ModuleType) -> dict[str, Any]:
    return {name: getattr(module, name) for name in module.__all__}


def tracking_import(
    name: str, scope: Any = None, local_scope: Any = None, names: Any = (), level: int = 0
) -> ModuleType:
    """`import`, noting the inputs of modules that were already loaded and so do not run again."""
    module = builtins.__import__(name, scope, local_scope, names, level)
    if name == "spack.package" and not level:  # Every recipe imports it, and it is no input.
        if names != ("*",) or local_scope is not scope or not scope:
            return module
        scope.update(_public_names(module))  # Python would add them one by one, far more slowly.
        return _NO_NAMES
    full_name = module.__name__ if level else name
    if full_name.startswith((CURRENT_ROOT, LEGACY_ROOT, "spack.build_systems")):
        inputs.note_module(full_name)
        for member in names or ():
            inputs.note_module(f"{full_name}.{member}")
    elif _is_for_recipe():  # A recipe may put a folder of its own on `sys.path`.
        _note_path("file", getattr(module, "__file__", None))
    return module


#: The built-in names of a module that is loaded while it is watched.
BUILTINS = {**vars(builtins), "__import__": tracking_import}
