//! Real processes on one store. `SPKG_TEST_ROUNDS` repeats the seeded tests more often.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rand::Rng;
use spkg_spec::ConcreteSpec;
use spkg_store::verify::check_prefix;
use spkg_store::{ClaimOptions, Claimed, LockFile, State, Store, StoreError, StoreSettings};
use spkg_test::rounds;

use crate::fixture::*;

const ROLE: &str = "SPKG_TEST_ROLE";

/// A chain in which each package links to the one before it.
fn chain(length: usize) -> Vec<ConcreteSpec> {
    let mut specs: Vec<ConcreteSpec> = Vec::new();
    for index in 0..length {
        specs.push(spec(
            &format!("p{index}"),
            &specs.last().into_iter().collect::<Vec<_>>(),
        ));
    }
    specs
}

/// Runs `test` again in a child, in which [`role`] gives the store's root and a number.
fn spawn(test: &str, root: &Path, number: u64) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([
        "--exact",
        &format!("concurrency::{test}"),
        "--nocapture",
        "--include-ignored",
    ]);
    command.env(ROLE, format!("{number} {}", root.display()));
    command.stdout(Stdio::piped()).spawn().unwrap()
}

fn role() -> Option<(Store, u64)> {
    let text = std::env::var(ROLE).ok()?;
    let (number, root) = text.split_once(' ')?;
    Some((open(root), number.parse().ok()?))
}

/// Installs as the executor does, and logs each build beside the store.
fn install_when_free(store: &Store, spec: &ConcreteSpec, overwrite: bool) {
    let claim = loop {
        match store
            .claim(
                spec,
                ClaimOptions {
                    explicit: false,
                    overwrite,
                },
            )
            .unwrap()
        {
            Claimed::Ours(claim) => break claim,
            Claimed::Installed => return,
            Claimed::Busy(_) => std::thread::sleep(Duration::from_millis(1)),
        }
    };
    let log = fs::File::options()
        .create(true)
        .append(true)
        .open(store.root().with_extension("log"));
    log.unwrap()
        .write_all(format!("{}\n", spec.name).as_bytes())
        .unwrap();
    fs::write(claim.prefix().join("data"), "half").unwrap();
    fs::write(claim.prefix().join("data"), "good").unwrap();
    claim.commit().unwrap();
}

#[test]
fn eight_processes_build_each_node_once() {
    let specs = chain(10);
    if let Some((store, number)) = role() {
        let own = spec(&format!("root{number}"), &[&specs[number as usize + 2]]);
        let graph = specs[..number as usize + 3].iter().chain([&own]);
        return graph.for_each(|spec| install_when_free(&store, spec, false));
    }
    for _ in rounds(2) {
        let (_folder, store) = new_store();
        let start = |number| spawn("eight_processes_build_each_node_once", store.root(), number);
        for child in (0..8).map(start).collect::<Vec<_>>() {
            assert!(child.wait_with_output().unwrap().status.success());
        }
        let builds = fs::read_to_string(store.root().with_extension("log")).unwrap();
        assert_eq!(
            (builds.lines().count(), listing(&store).split(' ').count()),
            (18, 18)
        );
        assert_eq!(records(&store)[specs[5].dag_hash()]["ref_count"], 2);
    }
}

#[test]
fn a_kill_at_any_moment_loses_nothing() {
    let specs = chain(4);
    if let Some((store, _)) = role() {
        println!("started");
        loop {
            specs
                .iter()
                .for_each(|spec| install_when_free(&store, spec, false));
            install_when_free(&store, &specs[0], true);
            store.uninstall(&specs[2..], false, |_| {}).unwrap();
        }
    }
    for (seed, mut random) in rounds(30) {
        let (_folder, store) = new_store();
        install(&store, &specs[0], true);
        let mut child = spawn("a_kill_at_any_moment_loses_nothing", store.root(), seed);
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("started")));
        std::thread::sleep(Duration::from_micros(random.gen_range(0..40_000)));
        assert!(
            child.try_wait().unwrap().is_none(),
            "seed {seed}: the child failed"
        );
        child.kill().unwrap();
        child.wait().unwrap();

        let after_kill = listing(&store);
        assert!(after_kill.starts_with("p0*"), "seed {seed}: {after_kill}");
        for install in store.installs().unwrap().all().unwrap() {
            let prefix = install.prefix.unwrap();
            assert_eq!(install.state, State::Installed, "seed {seed}");
            assert_eq!(data(&prefix), "good", "seed {seed}");
            assert!(check_prefix(&prefix).unwrap().is_empty(), "seed {seed}");
            assert_eq!(
                neighbours(&prefix) + 1,
                after_kill.split(' ').count(),
                "seed {seed}: {after_kill}, and {:?}",
                Vec::from_iter(fs::read_dir(prefix.parent().unwrap()).unwrap())
            );
        }
        assert!(
            store.reindex(false).unwrap().unrecovered.is_empty(),
            "seed {seed}"
        );
        assert_eq!(listing(&store), after_kill, "seed {seed}");
    }
}

#[test]
fn a_build_names_its_process_and_leaves_the_database_free() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    let _building = build(&store, &zlib, EXPLICIT, "");
    let other = open(store.root());
    let Claimed::Busy(holder) = other.claim(&zlib, EXPLICIT).unwrap() else {
        panic!("not busy")
    };
    assert!(
        holder
            .to_string()
            .starts_with(&format!("process {} on ", std::process::id()))
    );
    install(&other, &spec("other", &[]), false);
}

#[test]
fn a_held_database_stops_writers_in_time_and_readers_never() {
    let (_folder, store) = new_store();
    let zlib = [spec("zlib", &[])];
    install(&store, &zlib[0], false);
    let _lock = LockFile::acquire(&store.root().join(".spack-db/lock"), true, None).unwrap();
    let settings = StoreSettings {
        database_timeout: Some(Duration::ZERO),
        ..store.settings().clone()
    };
    assert_eq!(listing(&store), "zlib");
    let refusal = Store::new(settings.clone()).mark(&zlib, true).unwrap_err();
    let pid = Some(std::process::id() as i32);
    assert!(matches!(refusal, StoreError::LockTimeout { holder, .. } if holder.pid == pid));
    Store::new(StoreSettings {
        locks: false,
        ..settings
    })
    .mark(&zlib, true)
    .unwrap();
}

#[test]
fn pythons_lockf_on_spacks_byte_keeps_us_out() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    install(&store, &spec("first", &[]), false);
    let script = "import base64, fcntl, sys
file = open(sys.argv[1], 'r+')
start = int.from_bytes(base64.b32decode(sys.argv[2].upper()), 'big') >> (160 - 63)
fcntl.lockf(file, fcntl.LOCK_EX, 1, start)
print(flush=True)
sys.stdin.read()";
    let mut command = Command::new("python3");
    command
        .args(["-c", script])
        .arg(store.root().join(".spack-db/prefix_lock"))
        .arg(zlib.dag_hash());
    let mut python = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(python.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let answer = store.claim(&zlib, EXPLICIT).unwrap();
    assert!(matches!(answer, Claimed::Busy(holder) if holder.pid.is_some()));
    python.wait().unwrap();
}
