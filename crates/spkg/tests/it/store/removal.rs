//! `uninstall`, `gc` and `mark`.

use super::{NAMED, Stack, assert_says, stack};
use crate::harness::TestContext;
use crate::stock::{links, spec};

#[test]
fn the_plan_comes_first_and_nothing_goes_without_consent() {
    let Stack { context, app, .. } = stack();
    for (command, planned) in [("uninstall app", "app@1.0"), ("gc", "cmake@3.31")] {
        assert_says(
            &context.fails(command),
            &["will be uninstalled", planned, "pass `-y`"],
        );
    }
    assert_eq!(context.found(""), "app cmake gcc zlib");
    let outcome = context.outcome(
        context
            .program("sh")
            .args(["-c", "echo y | spkg uninstall app"]),
    );
    assert_eq!(outcome.status, Some(0), "{outcome}");
    assert_eq!(context.found(""), "cmake gcc zlib");
    assert!(!context.prefix_of(&app).exists());
}

#[test]
fn what_a_dependent_needs_stays_unless_it_goes_too() {
    let Stack { context, .. } = stack();
    assert_says(
        &context.fails("uninstall -y zlib"),
        &["app@1.0", "--dependents"],
    );
    assert_eq!(context.found(""), "app cmake gcc zlib");
    context.ok("uninstall -y --dependents zlib");
    assert_eq!(context.found(""), "cmake gcc");
}

#[test]
fn force_removes_just_what_is_named() {
    let Stack { context, .. } = stack();
    context.ok("uninstall -yf zlib");
    assert_eq!(context.found(""), "app cmake gcc");
    assert_eq!(context.found("-M"), "zlib");
}

#[test]
fn several_matches_need_all() {
    let context = TestContext::new();
    context
        .stock(&spec("zlib@1.2", []))
        .stock(&spec("zlib@1.3", []));
    assert_says(
        &context.fails("uninstall -y zlib"),
        &["zlib@1.2", "zlib@1.3", "--all"],
    );
    assert_eq!(context.run("uninstall -y").status, Some(2));
    context.ok("uninstall -ya zlib");
    assert_eq!(context.found(""), "");
}

#[test]
fn removal_needs_no_repository_or_python_and_leaves_an_externals_files() {
    let Stack { context, .. } = stack();
    fs_err::remove_dir_all(context.path("repo")).unwrap();
    let outcome = context.outcome(context.command("uninstall -ya").env("PATH", ""));
    assert_eq!(outcome.status, Some(0), "{outcome}");
    assert_eq!(context.found("-m"), "");
    assert_eq!(context.read("system-gcc/bin/gcc"), "theirs");
}

#[test]
fn clearing_one_environment_keeps_what_another_needs() {
    let Stack { context, app, zlib } = stack();
    let other = spec("other@1", [links(&zlib)]);
    context
        .stock(&other)
        .lock(&format!("{NAMED}/one"), &[&app], "")
        .lock(&format!("{NAMED}/two"), &[&other], "");
    assert_says(
        &context.fails("uninstall -y other"),
        &["environment `two`", "--force"],
    );
    assert_says(
        &context.fails("-e one uninstall -yR zlib"),
        &["environment `two`"],
    );
    let outcome = context.run("-e one uninstall -ya");
    assert_says(
        &outcome.stderr,
        &["Keeping what the environment `two` needs"],
    );
    assert_eq!(context.found(""), "gcc other zlib");
}

#[test]
fn an_environment_in_any_folder_is_known_once_it_has_installed() {
    let Stack { context, app, .. } = stack();
    context
        .lock("project", &[&app], "")
        .ok("-e project install");
    assert_says(
        &context.fails("uninstall -y app"),
        &["environment `[ROOT]/project`"],
    );
    context.ok("gc -yE");
    assert_eq!(context.found(""), "app zlib");
    fs_err::remove_dir_all(context.path("project")).unwrap();
    context.ok("uninstall -y app");
}

#[test]
fn an_environment_with_a_store_of_its_own_has_no_say() {
    let Stack { context, app, .. } = stack();
    let own_store = "  config: {install_tree: {root: '[ROOT]/elsewhere'}}\n";
    context
        .stock_in("elsewhere", &app)
        .lock(&format!("{NAMED}/apart"), &[&app], own_store);
    context.ok("uninstall -y app");
    assert_eq!(context.ok("-e apart find --format {name} app"), "app\n");
}

#[test]
fn an_unreadable_lockfile_stops_removal() {
    let Stack { context, app, .. } = stack();
    context.lock(&format!("{NAMED}/one"), &[&app], "");
    context.write(format!("{NAMED}/one/spack.lock"), "{");
    for command in ["uninstall -y app", "gc -yE"] {
        assert_says(
            &context.fails(command),
            &["cannot tell what the environment `one` needs"],
        );
    }
}

#[test]
fn remove_takes_a_root_out_of_the_environment() {
    let Stack { context, app, zlib } = stack();
    context.lock("env", &[&app, &zlib], "");
    context.ok("-e env uninstall -y --remove app");
    assert_says(&context.read("env/spack.yaml"), &["specs: [zlib]"]);
    assert!(!context.read("env/spack.lock").contains(app.dag_hash()));
    assert_eq!(context.found(""), "cmake gcc zlib");
}

#[test]
fn gc_keeps_what_is_explicit_and_what_that_links() {
    let Stack { context, .. } = stack();
    context.ok("gc -yb");
    assert_eq!(context.found(""), "app cmake gcc zlib");
    context.ok("gc -y cmake");
    assert_eq!(context.found(""), "app gcc zlib");
    context.ok("mark -i app");
    context.ok("mark -e zlib");
    context.ok("gc -y");
    assert_eq!(context.found("-x"), "zlib");
    assert_eq!(context.found(""), "zlib");
    assert_eq!(context.read("system-gcc/bin/gcc"), "theirs");
}

#[test]
fn gc_keeps_an_implicit_package_that_an_environment_needs() {
    let Stack { context, zlib, .. } = stack();
    context
        .lock(&format!("{NAMED}/one"), &[&zlib], "")
        .ok("mark -ia");
    context.ok("gc -y");
    assert_eq!(context.found(""), "zlib");
}

#[test]
fn gc_in_an_environment_stays_inside_it_unless_told_otherwise() {
    let Stack { context, app, .. } = stack();
    context
        .stock(&spec("stray@1", []))
        .lock("env", &[&app], "")
        .ok("mark -i stray");
    context.ok("-e env gc -y");
    assert_eq!(context.found(""), "app stray zlib");
    context.ok("mark -e stray");
    context.ok("gc -y -e ./env");
    assert_eq!(context.found(""), "app zlib");
}

#[test]
fn an_upstream_is_listed_and_never_changed() {
    let context = TestContext::new();
    let zlib = spec("zlib@1.3", []);
    context.stock_in("site", &zlib).stock(&spec("app@1", []));
    context.configure(
        "upstreams",
        "upstreams: {site: {install_tree: '[ROOT]/site'}}",
    );
    let index = context.read("site/.spack-db/index.json");
    assert_eq!(
        context.ok("find -I --format {name}"),
        "[+]  app\n[^]  zlib\n"
    );
    assert_eq!(context.found("--install-tree local"), "app");
    assert_eq!(context.found("--install-tree site"), "zlib");
    for command in ["uninstall -yf zlib", "mark -i zlib"] {
        assert_says(&context.fails(command), &["upstream `[ROOT]/site`"]);
    }
    for command in ["gc -yE", "uninstall -ya", "reindex"] {
        context.ok(command);
    }
    assert_eq!(context.found(""), "zlib");
    assert_eq!(context.read("site/.spack-db/index.json"), index);
}
