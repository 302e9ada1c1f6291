//! A lockfile is built with the recipes that it was solved with, after those have moved on.

use super::support::assert_has;
use crate::harness::TestContext;

const PACKAGES: &str = "repo/spack_repo/builtin/packages";

fn commit(context: &TestContext, tag: &str) -> String {
    let tag = if tag.is_empty() {
        ":".into()
    } else {
        format!("git tag {tag}")
    };
    let script = format!(
        "cd repo; git init -q; git add -A
         git -c user.name=t -c user.email=t@example.org commit -qm change; {tag}; git rev-parse HEAD"
    );
    context.shell(&script).trim().to_owned()
}

/// `app` writes `word` from its own code, and `shared` from a package that is not in its graph.
fn recipes(context: &TestContext, version: &str, word: &str, shared: &str) {
    let work = format!(
        "from ..words.package import WORD\nself.sh(f'echo {word} {{WORD}} >{{prefix}}/said')"
    );
    let head = format!("has_code = False\nversion('{version}')\ndepends_on('lib')");
    context
        .package_with("app", &head, &work)
        .package("lib", &[], "");
    context.write(
        format!("{PACKAGES}/words/package.py"),
        &format!("WORD = '{shared}'\n"),
    );
}

/// An environment that was solved at the first commit, which is given too.
fn solved(tag: &str) -> (TestContext, String) {
    let context = TestContext::new();
    recipes(&context, "1", "old", "first");
    context.package("unrelated", &[], "");
    let first = commit(&context, tag);
    context.write("e/spack.yaml", "spack:\n  specs: [app]\n  view: v\n");
    context.ok("-e e concretize");
    (context, first)
}

fn lockfile(context: &TestContext) -> serde_json::Value {
    context.read("e/spack.lock").parse().unwrap()
}

#[test]
#[ignore = "needs git"]
fn the_recorded_commit_is_used_and_the_checkout_stays() {
    let (context, first) = solved("");
    let locked = lockfile(&context);
    assert_eq!(locked["spkg"]["recipes"][0]["commits"]["builtin"], first);
    // The package hash does not cover what a recipe imports.
    recipes(&context, "1", "old", "second");
    let head = commit(&context, "");
    assert_has(&context.run("-e e install").stderr, &[&first[..10]]);
    assert_eq!(context.read("e/v/said"), "old first\n");
    assert_eq!(lockfile(&context), locked);
    assert_eq!(
        context
            .shell("cd repo; git rev-parse HEAD; git status -s")
            .trim(),
        head
    );
    assert_eq!(
        context.shell("find home -path '*past-recipes*' -name unrelated"),
        ""
    );

    context.ok("-e e update");
    context.ok("-e e install --overwrite -y");
    assert_eq!(context.read("e/v/said"), "old second\n");
}

#[test]
#[ignore = "needs git"]
fn an_old_package_sets_the_variables_of_its_own_recipe() {
    let context = TestContext::new();
    let recipe = |word: &str| {
        let sets = format!("def setup_run_environment(self, env): env.set('ERA', '{word}')");
        context.package_with(
            "app",
            &format!("has_code = False\nversion('1')\n{sets}"),
            "",
        );
        commit(&context, "");
    };
    recipe("old");
    context.write("e/spack.yaml", "spack: {specs: [app]}\n");
    context.ok("-e e concretize");
    recipe("new");
    context.ok("-e e install");
    context.ok("mirror add --unsigned site [ROOT]/cache");
    context.ok("buildcache push site app");
    for word in ["newer", "newest"] {
        recipe(word);
        context.configure(
            "modules",
            "modules: {default: {roots: {tcl: '[ROOT]/tree'}}}\n",
        );
        context.ok("module tcl refresh -y");
        assert_has(&context.shell("grep -rh ERA tree"), &["old"]);
        assert_has(&context.ok("load --sh app"), &["ERA=old"]);
        context.shell("rm -r store");
        context.ok("-e e install --cache-only");
    }
}

#[test]
#[ignore = "needs git"]
fn roots_that_were_solved_at_two_commits_each_get_theirs() {
    let (context, _) = solved("");
    context.shell(&format!("rm -r {PACKAGES}/app"));
    context.package("tool", &[], "self.sh(f'echo two >{prefix}/tool-said')");
    commit(&context, "");
    context.write(
        "e/spack.yaml",
        "spack:\n  specs: [app, tool]\n  view: v\n  concretizer: {unify: false}\n",
    );
    context.ok("-e e concretize");
    context.package("tool", &[], "assert False");
    commit(&context, "");
    context.ok("-e e concretize --check");
    context.ok("-e e install --dry-run");
    context.ok("-e e install");
    assert_eq!(
        context.shell("cat e/v/said e/v/tool-said"),
        "old first\ntwo\n"
    );
}

#[test]
#[ignore = "needs git"]
fn without_a_record_the_history_is_searched() {
    for tag in ["v1", ""] {
        let (context, _) = solved(tag);
        let mut locked = lockfile(&context);
        locked.as_object_mut().unwrap().remove("spkg");
        context.write("e/spack.lock", &locked.to_string());
        for (version, word) in [("2", "newer"), ("3", "newest")] {
            recipes(&context, version, word, "second");
            commit(&context, "");
        }
        context.ok("-e e install");
        assert_eq!(context.read("e/v/said"), "old first\n");
    }
}

#[test]
#[ignore = "needs git"]
fn a_recipe_that_was_never_committed_is_still_refused() {
    let (context, _) = solved("");
    recipes(&context, "1", "draft", "first");
    context.ok("-e e concretize -f");
    recipes(&context, "1", "final", "first");
    assert_has(
        &context.fails("-e e install"),
        &["recipes have changed", "app@1"],
    );
}

#[test]
#[ignore = "needs git"]
fn a_clone_of_spkgs_own_gets_its_history_when_that_is_needed() {
    let (context, _) = solved("v1");
    recipes(&context, "2", "new", "second");
    commit(&context, "v2");
    let entry = "{git: 'file://[ROOT]/repo', tag: v2, paths: [spack_repo/builtin]}";
    context.write(
        "system/repos.yaml",
        &format!("repos::\n  builtin: {entry}\n"),
    );
    assert_has(&context.fails("spec app@1"), &["fetch --unshallow"]);
    context.ok("-e e install");
    assert_eq!(context.read("e/v/said"), "old first\n");
    assert_has(
        &context.fails("spec --fresh app@1"),
        &["`spkg repo update builtin --tag v1`"],
    );
    context.ok("spec app@2");
}

#[test]
#[ignore = "needs git"]
fn a_dropped_version_is_traced_to_its_last_release_or_commit() {
    let (context, _) = solved("v1");
    recipes(&context, "1", "mended", "first");
    commit(&context, "v1.1");
    recipes(&context, "2", "brief", "first");
    let between = commit(&context, "");
    recipes(&context, "3", "new", "first");
    context.shell(&format!("rm -r {PACKAGES}/unrelated"));
    commit(&context, "v3");
    assert_has(
        &context.fails("spec app@1"),
        &["app@1 is last in v1.1", "checkout v1.1`"],
    );
    assert_has(
        &context.fails("spec app@2"),
        &[&format!("last in commit {}", &between[..10])],
    );
    assert_has(
        &context.fails("spec unrelated"),
        &["unrelated is last in v1.1"],
    );
    assert!(!context.fails("spec app@9").contains("last in"));
}
