"""What is known of installed ROCm beyond what the recipes can detect.

The recipes read the release from a library's name, which fails for Debian's builds, and they
cannot detect components that are only headers or CMake files.
"""

from __future__ import annotations

import glob
import os
import re
import shutil
import subprocess
from typing import Any

from spkg_runtime.channel import ask

TAG = "rocm"

#: The folders of a ROCm tree that are prefixes of their own.
_INNER_PREFIXES = ("", "llvm", "lib/llvm")

#: What a component calls itself in a tree, where that is not the name of its package.
_INSTALLED_NAMES = {
    "comgr": ("amd_comgr",),
    "hsa-rocr-dev": ("hsa-runtime64",),
    "hsakmt-roct": ("hsakmt",),
    "miopen-hip": ("miopen",),
    "rocm-cmake": ("rocm", "rocmcmakebuildtools"),
    "rocm-device-libs": ("AMDDeviceLibs",),
    "roctracer-dev-api": ("roctracer",),
}
_TRACES = ("lib*/cmake/{0}", "lib/*/cmake/{0}", "share/{0}/cmake", "{0}/lib/cmake", "include/{0}")


def trees(hints: list[str] | None) -> list[str]:
    """The whole ROCm installations among `hints`, or else in their usual places."""
    usual = [os.environ.get("ROCM_PATH", ""), *sorted(glob.glob("/opt/rocm*"))]
    real = (os.path.realpath(root) for root in (usual if hints is None else hints) if root)
    return [root for root in dict.fromkeys(real) if (_tree_around(root) or {}).get("root") == root]


def prefixes_in(tree: str) -> list[str]:
    return [os.path.join(tree, inner) for inner in _INNER_PREFIXES]


def release_of(path: str) -> str | None:
    """The release of the tree that holds `path`, or of the Debian package that installed it."""
    real = os.path.realpath(path)
    tree = _tree_around(real)
    return str(tree["release"]) if tree else _release_in_debian(real)


def release_by_traces(package: str, prefix: str) -> str | None:
    """The release of a component whose headers or CMake files lie in `prefix`."""
    for name in _INSTALLED_NAMES.get(package, (package,)):
        for trace in _TRACES:
            for found in glob.glob(os.path.join(glob.escape(prefix), trace.format(name))):
                return release_of(found)
    return None


def _tree_around(path: str) -> Any:
    """The `root` and `release` of the ROCm installation that holds `path`, or None."""
    return ask("rocm_tree", path=path)


def _release_in_debian(path: str) -> str | None:
    if not path.startswith("/usr/") or not shutil.which("dpkg-query"):
        return None
    owner = re.split("[:,] ", _dpkg_query("--search", path))[0]
    version = owner and _dpkg_query("--show", "--showformat=${Version}", owner)
    release = re.match(r"\d+\.\d+\.\d+", version.rpartition(":")[2])
    return release[0] if release else None


def _dpkg_query(*arguments: str) -> str:
    command = ["dpkg-query", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout
