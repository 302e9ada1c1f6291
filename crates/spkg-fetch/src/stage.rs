//! Turning verified downloads into a patched source folder.

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};

use spkg_host::tree::Walk;

use crate::address::archive_extension;
use crate::unpack::{Modes, TreeWriter, unpack_source};
use crate::{
    Error, Event, Observer, Patch, PatchLocation, Resource, Sources, UrlSource, apply_patch,
    checksum,
};

/// The name of the source folder in a stage. Recipes rely on it.
pub const SOURCE_FOLDER: &str = "spack-src";

/// One verified source, in the stage.
#[derive(Debug)]
pub(crate) enum Download {
    File { path: PathBuf, source: UrlSource },
    Checkout { path: PathBuf, name: String },
}

/// The verified downloads of one package, in its stage.
#[derive(Debug)]
pub struct Fetched {
    pub(crate) sources: Sources,
    pub(crate) stage: PathBuf,
    pub(crate) main: Option<Download>,
    pub(crate) resources: Vec<Download>,
    pub(crate) patches: Vec<Option<Download>>,
}

impl Fetched {
    /// The downloaded file of the main source. If that is not an archive, this is where
    /// [`unpack`](Self::unpack) puts it.
    pub fn archive_file(&self) -> Option<PathBuf> {
        match self.main.as_ref()? {
            Download::File { path, source } if source.expand => Some(path.clone()),
            Download::File { path, .. } => {
                Some(self.stage.join(SOURCE_FOLDER).join(path.file_name()?))
            }
            Download::Checkout { .. } => None,
        }
    }

    /// Makes the stage's source folder of the main source and its resources, and returns it. The
    /// stage must not have one yet.
    ///
    /// This uses up the downloads, so it works once.
    pub fn unpack(&self) -> Result<PathBuf, Error> {
        let folder = self.stage.join(SOURCE_FOLDER);
        match &self.main {
            Some(main) => drop(main.unpack(&folder)?),
            None => fs_err::create_dir_all(&folder)?,
        }
        // Some recipes put a resource beside the source folder.
        self.place_resources_within(&self.stage, Path::new(SOURCE_FOLDER))?;
        Ok(folder)
    }

    /// Adds the resources to a developer's own source folder, keeping any that are there.
    pub fn place_resources(&self, source_folder: &Path) -> Result<(), Error> {
        self.place_resources_within(source_folder, Path::new(""))
    }

    fn place_resources_within(&self, root: &Path, source_folder: &Path) -> Result<(), Error> {
        for (resource, download) in self.sources.resources.iter().zip(&self.resources) {
            let scratch = tempfile::tempdir_in(&self.stage)?;
            let unpacked = scratch.path().join(SOURCE_FOLDER);
            let top = download.unpack(&unpacked)?;
            place(resource, &unpacked, top, root, source_folder).map_err(|source| {
                Error::Resource {
                    name: resource.name.clone(),
                    source,
                }
            })?;
        }
        Ok(())
    }

    /// Applies every patch, in order. A patch that fails changes nothing.
    pub fn apply_patches(
        &self,
        source_folder: &Path,
        observer: &dyn Observer,
    ) -> Result<(), Error> {
        for (patch, download) in self.sources.patches.iter().zip(&self.patches) {
            let name = patch.location.to_string();
            match self.apply(patch, download.as_ref(), source_folder) {
                Ok(()) => observer.event(Event::Patched(name)),
                Err(error) => {
                    return Err(Error::Patch {
                        patch: name,
                        source: Box::new(error),
                    });
                }
            }
        }
        Ok(())
    }

    fn apply(
        &self,
        patch: &Patch,
        download: Option<&Download>,
        source_folder: &Path,
    ) -> Result<(), Error> {
        fs_err::create_dir_all(&self.stage)?;
        let scratch = tempfile::tempdir_in(&self.stage)?;
        let file = match (&patch.location, download) {
            (PatchLocation::File(path), _) => path.clone(),
            (_, Some(Download::File { path, source })) if !source.expand => path.clone(),
            (_, download) => {
                let folder = scratch.path().join(SOURCE_FOLDER);
                download
                    .map(|download| download.unpack(&folder))
                    .transpose()?;
                sole_file(&folder)?
            }
        };
        checksum::verify(&file, &patch.sha256)?;
        let folder = source_folder.join(&patch.working_dir);
        Ok(apply_patch(
            &fs_err::read(file)?,
            &folder,
            patch.level,
            patch.reverse,
        )?)
    }
}

impl Download {
    /// Makes `destination` the source folder, and returns the name of the top folder if there is one.
    fn unpack(&self, destination: &Path) -> Result<Option<OsString>, Error> {
        match self {
            Self::File { path, source } if source.expand => {
                let declared = source
                    .extension
                    .as_deref()
                    .map(|extension| extension.trim_start_matches('.'));
                unpack_source(
                    path,
                    declared.or_else(|| archive_extension(&source.url)),
                    destination,
                )
            }
            Self::File { path, .. } => {
                fs_err::create_dir(destination)?;
                fs_err::rename(path, destination.join(path.file_name().unwrap_or_default()))?;
                Ok(None)
            }
            Self::Checkout { path, name } => {
                fs_err::rename(path, destination)?;
                Ok(Some(name.into()))
            }
        }
    }
}

fn sole_file(folder: &Path) -> io::Result<PathBuf> {
    match &fs_err::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?[..] {
        [entry] => Ok(entry.path()),
        entries => Err(io::Error::other(format!(
            "its archive holds {} files, not one",
            entries.len()
        ))),
    }
}

/// Copies an unpacked resource to its places below `root`. A place that is taken is left alone.
fn place(
    resource: &Resource,
    unpacked: &Path,
    top: Option<OsString>,
    root: &Path,
    source_folder: &Path,
) -> io::Result<()> {
    let mut tree = TreeWriter::new(root, Modes::Private)?;
    let destination = source_folder.join(&resource.destination);
    tree.folder(&without_dots(&destination), 0o777, None)?;
    let mut moves: Vec<_> = resource
        .placement
        .iter()
        .map(|(from, to)| (unpacked.join(from), PathBuf::from(to)))
        .collect();
    if moves.is_empty() {
        moves.extend(top.map(|name| (unpacked.to_owned(), name.into())));
    }
    if moves.is_empty() {
        for entry in fs_err::read_dir(unpacked)? {
            let entry = entry?;
            moves.push((entry.path(), entry.file_name().into()));
        }
    }
    for (from, to) in moves {
        let to = without_dots(&destination.join(to));
        if is_vacant(&root.join(&to)) {
            write_tree(&fs_err::canonicalize(from)?, &to, &mut tree)?;
        }
    }
    tree.finish()
}

/// Archives of git repositories have an empty folder where a submodule belongs.
fn is_vacant(path: &Path) -> bool {
    !path.exists()
        || path
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none())
}

/// Goes through the writer of archives, since `to` may lead through links that a source brought.
fn write_tree(from: &Path, to: &Path, tree: &mut TreeWriter) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    for entry in Walk::of(from) {
        let entry = entry?;
        let name: PathBuf = to.iter().chain(entry.relative_to(from)).collect();
        let metadata = entry.metadata()?;
        let (mode, modified) = (metadata.mode(), metadata.modified().ok());
        if metadata.is_dir() {
            tree.folder(&name, mode, modified)?;
        } else if metadata.is_symlink() {
            tree.symlink(&name, &fs_err::read_link(&entry.path)?)?;
        } else {
            tree.file(&name, mode, modified, &mut fs_err::File::open(&entry.path)?)?;
        }
    }
    Ok(())
}

/// Resolves each `..` that stays within the path; any other is kept, for the writer to refuse.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            _ => plain.push(component),
        }
    }
    plain
}
