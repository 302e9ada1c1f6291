use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use spkg_host::{AtomicFile, Dirs, write_atomic};

#[test]
fn relative_xdg_paths_are_ignored() {
    let dirs = Dirs::new("/home/u".into(), |name| match name {
        "XDG_CACHE_HOME" => Some("/scratch".into()),
        "XDG_DATA_HOME" => Some("data".into()),
        _ => None,
    });
    assert_eq!(dirs.cache, Path::new("/scratch/spkg"));
    assert_eq!(dirs.data, Path::new("/home/u/.local/share/spkg"));
    assert_eq!(dirs.config, Path::new("/home/u/.config/spkg"));
}

#[test]
fn a_new_file_gets_the_mode_of_any_other() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("plain"), "").unwrap();
    write_atomic(dir.path().join("a/b/new"), "text").unwrap();
    let mode = |name| fs::metadata(dir.path().join(name)).unwrap().permissions();
    assert_eq!(mode("a/b/new"), mode("plain"));
}

#[test]
fn replacing_keeps_the_mode_and_the_link() {
    let dir = tempfile::tempdir().unwrap();
    let (real, link) = (dir.path().join("real"), dir.path().join("link"));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o660)).unwrap();
    symlink("real", &link).unwrap();
    write_atomic(&link, "new").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&real).unwrap(), "new");
    assert_eq!(
        fs::metadata(&real).unwrap().permissions().mode() & 0o777,
        0o660
    );
}

#[test]
fn an_abandoned_write_leaves_only_the_old_file() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("file");
    fs::write(&path, "old").unwrap();
    AtomicFile::create(&path)
        .unwrap()
        .write_all(b"half")
        .unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
}

#[test]
fn an_error_names_the_file() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("file"), "").unwrap();
    let error = write_atomic(dir.path().join("file/below"), "").unwrap_err();
    assert!(error.to_string().contains("file/below"), "{error}");
}
