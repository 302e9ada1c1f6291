//! Unpacking of archives, with nothing written outside the destination.

mod lzw;
mod tar_archive;
mod tree;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

pub use tree::{Modes, TreeWriter, time_of};

use crate::Error;

/// Extensions of one compressed file, as opposed to an archive of files.
const SINGLE_FILE_EXTENSIONS: [&str; 4] = ["gz", "bz2", "xz", "Z"];

/// Unpacks `archive` so that `destination`, which must not exist, is its source folder.
///
/// An archive with one top folder yields that folder, whose name is returned; any other yields all
/// that it holds. The content tells the format. The extension only tells a compressed file, which
/// is left whole, from a compressed archive.
pub fn unpack_source(
    archive: &Path,
    extension: Option<&str>,
    destination: &Path,
) -> Result<Option<OsString>, Error> {
    unpack_aside(archive, extension, destination).map_err(|source| {
        let archive = archive.to_owned();
        match source.downcast::<UnknownFormat>() {
            Ok(_) => Error::NotAnArchive(archive),
            Err(source) => Error::Unpack { archive, source },
        }
    })
}

#[derive(Debug, thiserror::Error)]
#[error("it is not a tar or zip archive")]
struct UnknownFormat;

fn unpack_aside(
    archive: &Path,
    extension: Option<&str>,
    destination: &Path,
) -> io::Result<Option<OsString>> {
    let scratch = tempfile::tempdir_in(destination.parent().unwrap_or(destination))?;
    let content = scratch.path().join("content");
    fs_err::create_dir(&content)?;
    let mut tree = TreeWriter::new(&content, Modes::Private)?;
    unpack_into(archive, extension, &mut tree)?;
    tree.finish()?;
    let top = sole_folder(&content)?;
    fs_err::rename(
        top.as_ref()
            .map_or(content.clone(), |name| content.join(name)),
        destination,
    )?;
    Ok(top)
}

/// Hidden files beside the top folder, such as macOS leaves, do not count.
fn sole_folder(folder: &Path) -> io::Result<Option<OsString>> {
    let mut visible = fs_err::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    visible.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(match &visible[..] {
        [entry] if entry.file_type()?.is_dir() => Some(entry.file_name()),
        _ => None,
    })
}

fn unpack_into(archive: &Path, extension: Option<&str>, tree: &mut TreeWriter) -> io::Result<()> {
    let mut file = BufReader::with_capacity(1 << 16, fs_err::File::open(archive)?);
    if file.fill_buf()?.starts_with(b"PK\x03\x04") {
        return unpack_zip(file, tree);
    }
    let mut content = decompress(file)?;
    if let Some(extension) =
        extension.filter(|extension| SINGLE_FILE_EXTENSIONS.contains(extension))
    {
        let name = archive.file_name().unwrap_or_default().to_string_lossy();
        let stem = name
            .rsplit_once(&format!(".{extension}"))
            .map_or(&*name, |(stem, _)| stem);
        return tree.file(Path::new(stem), 0o666, None, &mut content);
    }
    let mut start = Vec::new();
    content
        .by_ref()
        .take(tar_archive::BLOCK as u64)
        .read_to_end(&mut start)?;
    if tar_archive::is_header(&start) {
        let whole = Cursor::new(start).chain(content);
        tar_archive::unpack(&mut BufReader::with_capacity(1 << 16, whole), tree)
    } else if matches!(extension, Some("zip" | "whl")) {
        // A zip archive may follow other data, such as a script that unpacks it.
        unpack_zip(BufReader::new(fs_err::File::open(archive)?), tree)
    } else {
        Err(io::Error::other(UnknownFormat))
    }
}

/// The content of a gzip, bzip2, xz or `compress` stream, or of any other as it is.
pub fn decompress<'a>(mut input: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match input.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        [0x1f, 0x9d, ..] => Box::new(lzw::Decoder::new(input)?),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(input))
        }
        _ => Box::new(input),
    })
}

fn unpack_zip(file: BufReader<fs_err::File>, tree: &mut TreeWriter) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(file)?;
    for index in 0..archive.len() {
        let mut member = archive.by_index(index)?;
        // Some Windows programs separate folders with backslashes.
        let raw_name = member
            .name_raw()
            .iter()
            .map(|&byte| if byte == b'\\' { b'/' } else { byte });
        let name = PathBuf::from(OsString::from_vec(raw_name.collect()));
        let modified = member
            .last_modified()
            .map(seconds_since_1970)
            .and_then(time_of);
        if member.is_dir() {
            tree.folder(&name, member.unix_mode().unwrap_or(0o777) | 0o111, modified)?;
        } else if member.is_symlink() {
            let mut target = Vec::new();
            member.take(4096).read_to_end(&mut target)?;
            tree.symlink(&name, Path::new(&OsString::from_vec(target)))?;
        } else {
            tree.file(
                &name,
                member.unix_mode().unwrap_or(0o666),
                modified,
                &mut member,
            )?;
        }
    }
    Ok(())
}

/// Zip times have no zone; builds only need their order.
fn seconds_since_1970(time: zip::DateTime) -> u64 {
    // Counting years from March puts the leap day last.
    let (year, month) = match (u64::from(time.year()), u64::from(time.month())) {
        (year, month @ ..=2) => (year - 1, month + 9),
        (year, month) => (year, month - 3),
    };
    let leap_days = year / 4 - year / 100 + year / 400;
    let days = year * 365 + leap_days + (153 * month + 2) / 5 + u64::from(time.day()) - 719_469;
    ((days * 24 + u64::from(time.hour())) * 60 + u64::from(time.minute())) * 60
        + u64::from(time.second())
}
