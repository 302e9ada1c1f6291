//! Writing the members of an archive below one folder, whatever their names and links say.

use std::collections::HashSet;
use std::fs::Permissions;
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use fs_err::os::unix::fs::OpenOptionsExt;

/// What becomes of the permissions in an archive. Owners and set-id bits are always dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Modes {
    /// For a stage: the umask applies, and the owner can read every file.
    Private,
    /// For a prefix: as recorded.
    Exact,
}

/// Creates files, folders and links, refusing any that would land outside its root.
#[derive(Debug)]
pub struct TreeWriter {
    root: PathBuf,
    modes: Modes,
    /// Folders known to be real. They stay so, since a folder is never replaced.
    folders: HashSet<PathBuf>,
    /// Set last, because creating a member changes the time of its folder.
    folder_times: Vec<(PathBuf, SystemTime)>,
}

impl TreeWriter {
    /// Writes below `root`, which exists.
    pub fn new(root: &Path, modes: Modes) -> io::Result<Self> {
        Ok(Self {
            root: fs_err::canonicalize(root)?,
            modes,
            folders: HashSet::new(),
            folder_times: Vec::new(),
        })
    }

    /// Creates a folder, which its owner can always enter and change.
    pub fn folder(
        &mut self,
        name: &Path,
        mode: u32,
        modified: Option<SystemTime>,
    ) -> io::Result<()> {
        let path = self.real_folder(name, name)?;
        if self.modes == Modes::Exact && path != self.root {
            // The set-group-id bit that the folder inherited is the site's choice.
            let inherited = fs_err::metadata(&path)?.permissions().mode() & 0o2000;
            fs_err::set_permissions(
                &path,
                Permissions::from_mode(mode & 0o777 | 0o700 | inherited),
            )?;
        }
        self.folder_times.extend(modified.map(|time| (path, time)));
        Ok(())
    }

    /// Creates or replaces a file.
    pub fn file(
        &mut self,
        name: &Path,
        mode: u32,
        modified: Option<SystemTime>,
        content: &mut dyn Read,
    ) -> io::Result<()> {
        self.file_with(name, mode, modified, |file| {
            let mut writer = io::BufWriter::with_capacity(1 << 16, file);
            io::copy(content, &mut writer)?;
            writer.flush()
        })
    }

    /// The same, with the content that `fill` writes.
    pub(super) fn file_with(
        &mut self,
        name: &Path,
        mode: u32,
        modified: Option<SystemTime>,
        fill: impl FnOnce(&fs_err::File) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut options = fs_err::OpenOptions::new();
        options
            .write(true)
            .create_new(true)
            .mode(mode & 0o777 | 0o400);
        let file = replacing(&self.place(name)?, |path| options.open(path))?;
        fill(&file)?;
        if self.modes == Modes::Exact {
            file.set_permissions(Permissions::from_mode(mode & 0o777))?;
        }
        modified.map_or(Ok(()), |time| file.file().set_modified(time))
    }

    /// Creates a symbolic link. It may point anywhere, but is only ever followed inside the root.
    pub fn symlink(&mut self, name: &Path, target: &Path) -> io::Result<()> {
        replacing(&self.place(name)?, |path| {
            fs_err::os::unix::fs::symlink(target, path)
        })
    }

    /// Gives an earlier member a second name.
    pub fn hard_link(&mut self, name: &Path, target: &Path) -> io::Result<()> {
        let (link, target) = (self.place(name)?, self.place(target)?);
        if link == target {
            return Ok(());
        }
        replacing(&link, |path| fs_err::hard_link(&target, path))
    }

    /// Sets the times of the folders.
    pub fn finish(self) -> io::Result<()> {
        self.folder_times
            .iter()
            .try_for_each(|(path, time)| fs_err::File::open(path)?.file().set_modified(*time))
    }

    /// The real path of the member `name`, whose folder is created if need be.
    pub fn place(&mut self, name: &Path) -> io::Result<PathBuf> {
        let (Some(parent), Some(last)) = (name.parent(), name.file_name()) else {
            return Err(escapes(name));
        };
        Ok(self.real_folder(parent, name)?.join(last))
    }

    /// An absolute name counts from the root, as it does for `tar`.
    fn real_folder(&mut self, folder: &Path, member: &Path) -> io::Result<PathBuf> {
        let mut path = self.root.clone();
        for component in folder.components() {
            match component {
                Component::Normal(name) => path.push(name),
                Component::ParentDir => return Err(escapes(member)),
                _ => continue,
            }
            if self.folders.contains(&path) {
                continue;
            }
            match fs_err::create_dir(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    path = fs_err::canonicalize(&path)?;
                    if !path.starts_with(&self.root) {
                        return Err(escapes(member));
                    }
                    if !path.is_dir() {
                        return Err(error);
                    }
                }
                outcome => outcome?,
            }
            self.folders.insert(path.clone());
        }
        Ok(path)
    }
}

/// A later member replaces an earlier one of the same name, and is never written through it.
fn replacing<T>(path: &Path, create: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    match create(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            fs_err::remove_file(path)?;
            create(path)
        }
        outcome => outcome,
    }
}

/// The time so many seconds after the start of 1970.
pub fn time_of(seconds: u64) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds))
}

fn escapes(member: &Path) -> io::Error {
    let message = format!(
        "`{}` would be written outside the destination",
        member.display()
    );
    io::Error::new(io::ErrorKind::InvalidData, message)
}
