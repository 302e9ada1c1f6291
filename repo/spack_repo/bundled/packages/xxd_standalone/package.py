from spack.package import *
from spack_repo.bundled.build_systems.makefile import MakefilePackage
from spack_repo.bundled.build_systems.tool import BuildTool


class XxdStandalone(BuildTool, MakefilePackage):
    """Vim's hex dumper, with which builds turn files into C arrays."""

    homepage = "https://www.vim.org"
    url = "https://github.com/vim/vim/archive/v8.2.1201.tar.gz"

    executables = ["^xxd$"]
    version_argument = "-v"
    version_pattern = r"xxd V?(\d[\d.-]*)"

    version("8.2.1201", sha256="39032fe866f44724b104468038dc9ac4ff2c00a4b18c9a1e2c27064ab1f1143d")

    depends_on("c", type="build")

    provides("xxd")

    build_directory = "src/xxd"

    def install(self, spec: Spec, prefix: Prefix) -> None:
        mkdirp(prefix.bin)
        install("src/xxd/xxd", prefix.bin)
