//! A command that is run again finishes what a kill cut short, and what it makes suits a group.

use std::os::unix::fs::MetadataExt;

use super::support::assert_has;
use crate::harness::TestContext;

fn with_environment() -> TestContext {
    let context = TestContext::new();
    context
        .package("base", &[], "")
        .configure("config", "config: {environments_root: '[ROOT]/envs'}")
        .shell(
            "mkdir -m 2775 envs; umask 077; spkg env create old; spkg -e old install --add base",
        );
    context
}

#[test]
fn a_view_in_a_groups_folder_is_open_to_the_group() {
    let context = with_environment();
    for folder in ["view", "view/bin"] {
        let found = context.path("envs/old/.spack-env").join(folder).metadata();
        assert_eq!(found.unwrap().mode() & 0o777, 0o775, "{folder}");
    }
}

#[test]
fn a_root_that_only_the_lockfile_still_has_can_be_removed() {
    let context = with_environment();
    context.ok("-e old remove base");
    context.ok("-e old remove -f base");
    assert!(!context.read("envs/old/spack.lock").contains("base"));
    assert!(!context.path("envs/old/.spack-env/view/bin/base").exists());
    context.fails("-e old remove -f base");
}

#[test]
fn a_rename_that_has_only_moved_the_folder_is_finished() {
    let context = with_environment();
    context.shell("mv envs/old envs/new");
    assert_has(&context.fails("env rename old new"), &["`old`"]);
    let marker = context.read("envs/new/.spack-env/view/.spack-view");
    assert!(!marker.contains("envs/old"), "{marker}");
}

#[test]
fn an_uninstall_that_has_only_modules_left_is_finished() {
    let context = TestContext::new();
    let enabled = "modules: {default: {enable: [tcl], roots: {tcl: '[ROOT]/tree'}}}";
    let modules = || context.shell("find tree -name '1.0-*'").lines().count();
    context
        .package("base", &[], "")
        .configure("modules", enabled)
        .ok("install base");
    context.configure("modules", "").ok("uninstall -y base");
    assert_eq!(modules(), 1);
    context
        .configure("modules", enabled)
        .fails("uninstall -y base");
    assert_eq!(modules(), 0);
}

#[test]
fn an_install_removes_the_downloads_of_one_that_was_killed() {
    let context = TestContext::new();
    let stages = context.package("base", &[], "").ok("location --stages");
    let stages = context.path(context.expand(stages.trim()));
    let [ours, theirs] = ["a", "b"].map(|it| stages.join(format!("spack-stage--downloads-{it}")));
    context
        .write(ours.join(".spkg-lock"), "")
        .write(theirs.join("notes"), "");
    context.ok("install base");
    assert_eq!((ours.exists(), theirs.exists()), (false, true));
}
