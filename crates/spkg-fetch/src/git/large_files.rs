//! Files that Git LFS keeps outside the repository. A commit holds only a pointer to each, which
//! names its SHA-256 sum, so their content can be verified without the `git-lfs` program.

use std::io;
use std::path::{Path, PathBuf};

use spkg_host::tree::Walk;

use super::Repository;
use crate::{Algorithm, Error, Event};

const OBJECTS: &str = "lfs/objects";
/// The format allows no larger pointer.
const LARGEST_POINTER: u64 = 1024;

impl Repository<'_> {
    /// Copies the large files of another git folder, each to the place that its content gives it.
    pub(super) fn import_large_files(&self, other: &Path) -> Result<(), Error> {
        for entry in Walk::below(&other.join(OBJECTS)) {
            let entry = entry?;
            if entry.kind.is_file() {
                let sum = Algorithm::Sha256.sum(fs_err::File::open(&entry.path)?)?;
                let place = self.large_file(&sum);
                fs_err::create_dir_all(place.parent().unwrap_or(&place))?;
                fs_err::copy(&entry.path, place)?;
            }
        }
        Ok(())
    }

    /// Replaces the pointers that a checkout without `git-lfs` leaves, and tells of any that stay.
    pub(super) fn fill_pointers(&self) -> Result<(), Error> {
        let attributes = self.folder.join(".gitattributes");
        let is_declared = attributes.is_file()
            && fs_err::read_to_string(attributes).is_ok_and(|it| it.contains("filter=lfs"));
        if !is_declared && !self.folder.join(".git").join(OBJECTS).exists() {
            return Ok(());
        }
        let mut unfilled = Vec::new();
        let names = self.run(&["ls-files", "-z", "--", ":(attr:filter=lfs)"])?;
        for name in names.split_terminator('\0') {
            let file = self.folder.join(name);
            match sum_in_pointer(&file).map(|sum| self.large_file(&sum)) {
                Some(content) if content.is_file() => {
                    let mut content = fs_err::File::open(content)?;
                    io::copy(&mut content, &mut fs_err::File::create(file)?)?;
                }
                Some(_) => unfilled.push(name),
                None => {}
            }
        }
        if let Some(first) = unfilled.first() {
            self.observer.event(Event::Notice(format!(
                "Git LFS is not set up, so files such as `{first}` are only pointers to their content"
            )));
        }
        Ok(())
    }

    /// `sum` has 64 hexadecimal digits.
    fn large_file(&self, sum: &str) -> PathBuf {
        let parts = [".git", OBJECTS, &sum[..2], &sum[2..4], sum];
        self.folder.join(PathBuf::from_iter(parts))
    }
}

fn sum_in_pointer(file: &Path) -> Option<String> {
    let found = file.symlink_metadata().ok()?;
    let is_small = found.is_file() && found.len() <= LARGEST_POINTER;
    let text = is_small.then(|| fs_err::read_to_string(file).ok())??;
    let mut lines = text.strip_prefix("version ")?.lines();
    let sum = lines.find_map(|line| line.strip_prefix("oid sha256:"))?;
    (sum.len() == 64 && super::is_hexadecimal(sum)).then(|| sum.to_owned())
}
