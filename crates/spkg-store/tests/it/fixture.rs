//! Specs and stores to test with.

use std::path::{Path, PathBuf};

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use spkg_spec::{Arch, ConcreteSpec, DepTypes, Dependency, External, Node, Target, Version};
use spkg_store::{Claim, ClaimOptions, Claimed, State, Store, StoreSettings};
use spkg_test::Folder;

pub(crate) const EXPLICIT: ClaimOptions = ClaimOptions {
    explicit: true,
    overwrite: false,
};
pub(crate) const OVERWRITE: ClaimOptions = ClaimOptions {
    explicit: false,
    overwrite: true,
};

pub(crate) fn node(name: &str) -> Node {
    let arch = Arch {
        platform: "linux".into(),
        os: "debian12".into(),
        target: Target::new("x86_64"),
    };
    Node::new(name, "builtin", Version::parse("1.0").unwrap(), arch)
}

pub(crate) fn spec_with(name: &str, dependencies: &[(&ConcreteSpec, DepTypes)]) -> ConcreteSpec {
    let edges = dependencies
        .iter()
        .map(|(spec, types)| Dependency::new((*spec).clone(), *types));
    ConcreteSpec::new(Node {
        dependencies: edges.collect(),
        ..node(name)
    })
}

pub(crate) fn spec(name: &str, links: &[&ConcreteSpec]) -> ConcreteSpec {
    spec_with(
        name,
        &links
            .iter()
            .map(|spec| (*spec, DepTypes::LINK))
            .collect::<Vec<_>>(),
    )
}

pub(crate) fn external(name: &str, path: &Path) -> ConcreteSpec {
    let external = Some(External {
        path: Some(path.to_owned()),
        ..External::default()
    });
    ConcreteSpec::new(Node {
        external,
        ..node(name)
    })
}

pub(crate) fn open(root: impl AsRef<Path>) -> Store {
    Store::new(StoreSettings::new(root))
}

pub(crate) fn new_store() -> (Folder, Store) {
    let folder = Folder::new();
    let store = open(folder.path("store"));
    (folder, store)
}

/// Claims a prefix and puts one file in it.
#[track_caller]
pub(crate) fn build(
    store: &Store,
    spec: &ConcreteSpec,
    options: ClaimOptions,
    text: &str,
) -> Claim {
    let Claimed::Ours(claim) = store.claim(spec, options).unwrap() else {
        panic!("not claimed")
    };
    std::fs::write(claim.prefix().join("data"), text).unwrap();
    claim
}

#[track_caller]
pub(crate) fn install(store: &Store, spec: &ConcreteSpec, explicit: bool) -> PathBuf {
    let claim = build(
        store,
        spec,
        ClaimOptions {
            explicit,
            overwrite: false,
        },
        "good",
    );
    let prefix = claim.prefix().to_owned();
    claim.commit().unwrap();
    prefix
}

/// Leaves what SIGKILL would: the lock is released and nothing is cleaned up.
pub(crate) fn die(claim: Claim) {
    let l_type = libc::F_UNLCK as libc::c_short;
    let everything = libc::flock {
        l_type,
        l_whence: 0,
        l_start: 0,
        l_len: 0,
        l_pid: 0,
    };
    fcntl(claim.lock_fd().unwrap(), FcntlArg::F_OFD_SETLK(&everything)).unwrap();
    std::mem::forget(claim);
}

/// What a new process finds installed, with a `*` on what is explicit.
pub(crate) fn listing(store: &Store) -> String {
    let mut all = Store::new(store.settings().clone())
        .installs()
        .unwrap()
        .all()
        .unwrap();
    all.retain(|install| install.state == State::Installed);
    all.sort_by(|a, b| a.spec.cmp(&b.spec));
    let names = all
        .iter()
        .map(|i| format!("{}{}", i.spec.name, if i.explicit { "*" } else { "" }));
    names.collect::<Vec<_>>().join(" ")
}

pub(crate) fn data(prefix: &Path) -> String {
    std::fs::read_to_string(prefix.join("data")).unwrap()
}

pub(crate) fn index_path(store: &Store) -> PathBuf {
    store.root().join(".spack-db/index.json")
}

pub(crate) fn records(store: &Store) -> serde_json::Value {
    let text = std::fs::read(index_path(store)).unwrap();
    serde_json::from_slice::<serde_json::Value>(&text).unwrap()["database"]["installs"].take()
}

pub(crate) fn neighbours(prefix: &Path) -> usize {
    std::fs::read_dir(prefix.parent().unwrap()).unwrap().count() - 1
}
