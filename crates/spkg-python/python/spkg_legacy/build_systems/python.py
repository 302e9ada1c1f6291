"""Python packages: installed by pip, or before Spack 0.18 by their `setup.py`."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Mapping
from typing import Any

from spack.builder import register_builder
from spack.directives import depends_on, extends
from spack.util.file_lists import find_all_headers, find_all_libraries
from spack.util.files import working_dir
from spack.util.lang import classproperty
from spkg_legacy import era
from spkg_legacy.build_systems.base import OldPackage, ToolBuilder, built_with

_SETUP_COMMANDS = (
    "build build_py build_ext build_clib build_scripts "
    "install install_lib install_headers install_scripts install_data"
).split()


class PythonExtension(OldPackage):
    """A package that installs Python modules, whatever builds it."""

    skip_modules: Any = ()

    @property
    def python_spec(self) -> Any:
        return self.spec["python-venv" if "python-venv" in self.spec else "python"]

    @property
    def bindir(self) -> str:
        return str(self.prefix.bin)

    @property
    def import_modules(self) -> Any:
        """The packages at the top of `site-packages`."""
        pattern = os.path.join(self.prefix, "lib*", "python*", "site-packages", "*", "__init__.py")
        names = (os.path.basename(os.path.dirname(path)) for path in glob.glob(pattern))
        return sorted(name for name in names if name not in self.skip_modules)

    def python(self, *arguments: Any, **options: Any) -> Any:
        return self.module.python(*arguments, **options)

    def test_imports(self) -> None:
        for module in self.import_modules:
            self.python("-c", f"import {module}")


class _OnPyPI(PythonExtension):
    build_system_class = "PythonPackage"
    pypi: str | None = None
    py_namespace: str | None = None

    @classproperty
    def homepage(cls: Any) -> Any:
        return cls.pypi and f"https://pypi.org/project/{cls.pypi.split('/')[0]}/"

    @classproperty
    def url(cls: Any) -> Any:
        return (
            cls.pypi and f"https://files.pythonhosted.org/packages/source/{cls.pypi[0]}/{cls.pypi}"
        )

    @property
    def headers(self) -> Any:
        return find_all_headers(self.prefix)

    @property
    def libs(self) -> Any:
        return find_all_libraries(self.prefix, recursive=True)


class _PipPackage(_OnPyPI):
    default_buildsystem = "python_pip"

    with built_with("python_pip"):
        extends("python")
        depends_on("py-pip", type="build")
        depends_on("py-wheel", type="build")


def _settings(settings: Mapping[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        for item in _settings(value) if isinstance(value, Mapping) else [value]:
            yield f"{key}={item}"


@register_builder("python_pip")
class PythonPipBuilder(ToolBuilder):
    phases = ("install",)
    package_methods = ("test_imports",)
    package_long_methods = ("config_settings", "global_options", "install_options")
    install_time_test_callbacks = ["test_imports"]

    @staticmethod
    def std_args(_package: Any) -> list[str]:
        """Have pip install this one package, from here, with what the environment provides."""
        general = "-vvv --no-input --no-cache-dir --disable-pip-version-check"
        alone = "--no-deps --ignore-installed --no-build-isolation --no-index"
        return f"{general} install {alone} --no-warn-script-location".split()

    def config_settings(self, spec: Any, prefix: Any) -> Any:
        return {}

    def global_options(self, spec: Any, prefix: Any) -> Any:
        return []

    def install_options(self, spec: Any, prefix: Any) -> Any:
        return []

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        options = {
            "config-settings": _settings(self.config_settings(spec, prefix)),
            "install-option": self.install_options(spec, prefix),
            "global-option": self.global_options(spec, prefix),
        }
        words = [f"--{name}={value}" for name, values in options.items() for value in values]
        archive = pkg.stage.archive_file or ""
        target = archive if archive.endswith(".whl") else "."
        self.run("pip", *self.std_args(pkg), f"--prefix={prefix}", *words, target)


class _SetupPyPackage(_OnPyPI):
    """Each phase is a command of `setup.py`, with the arguments that `<command>_args` gives."""

    default_buildsystem = "generic"
    phases = ("build", "install")

    extends("python")

    @property
    def build_directory(self) -> Any:
        return self.stage.source_path

    def setup_file(self) -> str:
        return "setup.py"

    def setup_py(self, *arguments: Any, **options: Any) -> None:
        with working_dir(self.build_directory):
            self.python("-s", self.setup_file(), "--no-user-cfg", *arguments, **options)

    def install_args(self, spec: Any, prefix: Any) -> list[str]:
        # Left to itself, setuptools would make eggs and download what it misses.
        uses_setuptools = spec.name == "py-setuptools" or spec.dependencies(
            "py-setuptools", "build"
        )
        plain = ["--single-version-externally-managed", "--root=/"] if uses_setuptools else []
        return [f"--prefix={prefix}", *plain]


def _add_setup_command(command: str) -> None:
    def phase(self: Any, spec: Any, prefix: Any) -> None:
        self.setup_py(command, *getattr(self, f"{command}_args")(spec, prefix))

    setattr(_SetupPyPackage, command, phase)
    if not hasattr(_SetupPyPackage, f"{command}_args"):
        setattr(_SetupPyPackage, f"{command}_args", lambda self, spec, prefix: [])


for _command in _SETUP_COMMANDS:
    _add_setup_command(_command)

PythonPackage: Any = _PipPackage if era.USES_PIP else _SetupPyPackage


class SIPPackage(PythonExtension):
    """Python bindings that SIP generates."""

    build_system_class = "SIPPackage"
    default_buildsystem = "sip"
    sip_module = "sip"

    with built_with("sip"):
        extends("python", type=("build", "link", "run"))
        depends_on("py-sip", type="build")
        if not era.HAS_GENERATOR_VARIANT:
            depends_on("qt")


@register_builder("sip")
class SIPBuilder(ToolBuilder):
    phases = ("configure", "build", "install")
    package_methods = ("configure_args", "configure_file", "build_args", "install_args")

    @property
    def build_directory(self) -> Any:
        return "." if os.path.exists(self.configure_file()) else "build"

    def configure_file(self) -> str:
        return "configure.py"

    def configure_args(self) -> list[str]:
        return []

    build_args = install_args = configure_args

    def configure(self, pkg: Any, spec: Any, prefix: Any) -> None:
        packages = os.path.join(prefix, "lib", f"python{spec['python'].version.up_to(2)}")
        packages = os.path.join(packages, "site-packages")
        sip = spec["py-sip"].prefix
        if os.path.exists(self.configure_file()):
            places = ["--bindir", prefix.bin, "--destdir", packages, "--sip", sip.bin.sip]
            tools = ["--confirm-license", "--qmake", spec["qt"].prefix.bin.qmake]
            pkg.python(self.configure_file(), *self.configure_args(), *places, *tools)
        else:
            places = ["--target-dir", packages, "--build-dir", self.build_directory]
            pkg.python(sip.bin.join("sip-build"), "--no-make", *places, *self.configure_args())

    def build(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run("make", *self.build_args())

    def install(self, pkg: Any, spec: Any, prefix: Any) -> None:
        self.run("make", "-j1", "install", *self.install_args())
