use spkg_python::build::BuildJob;

use super::site::{Site, failure, node};

/// A build system as repositories define them.
const SYSTEM: &str = r#"
class Toy(PackageBase):
    build_system("toy")

@register_builder("toy")
class ToyBuilder(BuilderWithDefaults):
    phases = ("configure", "install")
    package_methods = ("configure_args", "check")
    package_attributes = ("build_directory", "archive_files")
    build_directory = "default-directory"
    install_time_test_callbacks = ["check"]

    def configure_args(self):
        return ["--default"]

    def define(self, name):
        return f"--with-{name}"

    def configure(self, pkg, spec, prefix):
        print("configure", self.build_directory, *self.configure_args())

    def install(self, pkg, spec, prefix):
        touch(prefix.file)

    def check(self):
        print("default check")

    @run_after("configure")
    def builders_callback(self):
        print("builder's callback")

    run_after("install")(execute_install_time_tests)

ToyBuilder.__module__ = "spack_repo.test.build_systems.toy"
"#;

fn site(recipe: &str) -> Site {
    let source = format!("from ..toy.package import Toy, ToyBuilder\n{recipe}");
    Site::new(&[("toy", SYSTEM), ("app", &source)])
}

#[test]
fn a_package_overrides_and_extends_its_builder() {
    let site = site(
        r#"
class App(Toy):
    build_directory = "own-directory"

    def configure_args(self):
        return super().configure_args() + [self.define("a b")]

    def install(self, spec, prefix):
        super().install(spec, prefix)
        print("installed", prefix)

    @run_before("configure")
    def before(self):
        print("before")

    @run_after("configure", when="@2")
    def never(self):
        print("never")

    @run_after("configure", when="@1")
    def after(self):
        print("after", self.name)
"#,
    );
    let mut announced = Vec::new();
    let built = site.job(&node("app@1 build_system=toy", &[]), |job, worker| {
        job.install(worker, |phase| announced.push(phase.to_owned()))
            .unwrap()
    });
    assert_eq!(announced, ["configure", "install"]);
    assert!(built.is_complete);
    assert_eq!(
        site.printed(),
        [
            "before",
            "configure own-directory --default --with-a b",
            "after app",
            "builder's callback",
            "installed /store/app"
        ]
    );
    assert_eq!(
        site.read("stage/spack-configure-args.txt"),
        "--default '--with-a b'"
    );
}

#[test]
fn a_recipes_own_builder_class_is_used() {
    let site = site(
        r#"
class App(Toy):
    pass

class ToyBuilder(ToyBuilder):
    def configure_args(self):
        return [f"--for={self.spec.name}"]
"#,
    );
    site.install(&node("app@1 build_system=toy", &[]));
    assert_eq!(site.printed()[0], "configure default-directory --for=app");
}

#[test]
fn when_picks_the_first_match_then_the_default_then_the_builder() {
    let site = site(
        r#"
class App(Toy):
    @when("@3:")
    def configure_args(self):
        return ["--new"]

    @when("@2:")
    def configure_args(self):
        return ["--middle"]

    @when("@3")
    def patch(self):
        print("patched in", pwd())
"#,
    );
    for (version, expected) in [
        ("1", "configure default-directory --default"),
        ("2", "configure default-directory --middle"),
        ("4", "configure default-directory --new"),
        ("3", "patched in /stage/spack-src"),
    ] {
        site.install(&node(&format!("app@{version} build_system=toy"), &[]));
        assert_eq!(site.printed()[0], expected);
    }
}

#[test]
fn a_build_can_stop_early() {
    let site = site("class App(Toy): pass");
    let spec = node("app@1 build_system=toy", &[]);
    let until = |phase| {
        site.job(&spec, |job, worker| {
            BuildJob {
                stop_after: Some(phase),
                ..job
            }
            .install(worker, |_| ())
        })
    };
    assert!(!until("configure").unwrap().is_complete);
    assert!(!site.path("store/app/file").exists());
    assert!(
        failure(until("compile"))
            .message
            .contains("its phases: configure, install")
    );
    assert!(until("install").unwrap().is_complete);
}

#[test]
fn tests_run_only_when_asked_and_every_part_runs() {
    let site = site(
        r#"
class App(Toy):
    def check(self):
        with test_part(self, "test_one", "fails"):
            check_outputs("expected", "actual")
        with test_part(self, "test_two", "is skipped"):
            raise SkipTest("no GPU")
"#,
    );
    let spec = node("app@1 build_system=toy", &[]);
    site.install(&spec);
    let tested = site.job(&spec, |job, worker| {
        BuildJob {
            run_tests: true,
            ..job
        }
        .install(worker, |_| ())
    });
    assert!(failure(tested).message.contains("test_one"));
    assert!(
        site.printed()
            .contains(&"SKIPPED: App::test_two: no GPU".to_owned())
    );
}

#[test]
fn a_failed_command_is_logged_and_blamed_on_the_recipes_line() {
    let recipe = r#"
class App(Package):
    def install(self, spec, prefix):
        which("sh")("-c", "exit 3")
"#;
    let site = Site::new(&[("app", recipe)]);
    let failed = failure(site.job(&node("app@1", &[]), |job, worker| {
        job.install(worker, |_| ())
    }));
    assert!(
        failed.message.starts_with("sh exited with status 3"),
        "{}",
        failed.message
    );
    assert!(failed.file.unwrap().ends_with("app/package.py"));
    assert_eq!((failed.line, failed.traceback.len()), (Some(5), 1));
    assert!(site.read("log").contains("] /usr/bin/sh -c 'exit 3'\n"));
}

#[test]
fn an_empty_or_incomplete_prefix_is_a_failure() {
    for (body, expected) in [
        ("pass", "installed nothing"),
        (
            "self.sanity_check_is_file = ['bin/app']; touch(prefix.other)",
            "the file `bin/app`",
        ),
        ("make()", "does not depend on gmake"),
    ] {
        let recipe = format!("class App(Package):\n    def install(self, spec, prefix): {body}");
        let site = Site::new(&[("app", &recipe)]);
        let failed = failure(site.job(&node("app@1", &[]), |job, worker| {
            job.install(worker, |_| ())
        }));
        assert!(failed.message.contains(expected), "{}", failed.message);
    }
}

#[test]
fn archive_files_and_licences_reach_the_prefix() {
    let mut site = site(
        r#"
class App(Toy):
    license_required = True
    license_files = ["etc/app.lic"]
    archive_files = ["spack-src/*.log", "../log"]
"#,
    );
    site.settings.license_dir = site.path("licences");
    site.touch("stage/spack-src/config.log");
    site.install(&node("app@1 build_system=toy", &[]));
    assert!(
        site.path("store/app/.spack/archived-files/spack-src/config.log")
            .exists()
    );
    assert!(!site.path("store/app/.spack/log").exists());
    assert!(
        site.read("store/app/etc/app.lic")
            .contains("/licences/app/app.lic")
    );
}
