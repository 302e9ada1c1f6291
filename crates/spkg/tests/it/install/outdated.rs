//! `spkg outdated`.

use super::support::assert_has;
use crate::harness::TestContext;

/// Everything is installed at version 1. Then each package gets a release 2, and most an obstacle.
fn site() -> TestContext {
    let context = TestContext::new();
    let one = "has_code = False\nversion('1')";
    for name in ["asked", "bound", "free", "odd", "old", "required", "steady"] {
        context.recipe(name, one);
    }
    context.recipe("app", &format!("{one}\ndepends_on('bound@:1')"));
    let manifest = "spack:\n  specs: [app, asked@1, free, odd, old, required, steady]\n  view: false\n  \
                    packages: {required: {require: '@1'}}\n";
    context
        .write("e/spack.yaml", manifest)
        .ok("-e e install --fake");
    let two = format!("{one}\nversion('2')\nversion('3rc1')\nversion('develop')");
    for name in ["asked", "bound", "free", "required"] {
        context.recipe(name, &two);
    }
    context
        .recipe(
            "odd",
            &format!("{two}\nconflicts('@2:', msg='it is broken')"),
        )
        .recipe(
            "old",
            "has_code = False\nversion('2')\nversion('1', deprecated=True)",
        )
        .recipe(
            "steady",
            "has_code = False\nversion('2')\nversion('1', preferred=True)",
        );
    context
}

#[test]
fn an_environment_lists_each_package_with_what_holds_it() {
    let context = site();
    let before = context.read("e/spack.lock");
    assert_has(
        &context.ok("-e e outdated"),
        &[
            "asked@1 -> 2\n    held back: the manifest asks for `asked@1`\n",
            "bound@1 -> 2\n    held back: app@1 needs bound@:1 (",
            "old@1 (deprecated) -> 2\n",
            "required@1 -> 2\n    held back: the configuration requires @1 ([ROOT]/e/spack.yaml:4",
            "steady@1 -> 2\n    held back: its recipe prefers steady@1",
        ],
    );
    assert_has(&context.ok("-e e outdated odd"), &["it is broken"]);
    assert!(context.ok("-e e outdated free").ends_with(" free@1 -> 2\n"));
    assert_eq!(context.ok("-e e outdated app"), "");
    assert_eq!(context.read("e/spack.lock"), before);
}

#[test]
fn the_store_is_listed_as_json() {
    let context = site();
    context.shell("rm -r repo/spack_repo/builtin/packages/steady");
    let json: serde_json::Value = context
        .ok("outdated --json bound old steady")
        .parse()
        .unwrap();
    assert_eq!(json[0]["newer"], serde_json::json!(["2"]));
    assert_eq!(json[0]["held_back_by"][0]["reason"], "app@1 needs bound@:1");
    assert_eq!(json[1]["deprecated"], true);
    assert_eq!(json[2]["unlisted"], true);
}
