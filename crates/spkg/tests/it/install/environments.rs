//! Installing an environment.

use std::time::{Duration, SystemTime};

use super::support::assert_has;
use crate::harness::TestContext;

fn manifest(context: &TestContext, body: &str) {
    context.write("env/spack.yaml", &format!("spack:\n{body}"));
}

#[test]
fn an_environment_is_locked_built_and_shown_in_its_view() {
    let context = TestContext::new();
    manifest(context.diamond(), "  specs: [left]\n  view: ./view\n");
    context.ok("-e ./env install --dry-run");
    assert!(!context.path("env/spack.lock").exists());
    context.ok("-e ./env install");
    assert_eq!(context.shell("ls env/view/bin"), "base\nleft\n");

    assert_has(&context.fails("-e ./env install right"), &["--add"]);
    context.ok("-e ./env install --add right");
    assert_eq!(context.shell("ls env/view/bin"), "base\nleft\nright\n");
    assert_eq!(context.noted("start"), ["base", "left", "right"]);
}

#[test]
fn locked_refuses_a_lockfile_that_is_out_of_date() {
    let context = TestContext::new();
    manifest(context.diamond(), "  specs: [base]\n  view: false\n");
    context.fails("-e ./env install --locked");
    context.ok("-e ./env concretize");
    let lockfile = context.read("env/spack.lock");
    context.ok("-e ./env install --locked");

    manifest(&context, "  specs: [base, left]\n  view: false\n");
    let refusal = context.fails("-e ./env install --locked");
    assert_has(&refusal, &["left", "spkg concretize"]);
    context.ok("-e ./env install --only-concrete");
    assert_eq!(context.read("env/spack.lock"), lockfile);
    assert_eq!(context.installed(), ["base"]);
}

#[test]
fn a_recipe_that_changed_since_locking_is_not_built_under_the_old_hash() {
    let context = TestContext::new();
    manifest(context.diamond(), "  specs: [left]\n  view: false\n");
    context.ok("-e ./env concretize");
    context.package("left", &["base"], "print('new')");
    let refusal = context.fails("-e ./env install");
    assert_has(&refusal, &["left/package.py", "spkg update"]);
    assert!(context.noted("start").is_empty());
    context.ok("-e ./env install --allow-changed-recipes");
}

#[test]
fn a_view_does_not_replace_a_folder_of_the_users() {
    let context = TestContext::new();
    manifest(context.diamond(), "  specs: [base]\n  view: ./mine\n");
    context.write("env/mine/thesis.txt", "years of work");
    assert_has(&context.fails("-e ./env install"), &["env/mine"]);
    assert_eq!(context.shell("ls -A env/mine"), "thesis.txt\n");
    assert_eq!(context.installed(), ["base"]);
}

#[test]
fn a_developers_edit_rebuilds_the_package_and_its_dependents() {
    let context = TestContext::new();
    context.package_from_archive("hello", "released\n", "version('1.0', sha256='[SUM]')");
    context
        .package("user", &["hello"], "")
        .package("other", &[], "")
        .write("env/hello/greeting", "first\n");
    context.shell("rm -r upstream");
    let develop = "  develop:\n    hello: {spec: hello@=1.0}\n";
    manifest(
        &context,
        &format!("  specs: [user, other]\n  view: false\n{develop}"),
    );
    context.ok("-e ./env install");
    let lockfile = context.read("env/spack.lock");
    let greeting = context.location("hello").join("greeting");
    assert_eq!(context.read(&greeting), "first\n");
    context.ok("-e ./env install");
    assert_eq!(context.noted("start").len(), 3);

    // A file's time comes from a coarser clock than the time of an install.
    context.write("env/hello/greeting", "second\n");
    let edited = std::fs::File::open(context.path("env/hello/greeting")).unwrap();
    edited
        .set_modified(SystemTime::now() + Duration::from_millis(1))
        .unwrap();
    context.ok("-e ./env install");
    assert_eq!(context.noted("start")[3..], ["hello", "user"]);
    assert_eq!(context.read(&greeting), "second\n");
    assert_eq!(context.read("env/hello/greeting"), "second\n");
    assert_eq!(context.read("env/spack.lock"), lockfile);
}
