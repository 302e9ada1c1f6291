//! Views follow the last lockfile that was installed.

use crate::harness::TestContext;

/// An environment that has installed `app@1`, whose manifest now prefers `app@2`.
fn about_to_update(work: &str) -> TestContext {
    let context = TestContext::new();
    let work = format!("touch(prefix.bin.join(f'v{{spec.version}}'))\n{work}");
    context.package_with("app", "has_code = False\nversion('1')\nversion('2')", &work);
    let manifest = "spack:\n  specs: [app]\n  view: v\n  packages: {app: {version: ['1']}}\n";
    context.write("e/spack.yaml", manifest);
    context.ok("-e e install");
    context.write("e/spack.yaml", &manifest.replace('1', "2"));
    context
}

fn programs(context: &TestContext) -> String {
    context
        .shell("cd e/v/bin && ls -L | xargs")
        .trim()
        .to_owned()
}

#[test]
fn a_view_keeps_the_old_build_until_the_new_one_is_installed() {
    let context = about_to_update("assert spec.satisfies('@1') or can_access('[ROOT]/mended')");
    for arguments in [
        "update app",
        "concretize -f -U",
        "gc -y",
        "env view regenerate",
    ] {
        context.ok(&format!("-e e {arguments}"));
        assert_eq!(programs(&context), "app v1", "after {arguments}");
    }
    context.fails("-e e install");
    assert_eq!(programs(&context), "app v1");
    context.write("mended", "");
    context.ok("-e e install");
    assert_eq!(programs(&context), "app v2");
    assert_eq!(context.ok("-e e env history").lines().count(), 2);
}

#[test]
fn an_environment_without_a_record_keeps_its_view() {
    let context = about_to_update("");
    for _ in ["before the lockfile changes", "and after"] {
        context.shell("rm -r e/.spack-env/generations");
        context.ok("-e e update app");
        assert_eq!(programs(&context), "app v1");
    }
    context.ok("-e e install");
    assert_eq!(programs(&context), "app v2");
}

#[test]
fn an_install_with_nothing_to_build_brings_the_view_into_line() {
    let context = about_to_update("");
    context.ok("-e e update app");
    context.ok("install app@2");
    assert_eq!(programs(&context), "app v1");
    context.ok("-e e install");
    assert_eq!(programs(&context), "app v2");
    context.shell("rm -r e/v");
    context.ok("-e e install");
    assert_eq!(programs(&context), "app v2");
    assert_eq!(context.noted("start").len(), 2);
}

#[test]
fn activation_brings_the_view_into_line() {
    let context = about_to_update("");
    context.ok("-e e update app");
    context.ok("install app@2");
    context.ok("env activate --sh e");
    assert_eq!(programs(&context), "app v2");
}

#[test]
fn a_part_of_the_lockfile_is_served_if_that_takes_nothing_away() {
    let context = about_to_update("");
    context.package("one", &[], "").package("two", &[], "");
    context.ok("-e e add one two");
    context.ok("-e e install one");
    assert_eq!(programs(&context), "app one v1");
    context.ok("-e e update app");
    context.ok("-e e install two");
    assert_eq!(programs(&context), "app one two v1");
}
