//! `spkg config`, and configuration that comes from elsewhere.

use crate::harness::TestContext;

const USER: &str = "home/.config/spkg";

#[test]
fn add_and_remove_leave_the_rest_of_the_file() {
    let context = TestContext::new();
    let before = "# ours\npackages:\n  zlib:   # old\n    version: [1.2, 1.10]\n";
    context.configure("packages", before);
    context.ok("config add packages:zlib:version:1.3.1");
    context.ok("config add 'packages:all:require:%gcc@12:'");
    assert_eq!(
        context.read(format!("{USER}/packages.yaml")),
        "# ours\npackages:\n  zlib:   # old\n    version: [1.3.1, 1.2, 1.10]\n  all:\n    require:\n    - '%gcc@12:'\n"
    );
    context.ok("config remove packages:zlib:version:1.3.1");
    context.ok("config rm packages:all");
    assert_eq!(context.read(format!("{USER}/packages.yaml")), before);
}

#[test]
fn a_refused_change_writes_nothing() {
    let context = TestContext::new();
    assert!(
        context
            .fails("config add config:buld_jobs:3")
            .contains("did you mean `build_jobs`?")
    );
    assert!(
        context
            .fails("config add config:build_jobs:none")
            .contains("takes a whole number")
    );
    context.write("two.yaml", "config: {dirty: true}\nmirrors: {m: [1]}\n");
    context.fails("config add -f two.yaml");
    assert!(!context.path(format!("{USER}/config.yaml")).exists());
    assert!(
        context
            .fails("config remove config:install_tree:root")
            .contains("`--scope system`")
    );
}

#[test]
fn changes_go_to_the_environment_unless_a_scope_is_named() {
    let context = TestContext::new();
    context.write("e/spack.yaml", "spack:\n  specs: []\n");
    context.ok("-e e config add config:build_jobs:3");
    context.ok("-e e config --scope site add config:build_jobs:5");
    assert_eq!(
        context.read("e/spack.yaml"),
        "spack:\n  specs: []\n  config:\n    build_jobs: 3\n"
    );
    assert_eq!(
        context.ok("config --scope site get config"),
        "config:\n  build_jobs: 5\n"
    );
    assert!(
        context
            .ok("-e e config get --json config")
            .contains(r#""build_jobs":3"#)
    );
}

#[test]
fn blame_shows_where_each_value_is() {
    let context = TestContext::new();
    context.write("a/mirrors.yaml", "mirrors:\n\n  one: /1\n");
    insta::assert_snapshot!(context.ok("-C a -c mirrors:two:/2 config blame mirrors").split_whitespace().collect::<Vec<_>>().join(" "),
        @"`mirrors:two:/2` mirrors: `mirrors:two:/2` two: /2 [ROOT]/a/mirrors.yaml:3 one: /1");
}

#[test]
fn a_broken_manifest_can_be_edited() {
    let context = TestContext::new().with_variable("EDITOR", "cp '[ROOT]/good file'");
    context
        .write("e/spack.yaml", "spack: [\n")
        .write("good file", "spack: {}\n");
    context.fails("-e e config check");
    context.ok("-e e config edit");
    context.ok("-e e config check");
}

#[test]
fn an_included_url_must_have_its_checksum() {
    let context = TestContext::new();
    context.write("remote.yaml", "mirrors: {m: /m}\n");
    let manifest = |sum: &str| {
        format!("spack:\n  include:\n  - path: file://[ROOT]/remote.yaml\n    sha256: '{sum}'\n")
    };
    context.write("e/spack.yaml", &manifest(&"0".repeat(64)));
    let refusal = context.fails("-e e config get mirrors");
    assert!(
        refusal.contains("spack.yaml:3: cannot fetch the include: wrong sha256"),
        "{refusal}"
    );
    context.write(
        "e/spack.yaml",
        &manifest(refusal.split_whitespace().last().unwrap()),
    );
    assert_eq!(context.ok("-e e config get mirrors"), "mirrors:\n  m: /m\n");
}

#[test]
#[ignore = "needs git"]
fn a_git_include_follows_its_branch_and_survives_going_offline() {
    let context = TestContext::new();
    let commit = |mirror: &str| {
        context.write(
            "site/scope/mirrors.yaml",
            &format!("mirrors: {{m: {mirror}}}\n"),
        );
        let script = "cd site && git init -qb main && git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm m";
        assert_eq!(
            context
                .outcome(context.program("sh").args(["-c", script]))
                .status,
            Some(0)
        );
    };
    context.write(
        "e/spack.yaml",
        "spack:\n  include:\n  - {git: ../site, branch: main, paths: [scope]}\n",
    );
    for mirror in ["/old", "/new"] {
        commit(mirror);
        assert!(context.ok("-e e config get mirrors").contains(mirror));
    }
    fs_err::remove_dir_all(context.path("site")).unwrap();
    let outcome = context.run("-e e config get mirrors");
    assert!(
        outcome.stdout.contains("/new") && outcome.stderr.contains("cannot update"),
        "{outcome}"
    );
}

#[test]
fn an_added_include_starts_at_the_manifest_whose_scope_has_its_name() {
    let context = TestContext::new();
    context
        .write("e/spack.yaml", "spack: {}\n")
        .write("e/more.yaml", "mirrors: {m: /m}\n");
    context.ok("-e e config --scope env:e add include:[more.yaml]");
    assert!(context.ok("-e e config get mirrors").contains("m: /m"));
}
