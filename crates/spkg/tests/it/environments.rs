//! Making and changing environments.

use crate::harness::TestContext;

const NAMED: &str = "home/.local/share/spkg/var/spack/environments";

fn with_recipes() -> TestContext {
    let context = TestContext::new().with_fixed_host();
    context.recipe("zlib", "version('1.10')\nversion('1.2')");
    context.recipe("app", "version('1')\ndepends_on('zlib')");
    context
}

#[test]
fn named_environments_are_made_listed_and_removed() {
    let context = TestContext::new();
    context.ok("env create one");
    context.ok("env create --without-view two");
    assert!(
        context
            .fails("env create one")
            .contains("already an environment")
    );
    context.ok("env rename two three");
    assert_eq!(context.ok("env list"), "    one\n    three\n");
    assert_eq!(context.ok("-e three config get view"), "view: false\n");
    assert_eq!(context.ok("-e one env status"), "==> In environment one\n");
    assert!(
        context
            .fails("-e thre env status")
            .contains("did you mean `three`?")
    );

    assert!(context.fails("env remove one").contains("pass `-y`"));
    assert!(
        context
            .fails("-e one env remove -y one")
            .contains("`one` is active")
    );
    context.fails("env remove -y one ../..");
    context.ok("env remove -y one");
    assert_eq!(context.ok("env list"), "    three\n");
}

#[test]
fn removing_a_tracked_environment_leaves_its_folder() {
    let context = TestContext::new();
    context.ok("env create -d project");
    context.ok("env track project");
    assert_eq!(
        context.ok("-e project env status"),
        "==> In environment project\n"
    );
    context.ok("env remove -y project");
    assert!(context.path("project/spack.yaml").exists());
    assert_eq!(context.ok("env list"), "");
}

#[test]
fn a_copied_manifest_still_finds_what_it_names() {
    let context = TestContext::new();
    let manifest = "spack:\n  include: [mine.yaml, ../site]  # both\n  develop:\n    a: {spec: a@1, path: src}\n";
    context
        .write("old/x.yaml", manifest)
        .write("old/mine.yaml", "mirrors: {m: /m}\n")
        .write("site/config.yaml", "");
    context.ok("env create new old/x.yaml");
    let expected = manifest
        .replace("../site", "[ROOT]/site")
        .replace("src", "[ROOT]/old/src");
    assert_eq!(context.read(format!("{NAMED}/new/spack.yaml")), expected);
    assert!(context.ok("-e new config get mirrors").contains("m: /m"));

    context.write("bad.yaml", "spack:\n  spec: [a]\n");
    assert!(
        context
            .fails("env create bad bad.yaml")
            .contains("bad.yaml:2: unknown key `spec`")
    );
    assert!(!context.path(format!("{NAMED}/bad")).exists());
}

#[test]
fn add_and_remove_change_only_their_lines() {
    let context = with_recipes();
    let before = "# mine\nspack:\n    specs:\n      # first\n      - zlib  @1.2   # pinned\n\n    view:   false\n";
    context.write("e/spack.yaml", before);
    context.ok("-e e add app ^zlib@1.10 zlib@1.2");
    assert_eq!(
        context.read("e/spack.yaml"),
        before.replace("pinned\n", "pinned\n      - app ^zlib@1.10\n")
    );
    context.ok("-e e remove app");
    assert_eq!(context.read("e/spack.yaml"), before);
}

#[test]
fn a_failed_add_or_remove_changes_nothing() {
    let context = with_recipes();
    let manifest = "spack:\n  specs:\n  - zlib\n  - matrix:\n    - [app]\n    - ['@1']\n";
    context.write("e/spack.yaml", manifest);
    assert!(
        context
            .fails("-e e add app zlip")
            .contains("did you mean `zlib`")
    );
    assert!(
        context
            .fails("-e e remove zlib app")
            .contains("spack.yaml:5: `app@1` comes from a matrix")
    );
    assert!(
        context
            .fails("-e e add -l none app")
            .contains("no definition `none`")
    );
    assert_eq!(context.read("e/spack.yaml"), manifest);
    assert!(context.fails("add app").contains("needs an environment"));
}

#[test]
fn develop_changes_only_the_path_of_locked_specs() {
    let context = with_recipes();
    context
        .write(
            "e/spack.yaml",
            "spack:\n  specs: [app ^zlib@1.2]\n  view: false\n",
        )
        .write("e/src/file", "");
    context.ok("-e e concretize");
    let (manifest, lockfile) = (context.read("e/spack.yaml"), context.read("e/spack.lock"));
    context.recipe("app", "version('2')\nversion('1')\ndepends_on('zlib')");

    context.ok("-e e develop -p src zlib");
    assert_eq!(
        context.read("e/spack.yaml"),
        format!("{manifest}  develop:\n    zlib:\n      spec: zlib@=1.2\n      path: src\n")
    );
    assert!(
        context
            .read("e/spack.lock")
            .contains(r#""dev_path":"[ROOT]/e/src""#)
    );
    context.ok("-e e concretize --check");
    assert!(
        context
            .fails("-e e develop -f -p .. zlib")
            .contains("is not replaced")
    );

    context.ok("-e e undevelop zlib");
    assert_eq!(context.read("e/spack.lock"), lockfile);
    assert!(context.path("e/src/file").exists());
}

#[test]
fn develop_fetches_a_missing_working_copy() {
    let context = TestContext::new();
    context
        .write("tool.c", "int x;\n")
        .write("e/spack.yaml", "spack: {config: {checksum: false}}\n");
    context.recipe(
        "tool",
        "version('1', url='file://[ROOT]/tool.c', expand=False)",
    );
    context.fails("-e e develop --no-clone tool");
    context.ok("-e e develop tool");
    assert_eq!(context.read("e/tool/tool.c"), "int x;\n");
}

#[test]
fn a_damaged_lockfile_is_named_and_can_be_replaced() {
    let context = with_recipes();
    context
        .write("e/spack.yaml", "spack: {specs: [zlib], view: false}\n")
        .write("e/spack.lock", "{\"_meta\": {");
    assert!(
        context
            .fails("-e e concretize")
            .contains("`[ROOT]/e/spack.lock` is damaged")
    );
    context.ok("-e e add app");
    context.ok("-e e concretize -f");
    context.ok("-e e concretize --check");
}

#[test]
fn an_environment_is_made_from_a_lockfile_or_includes_one() {
    let context = with_recipes();
    context.ok("env create --without-view base");
    context.ok("-e base add app");
    context.ok("-e base concretize");
    context.ok(&format!("env create copy {NAMED}/base/spack.lock"));
    context.ok("-e copy concretize --check");

    context.ok("env create --without-view --include-concrete base top");
    context.ok("-e top concretize");
    assert!(
        context
            .read(format!("{NAMED}/top/spack.lock"))
            .contains(r#""include_concrete":{"[ROOT]/"#)
    );
    assert!(
        context
            .fails("env remove -y base")
            .contains("included in `top`")
    );

    context.ok("-e base remove -f app");
    context.ok("-e base concretize --check");
    context.fails("-e top concretize --check");
}
