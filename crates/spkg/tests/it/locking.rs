//! What `concretize` and `install` do to a lockfile.

use serde_json::Value;

use crate::harness::TestContext;

const ZLIB: &str = "has_code = False\nversion('1.2')\nvariant('pic', default=False)";

fn environment(body: &str) -> TestContext {
    let context = TestContext::new().with_fixed_host();
    context.recipe("zlib", ZLIB);
    context.recipe("app", "has_code = False\nversion('1')\ndepends_on('zlib')");
    context.write("e/spack.yaml", &format!("spack:\n  view: false\n{body}"));
    context
}

fn release_zlib(context: &TestContext) {
    context.recipe("zlib", &format!("{ZLIB}\nversion('1.10')"));
}

fn roots(context: &TestContext) -> String {
    context.ok("-e e spec --format '{name}@{version} {^zlib.version}{^zlib.variants.pic}'")
}

#[test]
fn a_new_root_leaves_the_locked_ones_alone() {
    for (unify, added) in [("true", "1.2"), ("when_possible", "1.2"), ("false", "1.10")] {
        let settings = format!("  concretizer: {{unify: {unify}, reuse: false}}\n");
        let context = environment(&format!("  specs: [zlib]\n{settings}"));
        context.ok("-e e concretize");
        release_zlib(&context);
        context.ok("-e e add app");
        assert!(
            context
                .fails("-e e concretize --check")
                .contains("`app` is not locked")
        );
        assert!(
            context
                .fails("-e e install --locked")
                .contains("`app` is not locked")
        );
        context.ok("-e e concretize");
        assert_eq!(
            roots(&context),
            format!("zlib@1.2 1.2~pic\napp@1 {added}~pic\n")
        );
        context.ok("-e e concretize -f");
        assert_eq!(roots(&context), "zlib@1.10 1.10~pic\napp@1 1.10~pic\n");
    }
}

#[test]
fn a_root_at_odds_with_the_locked_ones_says_how_to_go_on() {
    let context = environment("  specs: [zlib]\n");
    context.ok("-e e concretize");
    context.ok("-e e add app ^zlib+pic");
    let error = context.fails("-e e concretize");
    assert!(error.contains("`spkg concretize -f`"), "{error}");
    context.ok("-e e concretize -f");
}

#[test]
fn a_group_has_its_own_settings_and_reuses_what_it_needs() {
    let context = environment(
        "  concretizer: {reuse: false}
  specs:
  - {group: above, needs: [base], specs: [app]}
  - {group: base, specs: [zlib], override: {packages: {zlib: {require: +pic}}}}
  - app
",
    );
    context.ok("-e e concretize");
    assert_eq!(
        roots(&context),
        "app@1 1.2~pic\nzlib@1.2 1.2+pic\napp@1 1.2+pic\n"
    );
    let lock: Value = serde_json::from_str(&context.read("e/spack.lock")).unwrap();
    assert_eq!(lock["_meta"]["lockfile-version"], 7);
    assert_eq!(lock["roots"][2]["group"], "above");

    release_zlib(&context);
    context.ok("-e e update zlib");
    assert_eq!(
        roots(&context),
        "app@1 1.10~pic\nzlib@1.10 1.10+pic\napp@1 1.10+pic\n"
    );
}

#[test]
fn impossible_roots_of_several_groups_are_all_reported() {
    let context = environment(
        "  specs:
  - {group: one, specs: [zlib@9]}
  - {group: two, specs: [app@9]}
  - {group: above, needs: [one], specs: [app@8]}
",
    );
    let error = context.fails("-e e concretize");
    assert!(
        error.contains("group `one`: cannot concretize `zlib@9`"),
        "{error}"
    );
    assert!(
        error.contains("group `two`: cannot concretize `app@9`"),
        "{error}"
    );
    assert!(!error.contains("app@8"), "{error}");
}

#[test]
fn included_specs_are_reused_and_installed() {
    let context = environment("  specs: [app]\n  include_concrete: [../base]\n");
    context.write("base/spack.yaml", "spack: {specs: [zlib+pic]}\n");
    assert!(
        context
            .fails("-e e concretize")
            .contains("-e [ROOT]/base concretize")
    );
    context.ok("-e base concretize");
    release_zlib(&context);
    context.ok("-e e install --fake");
    assert_eq!(roots(&context), "app@1 1.2+pic\nzlib@1.2 1.2+pic\n");
    assert_eq!(context.ok("find -x --format {name}"), "app\nzlib\n");
}

#[test]
fn a_failed_command_leaves_both_files_as_they_were() {
    let context = environment("  specs: [zlib]  # mine\n");
    context.ok("-e e concretize");
    let files = || [context.read("e/spack.yaml"), context.read("e/spack.lock")];
    let before = files();
    context.write("taken/file", "");
    release_zlib(&context);
    for command in [
        "-e e install --add app ^zlib@7",
        "-e e -c packages:zlib:require:@7 concretize -f",
        "-e e -c packages:zlib:require:@7 update",
        "-e e -c view:[ROOT]/taken update",
        "-e e -c view:[ROOT]/taken concretize -f",
        "-e e -c view:[ROOT]/taken remove -f zlib",
    ] {
        context.fails(command);
        assert_eq!(files(), before, "{command}");
    }
}

#[test]
fn a_recipe_that_changed_since_locking_is_named() {
    let context = environment("  specs: [app]\n");
    context.ok("-e e concretize");
    context.recipe(
        "zlib",
        &format!("{ZLIB}\ndef install(self, spec, prefix): mkdirp(prefix.lib)"),
    );
    assert!(
        context
            .fails("-e e concretize --check")
            .contains("`spkg update zlib`")
    );
    assert!(context.fails("-e e install").contains("zlib/package.py"));
    let faked = context.run("-e e -c config:install_tree:root:[ROOT]/other install --fake");
    assert!(faked.stderr.contains("has changed since"), "{faked}");
    assert_eq!(
        context.ok("-e e update zlib"),
        "rebuild  app@1 (zlib changed)\nrebuild  zlib@1.2 (its recipe changed)\n"
    );
    assert_eq!(context.run("-e e install --locked --fake").stderr, "");
}

#[test]
fn an_installed_package_is_solved_anew_once_it_is_developed() {
    let context = environment("  specs: [app]\n");
    context.write("e/zlib/file", "").ok("-e e install --fake");
    context.ok("-e e develop zlib");
    let relocked = context.read("e/spack.lock");
    context.ok("-e e concretize -f");
    assert_eq!(context.read("e/spack.lock"), relocked);
}
