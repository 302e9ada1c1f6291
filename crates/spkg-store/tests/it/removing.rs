use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::slice::from_ref;

use spkg_spec::DepTypes;
use spkg_store::{Held, Install, StoreError};

use crate::fixture::*;

fn names(installs: Vec<Install>) -> Vec<String> {
    let mut names: Vec<_> = installs
        .iter()
        .map(|install| install.spec.name.to_string())
        .collect();
    names.sort();
    names
}

#[test]
fn dependents_go_first_and_build_tools_may_go_alone() {
    let (_folder, store) = new_store();
    let (cmake, zlib) = (spec("cmake", &[]), spec("zlib", &[]));
    let hdf5 = spec_with(
        "hdf5",
        &[(&zlib, DepTypes::LINK), (&cmake, DepTypes::BUILD)],
    );
    let netcdf = spec("netcdf", &[&hdf5]);
    for spec in [&cmake, &zlib, &hdf5, &netcdf] {
        install(&store, spec, false);
    }
    let installs = store.installs().unwrap();
    assert_eq!(
        names(installs.dependents(from_ref(&zlib)).unwrap()),
        ["hdf5", "netcdf"]
    );
    let unneeded = installs
        .unneeded(from_ref(&hdf5), DepTypes::LINK_RUN)
        .unwrap();
    assert_eq!(names(unneeded), ["cmake", "netcdf"]);

    let refusal = store.uninstall(&[cmake.clone(), zlib.clone()], false, |_| {});
    assert!(matches!(refusal, Err(StoreError::StillNeeded { .. })));
    assert_eq!(listing(&store), "cmake hdf5 netcdf zlib");
    store.uninstall(from_ref(&cmake), false, |_| {}).unwrap();
    assert_eq!(records(&store)[cmake.dag_hash()]["installed"], false);

    let mut order = Vec::new();
    store
        .uninstall(&[zlib, netcdf, hdf5], false, |spec| {
            order.push(spec.name.clone())
        })
        .unwrap();
    assert_eq!(order, ["netcdf", "hdf5", "zlib"]);
    assert_eq!(records(&store), serde_json::json!({}));
    assert!(!store.root().join("linux-x86_64").exists());
}

#[test]
fn the_files_of_an_external_are_never_touched() {
    let (_folder, store) = new_store();
    let inside = store.root().join("vendor");
    fs::create_dir_all(&inside).unwrap();
    fs::write(inside.join("data"), "theirs").unwrap();
    let cuda = external("cuda", &inside);
    store.register(&[(cuda.clone(), true)]).unwrap();
    store.uninstall(&[cuda], false, |_| {}).unwrap();
    assert_eq!(
        (listing(&store).as_str(), data(&inside).as_str()),
        ("", "theirs")
    );
}

#[test]
fn read_only_folders_go_and_links_are_not_followed() {
    let (folder, store) = new_store();
    let go = spec("go", &[]);
    let prefix = install(&store, &go, true);
    fs::write(folder.path("data"), "theirs").unwrap();
    fs::create_dir(prefix.join("cache")).unwrap();
    std::os::unix::fs::symlink(folder.root(), prefix.join("cache/link")).unwrap();
    fs::set_permissions(prefix.join("cache"), PermissionsExt::from_mode(0o555)).unwrap();
    store.uninstall(&[go], false, |_| {}).unwrap();
    assert!(!prefix.exists());
    assert_eq!(data(folder.root()), "theirs");
}

#[test]
fn a_copied_database_cannot_remove_the_originals_prefixes() {
    let (folder, original) = new_store();
    let zlib = spec("zlib", &[]);
    let prefix = install(&original, &zlib, true);
    let copy = open(folder.path("copy"));
    fs::create_dir_all(copy.root().join(".spack-db")).unwrap();
    fs::copy(index_path(&original), index_path(&copy)).unwrap();
    assert!(matches!(
        copy.claim(&zlib, OVERWRITE),
        Err(StoreError::OutsideStore { .. })
    ));
    assert!(matches!(
        copy.uninstall(&[zlib], true, |_| {}),
        Err(StoreError::OutsideStore { .. })
    ));
    assert_eq!(data(&prefix), "good");
}

#[test]
fn a_store_reached_through_a_link_is_the_same_store() {
    let (folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    let prefix = install(&store, &zlib, true);
    std::os::unix::fs::symlink(store.root(), folder.path("link")).unwrap();
    open(folder.path("link"))
        .uninstall(&[zlib], false, |_| {})
        .unwrap();
    assert!(!prefix.exists());
}

#[test]
fn what_a_build_is_using_cannot_be_removed() {
    let (_folder, store) = new_store();
    let zlib = [spec("zlib", &[])];
    install(&store, &zlib[0], false);
    let Held::Ours(hold) = store.hold(&zlib).unwrap() else {
        panic!("not held")
    };
    assert!(matches!(
        store.uninstall(&zlib, true, |_| {}),
        Err(StoreError::InUse { .. })
    ));
    drop(hold);
    store.uninstall(&zlib, false, |_| {}).unwrap();
}
