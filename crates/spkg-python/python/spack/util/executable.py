"""Programs that recipes run. No shell is involved: each argument is one word."""

from __future__ import annotations

import contextlib
import copy
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Union, overload

from spack import tty
from spack.error import SpackError
from spack.settings import get_effective_jobs
from spack.util.environment import EnvironmentModifications
from spack.util.files import is_exe
from spkg_runtime import inputs

Environment = Union[Mapping[str, str], EnvironmentModifications, None]
SearchPath = Union[str, Iterable[object], None]

#: Times of `time.monotonic` at which any program is killed, whichever thread has started it.
deadlines: list[float] = []


class ProcessError(SpackError):
    """A program could not start, or failed."""


class ProcessTimeoutError(ProcessError):
    """A program ran out of time."""


class CommandNotFoundError(SpackError):
    """A program that is required is not on the search path."""


class Executable:
    """A program, with arguments and variables that go with every call."""

    def __init__(self, name: str | os.PathLike[str]) -> None:
        self.exe = [str(os.fspath(name))]
        self.returncode = 1
        self.ignore_quotes = False
        self._variables: dict[str, str] = {}
        self._changes = EnvironmentModifications()

    @property
    def path(self) -> str:
        return self.exe[0]

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def command(self) -> str:
        return " ".join(self.exe)

    def __str__(self) -> str:
        return self.command

    def __repr__(self) -> str:
        return f"Executable({self.command!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Executable) and self.exe == other.exe

    def __hash__(self) -> int:
        return hash(self.command)

    def add_default_arg(self, *args: str) -> None:
        self.exe += args

    def add_default_env(self, key: str, value: str) -> None:
        self._variables[key] = value

    def add_default_envmod(self, envmod: EnvironmentModifications) -> None:
        self._changes.extend(envmod)

    def copy(self) -> Executable:
        return copy.deepcopy(self)

    def with_default_args(self, *args: str) -> Executable:
        extended = self.copy()
        extended.add_default_arg(*args)
        return extended

    def _environment(self, env: Environment, extra_env: Environment) -> dict[str, str]:
        variables = dict(os.environ) if env is None else {}
        for layer in (self._changes, self._variables, env, extra_env):
            if isinstance(layer, EnvironmentModifications):
                layer.apply_modifications(variables)
            else:
                variables.update(layer or {})
        return variables

    def __call__(
        self,
        *args: Any,
        fail_on_error: bool = True,
        ignore_errors: int | Iterable[int] = (),
        ignore_quotes: bool | None = None,
        timeout: float | None = None,
        env: Environment = None,
        extra_env: Environment = None,
        input: Any = None,
        output: Any = None,
        error: Any = None,
    ) -> Any:
        """Runs the program and waits for it.

        `env` replaces the environment and `extra_env` adds to it. Each stream is a file or a file's
        name; `output` and `error` may also be `str`, to return the text, or `str.split`, to return
        it and log it too.
        """
        for word in args:
            if not isinstance(word, (str, os.PathLike)):
                raise TypeError(f"an argument of {self.name} is {word!r}, which is not a string")
        words = [os.fspath(word) for word in (*self.exe, *args)]
        line = shlex.join(words)
        tty.debug(line)
        variables = self._environment(env, extra_env)
        try:
            status, streams = _run(words, variables, (input, output, error), timeout)
        except OSError as cause:
            raise ProcessError(f"cannot run {self.path}: {cause.strerror}", line) from None
        text = _captured(zip((output, error), streams))

        details = f"{line}\n{text}" if text else line
        self.returncode = -9 if status is None else status
        tolerated = [ignore_errors] if isinstance(ignore_errors, int) else ignore_errors
        if fail_on_error and status is None:
            raise ProcessTimeoutError(f"{self.name} did not finish in {timeout} s", details)
        if fail_on_error and status and status not in tolerated:
            ending = f"exited with status {status}" if status > 0 else f"died of signal {-status}"
            raise ProcessError(f"{self.name} {ending}", details)
        return text


def _is_capture(stream: object) -> bool:
    return stream is str or stream is str.split


def _run(
    words: list[str], variables: dict[str, str], streams: tuple[Any, ...], timeout: float | None
) -> tuple[int | None, tuple[bytes | None, bytes | None]]:
    """The exit status, or None after a timeout, and what was captured of the two outputs."""
    sys.stdout.flush()
    limits = [deadline - time.monotonic() for deadline in deadlines]
    timeout = min(limits if timeout is None else [*limits, timeout], default=None)
    with contextlib.ExitStack() as files:
        opened: dict[tuple[str, str], Any] = {}

        def connect(stream: Any, mode: str) -> Any:
            if not isinstance(stream, (str, os.PathLike)):
                return subprocess.PIPE if _is_capture(stream) else stream
            key = (os.fspath(stream), mode)
            if key not in opened:  # Both outputs may name one file.
                opened[key] = files.enter_context(open(stream, mode))
            return opened[key]

        stdin, stdout, stderr = map(connect, streams, ("rb", "wb", "wb"))
        try:
            # The jobserver's descriptors must stay open.
            done = subprocess.run(
                words,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env=variables,
                timeout=timeout,
                close_fds=False,
            )
        except subprocess.TimeoutExpired as late:
            return None, (late.stdout, late.stderr)
    return done.returncode, (done.stdout, done.stderr)


def _captured(streams: Iterable[tuple[Any, bytes | None]]) -> str | None:
    texts = []
    for request, data in streams:
        if _is_capture(request):
            texts.append((data or b"").decode(errors="replace"))
            if request is str.split:
                print(texts[-1], end="", flush=True)
    return "".join(texts) if texts else None


class MakeExecutable(Executable):
    """A program such as make or ninja, which is told how many jobs to run."""

    def __init__(self, name: str, *, jobs: int, supports_jobserver: bool = True) -> None:
        super().__init__(name)
        self.jobs = jobs
        self.supports_jobserver = supports_jobserver

    def __call__(
        self,
        *args: Any,
        parallel: bool = True,
        jobs_env: str | None = None,
        jobs_env_supports_jobserver: bool = False,
        **options: Any,
    ) -> Any:
        """Runs it with `-j`, unless it joins the jobserver. `jobs_env` gets the number too."""
        if jobs_env and (n := get_effective_jobs(self.jobs, parallel, jobs_env_supports_jobserver)):
            options["extra_env"] = {**options.get("extra_env", {}), jobs_env: str(n)}
        jobs = get_effective_jobs(self.jobs, parallel, self.supports_jobserver)
        return super().__call__(*([f"-j{jobs}"] if jobs else []), *args, **options)


def which_string(*names: str, path: SearchPath = None, required: bool = False) -> str | None:
    """The path of the first of these programs that is in `path`, or on `PATH`."""
    with inputs.paused():  # `PATH` changes often, and the outcome seldom.
        searched = os.environ.get("PATH", "") if path is None else path
    folders = searched.split(":") if isinstance(searched, str) else list(map(str, searched))
    for name in map(os.fspath, names):
        here = [os.getcwd()] if name.startswith(".") else []
        candidates = (os.path.join(folder, name.removeprefix("./")) for folder in here + folders)
        with inputs.paused() if path is None else contextlib.nullcontext():
            found = next(filter(is_exe, candidates), None)
        if path is None:
            inputs.note(("program", name), found)
        if found:
            return found
    if required:
        raise CommandNotFoundError(f"cannot find the program `{names[0]}`")
    return None


@overload
def which(*names: str, path: SearchPath = None, required: Literal[True]) -> Executable: ...
@overload
def which(*names: str, path: SearchPath = None, required: bool = False) -> Executable | None: ...
def which(*names: str, path: SearchPath = None, required: bool = False) -> Executable | None:
    """Like `which_string`, but ready to run."""
    found = which_string(*names, path=path, required=required)
    return Executable(found) if found else None
