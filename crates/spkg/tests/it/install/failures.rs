//! Builds that fail.

use super::support::{assert_has, wait_until};
use crate::harness::TestContext;

const BREAK: &str =
    "self.sh('seq 1000 1200; echo a.c:3: error: unknown type; seq 2000 2200; exit 3')";

#[test]
fn a_failure_shows_its_cause_and_spares_independent_builds() {
    let context = TestContext::new();
    context.diamond().package("left", &["base"], BREAK);
    let outcome = context.run("install -j1 top");
    assert_eq!(outcome.status, Some(1));
    let parts = [
        "cannot install left@1.0",
        "left/package.py:",
        "a.c:3: error: unknown type\n",
        "The whole log is [ROOT]/stage/",
        "Skipped top@1.0",
        "since left failed",
    ];
    assert_has(&outcome.stderr, &parts);
    for noise in ["  1100\n", "  2100\n", "Traceback", "spkg_worker"] {
        assert!(!outcome.stderr.contains(noise), "{outcome}");
    }
    assert_has(&context.ok("logs left"), &["\n1100\n"]);
    assert_eq!(context.installed(), ["base", "right"]);
    assert_eq!(context.prefix_folders(), ["base", "right"]);

    context.package("left", &["base"], "").ok("install top");
    assert_eq!(context.noted("end"), ["base", "right", "left", "top"]);
}

#[test]
fn fail_fast_stops_the_other_builds() {
    let context = TestContext::new();
    context
        .package("slow", &[], "touch('[ROOT]/begun')\nself.wait_for('never')")
        .package("broken", &[], &format!("self.wait_for('begun')\n{BREAK}"));
    let outcome = context
        .start("install -j2 --fail-fast slow broken")
        .finish();
    assert_eq!(outcome.status, Some(1));
    assert_has(&outcome.stderr, &["Cancelled slow", "failed: broken"]);
    assert!(context.prefix_folders().is_empty());
    assert_eq!(context.processes(), []);
}

#[test]
fn a_mistake_in_a_recipe_is_named_by_file_and_line() {
    let context = TestContext::new();
    let message = context.package("base", &[], "1 / 0").fails("install base");
    assert_has(
        &message,
        &["base/package.py:", "ZeroDivisionError", "at `1 / 0`"],
    );
    assert!(!message.contains("spkg_worker"), "{message}");
}

#[test]
fn a_build_that_is_killed_is_not_installed() {
    let context = TestContext::new();
    context.package("base", &[], "self.sh('kill -KILL $PPID; sleep 1000')");
    assert_has(&context.fails("install base"), &["killed by SIGKILL"]);
    assert!(context.prefix_folders().is_empty());
    assert_eq!(context.processes(), []);
}

#[test]
fn a_build_that_installs_nothing_fails() {
    let context = TestContext::new();
    let idle = "has_code = False\nversion('1.0')\ndef install(self, spec, prefix):\n    pass";
    assert_has(
        &context.recipe("idle", idle).fails("install idle"),
        &["cannot install idle"],
    );
    assert!(context.installed().is_empty());
}

#[test]
fn a_kept_prefix_does_not_count_as_installed() {
    let context = TestContext::new();
    context.package(
        "base",
        &[],
        "self.sh('[ -e [ROOT]/fixed ] || touch %s; [ -e [ROOT]/fixed ]' % prefix.debris)",
    );
    context.fails("install --keep-prefix base");
    assert_eq!(context.prefix_folders(), ["base"]);
    context.ok("reindex");
    assert!(context.installed().is_empty());
    context.write("fixed", "").ok("install base");
    assert!(!context.location("base").join("debris").exists());
}

#[test]
fn an_overwrite_that_fails_or_is_killed_restores_the_old_prefix() {
    let context = TestContext::new();
    let work = "install('[ROOT]/edition', prefix)\nself.sh('sh [ROOT]/edition')";
    context.package("base", &[], work);
    context.write("edition", "true first").ok("install base");
    let edition = context.location("base").join("edition");

    assert_has(&context.fails("install --overwrite base"), &["-y"]);
    context.write("edition", "false");
    context.fails("install --overwrite -y base");
    assert_eq!(context.read(&edition), "true first");

    context.write("edition", "touch [ROOT]/begun; sleep 1000");
    let running = context.start("install --overwrite -y base");
    wait_until("the build", || context.path("begun").exists());
    drop(running);
    context.wait_for_silence();
    assert_eq!(context.installed(), ["base"]);
    assert_eq!(context.read(&edition), "true first");

    context.write("edition", "true second");
    context.ok("install --overwrite -y base");
    assert_eq!(context.read(&edition), "true second");
    assert_eq!(context.prefix_folders(), ["base"]);
}

#[test]
fn an_external_that_is_not_there_is_refused_before_any_build() {
    let context = TestContext::new();
    let external = "packages:\n  base:\n    buildable: false\n    externals:\n    - {spec: base@1.0, prefix: '[ROOT]/absent'}\n";
    context.diamond().configure("packages", external);
    let refusal = context.fails("install top");
    assert_has(&refusal, &["base@1.0", "[ROOT]/absent is not a folder"]);
    assert!(context.noted("start").is_empty());
}

#[test]
fn a_report_for_continuous_integration_lists_each_package() {
    let context = TestContext::new();
    context.diamond().package("left", &["base"], BREAK);
    context.fails("install --log-format junit --log-file report.xml top");
    let counts = r#"tests="4" failures="1" errors="0" skipped="1""#;
    assert_has(&context.read("report.xml"), &[counts, "unknown type"]);
}
