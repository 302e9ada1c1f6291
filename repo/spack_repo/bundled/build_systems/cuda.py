"""Packages that can use NVIDIA GPUs."""

from typing import Iterable, List

from spack.package import PackageBase, any_combination_of, conflicts, depends_on, variant

#: The toolkit versions that can generate code for each compute capability.
_TOOLKITS = {
    ":6.0": ["10"],
    ":6.5": ["11", "12", "13"],
    "3.2:8.0": ["20", "21"],
    "5.0:10.2": ["30", "32"],
    "5.0:11.8": ["35"],
    "6.5:11.8": ["37"],
    "6.0:12.9": ["50"],
    "6.5:12.9": ["52", "53"],
    "8.0:12.9": ["60", "61", "62"],
    "9.0:12.9": ["70"],
    "9.0:": ["72"],
    "10.0:": ["75"],
    "11.0:": ["80"],
    "11.1:": ["86"],
    "11.4:": ["87"],
    "11.8:": ["89"],
    "12.0:": ["90", "90a"],
}

#: For each compiler, the first version that nvcc refuses, by toolkit versions.
_FIRST_UNSUPPORTED = {
    "gcc": {":10.2": 9, ":11.0": 10, ":11.4.0": 11, ":11.8": 12, ":12.3": 13, ":12.6": 14},
    "llvm": {":10.2": 9, ":11.0": 10, ":11.4.0": 12, ":11.7": 14, ":12.0": 15, ":12.1": 16},
}


class CudaPackage(PackageBase):
    """Adds `+cuda` and `cuda_arch`, and picks a toolkit that fits them and the compiler."""

    cuda_arch_values = tuple(arch for archs in _TOOLKITS.values() for arch in archs)

    variant("cuda", default=False, description="Run on NVIDIA GPUs")
    variant(
        "cuda_arch",
        when="+cuda",
        sticky=True,
        values=any_combination_of(*cuda_arch_values),
        description="The compute capabilities to generate code for",
    )

    depends_on("cuda", when="+cuda")
    for _versions, _archs in _TOOLKITS.items():
        for _arch in _archs:
            depends_on(f"cuda@{_versions}", when=f"cuda_arch={_arch}")

    for _compiler, _limits in _FIRST_UNSUPPORTED.items():
        for _versions, _first in _limits.items():
            conflicts(
                f"%{_compiler}@{_first}:",
                when=f"+cuda ^cuda@{_versions}~allow-unsupported-compilers",
                msg=f"nvcc of cuda@{_versions} refuses {_compiler} {_first} and later",
            )

    @staticmethod
    def cuda_flags(arch_list: Iterable[str]) -> List[str]:
        """nvcc's flags for machine code and PTX of each compute capability."""
        return [
            " ".join(
                f"--generate-code arch=compute_{arch},code={kind}_{arch}"
                for kind in ("sm", "compute")
            )
            for arch in arch_list
        ]
