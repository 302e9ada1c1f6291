//! A view holds other people's files too, is interrupted, and was made by other tools.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use spkg_host::tree::{Links, Walk, copy_tree};
use spkg_spec::ConcreteSpec;
use spkg_store::view::{LinkType, UpdateOptions, Updated, View, ViewError, ViewUpdate};

use crate::fixture::spec;
use crate::views::{ByName, Site, names};

const LINK_TYPES: [LinkType; 3] = [LinkType::Symlink, LinkType::Hardlink, LinkType::Copy];

impl Site {
    fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path);
        fs::write(path, text).unwrap();
    }

    fn updated(&self, roots: &[&ConcreteSpec]) -> Updated {
        match self.update(roots).unwrap() {
            ViewUpdate::Updated(updated) => updated,
            ViewUpdate::AlreadyCurrent => panic!("nothing was done"),
        }
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.folder.path(name)
    }

    /// Two packages that share `bin`, each with a folder of its own.
    fn pair(&self) -> [ConcreteSpec; 2] {
        ["a", "b"].map(|name| {
            let spec = spec(name, &[]);
            let files = [
                format!("bin/{name}={name}"),
                format!("share/{name}/x/f.py=f"),
            ];
            self.install(&spec, &[&files[0], &files[1]]);
            spec
        })
    }
}

/// What reading each path below `root` gives, without the records of the view and its packages.
fn contents(root: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let entries = Walk::below(root).map(Result::unwrap);
    entries
        .filter(|entry| !entry.relative_to(root).to_str().unwrap().starts_with(".sp"))
        .map(|entry| {
            (
                entry.relative_to(root).into(),
                fs::read_to_string(&entry.path).ok(),
            )
        })
        .collect()
}

#[test]
fn what_a_user_adds_stays_and_never_reaches_the_store() {
    for link_type in LINK_TYPES {
        let mut site = Site::new();
        site.view.link_type = link_type;
        let [a, b] = site.pair();
        site.install(&a, &["bin/a=a", "share/a/x/f.py=f", "share/a/x/y/up->.."]);
        site.updated(&[&a]);
        let store = contents(site.store.root());
        let mine = [
            "bin/mine",
            "share/a/x/mine",
            "share/a/x/y/up/too",
            "own/deep/file",
        ];
        mine.iter().for_each(|file| site.write(file, "mine"));
        assert_eq!(contents(site.store.root()), store);
        let inode = site.path("own").metadata().unwrap().ino();

        site.updated(&[&a, &b]);
        assert_eq!(site.updated(&[&b]).stranded, [Path::new("share/a")]);
        assert_eq!(names(&site.path("bin")), "b mine");
        assert_eq!(names(&site.path("share/a/x")), "mine too");
        assert!(!site.view.remove(site.folder.root(), &site.store).unwrap());
        assert_eq!(names(&site.view.root), ".spkg-view bin own share");
        site.updated(&[&a]);
        assert_eq!(
            [site.read("bin/a"), site.read("own/deep/file")],
            ["a", "mine"]
        );
        assert_eq!(site.path("own").metadata().unwrap().ino(), inode);
    }
}

#[test]
fn what_a_user_puts_in_a_packages_place_wins_until_it_goes() {
    for link_type in LINK_TYPES {
        let mut site = Site::new();
        site.view.link_type = link_type;
        let [a, b] = site.pair();
        site.updated(&[&a]);
        site.write("bin/a", "my own a");
        site.write("bin/b", "my own b");
        fs::create_dir(site.beside("elsewhere")).unwrap();
        symlink(site.beside("elsewhere"), site.path("share/b")).unwrap();
        let shadowing = site.updated(&[&b]).shadowing;
        assert_eq!(shadowing, ["bin/b", "share/b"].map(Path::new));
        assert_eq!(
            [site.read("bin/a"), site.read("bin/b")],
            ["my own a", "my own b"]
        );
        assert_eq!(names(&site.beside("elsewhere")), "");
        assert_eq!(site.update(&[&b]).unwrap(), ViewUpdate::AlreadyCurrent);
        fs::remove_file(site.path("bin/b")).unwrap();
        site.updated(&[&b]);
        assert_eq!(site.read("bin/b"), "b");
    }
}

#[test]
fn a_view_is_swapped_whole_with_its_users_files_unless_it_holds_a_store() {
    let site = Site::new();
    let [a, b] = site.pair();
    let inode = |path: &str| site.path(path).metadata().unwrap().ino();
    let is_swapped = |roots: &[&ConcreteSpec]| {
        let before = inode("bin");
        site.updated(roots);
        inode("bin") != before
    };
    site.updated(&[&a]);
    assert!(is_swapped(&[&a, &b]));
    site.write("share/a/x/__pycache__/f.cpython-312.pyc", "compiled");
    let mine = ["bin/mine", "own/deep/file"];
    mine.iter().for_each(|file| site.write(file, "mine"));
    let inodes = mine.map(inode);
    assert!(is_swapped(&[&b]));
    assert_eq!(mine.map(inode), inodes);
    assert_eq!(
        [names(&site.path("share")), names(&site.path("bin"))],
        ["b", "b mine"]
    );
    site.write("own/.spack-db/index.json", "");
    assert!(!is_swapped(&[&a]));
    assert_eq!(names(&site.path("bin")), "a mine");
}

/// Whatever came before, and whichever way it is updated, a view ends as a new one would be.
#[test]
fn every_change_gives_what_a_new_view_would_have() {
    let files: [&[&str]; 4] = [
        &["share/x=file", "bin/p=0"],
        &["share/x/deep/f=1", "bin/p=1"],
        &["share/y/f=2", "lib/z/f=2"],
        &["share/y/g=3", "lib/z->../share"],
    ];
    let states: [&[usize]; 6] = [&[], &[0], &[1], &[2], &[3], &[1, 2]];
    let mut site = Site::new();
    let specs = ["p", "q", "r", "s"].map(|name| spec(name, &[]));
    for (spec, files) in specs.iter().zip(files) {
        site.install(spec, files);
    }
    let roots = |state: &[usize]| state.iter().map(|&at| &specs[at]).collect::<Vec<_>>();
    let kinds = [
        (LinkType::Symlink, false, false),
        (LinkType::Symlink, false, true),
        (LinkType::Symlink, true, true),
        (LinkType::Copy, false, false),
        (LinkType::Hardlink, false, true),
    ];
    for (kind, (link_type, link_dirs, is_shared)) in kinds.into_iter().enumerate() {
        let mut make = |name: String, state: &[usize]| {
            site.view = View {
                link_type,
                link_dirs,
                ..View::new(site.beside(&name))
            };
            site.update(&roots(state)).unwrap();
            site.view.root.clone()
        };
        let new = states.map(|state| make(format!("{kind} {state:?}"), state));
        let used = make(kind.to_string(), &[]);
        if is_shared {
            fs::write(used.join(".spare"), "mine").unwrap();
        }
        // This goes from each state to each other, in both directions.
        let pairs = (0..states.len()).flat_map(|a| (0..a).flat_map(move |b| [a, b]).chain([a]));
        for state in pairs {
            make(kind.to_string(), states[state]);
            for (path, text) in contents(&new[state]) {
                assert_eq!(
                    fs::read_to_string(used.join(&path)).ok(),
                    text,
                    "{kind} {path:?}"
                );
            }
            for path in contents(&used).keys() {
                assert!(new[state].join(path).exists(), "{kind} {state} {path:?}");
            }
        }
    }
    let prefix = site.store.installs().unwrap().prefix(&specs[3]).unwrap();
    assert_eq!(names(&prefix.join("share/y")), "g");
}

#[test]
fn an_interrupted_swap_is_finished_and_loses_nothing() {
    let site = Site::new();
    let [a, b] = site.pair();
    let old = site.beside(".view.spkg-old");
    site.updated(&[&a]);
    // Between the two renames of a file system that cannot exchange folders.
    fs::rename(&site.view.root, &old).unwrap();
    site.update(&[&a]).unwrap();
    assert_eq!(site.read("bin/a"), "a");

    // After the swap, with files that reached the old view at the last moment.
    site.write("bin/late", "mine");
    site.write("bin/b", "mine too");
    fs::rename(&site.view.root, site.beside("held")).unwrap();
    site.updated(&[&b]);
    fs::rename(site.beside("held"), &old).unwrap();
    site.update(&[&b]).unwrap();
    assert_eq!(names(&site.path("bin")), "b b.kept late");
    assert_eq!(names(site.folder.root()), ".view.spkg-lock store view");
}

#[test]
fn an_unfinished_or_damaged_view_is_not_current() {
    let site = Site::new();
    let [a, _] = site.pair();
    site.updated(&[&a]);
    let marker = site.read(".spack-view");
    site.write(
        ".spack-view",
        &marker.replace("\"unfinished\":false", "\"unfinished\":true"),
    );
    fs::remove_file(site.path("bin/a")).unwrap();
    site.updated(&[&a]);
    assert_eq!(site.read("bin/a"), "a");

    fs::remove_file(site.path("bin/a")).unwrap();
    site.write(".spkg-view", "damaged");
    let options = UpdateOptions {
        check_files: true,
        ..UpdateOptions::new(site.folder.root())
    };
    let check = || {
        site.view
            .update(std::slice::from_ref(&a), &site.store, &ByName, options)
            .unwrap()
    };
    assert_ne!(check(), ViewUpdate::AlreadyCurrent);
    assert_eq!(check(), ViewUpdate::AlreadyCurrent);
    assert_eq!(site.read("bin/a"), "a");
}

#[test]
fn a_root_belongs_to_one_environment_and_a_copy_to_none() {
    let mut site = Site::new();
    site.view.link_type = LinkType::Copy;
    let [a, b] = site.pair();
    site.updated(&[&a]);
    let other = UpdateOptions::new(site.store.root());
    let update =
        |view: &View, options| view.update(std::slice::from_ref(&b), &site.store, &ByName, options);
    assert!(matches!(
        update(&site.view, other),
        Err(ViewError::Taken { .. })
    ));
    assert!(!site.view.remove(other.environment, &site.store).unwrap());
    assert_eq!(names(&site.path("bin")), "a");

    let copy = View {
        root: site.beside("copy"),
        ..site.view.clone()
    };
    copy_tree(&site.view.root, &copy.root, Links::Verbatim).unwrap();
    update(&copy, other).unwrap();
    assert_eq!(names(&copy.root.join("bin")), "b");
}

/// Makes a view of `spec` as Spack and spkg 0.1 did, with no inventory.
fn view_without_inventory(site: &mut Site, spec: &ConcreteSpec, is_spacks: bool) {
    site.view.link_dirs = true;
    site.updated(&[spec]);
    site.view.link_dirs = false;
    fs::remove_file(site.path(".spkg-view")).unwrap();
    let mut marker: serde_json::Value = serde_json::from_str(&site.read(".spack-view")).unwrap();
    let is_old = |key: &str| ["version", "root", "linking", "placements"].contains(&key);
    marker.as_object_mut().unwrap().retain(|key, _| is_old(key));
    let text = if is_spacks {
        "a".repeat(32)
    } else {
        marker.to_string()
    };
    site.write(".spack-view", &text);
}

#[test]
fn older_views_are_adopted_with_the_files_that_users_added() {
    for link_type in LINK_TYPES {
        for (is_spacks, is_uninstalled) in
            [(false, false), (false, true), (true, false), (true, true)]
        {
            let mut site = Site::new();
            site.view.link_type = link_type;
            let [a, b] = site.pair();
            view_without_inventory(&mut site, &a, is_spacks);
            let set_time = |file: &str, time| {
                fs::File::open(site.path(file))
                    .unwrap()
                    .set_modified(time)
                    .unwrap();
            };
            site.write("bin/copied-with-its-time", "mine");
            set_time("bin/copied-with-its-time", SystemTime::UNIX_EPOCH);
            site.write("data", "mine");
            set_time("data", SystemTime::now() + Duration::from_secs(60));
            let prefix = site.store.installs().unwrap().prefix(&a).unwrap();
            symlink(prefix.join("bin/a"), site.path("bin/alias")).unwrap();
            if is_uninstalled {
                site.store.uninstall(&[a], false, |_| {}).unwrap();
            }
            site.updated(&[&b]);
            let case = format!("{link_type:?} {is_spacks} {is_uninstalled}");
            assert_eq!(
                names(&site.path("bin")),
                "alias b copied-with-its-time",
                "{case}"
            );
            assert_eq!(names(&site.path("share")), "b", "{case}");
            assert_eq!(names(&site.path(".spack")), "b", "{case}");
            assert_eq!(site.read("data"), "mine", "{case}");
        }
    }
}

#[test]
fn the_linked_folders_of_an_older_view_become_real() {
    let mut site = Site::new();
    let [a, _] = site.pair();
    view_without_inventory(&mut site, &a, false);
    assert!(site.path("share/a").is_symlink());
    site.write("bin/mine", "mine");
    site.updated(&[&a]);
    assert!(!site.path("share/a").is_symlink());
    assert_eq!(
        [site.read("share/a/x/f.py"), site.read("bin/mine")],
        ["f", "mine"]
    );
}
