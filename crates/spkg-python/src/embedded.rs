//! Folders that are compiled into the executable, and their copies on disk, which Python reads.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use include_dir::{Dir, File};

/// Gives a copy of `folder` inside `parent`, and writes what is missing or damaged.
///
/// The copy is named by its content and appears by one rename, so executables of several versions
/// can share `parent`, at the same time too.
pub fn unpack(folder: &Dir, parent: &Path) -> io::Result<PathBuf> {
    let mut files = Vec::new();
    collect(folder, &mut files);

    let mut hasher = DefaultHasher::new();
    for file in &files {
        (file.path(), file.contents()).hash(&mut hasher);
    }
    let copy = parent.join(format!("{:016x}", hasher.finish()));
    unpack_as(folder, &copy).map(|()| copy)
}

/// As [`unpack`], for a caller that has itself named `copy` by the content of `folder`.
pub fn unpack_as(folder: &Dir, copy: &Path) -> io::Result<()> {
    let mut files = Vec::new();
    collect(folder, &mut files);
    if copy.is_dir() {
        for file in files {
            repair(&copy.join(file.path()), file.contents())?;
        }
        return Ok(());
    }

    let parent = copy.parent().unwrap_or(copy);
    spkg_host::create_shared_folder(parent)?;
    spkg_host::sweep(parent);
    let aside = spkg_host::scratch_in(parent)?;
    spkg_host::share_with_group(aside.path())?;
    let content = aside.path().join("content");
    for file in files {
        let path = content.join(file.path());
        spkg_host::create_shared_folder(path.parent().unwrap_or(&content))?;
        fs_err::write(&path, file.contents())?;
        spkg_host::share_with_group(&path)?;
    }
    match fs_err::rename(content, copy) {
        // Unless another process was quicker.
        Err(error) if !copy.is_dir() => Err(error),
        _ => Ok(()),
    }
}

/// A crash can leave a file empty, and a cleaner of old files can take it away.
fn repair(path: &Path, content: &[u8]) -> io::Result<()> {
    match std::fs::read(path) {
        Ok(found) if found == content => Ok(()),
        _ => spkg_host::write_cache(path, content),
    }
}

fn collect<'a>(folder: &Dir<'a>, files: &mut Vec<&'a File<'a>>) {
    files.extend(folder.files());
    for inner in folder.dirs() {
        if !inner.path().ends_with("__pycache__") {
            collect(inner, files);
        }
    }
}

#[cfg(test)]
mod tests {
    use include_dir::DirEntry;

    use super::*;

    const FIRST: Dir = Dir::new("", &[DirEntry::File(File::new("a/b.py", b"1"))]);
    const SECOND: Dir = Dir::new("", &[DirEntry::File(File::new("a/b.py", b"2"))]);

    #[test]
    fn each_content_has_one_copy() {
        let parent = tempfile::tempdir().unwrap();
        let copies = [FIRST, SECOND, FIRST].map(|folder| unpack(&folder, parent.path()).unwrap());

        let read = |copy: &PathBuf| fs_err::read_to_string(copy.join("a/b.py")).unwrap();
        assert_eq!(copies.each_ref().map(read), ["1", "2", "1"]);
        assert_eq!(fs_err::read_dir(parent.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_damaged_copy_is_repaired() {
        let parent = tempfile::tempdir().unwrap();
        let file = unpack(&FIRST, parent.path()).unwrap().join("a/b.py");
        for damage in [|file| fs_err::write(file, "\0"), fs_err::remove_file] {
            damage(file.clone()).unwrap();
            unpack(&FIRST, parent.path()).unwrap();
            assert_eq!(fs_err::read(&file).unwrap(), b"1");
        }
    }
}
