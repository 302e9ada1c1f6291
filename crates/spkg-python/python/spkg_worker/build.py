"""The jobs that run a recipe's build code. `build/mod.rs` documents what they take and give."""

from __future__ import annotations

import contextlib
import glob
import os
import shlex
import time
from collections.abc import Iterator
from typing import Any

from spack import builder, concrete, licensing, settings, tty, wrapper_environment
from spack.build_environment import BuildParticipants, Guard
from spack.error import InstallError
from spack.multimethod import applicable
from spack.stage import Stage
from spack.util.copying import install as install_file
from spack.util.environment import EnvironmentModifications, restored_environment
from spack.util.files import mkdirp, path_contains_subdirectory, working_dir
from spkg_runtime.channel import ask
from spkg_runtime.failure import describe_failure
from spkg_worker import sandbox

#: The methods by which recipes pass arguments to a configuration step, and what precedes those.
_ARGUMENT_METHODS = {
    "cmake_args": "std_cmake_args",
    "meson_args": "std_meson_args",
    "configure_args": None,
    "qmake_args": None,
}


def package_of(job: dict[str, Any]) -> Any:
    """The package that a job is about, with the job's settings and stage."""
    settings.current = settings.Settings(**job["settings"])
    pkg = concrete.load(job["hash"]).package
    pkg.stage = Stage(**job["stage"])
    pkg.run_tests = job["run_tests"]
    staged = {stage.name: stage for stage in pkg.stage.resources}
    for resources in pkg.resources.values() if staged else ():
        for resource in resources:
            resource.fetcher.stage = staged.get(resource.name)
    return pkg


def _enter_environment(pkg: Any, guard: Guard = contextlib.nullcontext) -> EnvironmentModifications:
    """Makes this process the package's build environment, and returns the changes."""
    participants = BuildParticipants(pkg.spec)
    participants.set_globals(guard)
    env = EnvironmentModifications()
    wrapper_environment.set_all(pkg, env, guard)
    env.extend(participants.changes(guard))
    wrapper_environment.put_wrappers_first(env)
    env.apply_modifications()
    return env


def environment(job: dict[str, Any]) -> dict[str, Any]:
    with restored_environment():
        changes = _enter_environment(package_of(job))
        return {"variables": dict(os.environ), "changes": changes.to_json()}


def patch(job: dict[str, Any]) -> None:
    pkg = package_of(job)
    if not applicable(getattr(pkg, "patch", None)):
        return
    is_ready = all(os.path.isdir(node.prefix) for node in pkg.spec.traverse(root=False))
    with restored_environment():
        # The recipe of a dependency that is not installed may fail to find its own files.
        _enter_environment(pkg, lambda: contextlib.suppress(*(() if is_ready else (Exception,))))
        _run_patch_method(pkg)


def is_edited(job: dict[str, Any], differs: bool) -> bool:
    pkg = package_of(job)
    pkg._working_copy_differs = differs
    return bool(pkg.detect_dev_src_change())


def _run_patch_method(pkg: Any) -> None:
    if method := applicable(getattr(pkg, "patch", None)):
        ask("phase", name="patch()")
        with working_dir(pkg.stage.source_path):
            method()
        tty.msg(f"Ran patch() for {pkg.name}")


def install(job: dict[str, Any]) -> dict[str, Any]:
    pkg = package_of(job)
    changes = _enter_environment(pkg)
    _record(pkg.env_path, _exported(changes))
    all_phases = builder.create(pkg).phases
    phases = _phases_to_run(pkg.name, all_phases, job["stop_before"], job["stop_after"])
    if pkg.license_required:
        licensing.prepare(pkg)
    sandbox.enter()
    if job["patch"]:
        _run_patch_method(pkg)
    os.chdir(pkg.stage.source_path)
    timings = [_run_phase(pkg, phase) for phase in phases]
    is_complete = len(phases) == len(all_phases)
    if is_complete:
        if pkg.license_required:
            licensing.link(pkg)
        _keep_build_files(pkg)
    return {
        "phases": timings,
        "is_complete": is_complete,
        "non_bindable_shared_objects": list(pkg.non_bindable_shared_objects),
        "unresolved_libraries": list(pkg.unresolved_libraries),
    }


def _exported(changes: EnvironmentModifications) -> str:
    """A script that gives the changed variables their present values. Others may be secret."""
    values = {name: os.environ.get(name) for name in changes.group_by_name() if name.isidentifier()}
    return str(ask("shell_script", shell="sh", variables=values))


def _record(path: str, text: str) -> None:
    with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
        file.write(text)


def _phases_to_run(name: str, phases: Any, before: str | None, after: str | None) -> list[str]:
    phases = list(phases)
    for asked in {before, after} - {None, *phases}:
        raise InstallError(f"{name} has no phase `{asked}`", f"its phases: {', '.join(phases)}")
    ends = [phases.index(phase) + extra for phase, extra in ((before, 0), (after, 1)) if phase]
    return phases[: min(ends, default=None)]


def _run_phase(pkg: Any, phase: str) -> dict[str, Any]:
    ask("phase", name=phase)
    tty.msg(f"{pkg.name}: Executing phase: '{phase}'")
    start = time.monotonic()
    tty.set_debug(True)
    try:
        builder.run_phase(builder.create(pkg), phase)
    finally:
        tty.set_debug(False)
    return {"name": phase, "seconds": time.monotonic() - start}


def _keep_build_files(pkg: Any) -> None:
    """Records the recipe's arguments, and copies its `archive_files` into the metadata."""
    with contextlib.suppress(Exception):  # They are a courtesy, and the build has succeeded.
        _record(pkg.configure_args_path, shlex.join(_arguments(pkg)[1]))
    with working_dir(pkg.stage.path):
        for pattern in builder.create(pkg).archive_files:
            for path in filter(os.path.isfile, glob.glob(os.fspath(pattern))):
                if path_contains_subdirectory(path, pkg.stage.path):
                    relative = os.path.relpath(path, pkg.stage.path)
                    kept = os.path.join(pkg.metadata_dir, "archived-files", relative)
                    mkdirp(os.path.dirname(kept))
                    install_file(glob.escape(path), kept)


class NoArguments(Exception):
    """The build system has no configuration step that takes arguments."""


def _arguments(pkg: Any) -> tuple[str, list[str]]:
    for name in _ARGUMENT_METHODS:
        if method := applicable(getattr(builder.create(pkg), name, None)):
            return name, [str(argument) for argument in method()]
    raise NoArguments


def describe(job: dict[str, Any]) -> dict[str, Any]:
    pkg = package_of(job)
    chosen = builder.create(pkg)
    unknown: list[dict[str, Any]] = []
    found: dict[str, Any] = {"build_system": chosen.build_system, "phases": list(chosen.phases)}

    @contextlib.contextmanager
    def guard() -> Iterator[None]:
        try:
            yield
        except NoArguments:
            pass
        except Exception as error:
            if (failure := describe_failure(error)) not in unknown:
                unknown.append(failure)

    with restored_environment():
        found["environment"] = _enter_environment(pkg, guard).to_json()
        with guard():
            folder = getattr(chosen, "build_directory", "")
            found["build_directory"] = os.path.normpath(os.path.join(pkg.stage.source_path, folder))
        with guard():
            own = EnvironmentModifications()
            chosen.setup_build_environment(own)
            found["own_environment"] = own.to_json()
        with guard():
            method, found["arguments"] = _arguments(pkg)
            standard = _ARGUMENT_METHODS[method]
            words = getattr(chosen, standard) if standard else []
            if method == "configure_args" and "configure" in chosen.phases:
                words = [f"--prefix={pkg.prefix}"]
            found["standard_arguments"] = [str(word) for word in words]
    return {**found, "unknown": unknown}
