"""Names from inside Spack that recipes use, and that `spack.package` does not have."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, Callable

from spack.build_environment import environment_modifications_for_specs
from spack.error import SpackError
from spack.services import recall
from spack.target import Target, host_platform, microarchitecture_flags_from_target
from spack.util import executable
from spack.util.files import has_shebang, is_exe
from spack.variant import ConditionalVariantValues

dso_suffix = "so"
stat_suffix = "a"
#: The Spack whose behaviour spkg follows.
spack_version = "1.2.0"
spack_version_info = (1, 2, 0)

host = platform = host_platform
_ConditionalVariantValues = ConditionalVariantValues
PhaseCallbacksMeta = type
UnsupportedMicroarchitecture = ValueError
link = os.link
Arch = SimpleNamespace
#: Recipes lock the database to read their own graph, which here needs no lock.
STORE = SimpleNamespace(db=SimpleNamespace(read_transaction=contextlib.nullcontext))
spack_loaded_hashes_var = "SPACK_LOADED_HASHES"
environment_modifications_for_spec = environment_modifications_for_specs
#: The folder of the compiler wrappers, to be joined with `link_paths`. Those are absolute here.
build_env_path = os.sep
TARGETS = {name: Target(name) for name in recall("targets")}


class Executable(executable.Executable):
    """Its name could once carry arguments: `Executable("python setup.py")`."""

    def __init__(self, name: Any) -> None:
        super().__init__(name)
        if " " in self.path and not os.path.exists(self.path):
            self.exe = shlex.split(self.path)


class SetEnv:
    """A recipe may test the changes to an environment for this class. spkg's are plain data."""


class UnsupportedCompilerFlag(SpackError):
    def __init__(
        self, compiler: Any, feature: str, flag_name: str = "", ver_string: str = ""
    ) -> None:
        super().__init__(f"{compiler.name}@{compiler.version} does not support {feature}")


class UnsupportedCompilerError(SpackError):
    """A recipe cannot be built with the compiler that it was given."""


class ConflictsInSpecError(SpackError):
    """A recipe found, while it was being built, that its options do not go together."""

    def __init__(self, *details: Any) -> None:
        super().__init__(" ".join(map(str, details)))


def apply_patch(
    stage: Any, patch_path: str, level: int = 1, working_dir: str = ".", reverse: bool = False
) -> None:
    folder = os.path.join(getattr(stage, "source_path", stage), working_dir)
    options = ["--batch", f"--strip={level}", "--reverse" if reverse else "--forward"]
    Executable("patch")(*options, "--directory", folder, "--input", os.path.abspath(patch_path))


def sys_type() -> str:
    machine = host_platform()
    return f"{machine.name}-{machine.default_os}-{machine.default}"


def supported_compilers() -> list[str]:
    """The names that could follow `%`."""
    names = "aocc apple-clang arm cce clang dpcpp fj gcc intel msvc nag nvhpc oneapi pgi rocmcc"
    return [*names.split(), "xl", "xl_r"]


def get_compiler_version_output(path: str, *arguments: Any, **_options: Any) -> Any:
    words = [word for item in arguments for word in ([item] if isinstance(item, str) else item)]
    return Executable(path)(*words, output=str, error=str)


def is_mixed_toolchain(compiler: Any) -> bool:
    return len({node.name for node in compiler._spec.dependencies(virtuals=("c", "fortran"))}) > 1


def optimization_flags(compiler: Any, target: Any) -> str:
    return microarchitecture_flags_from_target(target, compiler._spec.compiler)


def get_rpaths(package: Any) -> list[str]:
    linked = package.spec.traverse(root=False, deptype="link")
    folders = (node.prefix.join(name) for node in linked for name in ("lib", "lib64"))
    return [package.prefix.lib, package.prefix.lib64, *filter(os.path.isdir, folders)]


def slingshot_network() -> bool:
    return os.path.exists("/opt/cray/pe") and any(
        os.path.exists(f"{folder}/libcxi.so") for folder in ("/lib64", "/usr/lib64")
    )


def macos_sdk_path() -> str:
    raise SpackError("there is no macOS SDK on Linux")


def is_nonsymlink_exe_with_shebang(path: str) -> bool:
    return not os.path.islink(path) and is_exe(path) and has_shebang(path)


def get_filetype(path: str) -> Any:
    return Executable("file")("-b", "-h", path, output=str, extra_env={"LC_ALL": "C"}).strip()


def match_predicate(*patterns: Any) -> Callable[[str], bool]:
    """A test for texts that any of some regular expressions, lists of them or functions accept."""

    def accepts(pattern: Any, text: str) -> bool:
        if isinstance(pattern, (list, tuple)):
            return any(accepts(item, text) for item in pattern)
        return bool(pattern(text) if callable(pattern) else re.search(pattern, text))

    return lambda text: accepts(patterns, text)


@contextlib.contextmanager
def preserve_environment(*names: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in names if name in os.environ}
    try:
        yield
    finally:
        for name in names:
            os.environ.pop(name, None)
        os.environ.update(before)


def iteritems(mapping: Any) -> Any:
    return mapping.items()
