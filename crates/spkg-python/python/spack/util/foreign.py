"""Names of the package API that serve macOS and Windows, where spkg does not build.

Recipes import them everywhere. Those that they also call on Linux do nothing there.
"""

from __future__ import annotations

from typing import NoReturn, TypeVar

from spack.error import UnsupportedPlatformError

T = TypeVar("T")

LC_ID_DYLIB = 0xD


def _needs(system: str, name: str) -> NoReturn:
    raise UnsupportedPlatformError(f"`{name}` works only on {system}")


def macos_version() -> NoReturn:
    _needs("macOS", "macos_version")


def MachO(_path: object) -> NoReturn:
    _needs("macOS", "MachO")


def WindowsRegistryView(*_args: object, **_options: object) -> NoReturn:
    _needs("Windows", "WindowsRegistryView")


class HKEY:
    """The roots of the Windows registry."""

    HKEY_CLASSES_ROOT = HKEY_CURRENT_CONFIG = HKEY_CURRENT_USER = None
    HKEY_LOCAL_MACHINE = HKEY_PERFORMANCE_DATA = HKEY_USERS = None


def windows_sfn(path: T) -> T:
    """Only Windows has short file names."""
    return path


def fix_darwin_install_name(_path: object) -> None:
    """Only Mach-O libraries have install names."""


def apply_macos_rpath_fixups(_builder: object) -> None:
    """Only Mach-O files need these."""


def make_package_test_rpath(_pkg: object, _test_dir: object) -> None:
    """Only Windows lacks real RPATHs."""
