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
