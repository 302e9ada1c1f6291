"""All that `from spack.package import *` gives a recipe: the package API, v2.0 to v2.2."""

from os import chdir as cd
from os import environ as env
from os import getcwd as pwd
from os import makedirs, mkdir, readlink, remove, removedirs, rename, symlink
from shutil import move, rmtree
from typing import TYPE_CHECKING, Dict, List, Optional

from spack import tty
from spack.build_environment import environment_modifications_for_specs, get_cmake_prefix_path
from spack.builder import (
    BaseBuilder,
    Builder,
    BuilderWithDefaults,
    GenericBuilder,
    Package,
    execute_install_time_tests,
    register_builder,
)
from spack.builder import create as create_builder
from spack.compilers import (
    CompilerPropertyDetector,
    compiler_spec,
    filter_compiler_wrappers,
    find_compilers,
    libc_from_dynamic_linker,
    parse_dynamic_linker,
)
from spack.directives import (
    build_system,
    can_splice,
    conflicts,
    default_args,
    depends_on,
    extends,
    license,
    maintainers,
    patch,
    provides,
    redistribute,
    requires,
    resource,
    variant,
    version,
)
from spack.error import CompilerError, InstallError, NoHeadersError, NoLibrariesError, SpackError
from spack.install_test import (
    SkipTest,
    cache_extra_test_sources,
    check_outputs,
    compare_output,
    compare_output_file,
    compile_c_and_execute,
    find_required_file,
    get_escaped_text_output,
    install_test_root,
    test_part,
)
from spack.module_globals import ModuleChangePropagator
from spack.multimethod import when
from spack.package_base import PackageBase, build_system_flags, env_flags, inject_flags
from spack.phase_callbacks import on_package_attributes, run_after, run_before
from spack.settings import determine_number_of_jobs, get_effective_jobs
from spack.target import (
    host_platform,
    kernel_version,
    microarchitecture_flags,
    microarchitecture_flags_from_target,
)
from spack.traverse import ALL_TYPES as all_deptypes
from spack.url import substitute_version as substitute_version_in_url
from spack.util.copying import LinkTree, copy, copy_tree, install, install_tree
from spack.util.elf import delete_needed_from_elf, delete_rpath, get_elf_compat, parse_elf
from spack.util.environment import (
    EnvironmentModifications,
    filter_system_paths,
    is_system_path,
    set_env,
)
from spack.util.executable import Executable, MakeExecutable, ProcessError, which, which_string
from spack.util.file_lists import (
    FileList,
    HeaderList,
    LibraryList,
    find_all_headers,
    find_all_libraries,
    find_headers,
    find_libraries,
    find_system_libraries,
    library_extensions,
)
from spack.util.files import (
    ancestor,
    bash_completion_path,
    can_access,
    fish_completion_path,
    force_remove,
    force_symlink,
    has_shebang,
    is_exe,
    join_path,
    keep_modification_time,
    mkdirp,
    path_contains_subdirectory,
    remove_directory_contents,
    remove_linked_tree,
    safe_remove,
    set_executable,
    set_install_permissions,
    touch,
    working_dir,
    zsh_completion_path,
)
from spack.util.foreign import (
    HKEY,
    LC_ID_DYLIB,
    MachO,
    WindowsRegistryView,
    apply_macos_rpath_fixups,
    fix_darwin_install_name,
    macos_version,
    make_package_test_rpath,
    windows_sfn,
)
from spack.util.lang import ClassProperty, classproperty, dedupe, memoized
from spack.util.module_cmd import get_path_args_from_module_line
from spack.util.module_cmd import module as module_command
from spack.util.prefix import Prefix
from spack.util.search import find, find_first
from spack.util.system import get_user, join_url, shared_library_suffix, static_library_suffix
from spack.util.text import (
    FileFilter,
    change_sed_delimiter,
    filter_file,
    filter_shebang,
    sbang_install_path,
    sbang_shebang_line,
)
from spack.variant import any_combination_of, auto_or_any_combination_of, conditional, disjoint_sets
from spack.version import Version, ver

if TYPE_CHECKING:
    # The specs that a recipe's methods receive are concrete.
    from spack.concrete import ConcreteSpec as Spec
else:
    from spack.spec import Spec

# Declared for type checkers. A build gives each recipe these names.
configure: Executable
make: MakeExecutable
ninja: MakeExecutable
make_jobs: int
spack_cc: str
spack_cxx: str

#: The program that recipes name when they tell the user to run the package manager.
spack_script = "spkg"

__all__ = [
    "all_deptypes",
    "ancestor",
    "any_combination_of",
    "apply_macos_rpath_fixups",
    "auto_or_any_combination_of",
    "BaseBuilder",
    "bash_completion_path",
    "build_system",
    "build_system_flags",
    "Builder",
    "BuilderWithDefaults",
    "cache_extra_test_sources",
    "can_access",
    "can_splice",
    "cd",
    "change_sed_delimiter",
    "check_outputs",
    "ClassProperty",
    "classproperty",
    "compare_output",
    "compare_output_file",
    "compile_c_and_execute",
    "compiler_spec",
    "CompilerError",
    "CompilerPropertyDetector",
    "conditional",
    "conflicts",
    "copy",
    "copy_tree",
    "create_builder",
    "dedupe",
    "default_args",
    "delete_needed_from_elf",
    "delete_rpath",
    "depends_on",
    "determine_number_of_jobs",
    "Dict",
    "disjoint_sets",
    "env",
    "env_flags",
    "environment_modifications_for_specs",
    "EnvironmentModifications",
    "Executable",
    "execute_install_time_tests",
    "extends",
    "FileFilter",
    "FileList",
    "filter_compiler_wrappers",
    "filter_file",
    "filter_shebang",
    "filter_system_paths",
    "find",
    "find_all_headers",
    "find_all_libraries",
    "find_compilers",
    "find_first",
    "find_headers",
    "find_libraries",
    "find_required_file",
    "find_system_libraries",
    "fish_completion_path",
    "fix_darwin_install_name",
    "force_remove",
    "force_symlink",
    "GenericBuilder",
    "get_cmake_prefix_path",
    "get_effective_jobs",
    "get_elf_compat",
    "get_escaped_text_output",
    "get_path_args_from_module_line",
    "get_user",
    "has_shebang",
    "HeaderList",
    "HKEY",
    "host_platform",
    "inject_flags",
    "install",
    "install_test_root",
    "install_tree",
    "InstallError",
    "is_exe",
    "is_system_path",
    "join_path",
    "join_url",
    "keep_modification_time",
    "kernel_version",
    "LC_ID_DYLIB",
    "libc_from_dynamic_linker",
    "library_extensions",
    "LibraryList",
    "license",
    "LinkTree",
    "List",
    "MachO",
    "macos_version",
    "maintainers",
    "make_package_test_rpath",
    "makedirs",
    "MakeExecutable",
    "memoized",
    "microarchitecture_flags",
    "microarchitecture_flags_from_target",
    "mkdir",
    "mkdirp",
    "module_command",
    "ModuleChangePropagator",
    "move",
    "NoHeadersError",
    "NoLibrariesError",
    "on_package_attributes",
    "Optional",
    "Package",
    "PackageBase",
    "parse_dynamic_linker",
    "parse_elf",
    "patch",
    "path_contains_subdirectory",
    "Prefix",
    "ProcessError",
    "provides",
    "pwd",
    "readlink",
    "redistribute",
    "register_builder",
    "remove",
    "remove_directory_contents",
    "remove_linked_tree",
    "removedirs",
    "rename",
    "requires",
    "resource",
    "rmtree",
    "run_after",
    "run_before",
    "safe_remove",
    "sbang_install_path",
    "sbang_shebang_line",
    "set_env",
    "set_executable",
    "set_install_permissions",
    "shared_library_suffix",
    "SkipTest",
    "spack_script",
    "SpackError",
    "Spec",
    "static_library_suffix",
    "substitute_version_in_url",
    "symlink",
    "test_part",
    "touch",
    "tty",
    "variant",
    "ver",
    "Version",
    "version",
    "when",
    "which",
    "which_string",
    "windows_sfn",
    "WindowsRegistryView",
    "working_dir",
    "zsh_completion_path",
]
if TYPE_CHECKING:
    __all__ += ["configure", "make", "make_jobs", "ninja", "spack_cc", "spack_cxx"]
