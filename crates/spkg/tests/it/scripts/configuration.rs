use spkg_test::assert_has;

use super::site;

const PACKAGES: &str = "home/.config/spkg/packages.yaml";

#[test]
fn config_change_mends_the_requirements_that_contradict_a_spec() {
    let context = site();
    let before = "packages:\n  app:\n    require:\n    - one_of: ['@1.0', '+debug']  # why\n    - spec: +debug mode=b\n      when: +debug\n";
    context.configure("packages", before);
    context.ok("config change --match-spec mode=b packages:app:require:~debug");
    let after = before.replace("+debug mode=b", "~debug mode=b");
    assert_eq!(
        context.read(PACKAGES).replace(['"', '\''], ""),
        after.replace('\'', "")
    );
    context.ok("config change packages:tool:require:@1.0:1.5");
    assert_eq!(context.ok("spec --format {version} tool"), "1.0\n");
    context.ok("config change packages:tool:require:@2:");
    assert_eq!(context.ok("spec --format {version} tool"), "2.0\n");
    assert_eq!(
        context.run("config change config:build_jobs:2").status,
        Some(2)
    );
}

#[test]
fn what_is_installed_upstream_can_be_preferred() {
    let context = site();
    context.ok("-c config:install_tree:root:[ROOT]/up install app@1.0+debug mode=b");
    context.configure(
        "upstreams",
        "upstreams:\n  up: {install_tree: '[ROOT]/up'}\n",
    );
    context.ok("config prefer-upstream --local");
    assert!(!context.path(PACKAGES).exists());
    context.ok("config prefer-upstream");
    let solved = context.ok("spec --fresh --format {version}{variants} app");
    assert_has(&solved, &["1.0+debug", "mode=b"]);
    assert!(!context.read(PACKAGES).contains("~debug"));
}

#[test]
fn scopes_can_be_picked_by_type() {
    let context = site();
    assert_eq!(context.ok("config scopes -t internal"), "defaults\n");
    let lines = context.ok("config scopes mirrors -v -t include");
    let system = lines.lines().find(|line| line.starts_with("system"));
    assert_has(system.unwrap(), &["include,path", "active"]);
    assert_has(&lines, &["absent"]);
}

#[test]
fn a_report_names_the_tools_in_use() {
    let report = site().ok("debug report");
    let parts = [
        "* **Spack:** 1.2",
        "repo:** [ROOT]/repo",
        "Python:** 3.",
        "linux-debian12-x86_64",
    ];
    assert_has(&report, &parts);
}

#[test]
fn options_that_need_no_work_are_accepted() {
    let context = site();
    assert_eq!(context.ok("arch -f"), context.ok("arch --backend"));
    context.write("e/spack.yaml", "spack: {}");
    for line in [
        "env track -y e",
        "versions -j4 app",
        "fetch -f tool",
        "info --variants-by-name app",
        "solve -f --timers app",
    ] {
        context.ok(line);
    }
    assert_eq!(context.run("clean --python-cache -b").stderr, "");
}

#[test]
fn python_reads_a_pickled_build_environment() {
    let context = site();
    context.ok("build-env --pickle variables tool");
    let script = "import pickle; print(pickle.load(open('variables', 'rb'))['HOME'])";
    assert_eq!(
        context.shell(&format!("python3 -c \"{script}\"")),
        "[ROOT]/home\n"
    );
}

#[test]
fn an_update_keeps_the_meaning_and_the_comments_and_can_be_undone() {
    let context = site();
    let file = "home/.config/spkg/config.yaml";
    let old = "config:\n  # Fast disk\n  build_jobs: 3\n  install_tree: /opt/x\n  module_roots: {tcl: /opt/m}\n";
    context.configure("config", old);
    let meaning = context.ok("config get --json config");
    context.fails("config update config");
    context.ok("config update -y config");
    assert_has(&context.read(file), &["# Fast disk", "root: /opt/x"]);
    assert!(!context.read(file).contains("module_roots"));
    assert_eq!(context.ok("config get --json config"), meaning);
    assert_has(&context.ok("config get modules"), &["tcl: /opt/m"]);
    assert_has(
        &context.run("config update config").stderr,
        &["No update needed"],
    );
    context.ok("config revert -y config");
    assert_eq!(context.read(file), old);
    assert!(!context.path(format!("{file}.bkp")).exists());
}

#[test]
fn an_old_manifest_is_updated_and_reverted() {
    let context = site();
    let old = "env:\n  specs: [app]  # ours\n  concretization: together\n  include_concrete: [../other]\n  config: {install_tree: /opt/x}\n";
    context.write("e/spack.yaml", old).ok("env update -y ./e");
    let new = context.read("e/spack.yaml");
    assert_has(
        &new,
        &[
            "spack:\n",
            "# ours",
            "unify: true",
            "../other/spack.lock",
            "root: /opt/x",
        ],
    );
    assert!(!new.contains("concretization") && !new.contains("include_concrete"));
    context.write("e/spack.yaml", old);
    assert_has(&context.fails("env update -y ./e"), &["an earlier backup"]);
    context
        .write("e/spack.yaml", "{broken")
        .ok("env revert -y ./e");
    assert_eq!(context.read("e/spack.yaml"), old);
    assert_has(&context.fails("env revert -y ./e"), &["no backup"]);
}

#[test]
fn a_mirror_can_be_added_to_the_defaults_and_removed_again() {
    let context = site();
    context.ok("mirror add --scope=defaults near /opt/mirror");
    assert_has(&context.ok("mirror list"), &["near"]);
    context.ok("mirror remove --scope=defaults near");
    assert_eq!(context.ok("mirror list"), "");
}

#[test]
fn what_a_cray_manifest_lists_is_used_by_solves() {
    let context = site();
    let arch =
        r#""arch": {"platform": "cray", "platform_os": "debian12", "target": {"name": "x86_64"}}"#;
    let manifest = format!(
        r#"{{"specs": [
        {{"name": "base", "version": "1.0", "hash": "b", "prefix": "/opt/base", {arch}}},
        {{"name": "unknown", "version": "1", "hash": "u", "prefix": "/opt/u"}},
        {{"name": "app", "version": "1.0", "hash": "a", "prefix": "/opt/app", {arch},
          "parameters": {{"debug": true, "mode": "b", "cflags": []}},
          "dependencies": {{"base": {{"hash": "b", "type": ["link"]}}, "unknown": {{"hash": "u", "type": ["link"]}}}}}}]}}"#
    );
    context
        .write("cray/good.json", &manifest)
        .write("cray/bad.json", "{");
    let read = "external read-cray-manifest --ignore-default-dir --directory cray";
    context.fails(&format!("{read} --fail-on-error"));
    assert_eq!(
        context.ok(&format!("{read} --dry-run")),
        "base@1.0\napp@1.0\n"
    );
    assert!(!context.path(PACKAGES).exists());
    context.ok(read);
    assert_eq!(context.ok(read), "");
    let solved = context.ok("spec --format '{prefix} {variants.mode} {^base.prefix}' app");
    assert_eq!(solved, "/opt/app mode=b /opt/base\n");
}
