"""Packages that can use AMD GPUs."""

from typing import Iterable

from spack.package import PackageBase, any_combination_of, conflicts, depends_on, variant

#: The architectures that ROCm 5.3.0 can generate code for.
AMDGPU_TARGETS = tuple(
    """
    gfx701 gfx801 gfx802 gfx803 gfx900 gfx900:xnack- gfx902 gfx904 gfx906 gfx906:xnack-
    gfx908 gfx908:xnack- gfx909 gfx90a gfx90a:xnack- gfx90a:xnack+ gfx90c gfx940
    gfx1010 gfx1011 gfx1012 gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036
    gfx1100 gfx1101 gfx1102 gfx1103
    """.split()
)

#: The newest of them, by the release that introduced them.
_INTRODUCED = {
    "5.2.0": ("gfx940", "gfx1036"),
    "5.3.0": ("gfx1100", "gfx1101", "gfx1102", "gfx1103"),
}


class ROCmPackage(PackageBase):
    """Adds `+rocm` and `amdgpu_target`, and HIP with a compiler that knows those targets."""

    amdgpu_targets = AMDGPU_TARGETS

    variant("rocm", default=False, description="Run on AMD GPUs")
    variant(
        "amdgpu_target",
        when="+rocm",
        sticky=True,
        values=any_combination_of(*amdgpu_targets),
        description="The GPU architectures to generate code for",
    )
    conflicts(
        "+rocm amdgpu_target=none",
        msg="name the GPUs to build for, as in `amdgpu_target=gfx906`",
    )

    for _component in ("hip", "hsa-rocr-dev", "llvm-amdgpu"):
        depends_on(_component, when="+rocm")
    for _release, _targets in _INTRODUCED.items():
        for _target in _targets:
            depends_on(f"llvm-amdgpu@{_release}:", when=f"amdgpu_target={_target}")

    @staticmethod
    def hip_flags(amdgpu_target: Iterable[str]) -> str:
        """hipcc's flag for these architectures."""
        return "--amdgpu-target=" + ",".join(amdgpu_target)
