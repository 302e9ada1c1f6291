use serde_json::{Value, json};
use spkg_spec::{ConcreteSpec, NodeRecord, link_nodes};

use crate::{hdf5, spec};

fn record(name: &str, hash: &str, dependency: Option<&str>) -> (String, NodeRecord) {
    let edges: Vec<Value> = dependency
        .iter()
        .map(|hash| json!({"name": "x", "hash": hash, "type": ["link"]}))
        .collect();
    let arch = json!({"platform": "linux", "platform_os": "rhel8", "target": "x86_64"});
    let node = json!({"name": name, "version": "1", "arch": arch, "dependencies": edges});
    (hash.to_owned(), serde_json::from_value(node).unwrap())
}

#[test]
fn spec_json_reads_back() {
    let text = hdf5().to_json();
    let read = ConcreteSpec::from_json(&text).unwrap();
    assert_eq!(read.to_json(), text);
    assert_eq!(ConcreteSpec::new(read.node().clone()), hdf5());
}

/// The hash is what Spack 1.2 computes for this node. It covers a described target, unsorted
/// attributes and text outside ASCII.
#[test]
fn the_hash_is_spacks() {
    let file = json!({"spec": {"_meta": {"version": 5}, "nodes": [{
        "name": "tool", "version": "1.0", "namespace": "site",
        "arch": {"platform": "linux", "platform_os": "rhel9", "target": "zen2"},
        "parameters": {"on": true, "of": ["a", "b"], "cflags": ["-g"]},
        "external": {"path": "/opt/é😀", "module": ["tool/1"], "extra_attributes": {"z": {"b": 1, "a": [true]}, "y": "\t"}},
        "package_hash": "abc=",
    }]}});
    assert_eq!(
        ConcreteSpec::from_json(&file.to_string())
            .unwrap()
            .dag_hash(),
        "qpbddulvsjkysdoh5v7vbrpzefms24lr"
    );
}

#[test]
fn the_oldest_format_is_read() {
    let arch = json!({"platform": "linux", "platform_os": "centos7", "target": {"name": "haswell", "features": []}});
    let compiler = json!({"name": "clang", "version": "9.0"});
    let file = json!({"spec": [
        {"app": {"version": 2.5, "arch": arch, "compiler": compiler, "namespace": "builtin", "hash": "aaa",
                 "external": false, "dependencies": {"lib": {"hash": "build-b", "type": ["build", "link"]}}}},
        {"lib": {"version": "1", "arch": arch, "compiler": compiler, "hash": "bbb", "build_hash": "build-b",
                 "external": {"path": null, "module": "lib/1"}}},
    ]});
    let app = ConcreteSpec::from_json(&file.to_string()).unwrap();
    assert!(app.satisfies(&spec("app@2.5 target=haswell /aaa %clang@9 ^lib/bbb")));
    assert_eq!(
        app.find("lib").unwrap().external.as_ref().unwrap().modules,
        ["lib/1"]
    );
    let annotations = &serde_json::to_value(app.node_json()).unwrap()["annotations"];
    assert_eq!(
        *annotations,
        json!({"original_specfile_version": 1, "compiler": "clang@=9.0"})
    );
}

#[test]
fn damaged_graphs_are_refused() {
    let error = |records: Vec<_>| link_nodes(records).unwrap_err().to_string();
    assert_eq!(
        error(vec![record("a", "1", Some("2"))]),
        "`a/1` depends on `x/2`, which is not recorded"
    );
    assert!(
        error(vec![
            record("a", "1", Some("2")),
            record("b", "2", Some("1"))
        ])
        .contains("depends on itself")
    );
    let link = |n: u32| {
        record(
            "a",
            &n.to_string(),
            (n > 0).then(|| (n - 1).to_string()).as_deref(),
        )
    };
    assert!(error((0..1500).map(link).collect()).contains("nest more than"));
    assert!(error((0..1500).rev().map(link).collect()).contains("nest more than"));
    let newer = ConcreteSpec::from_json(r#"{"spec": {"_meta": {"version": 9}, "nodes": []}}"#);
    assert!(newer.unwrap_err().to_string().contains("newer"));
}
