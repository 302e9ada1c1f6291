"""Mixins: GPU variants, well-known mirrors, and the description of a compiler."""

from __future__ import annotations

from typing import Any

from spack.directives import conflicts, depends_on, variant
from spack.package_base import PackageBase
from spack.variant import any_combination_of
from spack_repo.bundled.build_systems import compiler, cuda, gnu, rocm
from spkg_legacy import era
from spkg_legacy.build_systems.base import restated

GNUMirrorPackage = gnu.GNUMirrorPackage


class CudaPackage(cuda.CudaPackage):
    if not era.HAS_BUILD_SYSTEM_VARIANT:  # Variants had no conditions then, and are read freely.
        variant(
            "cuda_arch",
            values=any_combination_of(*cuda.CudaPackage.cuda_arch_values),
            description="The compute capabilities to generate code for",
        )


@restated
class ROCmPackage(rocm.ROCmPackage):
    amdgpu_targets = rocm.AMDGPU_TARGETS
    if era.HAS_GENERATOR_VARIANT:
        amdgpu_targets += ("gfx941", "gfx942")

    variant("rocm", default=False, description="Run on AMD GPUs")
    variant(
        "amdgpu_target",
        when="+rocm" if era.HAS_BUILD_SYSTEM_VARIANT else None,
        values=any_combination_of(*amdgpu_targets),
        sticky=True,
        description="The GPU architectures to generate code for",
    )
    conflicts(
        "amdgpu_target=none",
        when="+rocm",
        msg="name the GPUs to build for, as in `amdgpu_target=gfx906`",
    )
    for _component in ("hip", "hsa-rocr-dev", "llvm-amdgpu"):
        depends_on(_component, when="+rocm")


class CompilerPackage(compiler.CompilerPackage):
    """Until compilers were dependencies, this served only to detect them. See compilers.py."""

    if not era.HAS_COMPILER_NODES:
        tags = ()


def _on_mirrors(package: Any, attribute: str, mirrors: list[str]) -> list[str]:
    path = getattr(package, attribute)
    if not path:
        raise AttributeError(f"the recipe of {package.name} must set `{attribute}`")
    return [mirror + path.lstrip("/") for mirror in mirrors]


class SourceforgePackage(PackageBase):
    sourceforge_mirror_path: str | None = None
    base_mirrors = ["https://prdownloads.sourceforge.net/", "https://downloads.sourceforge.net/"]

    @property
    def urls(self) -> list[str]:
        return _on_mirrors(self, "sourceforge_mirror_path", SourceforgePackage.base_mirrors)


class SourcewarePackage(PackageBase):
    sourceware_mirror_path: str | None = None
    base_mirrors = ["https://sourceware.org/pub/", "https://mirrors.kernel.org/sourceware/"]

    @property
    def urls(self) -> list[str]:
        return _on_mirrors(self, "sourceware_mirror_path", SourcewarePackage.base_mirrors)


class XorgPackage(PackageBase):
    xorg_mirror_path: str | None = None
    base_mirrors = [
        "https://www.x.org/archive/individual/",
        "https://xorg.freedesktop.org/archive/individual/",
    ]

    @property
    def urls(self) -> list[str]:
        return _on_mirrors(self, "xorg_mirror_path", XorgPackage.base_mirrors)
