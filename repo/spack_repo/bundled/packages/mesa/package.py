import os

from spack.package import *
from spack_repo.bundled.build_systems.generic import Package

#: Python code that only this build runs, straight from its archive: the URL, its SHA-256, and the
#: folder to import from.
GENERATORS = {
    "meson": (
        "https://github.com/mesonbuild/meson/archive/1.7.2.tar.gz",
        "3640ef596523393100df31ba790bc5fe732215e9711a66b673a21c4eb39bc8f1",
        ".",
    ),
    "mako": (
        "https://files.pythonhosted.org/packages/source/M/Mako/mako-1.3.10.tar.gz",
        "99579a6f39583fa7e5630a28c3c1f440e4e97a414b80372649c0ce338da2ea28",
        ".",
    ),
    "markupsafe": (
        "https://files.pythonhosted.org/packages/source/M/MarkupSafe/markupsafe-3.0.3.tar.gz",
        "722695808f4b6457b320fdc131280796bdceb04ab50fe1795cd540799ebe1698",
        "src",
    ),
    "packaging": (
        "https://files.pythonhosted.org/packages/source/p/packaging/packaging-26.2.tar.gz",
        "ff452ff5a3e828ce110190feff1178bb1f2ea2281fa2075aadb987c2fb221661",
        "src",
    ),
}

#: The smallest Mesa with a libGL: software rendering through Xlib.
OPTIONS = {
    "buildtype": "release",
    "gallium-drivers": "swrast",
    "glx": "xlib",
    "libdir": "lib",
    "platforms": "x11",
    "vulkan-drivers": "",
    **dict.fromkeys(
        "dri3 egl gbm gles1 gles2 libunwind llvm lmsensors valgrind xlib-lease zstd".split(),
        "disabled",
    ),
}


class Mesa(Package):
    """The OpenGL headers and library, which HIP is compiled against."""

    homepage = "https://www.mesa3d.org"
    url = "https://archive.mesa3d.org/mesa-23.3.6.tar.xz"

    version("23.3.6", sha256="cd3d6c60121dea73abbae99d399dc2facaecde1a8c6bd647e6d85410ff4b577b")

    for folder, (address, checksum, _) in GENERATORS.items():
        resource(
            name=folder, destination="generators", placement=folder, url=address, sha256=checksum
        )

    for tool in ("c", "cxx", "bison", "flex", "ninja", "pkgconfig", "python"):
        depends_on(tool, type="build")
    for library in ("expat", "libx11", "libxcb", "libxext", "xorgproto", "zlib"):
        depends_on(library)

    provides("gl@4.5")

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        for name, (_, _, folder) in GENERATORS.items():
            env.prepend_path(
                "PYTHONPATH", os.path.join(self.stage.source_path, "generators", name, folder)
            )

    def install(self, spec: Spec, prefix: Prefix) -> None:
        options = [f"-D{name}={value}" for name, value in OPTIONS.items()]
        meson = ["generators/meson/meson.py", "setup", "--wrap-mode=nodownload"]
        spec["python"].command(*meson, f"--prefix={prefix}", *options, "build")
        ninja("-C", "build", "install")
