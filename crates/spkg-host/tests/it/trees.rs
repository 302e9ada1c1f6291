//! Removing, walking and copying trees, and the modes of replaced files.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use spkg_host::tree::{Links, Walk, copy_tree};
use spkg_host::{AtomicFile, Confirmed, FileMode, Owned};

fn write(root: &Path, files: &[&str]) {
    for file in files {
        fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        fs::write(root.join(file), file).unwrap();
    }
}

fn listing(root: &Path) -> Vec<String> {
    let entries = Walk::below(root).map(Result::unwrap);
    entries
        .map(|entry| entry.relative_to(root).display().to_string())
        .collect()
}

#[test]
fn removal_takes_read_only_folders_and_follows_no_link() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let owned = Owned::create(root.join("ours")).unwrap();
    write(root, &["ours/closed/deep/file", "theirs/file"]);
    symlink(root.join("theirs"), root.join("ours/link")).unwrap();
    fs::set_permissions(root.join("ours/closed/deep"), Permissions::from_mode(0o500)).unwrap();
    fs::set_permissions(root.join("ours/closed"), Permissions::from_mode(0o000)).unwrap();
    for outside in ["link/file", "../theirs", "/", "", "."] {
        assert!(owned.part(outside).is_err(), "{outside}");
    }
    owned.remove().unwrap();
    owned.remove().unwrap();

    symlink("theirs", root.join("link")).unwrap();
    let link = Owned::named_by_user(root.join("link/"), Confirmed::ByOption);
    assert!(link.empty_except(&[]).is_err());
    link.remove().unwrap();
    assert_eq!(listing(root), ["theirs", "theirs/file"]);
}

#[test]
fn a_folder_without_proof_is_not_owned() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    write(root, &["plain/file", "marked/.mark", "marked/file"]);
    symlink("marked", root.join("link")).unwrap();
    assert!(Owned::create(root.join("plain")).is_err());
    assert!(Owned::reserved(root.join("plain")).is_err());
    assert!(Owned::reserved(root.join(".spkg-new/..")).is_err());
    for name in ["plain", "link", "link/", "missing"] {
        assert_eq!(Owned::marked(&root.join(name), ".mark").unwrap(), None);
    }
    let marked = Owned::marked(&root.join("marked"), ".mark").unwrap();
    marked.unwrap().empty_except(&[".mark"]).unwrap();
    assert_eq!(listing(&root.join("marked")), [".mark"]);
}

#[test]
#[ignore = "needs root"]
fn removal_stops_at_a_mount() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let owned = Owned::create(root.join("ours")).unwrap();
    let mounted = Owned::create(root.join("ours/mounted")).unwrap();
    write(root, &["theirs/file"]);
    let mut mount = Command::new("mount");
    mount.arg("--bind").arg(root.join("theirs"));
    assert!(mount.arg(mounted.path()).status().unwrap().success());
    let outcome = owned.remove();
    Command::new("umount").arg(mounted.path()).status().unwrap();
    assert!(outcome.unwrap_err().to_string().contains("is mounted"));
    assert!(root.join("theirs/file").exists());
}

#[test]
fn a_walk_gives_files_before_folders() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), &["a/2", "a/1", "z", "b/1"]);
    symlink("a", folder.path().join("c")).unwrap();
    assert_eq!(
        listing(folder.path()),
        ["c", "z", "a", "a/1", "a/2", "b", "b/1"]
    );
    assert!(listing(&folder.path().join("missing")).is_empty());
    assert!(Walk::of(&folder.path().join("missing")).any(|entry| entry.is_err()));
}

#[test]
fn a_copy_keeps_what_is_there_and_may_lie_inside_its_source() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    write(root, &["a", "d/b", "to/x/a", "to/elsewhere/c"]);
    symlink("a", root.join("link")).unwrap();
    symlink("../elsewhere", root.join("to/x/d")).unwrap();
    copy_tree(root, &root.join("to/x"), Links::Verbatim).unwrap();
    assert_eq!(listing(&root.join("to/x")), ["a", "d", "link"]);
    assert_eq!(listing(&root.join("to/elsewhere")), ["c"]);
    assert_eq!(
        fs::read_to_string(root.join("to/x/link")).unwrap(),
        "to/x/a"
    );
    copy_tree(root, &root.join("to/y"), Links::Resolved).unwrap();
    assert!(root.join("to/y/link").symlink_metadata().unwrap().is_file());
}

#[test]
fn a_replaced_file_has_the_mode_that_was_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    fs::set_permissions(folder.path(), Permissions::from_mode(0o770)).unwrap();
    fs::write(folder.path().join("aside"), "left by a killed writer").unwrap();
    for (mode, bits) in [
        (FileMode::Exactly(0o600), 0o600),
        (FileMode::LikeFolder, 0o660),
        (FileMode::Kept, 0o660),
    ] {
        let mut file = AtomicFile::under_lock(&path, mode, "aside").unwrap();
        file.write_all(b"text").unwrap();
        file.commit().unwrap();
        assert_eq!(path.metadata().unwrap().mode() & 0o777, bits);
        assert_eq!(listing(folder.path()), ["file"]);
    }
}
