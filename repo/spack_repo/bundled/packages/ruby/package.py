from typing import List

from spack.package import *
from spack_repo.bundled.build_systems.autotools import AutotoolsPackage
from spack_repo.bundled.build_systems.tool import BuildTool


class Ruby(BuildTool, AutotoolsPackage):
    """The Ruby interpreter, which generates part of ocl-icd."""

    homepage = "https://www.ruby-lang.org"
    url = "https://cache.ruby-lang.org/pub/ruby/3.1/ruby-3.1.0.tar.gz"

    executables = ["^ruby$"]

    # The last series that carries its own YAML library.
    version("3.1.0", sha256="50a0504c6edcb4d61ce6b8cfdbddaa95707195fab0ecd7b5e92654b2a9412854")

    depends_on("c", type="build")
    depends_on("zlib")

    def configure_args(self) -> List[str]:
        return ["--disable-install-doc", "--with-out-ext=fiddle,openssl,readline"]
