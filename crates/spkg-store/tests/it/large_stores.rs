//! A large store is read through a derived table, which must never change an answer.

use std::fs;
use std::path::PathBuf;

use spkg_spec::{ConcreteSpec, Spec};
use spkg_store::{Layout, Store, StoreError, StoreSettings};
use spkg_test::Folder;

use crate::fixture::*;

const EXTERNALS: usize = 1500;

/// A store of many externals, and of `hdf5` with `zlib`.
fn large_store() -> (Folder, Store, ConcreteSpec) {
    let (folder, store) = new_store();
    let one = |number| {
        let name = format!("p{}", number % (EXTERNALS / 3));
        (external(&name, &folder.path(format!("e{number}"))), false)
    };
    store
        .register(&Vec::from_iter((0..EXTERNALS).map(one)))
        .unwrap();
    let zlib = spec("zlib", &[]);
    let hdf5 = spec("hdf5", &[&zlib]);
    install(&store, &zlib, false);
    install(&store, &hdf5, true);
    (folder, store, hdf5)
}

fn table(store: &Store) -> PathBuf {
    store.root().join(".spack-db/spkg-lookup")
}

/// Changes the database's text, and leaves the file's stamp as it was.
fn replace_unnoticed(store: &Store, old: &str, new: &str) {
    let index = index_path(store);
    let written = index.metadata().unwrap().modified().unwrap();
    let text = fs::read_to_string(&index).unwrap();
    fs::write(&index, text.replacen(old, new, 1)).unwrap();
    let file = fs::File::options().write(true).open(&index).unwrap();
    file.set_modified(written).unwrap();
}

fn spoil_p9(store: &Store) {
    replace_unnoticed(store, r#""name":"p9""#, r#""name":?p9""#);
}

/// What a new process learns through each kind of question.
fn answers(settings: &StoreSettings, hdf5: &ConcreteSpec) -> Vec<String> {
    let installs = || Store::new(settings.clone()).installs().unwrap();
    let matching = |text: &str| {
        let query: Spec = text.parse().unwrap();
        let found = installs().matching(&query, &|_, _| false, &|_| Vec::new());
        format!("{:?}", found.unwrap())
    };
    let hash = hdf5.dag_hash();
    vec![
        matching("hdf5"),
        matching("p7"),
        matching("absent"),
        matching(&format!("/{hash:.7}")),
        matching(&format!("/{hash:.1}")),
        format!("{:?}", installs().get(hash).unwrap()),
        format!("{:?}", installs().get(&hash[..7]).unwrap()),
        format!("{:?}", installs().names().unwrap()),
        format!("{:?}", installs().all().unwrap()),
    ]
}

#[test]
fn a_missing_or_damaged_table_changes_no_answer() {
    let (_folder, store, hdf5) = large_store();
    let (sound, with_table) = (
        fs::read(table(&store)).unwrap(),
        answers(store.settings(), &hdf5),
    );
    assert!(with_table[0].contains(hdf5.dag_hash()));

    let half = sound.len() / 2;
    let flipped = sound.iter().enumerate();
    let flipped = flipped.map(|(at, byte)| byte ^ u8::from(at > half / 8 && at % 500 == 0));
    for damaged in [sound[..half].to_vec(), flipped.collect()] {
        fs::write(table(&store), damaged).unwrap();
        assert!(answers(store.settings(), &hdf5) == with_table);
    }
    fs::remove_file(table(&store)).unwrap();
    assert!(answers(store.settings(), &hdf5) == with_table);
    assert!(!table(&store).exists(), "reading changes no store");
}

#[test]
fn other_records_are_not_parsed_to_read_or_to_record_one() {
    let (_folder, store, hdf5) = large_store();
    spoil_p9(&store);

    install(&open(store.root()), &spec("netcdf", &[&hdf5]), true);
    let installs = open(store.root()).installs().unwrap();
    assert_eq!(installs.named("netcdf").unwrap().len(), 1);
    assert!(installs.named("p9").is_err());
}

#[test]
fn what_spack_writes_is_seen_at_once_and_gets_a_table_in_the_cache() {
    let (folder, store, hdf5) = large_store();
    let mut all = records(&store);
    all[hdf5.dag_hash()]["explicit"] = false.into();
    let database = serde_json::json!({"database": {"version": "8", "installs": all}});
    let aside = folder.path("index.json");
    fs::write(&aside, serde_json::to_string_pretty(&database).unwrap()).unwrap();
    fs::rename(aside, index_path(&store)).unwrap();

    let settings = StoreSettings {
        cache: Some(folder.path("cache")),
        ..store.settings().clone()
    };
    let without_table = answers(store.settings(), &hdf5);
    assert!(without_table[0].contains("explicit: false"));
    assert!(answers(&settings, &hdf5) == without_table);
    assert_eq!(fs::read_dir(folder.path("cache")).unwrap().count(), 1);

    Store::new(settings)
        .mark(std::slice::from_ref(&hdf5), true)
        .unwrap();
    all[hdf5.dag_hash()]["explicit"] = true.into();
    assert!(records(&store) == all);
}

#[test]
fn a_table_that_was_amended_many_times_answers_as_the_database_does() {
    let (folder, store, hdf5) = large_store();
    // These split pages, and share one key among several.
    for batch in 0..4 {
        let one = |number| {
            (
                external("p7", &folder.path(format!("{batch}/{number}"))),
                true,
            )
        };
        store.register(&Vec::from_iter((0..500).map(one))).unwrap();
    }
    for number in 0..11 {
        install(&store, &spec(&format!("user{number}"), &[&hdf5]), false);
    }
    store.mark(std::slice::from_ref(&hdf5), false).unwrap();
    assert_eq!(records(&store)[hdf5.dag_hash()]["ref_count"], 11);
    assert_eq!(records(&store)[hdf5.dag_hash()]["explicit"], false);

    let with_table = answers(store.settings(), &hdf5);
    // Only a current table lets a command read a database that is spoiled elsewhere.
    spoil_p9(&store);
    let installs = open(store.root()).installs().unwrap();
    assert_eq!(installs.named("user10").unwrap().len(), 1);
    replace_unnoticed(&store, r#""name":?p9""#, r#""name":"p9""#);
    fs::remove_file(table(&store)).unwrap();
    assert!(answers(store.settings(), &hdf5) == with_table);
}

#[test]
fn facts_that_outgrow_their_room_are_still_recorded() {
    let (_folder, store, hdf5) = large_store();
    let tool = spec("tool", &[]);
    install(&store, &spec("built", &[&tool]), true);
    assert_eq!(records(&store)[tool.dag_hash()]["installed"], false);
    let layout = Layout::new(store.root()).with_projection(None, "much/further/{hash}/down/{hash}");
    let moved = Store::new(StoreSettings {
        layout,
        ..store.settings().clone()
    });
    let prefix = install(&moved, &tool, true);
    assert_eq!(
        records(&store)[tool.dag_hash()]["path"],
        *prefix.to_string_lossy()
    );
    assert_eq!(records(&store)[hdf5.dag_hash()]["explicit"], true);
}

#[test]
fn no_prefix_may_lie_at_above_or_below_a_recorded_one() {
    let (_folder, store, _) = large_store();
    let projecting = |format| {
        Store::new(StoreSettings {
            layout: Layout::new(store.root()).with_projection(None, format),
            ..store.settings().clone()
        })
    };
    // Only the database knows of this one.
    fs::remove_dir_all(install(&projecting("a/b"), &spec("first", &[]), true)).unwrap();
    for format in ["a", "a/b", "a/b/c"] {
        let claimed = projecting(format).claim(&spec("second", &[]), EXPLICIT);
        assert!(
            matches!(claimed, Err(StoreError::PrefixTaken { .. })),
            "{format}"
        );
    }
    install(&projecting("a/bc"), &spec("second", &[]), true);
}

#[test]
fn threads_that_finish_together_are_all_recorded_even_without_locks() {
    let (_folder, store, hdf5) = large_store();
    let unlocked = Store::new(StoreSettings {
        locks: false,
        ..store.settings().clone()
    });
    let users = Vec::from_iter((0..12).map(|number| spec(&format!("user{number}"), &[&hdf5])));
    let claims = Vec::from_iter(
        users
            .iter()
            .map(|it| build(&unlocked, it, EXPLICIT, "good")),
    );
    std::thread::scope(|scope| {
        for claim in claims {
            scope.spawn(|| claim.commit().unwrap());
        }
    });
    let all = records(&store);
    assert!(
        users
            .iter()
            .all(|it| all[it.dag_hash()]["installed"] == true)
    );
    assert_eq!(all[hdf5.dag_hash()]["ref_count"], users.len());
}
