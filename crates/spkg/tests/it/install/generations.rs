//! An environment's history, and going back in it while people use the environment.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use nix::sys::signal::Signal;

use super::support::{assert_has, wait_until};
use crate::harness::TestContext;

const MANIFEST: &str = "spack:
  specs: [app]
  view: v
  packages: {lib: {version: ['1']}}
  modules:
    default:
      enable: [tcl]
      arch_folder: false
      roots: {tcl: '[ROOT]/tree'}
      tcl: {hash_length: 0, projections: {all: '{name}/{version}'}}
";

/// Refuses to exchange two folders, as NFS and Lustre do. After every other rename, it makes the
/// file `gap` if the program of the view went missing, and kills the process if `KILL_AT` has the new name.
const LIKE_NFS: &str = r#"
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
int renameat2(int a, const char *from, int b, const char *to, unsigned flags) {
    if (flags) { errno = EINVAL; return -1; }
    return syscall(SYS_renameat2, a, from, b, to, 0);
}
int rename(const char *from, const char *to) {
    int was_there = !access("[ROOT]/e/v/bin/app", F_OK);
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, 0)) return -1;
    if (was_there && access("[ROOT]/e/v/bin/app", F_OK)) close(creat("[ROOT]/gap", 0666));
    const char *last = getenv("KILL_AT"), *name = strrchr(to, '/');
    if (last && name && !strcmp(name + 1, last)) raise(SIGKILL);
    return 0;
}
"#;

fn like_nfs(context: TestContext) -> TestContext {
    context.write("nfs.c", LIKE_NFS);
    context.shell("cc -shared -fPIC -o nfs.so nfs.c");
    context.with_variable("LD_PRELOAD", "[ROOT]/nfs.so")
}

fn site(work: &str) -> TestContext {
    site_in(TestContext::new(), work)
}

/// `app` is a program that prints the version of `lib`, as the view's `share` has it.
fn site_in(context: TestContext, work: &str) -> TestContext {
    let versions = "has_code = False\nversion('1')\nversion('2')\nversion('3')";
    let data = "mkdirp(prefix.share)\nself.sh(f'echo {spec.version} >{prefix.share}/data')\n\
                for n in range(200): touch(prefix.share.join(f'{spec.version}-{n}'))";
    let program = "self.sh(f\"printf '#!/bin/sh\\\\nexec cat [ROOT]/e/v/share/data\\\\n' >{prefix.bin}/app\")\n\
                   set_executable(prefix.bin.app)";
    context
        .package_with("lib", versions, data)
        .package("app", &["lib"], &format!("{program}\n{work}"))
        .write("e/spack.yaml", MANIFEST)
        .ok("-e e install");
    context
}

fn lock(context: &TestContext, version: &str) {
    context.write("e/spack.yaml", &MANIFEST.replace('1', version));
    context.ok("-e e update lib");
}

fn upgrade(context: &TestContext, version: &str) {
    lock(context, version);
    context.ok("-e e install");
}

/// What the program prints, and the modules.
fn served(context: &TestContext) -> String {
    let script = "{ e/v/bin/app; cd tree; ls */*; } | xargs";
    context.shell(script).trim().to_owned()
}

fn files(context: &TestContext) -> [String; 2] {
    ["e/spack.yaml", "e/spack.lock"].map(|file| context.read(file))
}

#[test]
fn a_program_in_the_view_never_fails_during_upgrades_and_rollbacks() {
    run_a_program_throughout(TestContext::new());
}

#[test]
fn nor_does_it_fail_where_folders_cannot_be_exchanged() {
    run_a_program_throughout(like_nfs(TestContext::new()));
}

fn run_a_program_throughout(context: TestContext) {
    let context = site_in(context, "if spec.satisfies('^lib@3'): self.wait_for('go')");
    context
        .write("e/v/share/mine", "mine\n")
        .write("e/v/own/notes", "notes\n");
    let (view, runs, is_over) = (
        context.path("e/v"),
        AtomicUsize::new(0),
        AtomicBool::new(false),
    );
    let user = || {
        let mut seen = BTreeSet::new();
        while !is_over.load(Ordering::SeqCst) {
            let script = "$0/bin/app && cat $0/share/mine $0/own/notes";
            let output = Command::new("sh")
                .args(["-c", script])
                .arg(&view)
                .output()
                .unwrap();
            seen.insert(String::from_utf8([output.stdout, output.stderr].concat()).unwrap());
            runs.fetch_add(1, Ordering::SeqCst);
        }
        seen
    };
    let let_it_run = || {
        let start = runs.load(Ordering::SeqCst);
        wait_until("two runs", || runs.load(Ordering::SeqCst) > start + 1);
    };
    let administrator = || {
        let_it_run();
        upgrade(&context, "2");
        let_it_run();
        lock(&context, "3");
        let killed = context.start("-e e install");
        wait_until("the last build", || context.noted("start").len() == 6);
        killed.signal(Signal::SIGKILL);
        killed.finish();
        context.wait_for_silence();
        let_it_run();
        assert_eq!(served(&context), "2 app/1.0 lib/2");
        for number in ["1", "2", "1"] {
            context.ok(&format!("-e e env rollback {number}"));
            assert_eq!(served(&context), format!("{number} app/1.0 lib/{number}"));
            let_it_run();
        }
    };
    let seen = std::thread::scope(|scope| {
        let user = scope.spawn(user);
        let outcome = scope.spawn(administrator).join();
        is_over.store(true, Ordering::SeqCst);
        outcome.unwrap();
        user.join().unwrap()
    });
    assert_eq!(
        Vec::from_iter(seen),
        ["1\nmine\nnotes\n", "2\nmine\nnotes\n"]
    );
    assert!(!context.path("gap").exists());
}

#[test]
fn a_root_that_is_a_link_keeps_exactly_the_files_of_its_users() {
    // The first view is a real folder, as those of Spack and spkg 0.1 are.
    let context = site("");
    context.shell("mkdir e/v/own; touch e/v/own/kept e/v/own/deleted e/v/share/deleted");
    let context = like_nfs(context);
    upgrade(&context, "2");
    context.shell("test -L e/v; rm gap e/v/*/deleted");
    // Another machine still follows the earlier link, and writes there.
    let earlier = context.shell("cd e/.v.spkg-odd; cat share/data; touch share/late");
    assert_eq!(earlier, "1\n");
    upgrade(&context, "3");
    let own = || context.shell("cd e/v; ls own/* share/[a-z]* | xargs");
    assert_eq!(own(), "own/kept share/data share/late\n");

    context.shell("rm e/v");
    context.ok("-e e install");
    assert_eq!(served(&context), "3 app/1.0 lib/3");
    assert_eq!(own(), "own/kept share/data share/late\n");

    context.shell("rm -r e/v/own e/v/share/late");
    context.ok("-e e env view disable");
    assert_eq!(context.shell("ls -A e | grep -c '^.\\?v' || true"), "0\n");
    assert!(!context.path("gap").exists());
}

#[test]
fn a_switch_of_the_link_that_is_killed_leaves_one_whole_view() {
    for (name, shown) in [(".v.spkg-odd", "1\n"), ("v", "2\n")] {
        let context = site_in(like_nfs(TestContext::new()), "");
        context.write("e/v/share/mine", "mine");
        lock(&context, "2");
        let killed = context.outcome(context.command("-e e install").env("KILL_AT", name));
        assert_eq!(killed.status, None, "{killed}");
        assert_eq!(context.shell("e/v/bin/app"), shown);
        context.ok("-e e install");
        assert_eq!(served(&context), "2 app/1.0 lib/2");
        assert_eq!(context.shell("ls e/v/share | grep mine"), "mine\n");
    }
}

#[test]
fn modules_switch_with_the_view_and_not_before() {
    let context = site("assert spec.satisfies('^lib@1') or can_access('[ROOT]/mended')");
    let first = context.read("tree/app/1.0");
    lock(&context, "2");
    context.fails("-e e install");
    assert_eq!(served(&context), "1 app/1.0 lib/1");
    context.ok("-e e module tcl refresh -y --delete-tree");
    assert_eq!(served(&context), "1 app/1.0 lib/1");
    context.shell("touch mended; rm -r store/.spack-db/spkg-module-trees");
    context.ok("-e e install");
    assert_eq!(served(&context), "2 app/1.0 lib/2");
    let prefix = context.ok("-e e location -i app");
    assert_has(&context.read("tree/app/1.0"), &[prefix.trim()]);
    context.ok("-e e env rollback");
    assert_eq!(served(&context), "1 app/1.0 lib/1");
    assert_eq!(
        context.read("tree/app/1.0").lines().last(),
        first.lines().last()
    );
}

#[test]
fn a_module_that_another_environment_has_in_the_same_tree_stays() {
    let context = site("");
    context.write("other/spack.yaml", &MANIFEST.replace("[app]", "[lib]"));
    context.ok("-e other install");
    upgrade(&context, "2");
    assert_eq!(served(&context), "2 app/1.0 lib/1 lib/2");
}

#[test]
fn a_rollback_can_be_undone_and_loses_no_edit() {
    let context = site("").with_variable("USER", "ada");
    assert_has(
        &context.fails("-e e env rollback"),
        &["no earlier generation"],
    );
    let first = files(&context);
    upgrade(&context, "2");
    let second = files(&context);
    context.write("e/spack.yaml", "spack: [broken");
    assert_has(
        &context.run("-e e env rollback").stderr,
        &["rollback 2", "rollback 3"],
    );
    assert_eq!(files(&context), first);
    context.ok("-e e env rollback");
    assert_eq!(files(&context), second);
    assert_eq!(served(&context), "2 app/1.0 lib/2");
    assert_has(
        &context.ok("-e e env history"),
        &[
            "2 packages added\n",
            "ada",
            "lib 1 -> 2, 1 package rebuilt\n",
            "edits set aside",
            "rollback to 1: lib 2 -> 1",
            "*   5",
        ],
    );
    context.ok("-e e env rollback 3");
    assert_eq!(context.read("e/spack.yaml"), "spack: [broken");
    assert_eq!(served(&context), "2 app/1.0 lib/2");

    // An upgrade that was never installed is the first thing to be undone.
    lock(&context, "3");
    context.ok("-e e env rollback");
    assert_eq!(files(&context), second);
    assert_eq!(context.noted("start").len(), 4);
    assert_has(
        &context.fails("-e e env rollback 99"),
        &["no generation 99"],
    );
}

#[test]
fn gc_keeps_some_generations_and_uninstall_none() {
    let context = site("");
    upgrade(&context, "2");
    upgrade(&context, "3");
    let versions = || context.ok("find --format {version} lib");
    context.ok("gc -Ey");
    assert_eq!(versions(), "1\n2\n3\n");
    context.ok("-c config:keep_generations:1 gc -Ey");
    assert_eq!(versions(), "2\n3\n");
    context.ok("uninstall -y --dependents lib@2");
    assert_has(&context.ok("-e e env history"), &["no longer installed"]);

    let before = files(&context);
    assert_has(
        &context.fails("-e e env rollback"),
        &["app@1.0", "--allow-missing 2"],
    );
    assert_eq!(files(&context), before);
    context.ok("-e e env rollback --allow-missing 2");
    assert_eq!(served(&context), "3 app/1.0 lib/3");
    context.ok("-e e install");
    assert_eq!(served(&context), "2 app/1.0 lib/2");
}

#[test]
fn a_diff_says_what_is_rebuilt_and_why() {
    let context = site("");
    context.shell("cp e/spack.lock old.lock");
    lock(&context, "2");
    let expected = "rebuild  app@1.0 (lib changed)\nupdate   lib@1 -> lib@2\n";
    assert_eq!(context.ok("-e e env diff"), expected);
    assert_eq!(context.ok("diff old.lock e/spack.lock"), expected);
    context.ok("-e e install");
    assert_eq!(context.ok("-e e diff 1 2"), expected);
    assert_eq!(context.ok("-e e env diff"), "No differences\n");
    let json: serde_json::Value = context.ok("-e e env diff --json 1").parse().unwrap();
    assert_eq!(json[0]["changed_dependencies"][0], "lib");
    assert_eq!(json[1]["new"]["version"], "2");
}

#[test]
fn a_member_who_cannot_write_to_the_state_folder_still_changes_the_environment() {
    let context = site("");
    context.shell("chmod 775 e; cd e/.spack-env; rm -r generations transaction_lock; chmod 555 .");
    // Permissions bind root only once it has given up this capability.
    let member = match nix::unistd::geteuid().is_root() {
        true => "setpriv --bounding-set -dac_override --inh-caps -dac_override",
        false => "",
    };
    let script = format!(
        "for v in 1 2 3; do {member} spkg -e e add lib@$v & jobs=\"$jobs $!\"; done
         for job in $jobs; do wait $job; done; ls -A e/.spack-env; chmod 755 e/.spack-env"
    );
    assert_eq!(context.shell(&script), "");
    assert_has(&context.read("e/spack.yaml"), &["lib@1", "lib@2", "lib@3"]);
    context.ok("-e e remove lib");
    assert_eq!(
        context.shell("stat -c %a e/.spack-env; ls -A e | grep -c env.lock || :"),
        "775\n0\n"
    );
}
