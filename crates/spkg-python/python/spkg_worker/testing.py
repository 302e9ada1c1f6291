"""The jobs that test an installation. `build/testing.rs` documents what they take and give."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from spack import tty, wrapper_environment
from spack.build_environment import TestParticipants
from spack.install_test import TestFailure, stand_alone_tests, test_part
from spack.multimethod import MultiMethod
from spack.repo import UnknownPackageError, get_pkg_class
from spack.util.environment import EnvironmentModifications, restored_environment
from spack.util.prefix import Prefix
from spkg_worker.build import package_of


def _enter_environment(pkg: Any, tools: dict[str, list[str]]) -> EnvironmentModifications:
    """Makes this process the package's test environment, and returns the changes."""
    participants = TestParticipants(pkg.spec, **tools)
    participants.set_globals()
    env = EnvironmentModifications()
    if tools["compilers"]:
        wrapper_environment.set_all(pkg, env)
    env.extend(participants.changes())
    wrapper_environment.put_wrappers_first(env)
    # Tests run the programs that they have compiled by their bare names.
    env.prepend_path("PATH", ".")
    env.apply_modifications()
    return env


def environment(job: dict[str, Any], tools: dict[str, list[str]]) -> dict[str, Any]:
    with restored_environment():
        changes = _enter_environment(package_of(job), tools)
        return {"variables": dict(os.environ), "changes": changes.to_json()}


def run(
    job: dict[str, Any], tools: dict[str, list[str]], suite: str, folder: str, fail_fast: bool
) -> list[dict[str, str]]:
    pkg = package_of(job)
    tester = pkg.tester
    tester.stage, tester.folder, tester.fail_fast = Prefix(suite), Prefix(folder), fail_fast
    os.chdir(folder)
    _enter_environment(pkg, tools)
    tty.set_debug(True)
    with contextlib.suppress(TestFailure):  # The parts say what failed.
        for owner in _owners_of_tests(pkg):
            tests = {
                name: test
                for name, test in stand_alone_tests(owner).items()
                if not isinstance(test, MultiMethod) or test.select(pkg)
            }
            if tests:
                tester.take_inputs_of(owner)
            for name, test in tests.items():
                with test_part(pkg, name, test.__doc__, work_dir=folder):
                    test(pkg)
    return [part._asdict() for part in tester.parts]


def _owners_of_tests(pkg: Any) -> Iterator[Any]:
    """The package's class, and then that of each virtual which it provides and which has one."""
    yield type(pkg)
    for name in sorted({virtual.name for virtual in pkg.virtuals_provided} - {pkg.name}):
        try:
            virtual = get_pkg_class(name)
        except UnknownPackageError:
            continue
        yield virtual
