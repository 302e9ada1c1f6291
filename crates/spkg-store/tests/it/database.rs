use std::fs;

use serde_json::json;
use spkg_spec::{DepTypes, Hinted};
use spkg_store::{Claimed, State, Store, StoreError, StoreSettings, Unrecovered};

use crate::fixture::*;

#[test]
fn records_have_spacks_fields_and_reference_counts() {
    let (folder, store) = new_store();
    let (gcc, cmake, zlib) = (
        external("gcc", folder.root()),
        spec("cmake", &[]),
        spec("zlib", &[]),
    );
    let build = DepTypes::BUILD;
    let hdf5 = spec_with(
        "hdf5",
        &[(&zlib, DepTypes::LINK), (&cmake, build), (&gcc, build)],
    );
    let prefix = install(&store, &zlib, false);
    install(&store, &hdf5, true);
    let mut all = records(&store);
    let record = all[zlib.dag_hash()].as_object_mut().unwrap();
    assert!(record.remove("installation_time").unwrap().is_f64());
    let expected = json!({"spec": zlib.node_json(), "ref_count": 1, "path": prefix,
        "installed": true, "explicit": false, "deprecated_for": null});
    assert_eq!(all[zlib.dag_hash()], expected);
    assert_eq!(all[cmake.dag_hash()]["installed"], false);
    assert_eq!(listing(&store), "gcc hdf5* zlib");
    let found = open(store.root())
        .installs()
        .unwrap()
        .named("hdf5")
        .unwrap();
    assert_eq!(found[0].to_json(), hdf5.to_json());
}

#[test]
fn reindexing_trusts_the_prefixes_and_reports_the_rest() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    install(&store, &zlib, false);
    install(&store, &spec("hdf5", &[&zlib]), true);
    fs::write(
        install(&store, &spec("cut", &[]), true).join(".spack/spec.json"),
        "{",
    )
    .unwrap();
    let killed_spack = install(&store, &spec("half", &[]), true);
    fs::remove_file(killed_spack.join(".spack/install_manifest.json")).unwrap();
    let index = fs::read(index_path(&store)).unwrap();
    fs::write(index_path(&store), &index[..index.len() / 2]).unwrap();

    let store = open(store.root());
    assert!(store.installs().unwrap_err().hints()[0].contains("spkg reindex"));
    let report = store.reindex(false).unwrap();
    assert!(report.damage.is_some());
    assert!(matches!(
        report.unrecovered[..],
        [Unrecovered::Unreadable { .. }, Unrecovered::NoManifest(_)]
    ));
    assert_eq!(listing(&store), "hdf5* zlib*");
    assert_eq!(records(&store)[zlib.dag_hash()]["ref_count"], 1);
    store.reindex(true).unwrap();
    assert_eq!(listing(&store), "half* hdf5* zlib*");
}

#[test]
fn reindexing_a_sound_store_changes_nothing() {
    let (folder, store) = new_store();
    let zlib = spec_with("zlib", &[(&spec("gmake", &[]), DepTypes::BUILD)]);
    install(&store, &zlib, false);
    install(&store, &spec("hdf5", &[&zlib]), true);
    store
        .register(&[(external("gcc", folder.root()), true)])
        .unwrap();
    let before = records(&store);
    assert!(store.reindex(false).unwrap().unrecovered.is_empty());
    assert_eq!(records(&store), before);
}

#[test]
fn a_lost_database_loses_no_installation() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    install(&store, &zlib, false);
    install(&store, &spec("hdf5", &[&zlib]), true);
    fs::remove_dir_all(store.root().join(".spack-db")).unwrap();
    assert_eq!(listing(&store), "hdf5* zlib*");
    let refusal = store.uninstall(&[zlib], false, |_| {});
    assert!(matches!(refusal, Err(StoreError::StillNeeded { .. })));
    install(&store, &spec("new", &[]), false);
    assert_eq!(records(&store).as_object().unwrap().len(), 3);
}

#[test]
fn a_newer_database_is_neither_read_nor_replaced() {
    let (_folder, store) = new_store();
    install(&store, &spec("zlib", &[]), false);
    fs::write(
        index_path(&store),
        r#"{"database": {"version": "9", "installs": []}}"#,
    )
    .unwrap();
    assert!(matches!(
        store.installs(),
        Err(StoreError::UnsupportedDatabase { .. })
    ));
    assert!(matches!(
        store.reindex(false),
        Err(StoreError::UnsupportedDatabase { .. })
    ));
}

#[test]
fn a_cycle_in_the_database_is_damage() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    let hdf5 = spec("hdf5", &[&zlib]);
    install(&store, &hdf5, true);
    let mut all = records(&store);
    all[hdf5.dag_hash()]["spec"]["dependencies"][0]["hash"] = hdf5.dag_hash().into();
    let index = json!({"database": {"version": "8", "installs": all}});
    fs::write(index_path(&store), format!("{index:#}")).unwrap();
    let read = open(store.root()).installs().unwrap().all();
    assert!(matches!(read, Err(StoreError::DamagedDatabase { .. })));
}

#[test]
fn an_upstream_is_used_and_never_changed() {
    let (folder, upstream) = new_store();
    let zlib = spec("zlib", &[]);
    let hdf5 = spec("hdf5", &[&zlib]);
    let prefix = install(&upstream, &zlib, false);
    let before = records(&upstream);
    let upstreams = vec![folder.path("absent"), upstream.root().to_owned()];
    let store = Store::new(StoreSettings {
        upstreams,
        ..StoreSettings::new(folder.path("own"))
    });

    assert!(matches!(
        store.claim(&zlib, EXPLICIT).unwrap(),
        Claimed::Installed
    ));
    install(&store, &hdf5, true);
    assert_eq!(store.installs().unwrap().prefix(&zlib).unwrap(), prefix);
    assert_eq!(records(&store).as_object().unwrap().len(), 1);
    assert!(matches!(
        store.claim(&zlib, OVERWRITE),
        Err(StoreError::Upstream { .. })
    ));
    let refusal = store.uninstall(std::slice::from_ref(&zlib), true, |_| {});
    assert!(matches!(refusal, Err(StoreError::Upstream { .. })));
    assert_eq!(records(&upstream), before);

    upstream.uninstall(&[zlib], false, |_| {}).unwrap();
    let found = Store::new(store.settings().clone())
        .installs()
        .unwrap()
        .all()
        .unwrap();
    assert_eq!(
        (found[0].state, found[0].spec.to_json()),
        (State::Installed, hdf5.to_json())
    );
}
