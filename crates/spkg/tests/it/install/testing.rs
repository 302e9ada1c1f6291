//! `spkg test` and `spkg test-env`.

use super::compiling::{IN_C, with_compilers};
use super::support::{assert_has, wait_until};
use crate::harness::TestContext;

const PLAIN: &str = "has_code = False\nversion('1.0')\n";

impl TestContext {
    /// Adds a package with one test, `test_it`, whose body is `test`.
    fn tested(&self, name: &str, directives: &str, test: &str) -> &Self {
        let body: String = test.lines().map(|line| format!("    {line}\n")).collect();
        self.package_with(
            name,
            &format!("{PLAIN}{directives}\ndef test_it(self):\n{body}"),
            "",
        )
    }

    /// `NAME STATUS` for each line of the one suite's results, sorted.
    fn results(&self) -> String {
        self.shell("sed 's/-1.0-[a-z0-9]*//' home/.cache/spkg/test/*/results.txt | sort")
    }
}

const PARTS: &str = "with test_part(self, 'test_it_first', 'fails'):\n    assert 1 > 2, 'a <fault>'\n\
                     with test_part(self, 'test_it_second', 'passes'):\n    self.note('second')";

#[test]
fn each_package_gets_a_status_a_log_and_a_case() {
    let context = TestContext::new();
    context
        .tested("good", "tags = ['mine']", "self.sh('echo all is well')")
        .tested("bad", "", PARTS)
        .tested(
            "idle",
            "",
            "with test_part(self, 'test_it_gpu', ''):\n    raise SkipTest('no GPU')",
        )
        .tested("crash", "", "import os\nos._exit(3)")
        .tested("absent", "", "pass")
        .package("plain", &[], "");
    context.ok("install good bad idle crash plain");
    assert_eq!(
        context.ok("test list --all"),
        "absent\nbad\ncrash\ngood\nidle\n"
    );
    assert_eq!(context.ok("test list").matches("@1.0").count(), 4);
    assert_eq!(context.ok("test list mine").matches("@1.0").count(), 1);

    let outcome = context.run("test run --alias all --log-format junit");
    assert_eq!(outcome.status, Some(1), "{outcome}");
    assert_has(
        &outcome.stdout,
        &["2 failed, 1 passed, 1 skipped, 1 no_tests of 5 specs"],
    );
    assert_has(
        &outcome.stderr,
        &["Bad::test_it_first: a <fault>", "-test-out.txt"],
    );
    assert_eq!(
        context.results(),
        "bad FAILED\ncrash FAILED\ngood PASSED\nidle SKIPPED\nplain NO_TESTS\n"
    );
    assert_eq!(context.noted("second"), ["bad"]);
    let junit = context.read("test-all.xml");
    assert_eq!(junit.matches("<failure ").count(), 2);
    assert_has(&junit, &["a &lt;fault&gt;", "all is well", "<skipped/>"]);
    // Only the folders of failures are kept.
    let kept = context
        .shell("cd home/.cache/spkg/test/*; cat good-*-tested.txt; ls -d *-1.0-*/ | cut -d- -f1");
    assert_eq!(kept, "2\nbad\ncrash\n");

    let failed = context.ok("test results -fl all -- bad good");
    let lines = [
        "PASSED: Bad::test_it_second",
        "Bad::test_it .. FAILED",
        "package.py:",
        "of 2 specs",
    ];
    assert_has(&failed, &lines);
    assert!(
        !failed.contains("good-") && !failed.contains("crash-"),
        "{failed}"
    );
    assert_has(
        &context.fails("test run --alias all good"),
        &["test remove all"],
    );
}

#[test]
fn a_run_can_stop_at_a_failure_and_be_repeated() {
    let context = TestContext::new();
    context.tested("bad", "", PARTS).tested("good", "", "pass");
    context.ok("install bad good");
    context.fails("test run -j1 --fail-fast --fail-first");
    assert_eq!(context.results(), "bad FAILED\n");
    assert!(context.noted("second").is_empty());
    assert_has(&context.ok("test status"), &["stopped before its end"]);

    context.tested("bad", "", "pass").ok("test run");
    assert_eq!(context.results(), "bad PASSED\ngood PASSED\n");
    assert_has(&context.ok("test status"), &["completed"]);
}

#[test]
fn tests_get_their_files_and_those_of_virtuals_run_too() {
    let context = TestContext::new();
    let test = "provides('talk')\ndef test_files(self):\n    \
                self.sh(f'test -e {self.test_suite.current_test_cache_dir}/examples/a')\n    \
                self.sh(f'test -e {self.test_suite.current_test_data_dir}/own')";
    let keep =
        "mkdirp('examples')\ntouch('examples/a')\ncache_extra_test_sources(self, 'examples')";
    let of_virtual = "virtual = True\ndef test_talks(self):\n    \
                      self.sh(f'cat {self.test_suite.current_test_data_dir}/words {self.prefix}/first')";
    context
        .write("repo/spack_repo/builtin/packages/parrot/test/own", "")
        .write(
            "repo/spack_repo/builtin/packages/talk/test/words",
            "pieces of eight\n",
        )
        .recipe("talk", of_virtual)
        .package_with("parrot", &format!("{PLAIN}{test}"), keep)
        .package_with("raven", &format!("{PLAIN}provides('talk')"), "");
    context.ok("install parrot");
    context.ok("install raven");
    context.ok("test run talk");
    let lines = [
        "PASSED: Parrot::test_files",
        "PASSED: Parrot::test_talks",
        "PASSED: Raven::test_talks",
    ];
    assert_has(&context.ok("test results -l"), &lines);
}

#[test]
fn tests_run_with_the_package_its_run_dependencies_and_its_test_dependencies() {
    let context = TestContext::new().with_variable("LD_LIBRARY_PATH", "/mine");
    let directives = "depends_on('runner', type='run')\ndepends_on('checker', type='test')\n\
                      depends_on('tool', type='build')\ndepends_on('base')\n\
                      def setup_run_environment(self, env):\n    env.set('APP', 'ready')";
    for name in ["runner", "checker", "tool", "base"] {
        context.package(name, &[], "");
    }
    let on_path = "echo $APP$LD_LIBRARY_PATH $(echo $PATH | grep -o \"[a-z]*-1.0-\" | sort)";
    context.tested("app", directives, &format!("self.sh('{on_path}')"));
    context.write("e/spack.yaml", "spack: {specs: [app], view: false}\n");
    context.ok("-e e install --test root");
    let expected = "ready app-1.0- checker-1.0- runner-1.0-\n";
    assert_eq!(
        context.ok(&format!("-e e test-env app -- sh -c '{on_path}'")),
        expected
    );
    assert_has(
        &context.ok("-e e -v test run -x"),
        &[expected, "1 passed of 1 spec"],
    );
}

#[test]
fn a_test_that_needs_a_compiler_can_link_the_dependencies() {
    let context = with_compilers();
    context
        .write("answer.c", "int answer(void) { return 0; }\n")
        .write(
            "ask.c",
            "int answer(void);\nint main(void) { return answer(); }\n",
        );
    let library = "mkdirp(prefix.lib)\nself.sh(f'$CC -shared -fPIC [ROOT]/answer.c -o {prefix.lib}/libanswer.so')";
    let directives =
        "depends_on('c', type='build')\ndepends_on('answer')\ntest_requires_compiler = True";
    context.package_with("answer", IN_C, library);
    context.tested(
        "ask",
        directives,
        "self.sh('$CC [ROOT]/ask.c -lanswer -o asks; asks')",
    );
    context.ok("install ask");
    let outcome = context.run("test run");
    assert_has(&outcome.stdout, &["1 passed"]);
    assert_has(&outcome.stderr, &["SKIPPED, since it is external"]);
}

#[test]
fn packages_are_tested_at_once_and_a_running_suite_is_left_alone() {
    let context = TestContext::new();
    for name in ["one", "two"] {
        context.tested(name, "", "self.note('testing')\nself.wait_for('go')");
    }
    context.ok("install one two");
    let running = context.start("test run -j2 --alias both");
    wait_until("both tests", || context.noted("testing").len() == 2);
    assert_has(&context.ok("test status both"), &["both is running"]);
    assert_has(&context.fails("test remove -y"), &["is running"]);
    context.write("go", "");
    running.succeed();
    assert_eq!(context.results(), "one PASSED\ntwo PASSED\n");
}

#[test]
fn a_test_that_never_ends_is_killed_with_all_that_it_started() {
    let context = TestContext::new();
    context
        .tested("slow", "", "self.wait_for('never')")
        .ok("install slow");
    assert_has(
        &context.fails("test run --timeout 1"),
        &["did not end within 1 s"],
    );
    context.wait_for_silence();
    assert_eq!(context.results(), "slow FAILED\n");
}

#[test]
fn only_suites_are_removed_from_the_test_stage() {
    let context = TestContext::new();
    context.configure("config", "config:\n  test_stage: [ROOT]/scratch\n");
    context
        .write("scratch/mine/results.txt", "precious")
        .tested("good", "", "pass");
    context.ok("install good");
    context.ok("test run --alias monday");
    context.ok("test run --alias tuesday");
    assert_eq!(context.ok("test find 'MON*'"), "monday\n");
    context.fails("test remove");
    context.ok("test remove -y monday");
    assert_eq!(context.ok("test find"), "tuesday\n");
    context.ok("test remove -y");
    assert_eq!(context.shell("ls -A scratch"), "mine\n");
}
