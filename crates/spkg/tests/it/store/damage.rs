//! Stores that are damaged, read-only, or on a file system without locks.

use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{Stack, assert_says, stack};
use crate::harness::TestContext;

const INDEX: &str = "store/.spack-db/index.json";
const READERS: [&str; 5] = [
    "find",
    "location -i zlib",
    "verify manifest -a",
    "load --sh app",
    "module tcl refresh -y",
];

/// Answers every request for a lock as Lustre does when it is mounted without `flock`.
const NO_LOCKS: &str = r#"
#define _GNU_SOURCE
#include <errno.h>
#include <linux/fcntl.h>
#include <sys/syscall.h>
long syscall(long, ...);
int flock(int fd, int operation) { errno = ENOSYS; return -1; }
int fcntl(int fd, int command, void *argument) {
    switch (command) {
    case F_GETLK: case F_SETLK: case F_SETLKW:
    case F_OFD_GETLK: case F_OFD_SETLK: case F_OFD_SETLKW:
        errno = ENOSYS;
        return -1;
    }
    return syscall(SYS_fcntl, fd, command, argument);
}
int fcntl64(int fd, int command, void *argument) { return fcntl(fd, command, argument); }
"#;

#[track_caller]
fn shell(context: &TestContext, script: &str) {
    let outcome = context.outcome(context.program("sh").args(["-ec", script]));
    assert_eq!(outcome.status, Some(0), "{outcome}");
}

#[test]
fn a_lost_database_still_protects_dependents_and_loses_nothing() {
    let Stack { context, .. } = stack();
    fs_err::remove_dir_all(context.path("store/.spack-db")).unwrap();
    assert_eq!(context.found(""), "app cmake gcc zlib");
    assert_says(&context.fails("uninstall -y zlib"), &["app@1.0"]);
    context.ok("gc -y");
    context.ok("reindex");
    assert_eq!(context.found("-x"), "app cmake zlib");
}

#[test]
fn a_damaged_database_is_named_and_rebuilt_from_the_prefixes() {
    let Stack { context, .. } = stack();
    let whole = context.read(INDEX);
    for damaged in ["", "\0\0\0\0", "[]", &whole[..whole.len() / 2]] {
        context.write(INDEX, damaged);
        for command in ["find", "uninstall -ya", "gc -y"] {
            assert_says(
                &context.fails(command),
                &[INDEX, "is damaged", "spkg reindex"],
            );
        }
        context.ok("reindex");
        assert_eq!(context.found(""), "app cmake gcc zlib");
        assert_eq!(context.read(format!("{INDEX}.bkp")), damaged);
    }
}

#[test]
fn reindexing_names_what_it_cannot_recover() {
    let Stack { context, zlib, app } = stack();
    fs_err::remove_dir_all(context.prefix_of(&app)).unwrap();
    fs_err::remove_file(
        context
            .prefix_of(&zlib)
            .join(".spack/install_manifest.json"),
    )
    .unwrap();
    assert_says(&context.run("reindex").stderr, &[app.dag_hash(), "is gone"]);
    context.write(INDEX, "");
    assert_says(
        &context.run("reindex").stderr,
        &[zlib.dag_hash(), "--trust-unfinished"],
    );
    assert_eq!(context.found(""), "cmake");
    context.ok("reindex --trust-unfinished");
    assert_eq!(context.found(""), "cmake gcc zlib");
}

#[test]
fn a_prefix_that_was_deleted_by_hand_can_be_uninstalled() {
    let Stack { context, app, .. } = stack();
    fs_err::remove_dir_all(context.prefix_of(&app)).unwrap();
    context.fails("verify manifest app");
    context.ok("uninstall -y app");
    assert_eq!(context.found(""), "cmake gcc zlib");
}

#[test]
fn verify_lists_changed_files() {
    let Stack { context, zlib, .. } = stack();
    assert_eq!(context.ok("verify manifest -a"), "");
    let (changed, added) = (
        context.prefix_of(&zlib).join("bin/zlib"),
        context.prefix_of(&zlib).join("new"),
    );
    context.write(&changed, "other").write(&added, "");
    let outcome = context.run("verify manifest -a");
    assert_eq!(outcome.status, Some(1));
    assert_says(
        &outcome.stdout,
        &["In package zlib/", "bin/zlib verification", "hash", "added"],
    );
    let json = context
        .run(&format!("verify manifest -jf {}", changed.display()))
        .stdout;
    assert_says(&json, &["bin/zlib\":[\"size\""]);
}

#[test]
fn verify_lists_versions_that_recipes_have_dropped() {
    let Stack { context, app, zlib } = stack();
    context
        .recipe("app", "version('2')")
        .recipe("zlib", "version('1.3', deprecated=True)")
        .recipe("cmake", "tags = ['runtime']")
        .recipe("gcc", "version('14')");
    let (app, zlib) = (app.label(), zlib.label());
    assert_eq!(
        context.run("verify versions").stdout,
        format!(
            "{app} has a version that its recipe does not know\n{zlib} has a deprecated version\n"
        )
    );
}

#[test]
fn verify_finds_a_library_that_is_gone() {
    let Stack { context, zlib, app } = stack();
    let (library, program) = (context.prefix_of(&zlib), context.prefix_of(&app));
    let (library, program) = (library.display(), program.display());
    context.write("z.c", "int z(void) { return 0; }");
    context.write("main.c", "int z(void); int main(void) { return z(); }");
    shell(
        &context,
        &format!(
            "cc -shared -fPIC -o {library}/libz9.so z.c
             cc -o {program}/bin/app main.c -L{library} -lz9 -Wl,-rpath,{library}"
        ),
    );
    context.ok("verify libraries");
    context.ok("uninstall -yf zlib");
    let outcome = context.run("verify libraries");
    assert_eq!(outcome.status, Some(1));
    assert_says(&outcome.stdout, &["bin/app", "libz9.so => not found"]);
}

#[test]
fn a_read_only_store_can_be_read_and_says_why_it_cannot_be_changed() {
    let Stack { context, .. } = stack();
    context
        .recipe("app", "version('1.0')")
        .recipe("zlib", "version('1.3')");
    // Root may write anywhere, so it runs a copy that another user can reach.
    shell(
        &context,
        "cp \"$(command -v spkg)\" spkg; chmod a+rX .; chmod -R a+rX repo system; chmod -R a+rwX home tmp",
    );
    shell(
        &context,
        "chmod a-w store; chmod -R a-w store/.spack-db; chmod a-w store/linux-*",
    );
    let run = |arguments: &str| {
        let mut command: Command = context.program(context.path("spkg"));
        if nix::unistd::Uid::effective().is_root() {
            command.uid(65534).gid(65534);
        }
        context.outcome(command.args(arguments.split(' ')))
    };
    for command in READERS {
        let outcome = run(command);
        assert_eq!(outcome.status, Some(0), "{command}\n{outcome}");
    }
    for command in ["uninstall -y app", "gc -y", "mark -e zlib", "reindex"] {
        assert_says(
            &run(command).stderr,
            &["cannot write to the store", "upstreams"],
        );
    }
    shell(&context, "chmod -R u+w store");
    assert_eq!(context.found(""), "app cmake gcc zlib");
}

#[test]
fn without_locks_readers_work_and_writers_name_the_setting() {
    let Stack { context, .. } = stack();
    context
        .recipe("app", "version('1.0')")
        .recipe("zlib", "version('1.3')");
    context.write("no_locks.c", NO_LOCKS);
    shell(&context, "cc -shared -fPIC -o no_locks.so no_locks.c");
    let context = context.with_variable("LD_PRELOAD", "[ROOT]/no_locks.so");
    for command in READERS
        .iter()
        .filter(|command| !command.contains("refresh"))
    {
        context.ok(command);
    }
    let writers = [
        "module tcl refresh -y",
        "mark -e zlib",
        "uninstall -y app",
        "gc -y",
        "reindex",
    ];
    for command in writers {
        assert_says(
            &context.fails(command),
            &["file system", "config:locks:false"],
        );
    }
    context.configure("config", "config: {locks: false}");
    for command in writers {
        context.ok(command);
    }
    assert_eq!(context.found(""), "gcc zlib");
}
