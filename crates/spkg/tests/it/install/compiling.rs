//! Builds with the machine's C compiler, through the wrapper.

use super::parallel::{JOB, most_at_once};
use super::support::assert_has;
use crate::harness::TestContext;

pub(super) const IN_C: &str = "has_code = False\nversion('1.0')\ndepends_on('c', type='build')\n";

/// The test's recipes lie over the bundled ones, which have the compilers.
pub(super) fn with_compilers() -> TestContext {
    let context = TestContext::new();
    let repos = "repos::\n  builtin: [ROOT]/repo/spack_repo/builtin\n  bundled: $bundled\n";
    context.write("system/repos.yaml", repos);
    context
}

#[test]
fn the_wrapper_adds_dependencies_flags_and_run_paths() {
    let context = with_compilers();
    context
        .write("answer.c", "int answer(void) { return 42; }\n")
        .write("answer.h", "int answer(void);\n")
        .write(
            "ask.c",
            "#include <answer.h>\n#include <stdio.h>\n\
             int main(void) { printf(\"%d\\n\", answer() + EXTRA); }\n",
        );
    let library = "mkdirp(prefix.lib, prefix.include)\ninstall('[ROOT]/answer.h', prefix.include)\n\
                   self.sh(f'$CC -shared -fPIC [ROOT]/answer.c -o {prefix.lib}/libanswer.so')";
    let program = "self.sh(f'cc -Werror -Wall [ROOT]/ask.c -lanswer -o {prefix.bin}/ask')";
    context.package_with("answer", IN_C, library).package_with(
        "ask",
        &format!("{IN_C}depends_on('answer')"),
        program,
    );
    context.ok("install ask cppflags=-DEXTRA=100");
    assert_eq!(context.shell("store/*/ask-*/bin/ask"), "142\n");

    let dynamic = context.shell("readelf -d store/*/ask-*/bin/ask | grep PATH");
    let library_folder = format!("{}/lib", context.ok("location -i answer").trim());
    assert_has(&dynamic, &["(RPATH)", &library_folder]);
    // The program has no libraries of its own, and those folders are not searched in vain.
    assert!(!dynamic.contains("/ask-"), "{dynamic}");

    let wrapper = context
        .location("compiler-wrapper")
        .join("libexec/spack/cc");
    let outside = context.outcome(context.program(wrapper).arg("ask.c"));
    assert_has(&outside.stderr, &["works only inside a build"]);
}

#[test]
fn a_tool_that_ignores_the_jobserver_is_held_to_the_bound_by_the_wrapper() {
    let context = with_compilers();
    context.write("job", JOB);
    context.write("compiler", "#!/bin/sh\nexec sh [ROOT]/job 2\n");
    let work = "set_executable('[ROOT]/compiler')\n\
                self.sh('for n in 1 2 3 4 5 6; do SPACK_CC=[ROOT]/compiler cc -c $n.c & done; wait')";
    context.package_with("greedy", IN_C, work);
    context.start("install -j2 greedy").succeed();
    assert_eq!(context.noted("out").len(), 6);
    assert_eq!(most_at_once(&context), 2);
}

#[test]
fn a_dry_run_shows_the_arguments_of_configure() {
    let context = with_compilers();
    let recipe = "from spack.package import *\n\
                  from spack_repo.bundled.build_systems.autotools import AutotoolsPackage\n\
                  class Hello(AutotoolsPackage):\n has_code = False\n version('1.0')\n \
                  depends_on('c', type='build')\n depends_on('base')\n \
                  def configure_args(self):\n  return ['--with-base=' + self.spec['base'].prefix]\n";
    context.write("repo/spack_repo/builtin/packages/hello/package.py", recipe);
    let plan = context
        .package("base", &[], "")
        .ok("install --dry-run hello");
    let parts = [
        "--prefix=[ROOT]/store/",
        "--with-base=[ROOT]/store/",
        "SPACK_CC=/",
    ];
    assert_has(plan.split_once("build hello@1.0").unwrap().1, &parts);
}
