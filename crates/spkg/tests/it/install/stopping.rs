//! Signals and full disks.

use std::time::Instant;

use nix::sys::signal::{Signal, kill};
use rand::Rng;
use rand::seq::SliceRandom;

use super::support::{assert_has, rounds, wait_until};
use crate::harness::TestContext;

/// Leaves behind a process that has a session of its own and ignores polite signals.
const DAEMON: &str = r#"self.sh('''(trap "" INT TERM HUP; setsid sleep 1000 &)''')"#;

/// Signals an install that has finished `base` and is building `left`, and checks what is left.
fn stop_halfway(context: &TestContext, signal: Signal) -> crate::harness::Outcome {
    let work = format!("{DAEMON}\ntouch('[ROOT]/begun')\nself.wait_for('go')");
    context.diamond().package("left", &["base"], &work);
    let running = context.start("install -j1 left");
    wait_until("the build", || context.path("begun").exists());
    running.signal(signal);
    let outcome = running.finish();
    context.wait_for_silence();
    assert_eq!(context.installed(), ["base"]);
    assert_eq!(context.prefix_folders(), ["base"]);

    context.write("go", "").ok("install left");
    assert_eq!(context.noted("start"), ["base", "left", "left"]);
    assert_eq!(context.processes(), [], "a daemon outlived its build");
    outcome
}

#[test]
fn ctrl_c_stops_everything() {
    let outcome = stop_halfway(&TestContext::new(), Signal::SIGINT);
    assert_eq!(outcome.status, Some(130), "{outcome}");
}

#[test]
fn sigkill_leaves_no_process_and_loses_nothing_finished() {
    let outcome = stop_halfway(&TestContext::new(), Signal::SIGKILL);
    assert_eq!(outcome.status, None, "{outcome}");
}

#[test]
fn a_build_ends_when_its_guard_is_killed_together_with_spkg() {
    let context = TestContext::new();
    let work = "open('[ROOT]/guard', 'w').write(str(__import__('os').getppid()))\n\
                self.sh('trap \"\" TERM HUP; touch [ROOT]/begun; sleep 1000; true')";
    context.diamond().package("left", &["base"], work);
    let running = context.start("install -j1 left");
    wait_until("the build", || context.path("begun").exists());
    let guard = nix::unistd::Pid::from_raw(context.read("guard").trim().parse().unwrap());
    // A stopped spkg cannot clear up in the guard's place.
    running.signal(Signal::SIGSTOP);
    kill(guard, Signal::SIGKILL).unwrap();
    running.signal(Signal::SIGKILL);
    running.finish();
    context.wait_for_silence();
    assert_eq!(context.installed(), ["base"]);
}

/// What must hold of a store after any accident. Then the install is run again, and must build
/// only what was missing.
#[track_caller]
fn check_and_resume(context: &TestContext, when: &str) {
    let finished = context.installed();
    for name in &finished {
        context.shell(&format!("test -e store/*/{name}-1.0-*/bin/{name}"));
    }
    context.write("diary", "").ok("install -j3 top");
    for name in context.noted("start") {
        assert!(!finished.contains(&name), "{when}: {name} was built again");
    }
    assert_eq!(
        context.installed(),
        ["base", "left", "right", "top"],
        "{when}"
    );
    assert_eq!(context.prefix_folders(), context.installed(), "{when}");
    context.ok("verify manifest --all");
}

#[test]
fn installs_survive_being_killed_at_random_points() {
    let context = TestContext::new();
    context.diamond().ok("install top");
    context.shell("rm -r store");
    let start = Instant::now();
    context.ok("install -j3 top");
    let whole_install = start.elapsed();

    for (seed, mut random) in rounds(8) {
        let overwrites = random.gen_ratio(1, 4);
        let running = if overwrites {
            context.start("install -j3 --overwrite -y base left right top")
        } else {
            context.shell("rm -r store");
            context.start("install -j3 top")
        };
        std::thread::sleep(whole_install.mul_f64(random.r#gen()));
        // One of its descendants, as when memory runs out, or else spkg itself.
        let victims = context.processes();
        match victims
            .choose(&mut random)
            .filter(|_| random.gen_ratio(1, 3))
        {
            // It may have ended meanwhile.
            Some(&victim) => _ = kill(victim, Signal::SIGKILL),
            None => running.signal(Signal::SIGKILL),
        }
        let outcome = running.finish();
        assert!(
            !outcome.stderr.contains("panicked"),
            "seed {seed}: {outcome}"
        );
        context.wait_for_silence();
        if overwrites {
            assert_eq!(context.installed().len(), 4, "seed {seed}");
        }
        check_and_resume(&context, &format!("seed {seed}"));
    }
}

/// A small file system in place of the store.
struct SmallDisk<'a>(&'a TestContext);

impl Drop for SmallDisk<'_> {
    fn drop(&mut self) {
        let _ = self.0.program("umount").args(["--lazy", "store"]).status();
    }
}

#[test]
#[ignore = "needs root, to mount a file system"]
fn installs_survive_a_disk_that_fills_at_any_point() {
    let context = TestContext::new();
    context.diamond();
    let mut failures = 0;
    for pages in (1..).step_by(2) {
        context.shell(&format!(
            "mkdir -p store && mount -t tmpfs -o size={}k tmpfs store",
            4 * pages
        ));
        let _disk = SmallDisk(&context);
        let outcome = context.run("install -j1 top");
        if outcome.status == Some(0) {
            break;
        }
        failures += 1;
        assert_eq!(outcome.status, Some(1), "{outcome}");
        assert_has(&outcome.stderr, &["No space left on device"]);
        // Reading works while the disk is still full.
        context.ok("find");
        context.shell("mount -o remount,size=16m store");
        check_and_resume(&context, &format!("{pages} pages"));
    }
    assert!(failures > 4, "the disk was hardly ever full");
}
