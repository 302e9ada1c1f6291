//! `spkg repo`.

use super::{assert_has, words};
use crate::harness::TestContext;

const UPSTREAM: &str = "https://github.com/spack/spack-packages.git";

fn write_app(context: &TestContext, root: &str, version: &str) {
    context.write(
        format!("{root}/packages/app/package.py"),
        &format!("from spack.package import *\nclass App(Package):\n    version('{version}')\n"),
    );
}

#[test]
fn an_added_repository_overlays_the_others_until_it_is_removed() {
    let context = TestContext::new();
    context.recipe("app", "version('1')");
    context.ok("repo create mine site");
    write_app(&context, "mine/spack_repo/site", "2");

    context.ok("repo add mine/spack_repo/site");
    assert_eq!(
        words(&context, "repo list --namespaces"),
        ["site", "builtin"]
    );
    assert_eq!(words(&context, "versions app"), ["2"]);
    assert_eq!(words(&context, "versions builtin.app"), ["1"]);
    assert_has(
        &context.fails("repo add mine/spack_repo/site"),
        "is there already",
    );

    context.ok("repo remove site");
    assert_eq!(words(&context, "versions app"), ["1"]);
    assert!(context.path("mine/spack_repo/site/repo.yaml").exists());
}

#[test]
fn what_is_no_repository_is_refused() {
    let context = TestContext::new();
    context
        .write("empty/file", "")
        .write("future/repo.yaml", "repo: {namespace: future, api: v9.0}")
        .write("bare/repo.yaml", "repo: {namespace: bare}");
    assert_has(&context.fails("repo add nowhere"), "nowhere");
    assert_has(
        &context.fails("repo add empty"),
        "cannot read its repo.yaml",
    );
    assert_has(
        &context.fails("repo add future"),
        "it needs package API v9.0",
    );
    assert_has(
        &context.fails("repo add bare"),
        "[ROOT]/bare/packages is missing",
    );
    assert_has(
        &context.fails("repo create mine 3d"),
        "cannot be a namespace",
    );
    assert_has(
        &context.fails("repo update builtin"),
        "is a folder, not a git repository",
    );
    assert_eq!(words(&context, "repo list --names"), ["builtin"]);
}

#[test]
fn a_configured_repository_that_has_gone_is_named_and_can_be_removed() {
    let context = TestContext::new();
    context.configure("repos", "repos:\n  site: [ROOT]/gone\n");
    assert_has(
        &context.fails("list"),
        "[ROOT]/gone is no recipe repository",
    );
    assert_has(&context.ok("repo list"), "[-] site");
    context.ok("repo remove site");
    context.ok("list");
}

/// A git repository in `origin`, laid out as spack-packages is.
struct Origin<'a>(&'a TestContext);

impl<'a> Origin<'a> {
    fn new(context: &'a TestContext) -> Self {
        context
            .write(
                "origin/spack-repo-index.yaml",
                "repo_index:\n  paths: [repos/spack_repo/builtin]\n",
            )
            .write(
                "origin/repos/spack_repo/builtin/repo.yaml",
                "repo: {namespace: builtin, api: v2.2}",
            );
        let origin = Self(context);
        origin.git("init --initial-branch=develop");
        origin
    }

    fn git(&self, arguments: &str) -> String {
        let mut command = self.0.program("git");
        command.args("-C origin -c user.name=t -c user.email=t@localhost".split(' '));
        let outcome = self.0.outcome(command.args(arguments.split(' ')));
        assert_eq!(outcome.status, Some(0), "{outcome}");
        outcome.stdout.trim().to_owned()
    }

    /// Commits a version of `app`, and gives the commit.
    fn release(&self, version: &str) -> String {
        write_app(self.0, "origin/repos/spack_repo/builtin", version);
        self.git("add --all");
        self.git("commit --message=release");
        self.git("rev-parse HEAD")
    }
}

#[test]
#[ignore = "needs git"]
fn a_git_repository_follows_a_branch_tag_or_commit() {
    let context = TestContext::new();
    let origin = Origin::new(&context);
    let first = origin.release("1");
    origin.release("2");
    origin.git("tag v2");
    origin.release("3");
    let after = |arguments: &str| {
        context.ok(arguments);
        words(&context, "versions app").concat()
    };

    assert_eq!(after("repo add file://[ROOT]/origin"), "3");
    origin.release("4");
    assert_eq!(after("list"), "3");
    assert_eq!(after("repo update"), "4");
    assert_eq!(after("repo update builtin --tag v2"), "2");
    assert_eq!(
        after(&format!("repo update builtin --commit {}", &first[..10])),
        "1"
    );
    assert_eq!(after("repo update builtin --branch develop"), "4");

    assert_has(&context.fails("repo update builtin --tag v9"), "v9");
    assert_eq!(after("list"), "4");
}

#[test]
#[ignore = "needs git"]
fn builtin_is_spacks_repository_at_the_pinned_release() {
    let context = TestContext::new();
    let origin = Origin::new(&context);
    origin.release("1");
    origin.git("tag v2026.06.0");
    origin.release("2");
    origin.git("mv repos/spack_repo/builtin repos/builtin");
    origin.git("rm spack-repo-index.yaml");
    origin.git("commit --message=as-in-2021");
    context.write(
        "home/.gitconfig",
        &format!("[url \"file://[ROOT]/origin\"]\n  insteadOf = {UPSTREAM}\n"),
    );

    context.ok("repo add builtin");
    assert_eq!(words(&context, "versions app"), ["1"]);
    assert_has(
        &context.read("home/.config/spkg/repos.yaml"),
        "tag: v2026.06.0",
    );

    // Adding it again moves it, so that one command reaches any release from anywhere.
    context.ok(&format!(
        "repo add builtin --commit {}",
        origin.git("rev-parse --short HEAD")
    ));
    assert_eq!(words(&context, "versions app"), ["2"]);
}

#[test]
#[ignore = "needs git"]
fn a_clone_that_fails_adds_nothing() {
    let context = TestContext::new();
    assert_has(
        &context.fails("repo add file://[ROOT]/nowhere"),
        "[ROOT]/nowhere",
    );
    assert!(!context.path("home/.config/spkg/repos.yaml").exists());
}

#[test]
#[ignore = "needs git"]
fn an_update_loads_only_the_recipes_that_changed() {
    let context = TestContext::new();
    let origin = Origin::new(&context);
    let trace = context.path("loaded");
    let recipe = format!(
        "import os\nfrom spack.package import *\nos.mkdir({trace:?})\nclass Other(Package): pass\n"
    );
    let file = "origin/repos/spack_repo/builtin/packages/other/package.py";
    context.write(file, &recipe);
    origin.release("1");
    context.ok("repo add file://[ROOT]/origin");
    context.ok("list");
    fs_err::remove_dir(&trace).unwrap();

    origin.release("2");
    context.ok("repo update");
    assert_eq!(words(&context, "versions app"), ["2"]);
    assert_eq!(words(&context, "list"), ["app", "other"]);
    assert!(!trace.exists());
}
