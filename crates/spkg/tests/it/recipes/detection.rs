//! `spkg external` and `spkg compiler`.

use super::{assert_has, solved, words};
use crate::harness::TestContext;

const PACKAGES: &str = "home/.config/spkg/packages.yaml";

fn with_detectable_recipes() -> TestContext {
    let context = TestContext::new();
    context
        .recipe(
            "tool",
            "tags = ['build-tools']
executables = ['^tool$']
version('1')
variant('color', default=False)
provides('tooling')
@classmethod
def determine_version(cls, exe):
    return Executable(exe)('--version', output=str).split()[1]
@classmethod
def determine_variants(cls, exes, version):
    return '+color'",
        )
        .recipe(
            "store",
            "libraries = [r'libstore\\.so\\.']
version('1')
@classmethod
def determine_version(cls, path):
    return path.rpartition('.so.')[2]",
        )
        .recipe("plain", "version('1')")
        .write_program("opt/bin/tool", "echo tool 2.10")
        .write("opt/lib64/libstore.so.3.1", "");
    context
}

#[test]
fn programs_and_libraries_are_found_once_and_then_used() {
    let context = with_detectable_recipes();
    assert_eq!(
        words(&context, "external find --all -p opt"),
        ["store@3.1", "tool@2.10"]
    );
    let written = context.read(PACKAGES);
    assert_has(
        &written,
        "- spec: tool@2.10+color\n      prefix: [ROOT]/opt\n",
    );
    assert_has(&written, "- spec: store@3.1\n      prefix: [ROOT]/opt\n");

    assert_eq!(context.ok("external find --all -p opt"), "");
    assert_eq!(context.read(PACKAGES), written);
    assert_eq!(solved(&context, "tool"), ["tool@2.10"]);
}

#[test]
fn a_compilers_program_is_run_once_unless_it_may_act_by_its_name() {
    let context = TestContext::new();
    context
        .recipe(
            "own-cc",
            "tags = ['compiler']
executables = ['^occ']
version('1')
@classmethod
def determine_version(cls, exe):
    return Executable(exe)(output=str).strip()",
        )
        .write_program("real/occ", "echo run >>[ROOT]/runs; echo 5")
        .write_program("real/cache", "echo ${0##*-}");
    context.shell(
        "mkdir -p opt/bin && cd opt/bin && ln -s ../../real/occ occ && ln -s occ occ-5 && \
         ln -s ../../real/cache occ-6 && ln -s ../../real/cache occ-7",
    );
    assert_eq!(
        words(&context, "external find -p opt own-cc"),
        ["own-cc@5", "own-cc@6", "own-cc@7"]
    );
    assert_eq!(context.read("runs"), "run\n");
}

#[test]
fn by_default_build_tools_are_looked_for_on_path() {
    let context = with_detectable_recipes()
        .with_variable("PATH", &format!("[ROOT]/opt/bin:/usr/bin:{}", env!("PATH")))
        .with_variable("LD_LIBRARY_PATH", "[ROOT]/opt/lib64");
    assert_eq!(context.ok("external find --exclude tool"), "");
    assert_eq!(words(&context, "external find"), ["tool@2.10"]);
    assert_eq!(words(&context, "external find store"), ["store@3.1"]);
    assert_eq!(
        words(&context, "external list"),
        ["Repository:", "builtin", "store", "tool"]
    );
}

#[test]
fn not_buildable_covers_the_virtuals_too() {
    let context = with_detectable_recipes();
    context.ok("external find --not-buildable -p opt tool");
    assert_has(&context.read(PACKAGES), "tooling:\n    buildable: false");
    assert_has(&context.fails("spec tool@1"), "tool");
}

#[test]
fn one_recipe_does_not_spoil_the_search() {
    let context = with_detectable_recipes();
    context.recipe(
        "angry",
        "executables = ['^tool$']\n@classmethod\ndef determine_spec_details(cls, *_):\n    raise OSError('no')",
    );
    let outcome = context.run("external find -p opt angry plain tool");
    assert_eq!(outcome.stdout, "tool@2.10\n");
    assert_has(&outcome.stderr, "angry/package.py:10: OSError: no");
    assert_has(
        &outcome.stderr,
        "warning: the recipe of `plain` has no way to detect it",
    );

    assert_has(
        &context.fails("external find plain"),
        "has no way to detect it",
    );
    assert_has(&context.fails("external find tol"), "did you mean `tool`?");
    assert_has(
        &context.fails("external find -p nowhere"),
        "nowhere is not a folder",
    );
}

/// The bundled recipes, and scripts in `opt/bin` that answer as two GCCs would.
fn with_compilers() -> TestContext {
    let context = TestContext::new();
    context.write("system/repos.yaml", "repos::\n  builtin: $bundled\n");
    for (program, version) in [
        ("gcc", "13.2.0"),
        ("g++", "13.2.0"),
        ("gfortran", "13.2.0"),
        ("gcc-9", "9.5.0"),
    ] {
        context.write_program(&format!("opt/bin/{program}"), &format!("echo {version}"));
    }
    context
}

#[test]
fn compilers_are_found_listed_and_removed() {
    let context = with_compilers();
    assert_eq!(
        words(&context, "compiler find opt"),
        ["gcc@13.2.0", "gcc@9.5.0"]
    );
    assert_eq!(context.ok("compiler find opt"), "");
    assert_eq!(
        words(&context, "compiler list"),
        ["gcc@13.2.0", "gcc@9.5.0"]
    );

    let info = context.ok("compiler info gcc@13");
    assert_has(&info, "languages:='c,c++,fortran'");
    assert_has(&info, "cxx: [ROOT]/opt/bin/g++");
    assert_has(
        &context.ok("compiler info gcc@9"),
        "gcc@9.5.0 languages:=c\n",
    );

    assert_has(&context.fails("compiler remove gcc"), "--all");
    context.ok("compiler remove gcc@9");
    assert_eq!(words(&context, "compiler list"), ["gcc@13.2.0"]);
    assert_has(&context.fails("compiler info clang"), "no compiler matches");
    assert_has(
        &context.fails("compiler find nowhere"),
        "nowhere is not a folder",
    );
}

#[test]
fn the_first_solve_finds_the_machines_compiler() {
    let context = with_compilers();
    let outcome = context.run("spec zlib");
    assert_eq!(outcome.status, Some(0), "{outcome}");
    assert_has(
        &outcome.stderr,
        "recorded in [ROOT]/home/.config/spkg/packages.yaml",
    );
    assert!(!context.run("spec zlib").stderr.contains("recorded in"));
}
