use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use spkg_store::{Access, Claimed, Layout, Store, StoreError, StoreSettings};
use spkg_test::Folder;

use crate::fixture::*;

#[test]
fn a_prefix_counts_only_after_its_commit() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    let claim = build(&store, &zlib, EXPLICIT, "good");
    let prefix = store
        .root()
        .join(format!("linux-x86_64/zlib-1.0-{}", zlib.dag_hash()));
    assert_eq!(claim.prefix(), prefix);
    assert_eq!(listing(&store), "");
    assert!(!prefix.join(".spack/spec.json").exists());
    claim.commit().unwrap();
    assert_eq!(listing(&store), "zlib*");
    assert!(matches!(
        store.claim(&zlib, EXPLICIT).unwrap(),
        Claimed::Installed
    ));
}

#[test]
fn a_failed_build_leaves_nothing() {
    let (_folder, store) = new_store();
    drop(build(&store, &spec("zlib", &[]), EXPLICIT, "half"));
    assert!(!store.root().join("linux-x86_64").exists());
}

#[test]
fn a_killed_build_never_passes_for_installed_even_with_all_its_metadata() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    let claim = build(&store, &zlib, EXPLICIT, "half");
    fs::write(claim.metadata_dir().join("spec.json"), zlib.to_json()).unwrap();
    fs::write(claim.metadata_dir().join("install_manifest.json"), "{}").unwrap();
    die(claim);
    fs::remove_dir_all(store.root().join(".spack-db")).unwrap();
    assert_eq!(listing(&store), "");
    assert_eq!(store.reindex(true).unwrap().unrecovered.len(), 1);
    assert_eq!(data(&install(&store, &zlib, false)), "good");
}

#[test]
fn a_prefix_that_was_finished_just_before_a_kill_is_not_rebuilt() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    let claim = build(&store, &zlib, EXPLICIT, "good");
    let index = fs::read(index_path(&store)).unwrap();
    fs::write(
        index_path(&store),
        "damaged, so that the commit stops before the database",
    )
    .unwrap();
    claim.commit().unwrap_err();
    fs::write(index_path(&store), index).unwrap();
    assert_eq!(listing(&store), "zlib*");
}

#[test]
fn a_failed_overwrite_restores_the_working_installation() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    let prefix = install(&store, &zlib, true);
    for fail in [drop, die] {
        fail(build(&store, &zlib, OVERWRITE, "half"));
        assert_eq!(listing(&store), "zlib*");
        assert_eq!((data(&prefix).as_str(), neighbours(&prefix)), ("good", 0));
    }
    let kept = build(&store, &zlib, OVERWRITE, "half").keep().unwrap();
    assert_eq!((data(&prefix), data(&kept)), ("good".into(), "half".into()));
    build(&store, &zlib, OVERWRITE, "better").commit().unwrap();
    assert_eq!((data(&prefix).as_str(), neighbours(&prefix)), ("better", 0));
    assert_eq!(listing(&store), "zlib*");
}

#[test]
fn whoever_cannot_restore_a_killed_overwrite_does_not_use_it() {
    let (folder, upstream) = new_store();
    let zlib = spec("zlib", &[]);
    install(&upstream, &zlib, true);
    let upstreams = vec![upstream.root().to_owned()];
    let store = Store::new(StoreSettings {
        upstreams,
        ..StoreSettings::new(folder.path("own"))
    });
    assert_eq!(listing(&store), "zlib*");
    die(build(&upstream, &zlib, OVERWRITE, "half"));
    assert_eq!(listing(&store), "");
}

#[test]
fn a_killed_overwrite_is_undone_even_if_the_database_is_lost_too() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    let prefix = install(&store, &zlib, true);
    die(build(&store, &zlib, OVERWRITE, "half"));
    fs::remove_dir_all(store.root().join(".spack-db")).unwrap();
    assert_eq!(store.reindex(false).unwrap().prefixes, 1);
    assert_eq!(data(&prefix), "good");
}

#[test]
fn a_kept_prefix_is_not_installed_and_a_retry_clears_it() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    let kept = build(&store, &zlib, EXPLICIT, "half").keep().unwrap();
    fs::write(kept.join("stale"), "").unwrap();
    assert_eq!(
        (listing(&store).as_str(), data(&kept).as_str()),
        ("", "half")
    );
    assert!(!install(&store, &zlib, false).join("stale").exists());
}

#[test]
fn a_prefix_deleted_by_hand_is_built_again() {
    let (_folder, store) = new_store();
    let zlib = spec("zlib", &[]);
    fs::remove_dir_all(install(&store, &zlib, false)).unwrap();
    assert_eq!(data(&install(&store, &zlib, false)), "good");
}

#[test]
fn a_projection_without_a_hash_never_costs_anybody_their_files() {
    let folder = Folder::new();
    let layout = Layout::new(folder.root()).with_projection(None, "{name}");
    let store = Store::new(StoreSettings {
        layout,
        ..StoreSettings::new(folder.root())
    });
    let (first, second) = (spec("a", &[]), spec("a", &[&spec("b", &[])]));
    let is_taken = |spec| {
        matches!(
            store.claim(spec, EXPLICIT),
            Err(StoreError::PrefixTaken { .. })
        )
    };
    let claim = build(&store, &first, EXPLICIT, "good");
    assert!(is_taken(&second));
    claim.commit().unwrap();
    assert!(is_taken(&second));
    fs::create_dir(folder.path("thesis")).unwrap();
    fs::write(folder.path("thesis/data"), "mine").unwrap();
    let thesis = spec("thesis", &[]);
    assert!(is_taken(&thesis));
    assert_eq!(data(&folder.path("thesis")), "mine");
}

#[test]
fn projections_and_padding_follow_spack() {
    let zlib = spec("zlib", &[]);
    let layout = Layout::new("/opt/s/")
        .with_projection(Some("zlib".parse().unwrap()), "Libs/{name}/{hash}")
        .with_hash_length(7);
    let expected = format!("/opt/s/libs/zlib/{}", zlib.short_hash());
    assert_eq!(layout.prefix(&zlib).unwrap().to_str().unwrap(), expected);
    for (length, root) in [
        (7, "/opt/s"),
        (12, "/opt/s/__spa"),
        (34, "/opt/s/__spack_path_placeholder___"),
        (36, "/opt/s/__spack_path_placeholder__/__"),
    ] {
        assert_eq!(
            layout.clone().padded_to(length).root().to_str().unwrap(),
            root
        );
    }
    for escape in ["../{name}", "/etc/{name}", "", ".spack-db"] {
        Layout::new("/opt/s")
            .with_projection(None, escape)
            .prefix(&zlib)
            .unwrap_err();
    }
}

#[test]
fn permissions_are_set_whatever_the_build_left() {
    let folder = Folder::new();
    let mut settings = StoreSettings::new(folder.root());
    (
        settings.permissions.all.read,
        settings.permissions.all.write,
    ) = (Access::Group, Access::Group);
    settings.permissions.all.group = Some(nix::unistd::getgid().to_string());
    let store = Store::new(settings);
    let claim = build(&store, &spec("a", &[]), EXPLICIT, "");
    let prefix = claim.prefix().to_owned();
    fs::write(prefix.join("program"), "").unwrap();
    fs::set_permissions(prefix.join("program"), PermissionsExt::from_mode(0o707)).unwrap();
    claim.commit().unwrap();
    let mode = |name| prefix.join(name).metadata().unwrap().mode() & 0o7777;
    assert_eq!(
        ["", "data", "program", ".spack/spec.json"].map(mode),
        [0o2770, 0o660, 0o770, 0o660]
    );

    let claim = build(&store, &spec("b", &[]), EXPLICIT, "");
    fs::set_permissions(
        claim.prefix().join("data"),
        PermissionsExt::from_mode(0o4755),
    )
    .unwrap();
    assert!(matches!(
        claim.commit(),
        Err(StoreError::WritablePrivileged(_))
    ));
    assert_eq!(listing(&store), "a*");
}

#[test]
fn a_build_that_was_killed_before_it_marked_its_prefix_leaves_nothing() {
    for created in ["", ".spack"] {
        let (_folder, store) = new_store();
        let claim = build(&store, &spec("zlib", &[]), EXPLICIT, "");
        let prefix = claim.prefix().to_owned();
        die(claim);
        std::fs::remove_dir_all(&prefix).unwrap();
        std::fs::create_dir_all(prefix.join(created)).unwrap();
        assert_eq!(listing(&store), "");
        assert!(!prefix.exists(), "{created}");
    }
}
