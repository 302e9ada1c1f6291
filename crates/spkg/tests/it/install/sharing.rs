//! Several processes on one store.

use nix::sys::signal::Signal;
use rand::seq::SliceRandom;

use super::support::{assert_has, rounds, wait_until};
use crate::harness::TestContext;

fn with_a_slow_base() -> TestContext {
    let context = TestContext::new();
    context
        .diamond()
        .package("base", &[], "self.wait_for('go')");
    context
}

#[test]
fn a_second_install_says_whom_it_waits_for_and_builds_nothing_twice() {
    let context = with_a_slow_base();
    let first = context.start("install left");
    context.wait_for_start("base");
    let second = context.start("install right");
    second.wait_for_message(&format!("waiting for process {} on ", first.pid()));

    // Nobody holds the database during a build, and the stage in use is not cleaned away.
    context.package("other", &[], "").ok("install other");
    assert_eq!(context.installed(), ["other"]);
    assert_has(&context.run("clean").stderr, &["a build is using"]);

    context.write("go", "");
    first.succeed();
    assert_has(&second.succeed().stdout, &["(by another process)"]);
    assert_eq!(context.noted("start").len(), 4);
}

#[test]
fn a_waiting_install_takes_over_from_one_that_is_killed() {
    let context = with_a_slow_base();
    let first = context.start("install base");
    context.wait_for_start("base");
    let second = context.start("install base");
    second.wait_for_message("waiting for");
    first.signal(Signal::SIGKILL);
    first.finish();
    wait_until("a second start", || context.noted("start").len() == 2);
    context.write("go", "");
    second.succeed();
    assert_eq!(context.noted("end"), ["base"]);
}

#[test]
fn waiting_can_be_bounded() {
    let context = with_a_slow_base();
    let _first = context.start("install base");
    context.wait_for_start("base");
    let refusal = context.fails("-c config:package_lock_timeout:1 install base");
    assert_has(&refusal, &["gave up waiting for process"]);
}

#[test]
fn a_dependency_cannot_be_overwritten_under_a_build() {
    let context = TestContext::new();
    context
        .diamond()
        .package("left", &["base"], "self.wait_for('go')");
    let building = context.start("install left");
    context.wait_for_start("left");
    let overwriting = context.start("install --overwrite -y base");
    overwriting.wait_for_message("waiting for");
    context.write("go", "");
    building.succeed();
    overwriting.succeed();
    assert_eq!(context.noted("end"), ["base", "left", "base"]);
}

#[test]
fn without_locks_no_lock_file_is_needed() {
    let context = TestContext::new();
    // Nothing can open these as files.
    context.shell("mkdir -p store/.spack-db/lock store/.spack-db/prefix_lock");
    context.diamond().fails("install left");
    context.ok("-c config:locks:false install left");
    assert_eq!(context.installed(), ["base", "left"]);
}

#[test]
fn eight_installs_at_once_build_each_package_once() {
    let context = TestContext::new();
    context
        .diamond()
        .package("side", &["left"], "")
        .package("crown", &["side", "right"], "");
    let names = ["base", "crown", "left", "right", "side", "top"];
    for (seed, mut random) in rounds(3) {
        context.write("diary", "").shell("rm -rf store");
        let mut roots = vec!["crown", "top"];
        roots.extend((0..6).map(|_| names.choose(&mut random).unwrap()));
        roots.shuffle(&mut random);
        let start = |root| context.start(&format!("install -j2 {root}"));
        for running in roots.iter().map(start).collect::<Vec<_>>() {
            running.succeed();
        }
        let mut built = context.noted("start");
        built.sort();
        assert_eq!(built, names, "seed {seed}");
        assert_eq!(context.installed(), names, "seed {seed}");
        roots.sort_unstable();
        roots.dedup();
        let explicit = context.ok("find -x --format {name}");
        assert_eq!(Vec::from_iter(explicit.lines()), roots, "seed {seed}");
        context.ok("verify manifest --all");
        assert!(context.staged().is_empty(), "seed {seed}");
    }
}
