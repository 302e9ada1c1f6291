//! What environments and running installs keep in a store.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::symlink;
use std::process::Stdio;

use spkg_store::Needs;

use super::{NAMED, Stack, assert_says, stack};
use crate::harness::TestContext;

/// The same, with `app` installed as the root of the environment `project`.
fn project() -> Stack {
    let stack = stack();
    stack
        .context
        .lock("project", &[&stack.app], "")
        .ok("-e project install");
    stack
}

fn rename(context: &TestContext, from: &str, to: &str) {
    fs_err::rename(context.path(from), context.path(to)).unwrap();
}

/// Runs a command up to its question, does `meanwhile`, says yes, and gives the rest of its messages.
fn confirm_late(context: &TestContext, command: &str, meanwhile: impl FnOnce()) -> String {
    let mut command = context.command(command);
    let mut child = command
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut messages, mut rest) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    messages.read_until(b'?', &mut Vec::new()).unwrap();
    meanwhile();
    child.stdin.take().unwrap().write_all(b"y\n").unwrap();
    messages.read_to_string(&mut rest).unwrap();
    child.wait().unwrap();
    rest
}

#[test]
fn a_moved_environment_keeps_its_packages_and_takes_its_record_along() {
    let Stack { context, .. } = project();
    rename(&context, "project", "moved");
    assert_says(
        &context.fails("uninstall -y app"),
        &["was at `[ROOT]/project`", "--forget"],
    );
    context.ok("gc -yE");
    assert_eq!(context.found(""), "app zlib");
    assert_says(
        &context.ok("gc --list-roots"),
        &["missing    [ROOT]/project"],
    );
    context.ok("-e moved install");
    assert_eq!(
        context.ok("gc --list-roots"),
        "current    [ROOT]/moved (4 specs)\n"
    );
}

#[test]
fn a_new_environment_in_the_old_place_does_not_displace_a_moved_one() {
    let Stack { context, zlib, .. } = project();
    rename(&context, "project", "moved");
    context
        .lock("project", &[&zlib], "")
        .ok("-e project install");
    context.ok("gc -yE");
    assert_eq!(context.found(""), "app zlib");
}

#[test]
fn an_environment_that_is_gone_keeps_its_packages_from_gc_until_it_is_forgotten() {
    let Stack { context, .. } = project();
    fs_err::remove_dir_all(context.path("project")).unwrap();
    assert_says(
        &context.run("gc -yE").stderr,
        &["spkg gc --forget [ROOT]/project"],
    );
    assert_eq!(context.found(""), "app zlib");
    assert_says(&context.fails("gc --forget other"), &["no record"]);
    context.ok("gc --forget project");
    context.ok("gc -yE");
    assert_eq!(context.found(""), "");
}

#[test]
fn an_unreadable_environment_keeps_what_is_on_record_and_stops_nothing_else() {
    let Stack { context, .. } = project();
    context.write("project/spack.lock", "{");
    assert_says(&context.fails("uninstall -y app"), &["unreadable"]);
    context.ok("gc -yE");
    assert_eq!(context.found(""), "app zlib");
}

#[test]
fn the_list_of_the_first_release_is_adopted() {
    let Stack { context, app, .. } = stack();
    context.lock("project", &[&app], "");
    let list = context.path("store/.spack-db/spkg-environments");
    fs_err::create_dir(&list).unwrap();
    symlink(context.path("project"), list.join("0123")).unwrap();
    context.ok("gc -yE");
    rename(&context, "project", "moved");
    context.ok("gc -yE");
    assert_eq!(context.found(""), "app zlib");
}

#[test]
fn each_set_of_an_environment_keeps_its_packages() {
    let Stack { context, app, zlib } = stack();
    context
        .lock("project", &[&zlib], "")
        .ok("-e project install");
    let (store, folder) = (context.store_at("store"), context.path("project"));
    let keep = |needs| {
        let lock = store.lock_roots().unwrap().unwrap();
        lock.keep(&folder, &folder.join("spack.lock"), "earlier", needs)
            .unwrap();
    };
    keep(Some(Needs::of([&app])));
    context.ok("-e project gc -yE");
    assert_eq!(context.found(""), "app zlib");
    keep(None);
    context.ok("gc -yE");
    assert_eq!(context.found(""), "zlib");
}

#[test]
fn a_running_install_keeps_even_its_build_tools() {
    let Stack { context, app, .. } = stack();
    let store = context.store_at("store");
    let lock = store.lock_roots().unwrap().unwrap();
    let running = lock.keep_while_running(Needs::of([&app])).unwrap();
    drop(lock);
    context.ok("gc -yE");
    assert_says(&context.fails("uninstall -y cmake"), &["is running"]);
    assert_eq!(context.found(""), "app cmake gcc zlib");
    drop(running);
    context.ok("gc -yE");
    assert_eq!(context.found(""), "");
}

#[test]
fn what_becomes_needed_during_the_question_stays() {
    let Stack { context, app, .. } = stack();
    let said = confirm_late(&context, "gc", || _ = context.ok("mark -e cmake"));
    assert_says(&said, &["has become needed"]);
    assert_eq!(context.found(""), "app cmake zlib");
    let said = confirm_late(&context, "uninstall app", || {
        context
            .lock("project", &[&app], "")
            .ok("-e project install");
    });
    assert_says(&said, &["project` needs"]);
    assert_eq!(context.found(""), "app cmake zlib");
}

#[test]
fn what_becomes_garbage_during_the_question_stays() {
    let Stack { context, .. } = stack();
    confirm_late(&context, "gc", || _ = context.ok("mark -i app"));
    assert_eq!(context.found(""), "app zlib");
}

#[test]
fn an_environment_whose_files_were_moved_out_of_its_folder_keeps_its_packages() {
    let Stack { context, .. } = project();
    fs_err::create_dir(context.path("moved")).unwrap();
    for file in ["spack.yaml", "spack.lock"] {
        rename(
            &context,
            &format!("project/{file}"),
            &format!("moved/{file}"),
        );
    }
    context.ok("gc -yE");
    assert_eq!(context.found(""), "app zlib");
}

#[test]
fn a_renamed_environment_has_one_record_and_a_removed_one_has_none() {
    let Stack { context, app, .. } = stack();
    context
        .lock(&format!("{NAMED}/one"), &[&app], "")
        .ok("-e one install");
    context.ok("env rename one two");
    assert_eq!(context.ok("gc --list-roots"), "current    two (4 specs)\n");
    context.ok("env rm -y two");
    assert_eq!(context.ok("gc --list-roots"), "");
}
