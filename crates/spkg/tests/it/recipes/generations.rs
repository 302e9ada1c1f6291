//! Recipes that were written for older Spacks, alone and over a newer repository.

use sha2::{Digest, Sha256};

use super::{assert_has, solved, words};
use crate::harness::TestContext;

/// A `configure` whose program prints the options that it was configured with.
const CONFIGURE: &str = r#"#!/bin/sh
prefix=${1#--prefix=}; shift
printf '#include <stdio.h>\nint main(void) { return puts("%s") < 0; }\n' "$*" > main.c
printf 'all:\n\t$(CC) -o hello main.c\ninstall:\n\tcp hello %s\n' "$prefix" > Makefile
"#;

/// A stand-in for CMake, whose makefile installs the arguments that it was given.
const CMAKE: &str = r#"for word; do case $word in -DCMAKE_INSTALL_PREFIX*) prefix=${word#*=};; esac; done
echo "$@" > arguments
printf 'all:\ninstall:\n\tcp arguments %s\n' "$prefix" > Makefile"#;

/// A context with a repository of API v1 in `old`, in front of any others that are named.
fn with_old_repository(namespace: &str, others: &str) -> TestContext {
    let context = TestContext::new();
    context
        .write(
            "old/repo.yaml",
            &format!("repo:\n  namespace: {namespace}\n"),
        )
        .write(
            "system/repos.yaml",
            &format!("repos::\n  {namespace}: [ROOT]/old\n  {others}\n"),
        )
        .write("sources/configure", CONFIGURE)
        .write_program("cmake/bin/cmake", CMAKE)
        .configure(
            "packages",
            "packages: {cmake: {externals: [{spec: cmake@3.20.2, prefix: '[ROOT]/cmake'}]}}",
        );
    old_recipe(
        &context,
        "cmake",
        "class Cmake(Package):\n    version('3.20.2')",
    );
    context
}

/// `SOURCE` in the text stands for the keywords of a version whose source is [`CONFIGURE`].
fn old_recipe(context: &TestContext, name: &str, text: &str) {
    let checksum = data_encoding::HEXLOWER.encode(&Sha256::digest(CONFIGURE));
    let source =
        format!("url='file://[ROOT]/sources/configure', sha256='{checksum}', expand=False");
    context.write(
        format!("old/packages/{name}/package.py"),
        &text.replace("SOURCE", &source),
    );
}

/// `builtin` as in 2021, which its recipe of pip gives away.
fn of_2021() -> TestContext {
    let context = with_old_repository("builtin", "");
    old_recipe(
        &context,
        "py-pip",
        "from spack import *\nclass PyPip(PythonPackage): pass",
    );
    context
}

fn installed(context: &TestContext, spec: &str) -> String {
    context.ok(&format!("install {spec}"));
    let prefix = context.ok(&format!("location -i {spec}"));
    prefix.trim().replace("[ROOT]/", "")
}

#[test]
fn a_recipe_of_2021_is_compiled_though_it_declares_no_language() {
    let context = of_2021();
    old_recipe(
        &context,
        "hello",
        "from spack import *
import llnl.util.tty as tty
class Hello(AutotoolsPackage):
    version('1.0', SOURCE)
    variant('loud', default=True)
    def setup_environment(self, spack_env, run_env):
        spack_env.set('GREETING', 'hi')
    def configure_args(self):
        tty.msg(self.compiler.name)
        return self.enable_or_disable('loud') + [env['GREETING'], self.compiler.cc_pic_flag]
",
    );
    let prefix = installed(&context, "hello");
    let program = context.outcome(&mut context.program(context.path(prefix).join("hello")));
    assert_eq!(program.stdout, "--enable-loud hi -fPIC\n");
    assert_eq!(
        words(&context, "list"),
        [
            "cmake",
            "compiler-wrapper",
            "gcc",
            "gcc-runtime",
            "glibc",
            "hello",
            "llvm",
            "py-pip"
        ]
    );
}

#[test]
fn cmake_has_the_defaults_and_globals_of_2021() {
    let context = of_2021();
    old_recipe(
        &context,
        "by-class",
        "from spack import *
class ByClass(CMakePackage):
    version('1.0', SOURCE)
    phases = CMakePackage.phases + ['stamp']
    def cmake_args(self):
        return [self.define('FAST', True)]
    def stamp(self, spec, prefix):
        touch(prefix.stamp)
",
    );
    old_recipe(
        &context,
        "by-hand",
        "class ByHand(Package):
    version('1.0', SOURCE)
    depends_on('cmake', type='build')
    def install(self, spec, prefix):
        cmake('.', *std_cmake_args)
        make('install')
",
    );
    assert!(
        !context
            .ok("spec by-class")
            .lines()
            .next()
            .unwrap()
            .contains("build_system")
    );
    let prefix = installed(&context, "by-class");
    let arguments = context.read(format!("{prefix}/arguments"));
    assert_has(&arguments, "-DCMAKE_BUILD_TYPE:STRING=RelWithDebInfo");
    assert_has(&arguments, "-DFAST:BOOL=ON");
    assert!(context.path(prefix).join("stamp").exists());

    let prefix = installed(&context, "by-hand");
    assert_has(
        &context.read(format!("{prefix}/arguments")),
        "-G Unix Makefiles",
    );
}

#[test]
fn specs_are_read_as_they_were_meant() {
    let context = of_2021();
    old_recipe(
        &context,
        "llvm",
        "class Llvm(Package):\n    version('12')\n    variant('clang', default=True)\n    variant('flang', default=False)",
    );
    old_recipe(
        &context,
        "app",
        "from spack import *
class App(Package):
    version('2', deprecated=True)
    version('1')
    variant('mpi', default=False)
    depends_on('llvm@12')
    conflicts('%gcc@4:+mpi', msg='the variant is that of app')
    conflicts('%clang', msg='linking LLVM is not being compiled by it')
    conflicts('os = highsierra')
",
    );
    assert!(solved(&context, "app").contains(&"llvm@12".to_owned()));
    assert_has(
        &context.fails("spec app+mpi %gcc"),
        "the variant is that of app",
    );

    assert_eq!(solved(&context, "app")[0], "app@1");
    let deprecated = context.run("spec app@2");
    assert_eq!(deprecated.status, Some(0), "{deprecated}");
    assert_has(&deprecated.stderr, "warning: app@2 is deprecated");
}

#[test]
fn an_old_recipe_of_gcc_both_builds_one_and_compiles() {
    let context = of_2021();
    old_recipe(
        &context,
        "gcc",
        "class Gcc(AutotoolsPackage):
    version('10.3.0', SOURCE)
    variant('languages', default='c,c++,fortran', values=('c', 'c++', 'fortran'), multi=True)
",
    );
    old_recipe(
        &context,
        "hello",
        "class Hello(AutotoolsPackage):\n    version('1', SOURCE)",
    );
    assert_has(&context.ok("spec -N hello %gcc"), "^builtin.gcc@");
    installed(&context, "hello %gcc");
    assert_eq!(solved(&context, "gcc@10.3.0")[0], "gcc@10.3.0");
}

#[test]
fn a_recipe_of_2022_takes_its_builders_from_the_core() {
    let context = with_old_repository("builtin", "");
    old_recipe(
        &context,
        "both",
        "import spack.build_systems.autotools
from spack.build_systems.cmake import CMakeBuilder as Base
from spack.package import *
class Both(CMakePackage, AutotoolsPackage):
    version('1.0', SOURCE)
    build_system('cmake', 'autotools', default='cmake')
class CMakeBuilder(Base):
    def cmake_args(self):
        return [self.define('FROM', 'builder')]
class AutotoolsBuilder(spack.build_systems.autotools.AutotoolsBuilder):
    def configure_args(self):
        return ['--from-builder']
",
    );
    let prefix = installed(&context, "both build_system=cmake");
    assert_has(
        &context.read(format!("{prefix}/arguments")),
        "-DFROM:STRING=builder",
    );

    let prefix = installed(&context, "both build_system=autotools");
    let program = context.outcome(&mut context.program(context.path(prefix).join("hello")));
    assert_eq!(program.stdout, "--from-builder\n");
}

/// What the overlays of sites import, beyond `spack.package`.
const SITE_IMPORTS: &str = "import llnl.util.tty as tty
import spack.platforms
import spack.util.environment
from llnl.util.filesystem import join_path
from llnl.util.lang import classproperty, dedupe
from spack.build_environment import dso_suffix
from spack.build_systems.cmake import CMakePackage
from spack.error import SpackError
from spack.operating_systems.mac_os import macos_version
from spack.package import *
from spack.package_base import PackageBase
from spack.util.executable import Executable, which
from spack.util.prefix import Prefix
";

#[test]
fn an_old_overlay_derives_from_new_recipes_and_shares_code() {
    let context = with_old_repository("site", "builtin: $bundled");
    old_recipe(
        &context,
        "site-common",
        "class SiteCommon(BundlePackage):\n    version('7')",
    );
    old_recipe(
        &context,
        "zlib",
        &format!(
            "{SITE_IMPORTS}from spack.pkg.builtin.zlib import Zlib as Base
from spack.pkg.site.site_common import SiteCommon
class Zlib(Base):
    version('99.' + dso_suffix + '.' + str(spack.platforms.host()))
"
        ),
    );
    let versions = words(&context, "versions zlib");
    assert_eq!(versions[0], "99.so.linux");
    assert_eq!(versions[1..], words(&context, "versions bundled.zlib"));
}

#[test]
fn code_that_recipes_share_through_sys_path_is_watched_for_each() {
    let context = with_old_repository("site", "builtin: $bundled");
    let share = |version: &str| {
        context.write(
            "old/common.py",
            &format!("import spack.cmd\nfrom spack.store import STORE\nRELEASE = '{version}'\n"),
        )
    };
    share("1");
    for (name, class) in [("one", "One"), ("two", "Two")] {
        let imports = "import sys\nsys.path.append('[ROOT]/old')\nfrom common import *";
        let text = format!("{imports}\nclass {class}(BundlePackage):\n    version(RELEASE)");
        old_recipe(&context, name, &text);
    }
    assert_eq!(words(&context, "versions two"), ["1"]);
    share("20");
    assert_eq!(words(&context, "versions two"), ["20"]);
}

#[test]
fn a_new_overlay_can_use_the_old_names_and_old_recipes() {
    let context = of_2021();
    old_recipe(
        &context,
        "lib-base",
        "class LibBase(AutotoolsPackage):\n    version('1', SOURCE)",
    );
    context.ok("repo create new site");
    context.write(
        "new/spack_repo/site/packages/lib_base/package.py",
        &format!(
            "{SITE_IMPORTS}from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.packages.lib_base.package import LibBase as Base
class LibBase(Base, CudaPackage):
    version('2')
"
        ),
    );
    context.ok("repo add new/spack_repo/site");
    assert_eq!(words(&context, "versions lib-base"), ["2", "1"]);
    assert_has(&context.ok("spec lib-base"), "lib-base@2~cuda");
}

#[test]
fn what_spkg_lacks_of_spack_is_named() {
    let context = of_2021();
    old_recipe(&context, "deep", "import spack.store\nspack.store.db\n");
    assert_has(
        &context.fails("info deep"),
        "deep/package.py:2: AttributeError: spkg does not provide Spack's `db`",
    );
}
