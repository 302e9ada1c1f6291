import glob
import os
from typing import Optional

from spack.package import *
from spack_repo.bundled.build_systems.generic import Package
from spack_repo.bundled.build_systems.tool import reported_version

DOWNLOADS = "https://developer.download.nvidia.com/compute/cuda/"

#: The installers for x86-64, with their SHA-256.
INSTALLERS = {
    "12.6.3": (
        "12.6.3/local_installers/cuda_12.6.3_560.35.05_linux.run",
        "81d60e48044796d7883aa8a049afe6501b843f2c45639b3703b2378de30d55d3",
    ),
    "11.8.0": (
        "11.8.0/local_installers/cuda_11.8.0_520.61.05_linux.run",
        "9223c4af3aebe4a7bbed9abd9b163b03a1b34b855fbc2b4a0d1b706ac09a5a16",
    ),
    "11.4.4": (
        "11.4.4/local_installers/cuda_11.4.4_470.82.01_linux.run",
        "44545a7abb4b66dfc201dcad787b5e8352e5b7ddf3e3cc5b2e9177af419c25c8",
    ),
    "10.1.243": (
        "10.1/Prod/local_installers/cuda_10.1.243_418.87.00_linux.run",
        "e7c22dc21278eb1b82f34a60ad7640b41ad3943d929bebda3008b72536855d31",
    ),
}


class Cuda(Package):
    """NVIDIA's CUDA toolkit, without the driver. Installing it accepts NVIDIA's licence."""

    homepage = "https://developer.nvidia.com/cuda-toolkit"

    executables = ["^nvcc$"]

    for release, (installer, checksum) in INSTALLERS.items():
        # The newest toolkit that the Clang in dpcpp knows.
        usual = release.startswith("11.4")
        version(release, url=DOWNLOADS + installer, sha256=checksum, expand=False, preferred=usual)

    variant(
        "allow-unsupported-compilers",
        default=False,
        sticky=True,
        description="Let dependents use a host compiler that is too new for nvcc",
    )

    redistribute(source=False, binary=False)

    @classmethod
    def determine_version(cls, exe: str) -> Optional[str]:
        return reported_version(exe, "--version", r"release [\d.]+, V([\d.]+)")

    def library(self, name: str, *folders: str) -> str:
        """A library in the first of `folders` that has it, or else where it ought to be."""
        patterns = (os.path.join(glob.escape(self.prefix), folder, name) for folder in folders)
        found = (path for pattern in patterns for path in sorted(glob.glob(pattern)))
        return next(found, os.path.join(self.prefix, folders[0], name))

    @property
    def driver_library(self) -> str:
        """The stub of the driver's library, which lets a machine without a GPU link."""
        return self.library("libcuda.so", "lib64/stubs", "lib/*/stubs", "lib/stubs")

    @property
    def cupti_library(self) -> str:
        """The profiling interface."""
        return self.library("libcupti.so", "extras/CUPTI/lib64", "lib64", "lib/*", "lib")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        if not spec.satisfies("target=x86_64:"):
            raise InstallError("these installers are for x86-64; run `spkg external find cuda`")
        (installer,) = glob.glob("*.run")
        scratch = os.path.join(self.stage.path, "installer")
        mkdirp(scratch)
        options = ["--silent", "--toolkit", "--override", f"--tmpdir={scratch}"]
        Executable("/bin/sh")(installer, *options, f"--installpath={prefix}")

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.set("CUDA_HOME", self.prefix)

    def setup_dependent_build_environment(
        self, env: EnvironmentModifications, dependent_spec: Spec
    ) -> None:
        self.setup_run_environment(env)
