//! Commands that change one environment at the same time, or that fail while they do.

use super::support::{assert_has, wait_until};
use crate::harness::TestContext;

#[test]
fn commands_at_once_keep_every_change() {
    let context = TestContext::new();
    let names = ["a", "b", "d", "e"];
    for name in names {
        context.package(name, &[], "");
    }
    context.write("e/spack.yaml", "spack:\n  specs: []\n  view: v\n");
    context.ok("list");
    let installs = names.map(|name| context.start(&format!("-e e install --fake --add {name}")));
    let edits = names.map(|name| context.start(&format!("-e e config add env_vars:set:{name}:x")));
    for command in installs.into_iter().chain(edits) {
        command.succeed();
    }
    context.ok("-e e concretize --check");
    assert_eq!(context.shell("ls e/v/bin"), "a\nb\nd\ne\n");
    assert_has(
        &context.read("e/spack.yaml"),
        &["a: x", "b: x", "d: x", "e: x"],
    );
}

#[test]
fn a_solve_that_fails_leaves_an_editors_save_alone() {
    let context = TestContext::new();
    let wait = "import os, time\nopen('[ROOT]/started', 'w').close()\n\
                while os.path.isdir('[ROOT]') and not os.path.exists('[ROOT]/go'): time.sleep(0.02)";
    context.recipe("bad", &format!("version('1')\nconflicts('@1')\n{wait}"));
    context.write("e/spack.yaml", "spack:\n  specs: []\n");
    let install = context.start("-e e install --add bad");
    wait_until("the solve", || context.path("started").exists());
    context.shell("echo '# mine' >>e/spack.yaml; touch go");
    assert_eq!(install.finish().status, Some(1));
    assert_eq!(
        context.read("e/spack.yaml"),
        "spack:\n  specs: []\n# mine\n"
    );
    assert!(!context.path("e/spack.lock").exists());
}

#[test]
fn a_step_that_fails_undoes_those_before_it() {
    let context = TestContext::new();
    context.package("a", &[], "").package("b", &[], "");
    context.write("e/spack.yaml", "spack:\n  specs: [a, b]\n  view: false\n");
    context.ok("-e e install --fake");
    let manifest = "spack:\n  specs: [a, b]\n  view: mine\n";
    context
        .write("e/spack.yaml", manifest)
        .write("e/mine/thesis", "");
    let lockfile = context.read("e/spack.lock");
    context.fails("-e e remove -f a");
    assert_eq!(context.read("e/spack.yaml"), manifest);
    assert_eq!(context.read("e/spack.lock"), lockfile);
}

#[test]
fn a_groups_environment_is_usable_by_the_group_under_any_umask() {
    let context = TestContext::new();
    context.package("a", &[], "");
    context.package_from_archive("hello", "", "version('1.0', sha256='[SUM]')");
    context.shell(
        "mkdir -m 2770 shared; mkdir -m 755 own; umask 077
         for e in shared/e own/e; do spkg env create --without-view $e; spkg -e $e install --fake --add a; done
         spkg -e shared/e develop hello",
    );
    assert_eq!(context.shell("find shared ! -perm -g=rw"), "");
    assert_eq!(context.shell("find own/e ! -type l -perm /go=rwx"), "");
}

#[test]
fn a_working_copy_is_replaced_only_if_it_is_named_or_confirmed() {
    let context = TestContext::new();
    context.package_from_archive("hello", "released\n", "version('1.0', sha256='[SUM]')");
    context.write("e/spack.yaml", "spack:\n  specs: [hello]\n");
    context.ok("-e e develop hello");
    context.write("e/hello/greeting", "mine\n");
    assert_has(&context.fails("-e e develop -f"), &["e/hello", "-y"]);
    context.ok("-e e undevelop hello");
    assert_eq!(context.read("e/hello/greeting"), "mine\n");
    assert_has(
        &context.fails("-e e develop -f -p .spack-env hello"),
        &["not replaced"],
    );
    context.ok("-e e develop -f hello");
    assert_eq!(context.read("e/hello/greeting"), "released\n");
}

#[test]
fn making_and_naming_environments_puts_nothing_of_the_users_at_risk() {
    let context = TestContext::new();
    context.write("from/spack.yaml", "spack:\n  specs: []\n");
    context
        .write("from/notes", "theirs")
        .write("to/notes", "mine");
    assert_has(&context.fails("env create -d to from"), &["to/notes"]);
    assert_eq!(context.read("to/notes"), "mine");

    context.ok("env create team from");
    context.ok("env create other");
    assert_has(&context.fails("env rename other team/other"), &["inside"]);
    assert_has(&context.fails("env remove team"), &["team/notes"]);
    context.ok("env track from");
    context.ok("env remove -y team from team");
    assert_eq!(context.ok("env list").trim(), "other");
    assert_eq!(context.shell("ls -A from"), "notes\nspack.yaml\n");
}
