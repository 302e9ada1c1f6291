//! Reading, writing and keeping what is locked.

use serde_json::{Value, json};
use spkg_env::{Included, LockedRoot, Lockfile};
use spkg_spec::{Arch, ConcreteSpec, DepTypes, Dependency, Node, Target};

use crate::folder::Folder;

fn concrete(name: &str, dependencies: &[&ConcreteSpec]) -> ConcreteSpec {
    let arch = Arch {
        platform: "linux".into(),
        os: "debian12".into(),
        target: Target::new("x86_64"),
    };
    let mut node = Node::new(name, "builtin", "1.0".parse().unwrap(), arch);
    node.dependencies = dependencies
        .iter()
        .map(|&spec| Dependency::new(spec.clone(), DepTypes::LINK))
        .collect();
    ConcreteSpec::new(node)
}

/// Locks each root to a node of its name that depends on `base`.
fn lock(folder: &Folder, included: Vec<Included>) -> Value {
    let environment = folder.open();
    let base = concrete("base", &[]);
    let mut roots = Vec::new();
    for plan in environment.plan(true).unwrap() {
        let solve = |spec: &spkg_spec::Spec| {
            LockedRoot::new(
                plan.group,
                spec.clone(),
                concrete(spec.name_or_empty(), &[&base]),
            )
        };
        roots.extend(plan.pending.iter().rev().map(|root| solve(root)));
    }
    environment
        .write_lockfile(
            &environment.lock().unwrap(),
            Lockfile {
                roots,
                included,
                ..Lockfile::default()
            },
        )
        .unwrap();
    serde_json::from_slice(&fs_err::read(environment.lockfile_path()).unwrap()).unwrap()
}

#[test]
fn the_version_is_7_only_with_groups() {
    let plain = lock(&Folder::new("specs: [a, b @1.0]"), Vec::new());
    assert_eq!(
        plain["_meta"],
        json!({"file-type": "spack-lockfile", "lockfile-version": 6, "specfile-version": 5})
    );
    let hash = concrete("b", &[&concrete("base", &[])])
        .dag_hash()
        .to_owned();
    assert_eq!(plain["roots"][1], json!({"hash": hash, "spec": "b@1.0"}));
    assert_eq!(plain["concrete_specs"].as_object().unwrap().len(), 3);

    let grouped = lock(
        &Folder::new("specs: [a, {group: g, specs: [a]}]"),
        Vec::new(),
    );
    assert_eq!(grouped["_meta"]["lockfile-version"], 7);
    assert_eq!(
        [&grouped["roots"][0]["group"], &grouped["roots"][1]["group"]],
        ["default", "g"]
    );
}

#[test]
fn only_new_roots_are_pending() {
    let folder = Folder::new("specs: [a +x ^base, b]");
    lock(&folder, Vec::new());
    assert_eq!(folder.open().differences().unwrap(), [""; 0]);

    folder.set_manifest("specs: [c, 'a+x  ^base']");
    let environment = folder.open();
    let plan = environment.plan(false).unwrap().remove(0);
    assert_eq!(
        (plan.kept.len(), plan.pending[0].to_string()),
        (1, "c".to_owned())
    );
    assert_eq!(
        environment.differences().unwrap(),
        ["`c` is not locked", "`b` is locked, but no longer a root"]
    );
}

#[test]
fn a_develop_entry_that_the_locked_node_does_not_satisfy_unlocks_its_roots() {
    let folder = Folder::new("specs: [a]");
    lock(&folder, Vec::new());
    folder.set_manifest("specs: [a]\ndevelop: {base: {spec: base@1.0}}");
    let environment = folder.open();
    let kept = environment.plan(false).unwrap().remove(0).kept;
    assert_eq!(
        kept[0].concrete.find("base").unwrap().dev_path(),
        environment.folder().join("base").to_str()
    );

    folder.set_manifest("specs: [a]\ndevelop: {base: {spec: base@2}}");
    assert_eq!(folder.open().plan(false).unwrap()[0].pending.len(), 1);
}

#[test]
fn included_roots_are_read_back() {
    let other = Folder::new("specs: [b]");
    lock(&other, Vec::new());
    let folder = Folder::new(&format!(
        "specs: [a]\ninclude_concrete: [{}]",
        other.open().folder().display()
    ));
    lock(&folder, folder.open().read_included().unwrap());
    let environment = folder.open();
    let names: Vec<_> = environment
        .lockfile()
        .unwrap()
        .specs()
        .iter()
        .map(|spec| spec.name.clone())
        .collect();
    assert_eq!(names, ["a", "base", "b"]);
    assert_eq!(environment.differences().unwrap(), [""; 0]);
}

#[test]
fn version_2_has_nodes_under_their_names_and_keys_that_are_other_hashes() {
    let node = |hash: &str, dependencies: Value| {
        json!({
            "version": "1.0", "namespace": "builtin", "hash": hash, "parameters": {"shared": true, "cflags": []},
            "arch": {"platform": "linux", "platform_os": "centos7", "target": "x86_64"},
            "compiler": {"name": "gcc", "version": "4.8.5"}, "dependencies": dependencies,
        })
    };
    let old = json!({
        "_meta": {"file-type": "spack-lockfile", "lockfile-version": 2},
        "roots": [{"hash": "builda", "spec": "a"}],
        "concrete_specs": {
            "builda": {"a": node("daga", json!({"b": {"hash": "buildb", "type": ["build", "link"]}}))},
            "buildb": {"b": node("dagb", json!({}))},
        },
    });
    let folder = Folder::new("specs: [a]");
    folder.write("spack.lock", &old.to_string());
    let environment = folder.open();
    let hashes: Vec<_> = environment
        .lockfile()
        .unwrap()
        .specs()
        .iter()
        .map(|spec| spec.dag_hash())
        .collect();
    assert_eq!(hashes, ["daga", "dagb"]);
    assert_eq!(environment.outline().unwrap().hashes, hashes);
}

#[test]
fn damage_is_described() {
    let folder = Folder::new("specs: [a]");
    let good = lock(&folder, Vec::new());
    let without = |name: &str| {
        let mut damaged = good.clone();
        damaged["concrete_specs"]
            .as_object_mut()
            .unwrap()
            .retain(|_, node| node["name"] != name);
        damaged.to_string()
    };
    let cases = [
        (String::new(), "is damaged: EOF"),
        (format!("<<<<<<< HEAD\n{good}"), "merge conflict"),
        (without("a"), "the root `a` is locked as"),
        (without("base"), "depends on `base"),
        (
            r#"{"_meta": {"lockfile-version": 9}}"#.to_owned(),
            "has version 9",
        ),
    ];
    for (text, expected) in cases {
        folder.write("spack.lock", &text);
        let error = folder.open().lockfile().unwrap_err().to_string();
        assert!(
            error.contains("spack.lock") && error.contains(expected),
            "{error}"
        );
    }
    folder.write(
        "spack.lock",
        &format!("\u{feff}{good:#}").replace('\n', "\r\n"),
    );
    assert_eq!(folder.open().lockfile().unwrap().roots.len(), 1);
}
