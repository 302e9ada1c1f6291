"""The configuration that recipe code can observe. A job replaces it before it runs any."""

from __future__ import annotations

import os
from typing import NamedTuple


class Settings(NamedTuple):
    """Mirrors `BuildSettings` in Rust, which documents the fields."""

    jobs: int = 1
    stage_root: str = "/nonexistent"
    store_roots: tuple[str, ...] = ()
    sbang: str = ""
    license_dir: str = ""
    keep_werror: str = "none"
    runpath: bool = False
    ccache: bool = False


current = Settings()


def determine_number_of_jobs(*, parallel: bool = False, max_cpus: int | None = None) -> int:
    """How many jobs a build may run at once."""
    return min(current.jobs, max_cpus or current.jobs) if parallel else 1


def get_effective_jobs(
    jobs: int, parallel: bool = True, supports_jobserver: bool = False
) -> int | None:
    """The number to put after `-j`, or None if the tool should take its jobs from the jobserver."""
    serial = os.environ.get("SPACK_NO_PARALLEL_MAKE", "").lower() in ("1", "true")
    if serial or not parallel or jobs < 2:
        return 1
    shared = supports_jobserver and "--jobserver" in os.environ.get("MAKEFLAGS", "")
    return None if shared else jobs
