//! Commands that check only some recipes for edits still see every edit that counts.

use std::os::unix::fs::PermissionsExt;

use super::index::{settle, without_python};
use super::{assert_has, solved, words};
use crate::harness::TestContext;

const PREFERENCE: &str = "packages: {all: {providers: {mpi: [one]}}}";

fn with_mpi() -> TestContext {
    let context = TestContext::new();
    context
        .recipe("app", "version('1')\ndepends_on('mpi')")
        .recipe("one", "version('1')\nprovides('mpi@1')")
        .recipe("two", "version('1')")
        .configure("packages", PREFERENCE);
    context
}

#[test]
fn a_command_about_one_recipe_sees_its_edit() {
    let context = with_mpi();
    settle(&context);
    context.recipe("app", "version('7.7')");
    assert_has(&context.ok("info app"), "7.7");
}

#[test]
fn a_frozen_repository_is_checked_where_it_is_read_and_before_a_refusal() {
    let context = with_mpi();
    context.configure("config", "config: {frozen_repos: [builtin]}");
    settle(&context);
    context.recipe("one", "version('2')\nprovides('mpi@1')");
    assert_eq!(solved(&context, "app"), ["app@1", "one@2"]);

    settle(&context);
    context.recipe("two", "version('1')\nprovides('mpi@3')");
    assert_eq!(solved(&context, "app ^mpi@3"), ["app@1", "two@1"]);
}

#[test]
fn an_environment_in_a_frozen_repository_is_locked_with_an_edit_to_what_it_reads() {
    let context = with_mpi();
    context.configure("config", "config: {frozen_repos: [builtin]}");
    context.ok("env create work");
    context.ok("-e work add app");
    settle(&context);
    assert_has(&context.ok("-e work concretize"), "one@1");
    context.recipe("one", "version('2')\nprovides('mpi@1')");
    assert_has(&context.ok("-e work concretize --force"), "one@2");
}

#[test]
fn a_variant_is_free_once_an_edited_recipe_sets_it() {
    let context = TestContext::new();
    let app = "version('1')\ndepends_on('lib')\ndepends_on('tool')";
    let lib = "version('1')\nvariant('a', default=False)\nvariant('b', default=False)\n\
               conflicts('~a~b')";
    context.recipe("app", app).recipe("lib", lib);
    for variant in ["a", "b"] {
        // The older version costs less than a variant that leaves its default.
        let tool = format!("version('2')\nversion('1')\ndepends_on('lib+{variant}', when='@1')");
        context.recipe("tool", &tool);
        let tree = context.ok("spec app");
        assert_has(&tree, "tool@1");
        assert_has(&tree, &format!("+{variant}"));
    }
}

#[test]
fn a_solve_in_a_frozen_repository_sees_an_edit_to_a_patch() {
    let context = TestContext::new();
    let recipe = "version('2')\nversion('1')\npatch('new.patch')\npatch('old.patch', when='@1')";
    context.recipe("app", recipe);
    context.configure("config", "config: {frozen_repos: [builtin]}");
    let write = |name: &str, text: &str| {
        let file = context.path("repo/spack_repo/builtin/packages/app");
        fs_err::write(file.join(name), text).unwrap();
    };
    write("new.patch", "first");
    write("old.patch", "second");
    settle(&context);
    let hash = |request: &str| context.ok(&format!("spec --format {{hash}} {request}"));
    let before = [hash("app@1"), hash("app@2")];

    write("old.patch", "edited");
    assert_ne!(hash("app@1"), before[0]);
    assert_eq!(hash("app@2"), before[1]);
    write("new.patch", "edited too");
    assert_ne!(hash("app@2"), before[1]);
}

#[test]
fn a_damaged_copy_of_the_bundled_recipes_is_mended() {
    let context = TestContext::new();
    context.configure("repos", "repos:: {builtin: $bundled}");
    let before = context.ok("info zlib");
    for damage in [
        "rm -r packages/zlib",
        ": > packages/zlib/package.py",
        ": > repo.yaml",
    ] {
        let copy = "cd $(spkg location --repo)";
        context.shell(&format!("{copy} && {damage}"));
        assert_eq!(context.ok("info zlib"), before, "{damage}");
    }
}

#[test]
#[ignore = "needs git"]
fn a_managed_clone_is_read_only_until_a_recipe_is_edited() {
    let context = with_mpi().with_variable("EDITOR", "true");
    // No solve reads `a-mpi` until it provides something.
    context.configure("packages", "packages: {}");
    context.recipe("a-mpi", "version('1')");
    context.shell(
        "cd repo/spack_repo/builtin; git init -q; git add .
         git -c user.name=t -c user.email=t@localhost commit -qm first",
    );
    context.ok("repo add file://[ROOT]/repo/spack_repo/builtin");
    let folder = context.ok("location -p a-mpi");
    let file = context
        .path(folder.trim().trim_start_matches("[ROOT]/"))
        .join("package.py");
    let mode = || file.metadata().unwrap().permissions().mode();
    assert_eq!(mode() & 0o222, 0);

    context.ok("edit a-mpi");
    assert_eq!(mode() & 0o200, 0o200);
    settle(&context);
    assert_eq!(solved(&context, "app"), ["app@1", "one@1"]);
    let text = fs_err::read_to_string(&file).unwrap();
    fs_err::write(&file, text + "    provides('mpi')\n").unwrap();
    assert_eq!(solved(&context, "app"), ["app@1", "a-mpi@1"]);
}

#[test]
#[ignore = "needs root"]
fn a_user_reads_the_sites_index_without_python() {
    let context = with_mpi();
    context.configure("config", "config: {misc_cache: '[ROOT]/site-cache'}");
    assert_eq!(words(&context, "list"), ["app", "one", "two"]);
    settle(&context);
    let script = "chmod -R a+rX repo &&
                  mount --bind site-cache site-cache && mount -o remount,bind,ro site-cache &&
                  SPKG_PYTHON=/nonexistent spkg list";
    let outcome = context.outcome(context.program("unshare").args(["-m", "sh", "-c", script]));
    assert_eq!(outcome.stdout, "app\none\ntwo\n", "{outcome}");
    let own_indexes = context.shell("find home -path '*/index/*' ! -name '*.lock'");
    assert_eq!(own_indexes, "");
    assert_eq!(without_python(&context, "list").status, Some(0));
}
