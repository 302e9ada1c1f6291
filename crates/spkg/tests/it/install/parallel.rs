//! The order of builds, and the bound on jobs.

use crate::harness::TestContext;

/// A job that notes when it runs. The first `$1` of them wait for each other.
pub(super) const JOB: &str = "echo in job >> [ROOT]/diary\n\
                   until [ $(grep -c '^in ' [ROOT]/diary) -ge $1 ]; do [ -d [ROOT] ] || exit; sleep 0.02; done\n\
                   sleep 0.05; echo out job >> [ROOT]/diary\n";

/// The most jobs that ran at one time.
pub(super) fn most_at_once(context: &TestContext) -> i32 {
    let diary = context.read("diary");
    let changes = diary.lines().map(|line| match line {
        "in job" => 1,
        "out job" => -1,
        _ => 0,
    });
    let running = changes.scan(0, |count, change| {
        *count += change;
        Some(*count)
    });
    running.max().unwrap()
}

#[test]
fn independent_builds_run_at_once() {
    let context = TestContext::new();
    let meet = |own, other| format!("touch('[ROOT]/{own}')\nself.wait_for('{other}')");
    context
        .diamond()
        .package("left", &["base"], &meet("left", "right"))
        .package("right", &["base"], &meet("right", "left"));
    context.start("install -j2 top").succeed();
    let ended = context.noted("end");
    assert_eq!([&ended[0], &ended[3]], ["base", "top"]);
}

#[test]
fn the_longest_path_starts_first() {
    let context = TestContext::new();
    context
        .package("alone", &[], "")
        .package("root", &[], "")
        .package("stem", &["root"], "")
        .package("top", &["alone", "stem"], "");
    context.ok("install -j1 top");
    assert_eq!(context.noted("start"), ["root", "alone", "stem", "top"]);
}

#[test]
fn all_makes_together_run_exactly_the_jobs_allowed() {
    let context = TestContext::new();
    let makefile = "all: 1 2 3 4 5 6\n1 2 3 4 5 6:\n\tsh [ROOT]/job 3\n";
    context.write("job", JOB).write("Makefile", makefile);
    let make = "MakeExecutable('make', jobs=make_jobs)('-f', '[ROOT]/Makefile')";
    context.package("one", &[], make).package("two", &[], make);
    context.start("install -j3 one two").succeed();
    assert_eq!(most_at_once(&context), 3);
}

#[test]
fn the_number_of_packages_at_once_can_be_bounded() {
    let context = TestContext::new();
    context.write("job", JOB);
    for name in ["one", "two", "three", "four"] {
        context.package(name, &[], "self.sh('sh [ROOT]/job 2')");
    }
    context
        .start("install -j8 -p2 one two three four")
        .succeed();
    assert_eq!(most_at_once(&context), 2);
}

#[test]
fn sources_are_fetched_while_dependencies_build() {
    let context = TestContext::new();
    let directives = "version('1.0', sha256='[SUM]')\ndepends_on('base')";
    let sum = context.package_from_archive("hello", "hello\n", directives);
    let cached = format!("sources/_source-cache/archive/{}/{sum}.tgz", &sum[..2]);
    context.package("base", &[], &format!("self.wait_for('{cached}')"));
    let install = "-c config:source_cache:[ROOT]/sources install -j1 hello";
    context.start(install).succeed();
}
