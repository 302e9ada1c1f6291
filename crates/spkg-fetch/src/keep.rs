//! Keeping a download as one file of a mirror or of the source cache.

use std::io::{self, Write};
use std::path::Path;

use spkg_host::{AtomicFile, FileMode, create_shared_folder};

use crate::stage::Download;

/// Writes a download, or an archive of a checkout, as `file`, whole or not at all.
pub(crate) fn store(download: &Download, file: &Path) -> io::Result<()> {
    if let Some(folder) = file.parent() {
        create_shared_folder(folder)?;
        spkg_host::sweep(folder);
    }
    let mut partial = AtomicFile::with_mode(file, FileMode::New)?;
    match download {
        Download::File { path, .. } => {
            io::copy(fs_err::File::open(path)?.file_mut(), partial.file())?;
        }
        Download::Checkout { path, name } => {
            let compressed =
                flate2::write::GzEncoder::new(partial.file(), flate2::Compression::fast());
            let mut archive = tar::Builder::new(compressed);
            archive.follow_symlinks(false);
            archive.mode(tar::HeaderMode::Deterministic);
            archive.append_dir_all(name, path)?;
            archive.into_inner()?.finish()?.flush()?;
        }
    }
    partial.rename()
}
