//! Builds are forks of one Python process, and share nothing through it.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::support::{assert_has, wait_until};
use crate::harness::TestContext;

/// Writes the process id of the guard's parent, which is the template, to a file.
const NOTE_TEMPLATE: &str = "import os\n\
    parent = open(f'/proc/{os.getppid()}/stat').read().rpartition(')')[2].split()[1]\n\
    open(f'[ROOT]/template-of-{self.name}', 'w').write(parent)";

#[test]
fn what_a_recipe_does_to_its_process_reaches_no_other_build() {
    let context = TestContext::new();
    let spoil = "import os, sys, spack.package\n\
                 os.environ['LEAK'] = spack.package.leak = Package.leak = 'yes'\n\
                 sys.path.append('/leak'); os.umask(0o057); os.chdir('/')";
    let check = "import os, sys, spack.package\n\
                 assert 'LEAK' not in os.environ and '/leak' not in sys.path\n\
                 assert not hasattr(spack.package, 'leak') and not hasattr(Package, 'leak')\n\
                 assert os.umask(0o022) != 0o057 and os.getcwd() == self.stage.source_path";
    // `first` spoils its process when it is imported, and `second` when it is built.
    let head = "has_code = False\nversion('1.0')\n__import__('os').environ['LEAK'] = 'yes'";
    context
        .package_with("first", head, NOTE_TEMPLATE)
        .package("second", &["first"], spoil)
        .package("third", &[], &format!("{NOTE_TEMPLATE}\n{check}"))
        .package("top", &["second", "third"], "");
    context.ok("install -j1 top");
    assert_eq!(context.noted("start"), ["first", "second", "third", "top"]);
    assert_eq!(
        context.read("template-of-first"),
        context.read("template-of-third")
    );
    assert_eq!(context.processes(), []);
}

#[test]
fn a_build_holds_nothing_of_the_template_or_of_another_build() {
    let context = TestContext::new();
    let list =
        "import os\nos.system(f'ls -l /proc/{os.getpid()}/fd >[ROOT]/open; touch [ROOT]/go')";
    context
        .package("slow", &[], "self.wait_for('go')")
        .package(
            "gate",
            &[],
            "self.sh('until grep -q slow [ROOT]/diary; do sleep 0.02; done')",
        )
        .package("quick", &["gate"], list);
    context.start("install -j2 slow quick").succeed();
    let open = context.read("open");
    assert!(
        open.contains("stage-quick") && !open.contains("stage-slow"),
        "{open}"
    );
    assert_eq!(open.matches("socket:").count(), 1, "{open}");
}

#[test]
fn an_install_outlives_its_template() {
    let context = TestContext::new();
    let work = format!("{NOTE_TEMPLATE}\ntouch('[ROOT]/begun')\nself.wait_for('go')");
    context.diamond().package("base", &[], &work);
    let running = context.start("install -j1 top");
    wait_until("the build", || context.path("begun").exists());
    let template = context.read("template-of-base").parse().unwrap();
    kill(Pid::from_raw(template), Signal::SIGKILL).unwrap();
    context.write("go", "");
    running.succeed();
    assert_eq!(context.noted("end").len(), 4);
}

#[test]
fn sources_are_unpacked_while_dependencies_build() {
    let unpacked = "find stage -path '*downloads*/spack-src/greeting'";
    for (ending, status) in [("", 0), ("raise InstallError('no')", 1)] {
        let context = TestContext::new();
        context.package("base", &[], &format!("self.wait_for('go')\n{ending}"));
        let directives = "version('1.0', sha256='[SUM]')\ndepends_on('base')\n\
            @run_before('install')\ndef check(self): assert can_access(self.stage.archive_file)";
        context.package_from_archive("top", "hello", directives);
        let running = context.start("install -j2 top");
        context.wait_for_start("base");
        wait_until("the sources", || {
            !context.shell(&format!("{unpacked} || true")).is_empty()
        });
        context.write("go", "");
        let outcome = running.finish();
        assert_eq!(outcome.status, Some(status), "{outcome}");
        assert_eq!(context.shell("find stage -name '*downloads*'"), "");
        if status == 0 {
            assert_eq!(context.shell("cat store/*/top-*/greeting"), "hello");
        }
    }
}

#[test]
fn the_output_of_tests_at_install_time_has_a_log_of_its_own() {
    let context = TestContext::new();
    let head = "has_code = False\nversion('1.0')\n\
        @run_after('install')\n\
        def run_checks(self): self.tester.phase_tests(self, 'install', ['probe'])\n\
        def probe(self): self.sh('echo all is well')";
    context.package_with("checked", head, "print('building')");
    context.ok("install --test root checked");
    let log = context.shell("cat store/*/checked-*/.spack/install-time-test-log.txt");
    assert_has(
        &log,
        &["Testing package checked-1.0-", "[probe]", "all is well"],
    );
    assert!(!log.contains("building"), "{log}");
}
