//! `info`, `list`, `versions` and `providers`.

use super::{assert_has, words};
use crate::harness::TestContext;

fn context() -> TestContext {
    let context = TestContext::new();
    context
        .recipe(
            "heat",
            r#"homepage = "https://heat.example"
url = "https://heat.example/heat-1.2.tar.gz"
tags = ["physics"]
maintainers("ada")
license("MIT")
version("1.10", sha256="a" * 64)
version("1.2", sha256="b" * 64, preferred=True)
version("0.9", sha256="c" * 64, deprecated=True)
variant("mpi", default=False, description="Run on many nodes")
variant("precision", default="double", values=("single", "double"), when="@1.10:")
depends_on("mpi@3:", when="+mpi")
"#,
        )
        .recipe(
            "fast-mpi",
            "version('2')\nprovides('mpi@:3', when='@2:')\nprovides('mpi@:2', when='@:1')",
        )
        .recipe("old-mpi", "version('1')\nprovides('mpi@:1')");
    context
}

#[test]
fn info_shows_what_a_recipe_declares() {
    let page = context().ok("info --all heat");
    let lines: Vec<String> = page
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    let page = lines.join("\n");
    for part in [
        "Package: heat",
        "Homepage: https://heat.example",
        "Maintainers: @ada",
        "Tags: physics",
        "Preferred version:\n1.2 https://heat.example/heat-1.2.tar.gz",
        "Safe versions:\n1.10 https://heat.example/heat-1.10.tar.gz\n1.2 ",
        "Deprecated versions:\n0.9 ",
        "mpi [false] false, true\nRun on many nodes",
        "precision [double] double, single\nwhen @1.10:",
        "mpi@3: build, link\nwhen +mpi",
        "Licenses:\nMIT",
    ] {
        assert_has(&page, part);
    }
}

#[test]
fn info_leaves_out_what_a_spec_rules_out() {
    let page = context().ok("info heat@1.2~mpi");
    for absent in ["precision", "mpi@3:", "1.10"] {
        assert!(!page.contains(absent), "{page}");
    }
}

#[test]
fn list_filters_by_word_glob_tag_and_description() {
    let context = context();
    for (arguments, expected) in [
        ("list", "fast-mpi heat old-mpi"),
        ("list MPI", "fast-mpi old-mpi"),
        ("list '*t'", "heat"),
        ("list -v mpi", "fast-mpi mpi old-mpi"),
        ("list -t physics", "heat"),
        ("list -d 'test package' --count", "3"),
        ("list nothing", ""),
    ] {
        assert_eq!(
            words(&context, arguments).join(" "),
            expected,
            "{arguments}"
        );
    }
    assert_has(
        &context.fails("list -r site"),
        "no repository has the namespace `site`",
    );
}

#[test]
fn list_as_json_goes_on_past_a_broken_recipe() {
    let context = context();
    context.recipe("broken", "raise ValueError('no')");
    let outcome = context.run("list --format version_json");
    let records: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(records[1]["name"], "heat");
    assert_eq!(records[1]["latest_version"], "1.10");
    assert_has(
        &outcome.stderr,
        "warning: the recipe of `broken` cannot be loaded",
    );
}

#[test]
fn versions_come_newest_first() {
    let context = context();
    assert_eq!(words(&context, "versions heat"), ["1.10", "1.2", "0.9"]);
    assert_has(&context.fails("versions haet"), "did you mean `heat`?");
}

#[test]
fn providers_are_those_of_the_version_asked_for() {
    let context = context();
    assert_eq!(words(&context, "providers"), ["mpi"]);
    assert_eq!(
        words(&context, "providers mpi"),
        ["fast-mpi@2:", "fast-mpi@:1", "old-mpi"]
    );
    assert_eq!(words(&context, "providers mpi@3:"), ["fast-mpi@2:"]);
    assert_has(&context.fails("providers mpj"), "did you mean `mpi`?");
}

#[test]
fn a_virtual_is_no_recipe_but_leads_to_its_providers() {
    assert_has(&context().fails("info mpi"), "spkg providers mpi");
}
