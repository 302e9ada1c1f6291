//! An install that goes well, and the options that change what it does.

use super::support::assert_has;
use crate::harness::TestContext;

#[test]
fn a_graph_is_built_once_with_its_logs_and_no_stage_left() {
    let context = TestContext::new();
    context.diamond().package("base", &[], "print('a word')");
    let printed = context.ok("install top");
    assert_eq!(printed.matches("[+] ").count(), 4, "{printed}");
    assert_eq!(context.installed(), ["base", "left", "right", "top"]);
    assert_eq!(context.ok("find -x --format {name}"), "top\n");
    assert_has(&context.ok("logs base"), &["a word"]);
    assert!(context.staged().is_empty());
    for file in ["spec.json", "spack-build-out.txt.gz", "spack-build-env.txt"] {
        assert!(context.location("top").join(".spack").join(file).is_file());
    }

    assert_has(
        &context.ok("install top"),
        &["[+] ", "top@1.0 [ROOT]/store/"],
    );
    context.ok("install left");
    assert_eq!(context.noted("start").len(), 4);
    assert_eq!(context.ok("find -x --format {name}"), "left\ntop\n");
}

#[test]
fn a_prefix_that_was_deleted_by_hand_is_built_again() {
    let context = TestContext::new();
    context.package("base", &[], "").ok("install base");
    fs_err::remove_dir_all(context.location("base")).unwrap();
    context.ok("install base");
    assert!(context.location("base").join("bin/base").exists());
}

#[test]
fn only_installs_one_part_of_the_graph() {
    let context = TestContext::new();
    let refusal = context.diamond().fails("install --only package left");
    assert_has(
        &refusal,
        &["not installed: base@1.0", "--only dependencies"],
    );
    context.ok("install --only dependencies left");
    assert_eq!(context.installed(), ["base"]);
    assert_eq!(context.ok("find -X --format {name}"), "base\n");
    context.ok("install --only package left");
    assert_eq!(context.installed(), ["base", "left"]);
}

#[test]
fn fake_runs_no_recipe() {
    let context = TestContext::new();
    context.diamond().ok("install --fake top");
    assert_eq!(context.installed().len(), 4);
    assert!(context.location("top").join("bin/top").exists());
    assert!(context.noted("start").is_empty());
}

#[test]
fn a_kept_stage_stays_until_it_is_cleaned() {
    let context = TestContext::new();
    context.diamond().ok("install --keep-stage left");
    assert_eq!(context.staged(), ["base", "left"]);
    assert_eq!(context.shell("stat -c %a stage/*"), "700\n");
    context.ok("clean left");
    assert_eq!(context.staged(), ["base"]);
    context.shell("touch $(echo stage/*)/notes.txt");
    context.ok("clean");
    assert_eq!(context.shell("ls stage/*"), "notes.txt\n");
}

#[test]
fn cleaning_the_caches_loses_nothing() {
    let context = TestContext::new();
    context.package("base", &[], "").ok("install base");
    assert!(context.path("home/.cache/spkg/index").exists());
    context.ok("clean --misc-cache");
    assert!(!context.path("home/.cache/spkg/index").exists());
    context.ok("install base");
    assert_eq!(context.noted("start"), ["base"]);
}

#[test]
fn until_stops_after_a_phase_and_installs_nothing() {
    let context = TestContext::new();
    let directives = "has_code = False\nversion('1.0')\nphases = ['prepare', 'install']\n\
                      def prepare(self, spec, prefix):\n    self.note('prepare')";
    context.package_with("base", directives, "");
    context.ok("install --until prepare base");
    assert_eq!(context.noted("prepare"), ["base"]);
    assert!(context.noted("start").is_empty() && context.prefix_folders().is_empty());
    assert_eq!(context.staged(), ["base"]);
    let refusal = context.fails("install --until polish base");
    assert_has(&refusal, &["no phase `polish`", "prepare, install"]);
}

#[test]
fn a_dry_run_prints_the_plan_and_changes_nothing() {
    let context = TestContext::new();
    let directives = "version('1.0', sha256='[SUM]')\ndepends_on('base')\npatch('fix.patch')\n\
                      def setup_build_environment(self, env):\n    env.set('FLAVOUR', 'two words')";
    let sum = context.package_from_archive("hello", "hello\n", directives);
    context.write("repo/spack_repo/builtin/packages/hello/fix.patch", "");
    let plan = context
        .package("base", &[], "")
        .ok("install --dry-run hello");
    let (first, second) = plan.split_once("2. build hello@1.0").unwrap();
    assert_has(first, &["1. build base@1.0"]);
    let parts = [
        "upstream/hello-1.0.tgz",
        &sum,
        "fix.patch",
        "CMAKE_PREFIX_PATH=[ROOT]/store/",
        "FLAVOUR='two words'",
    ];
    assert_has(second, &parts);
    assert!(!context.path("store").exists() && context.noted("start").is_empty());
}

#[test]
fn a_build_sees_neither_flags_nor_secrets_of_the_user() {
    let context = TestContext::new()
        .with_variable("CFLAGS", "-O9")
        .with_variable("LD_LIBRARY_PATH", "/elsewhere")
        .with_variable("DEPLOY_TOKEN", "hunter2")
        .with_variable("SITE_NAME", "north");
    context.package("base", &[], "self.sh('cat; env')");
    context.ok("install base");
    let log = context.ok("logs base");
    assert_has(&log, &["SITE_NAME=north"]);
    for unwanted in ["-O9", "/elsewhere", "hunter2"] {
        assert!(!log.contains(unwanted), "{log}");
    }
    context.ok("install --dirty --overwrite -y base");
    assert_has(&context.ok("logs base"), &["CFLAGS=-O9"]);
}

#[test]
fn only_variables_that_spkg_sets_are_recorded() {
    let context = TestContext::new().with_variable("UNREMARKABLE", "hunter2");
    context.package("base", &[], "");
    context.ok("install --dirty --keep-stage base");
    context.ok("build-env --dump dumped.sh base");
    assert_has(&context.read("dumped.sh"), &["SPACK_SHORT_SPEC"]);
    let found = context.shell("grep -rl hunter2 store stage home dumped.sh || true");
    assert_eq!(found, "");
    assert!(!context.ok("logs base").contains("hunter2"));
    assert!(
        !context
            .ok("install --dry-run --overwrite base")
            .contains("hunter2")
    );
}

#[test]
fn build_env_runs_a_command_where_the_build_would() {
    let context = TestContext::new();
    let refusal = context.diamond().fails("build-env left");
    assert_has(&refusal, &["not installed: base@1.0"]);
    context.ok("install base");
    let path = context.ok("build-env left -- printenv CMAKE_PREFIX_PATH");
    assert_eq!(path, context.ok("location -i base"));
    assert_eq!(context.run("build-env left sh -c 'exit 7'").status, Some(7));
}

#[test]
fn a_script_with_too_long_a_first_line_still_runs() {
    let context = TestContext::new();
    let work = "deep = join_path(prefix, 'x' * 200, 'y' * 200)\nmkdirp(deep)\n\
                symlink('/bin/sh', deep + '/sh')\n\
                with open(prefix.bin.greet, 'w') as script:\n    script.write(f'#!{deep}/sh\\necho hello $1\\n')\n\
                set_executable(prefix.bin.greet)";
    context.package("base", &[], work).ok("install base");
    assert_eq!(context.shell("store/*/base-*/bin/greet you"), "hello you\n");
}

#[test]
fn an_install_writes_the_enabled_modules() {
    let context = TestContext::new();
    let modules =
        "modules:\n  default:\n    enable: [tcl]\n    roots:\n      tcl: [ROOT]/modules\n";
    context.configure("modules", modules);
    context.diamond().ok("install left");
    let files = context.shell("find modules -type f");
    assert_has(&files, &["/base/1.0", "/left/1.0"]);
}
