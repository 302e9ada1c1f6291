//! The environments and running installs that have a say in what is removed from a store.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use spkg_config::MANIFEST;
use spkg_env::{LOCKFILE, Lockfile};
use spkg_host::tree::is_present;
use spkg_store::{Keeper, Needs, Root, RootsLock, Whereabouts};

use crate::workspace::{EARLIER_SET, LOCKFILE_SET, store_settings};
use crate::{Error, Result, Workspace};

/// An environment or an install that takes its packages from the store.
#[derive(Debug)]
pub struct User {
    /// An environment's name or folder, or the process of an install.
    pub name: String,
    pub folder: Option<PathBuf>,
    pub standing: Standing,
    pub needs: Needs,
    /// What it needs besides its lockfile.
    pub(crate) generations: Needs,
    /// What a rollback would need, by the store's record. That is no part of `needs`.
    pub(crate) earlier: Needs,
}

/// How much is known of a [`User`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    /// An environment whose lockfile was read just now.
    Current,
    /// An install that is running.
    Running,
    /// An environment that cannot be read. The store's record says what it needs.
    Unreadable,
    /// An environment that is not where it was. The store's record says what it needs.
    Missing,
    /// As `Missing`, but it was deleted or moved to another file system.
    Deleted,
    /// An environment that cannot be read, for this reason, and whose needs were never recorded.
    Unknown(String),
}

impl User {
    /// For example, "the environment `site`".
    pub fn label(&self) -> String {
        let name = &self.name;
        match self.standing {
            Standing::Running => format!("the install that {name} is running"),
            Standing::Current | Standing::Unknown(_) => format!("the environment `{name}`"),
            Standing::Unreadable => format!("the unreadable environment `{name}`"),
            Standing::Missing | Standing::Deleted => {
                format!("the environment that was at `{name}`")
            }
        }
    }

    /// How to drop it, if only the store's record speaks for it.
    pub(crate) fn hint(&self) -> Option<String> {
        let is_recorded = !matches!(self.standing, Standing::Current | Standing::Running);
        let folder = self
            .folder
            .as_ref()
            .filter(|_| is_recorded)?
            .to_string_lossy();
        let folder = spkg_shell::Shell::Sh.quote(&folder);
        Some(format!(
            "if it is no longer used, run `spkg gc --forget {folder}`"
        ))
    }

    pub(crate) fn is_in(&self, folder: &Path) -> bool {
        self.standing == Standing::Current && self.folder.as_deref().map(real) == Some(real(folder))
    }
}

/// Everybody who keeps packages in the store, in order.
pub fn list(workspace: &Workspace) -> Result<Vec<User>> {
    survey(workspace, None)
}

/// Drops the store's record of the environment that has, or had, this name or folder.
pub fn forget(workspace: &Workspace, name_or_path: &str) -> Result<()> {
    let path = workspace.context()?.current_dir.join(name_or_path);
    let named = workspace.catalog()?.folder(name_or_path).ok();
    for folder in named.into_iter().chain([real(&path), path]) {
        if workspace.forget_environment(&folder)? {
            return Ok(());
        }
    }
    let reason =
        format!("the store has no record of an environment at `{name_or_path}` that you may drop");
    Err(Error::refused(reason).hint("`spkg gc --list-roots` shows the records"))
}

/// As [`list`], refusing if anybody's needs are unknown. With the lock, each record is brought up
/// to date with the lockfile that was read.
pub(crate) fn users(workspace: &Workspace, lock: Option<&RootsLock>) -> Result<Vec<User>> {
    let users = survey(workspace, lock)?;
    for user in &users {
        if let Standing::Unknown(reason) = &user.standing {
            let refusal = Error::refused(reason)
                .hint("mend its lockfile, or have its owner run `spkg install` in it");
            let refusal = user.hint().into_iter().fold(refusal, Error::hint);
            return Err(refusal.context(format!("cannot tell what {} needs", user.label())));
        }
    }
    Ok(users)
}

fn survey(workspace: &Workspace, lock: Option<&RootsLock>) -> Result<Vec<User>> {
    let catalog = workspace.catalog()?;
    let names = catalog.names()?;
    let named: HashSet<PathBuf> = names
        .iter()
        .filter_map(|name| catalog.folder(name).ok())
        .collect();
    let active = workspace.environment()?.map(|active| active.folder());
    let roots = workspace.store()?.roots()?;
    let (mut users, mut seen, mut places) = (Vec::new(), HashSet::new(), Vec::new());
    for root in &roots {
        let (name, standing) = match (&root.keeper, root.whereabouts()) {
            (Keeper::Install(holder), _) => (holder.to_string(), Standing::Running),
            (Keeper::Environment(folder), Whereabouts::InPlace | Whereabouts::Hidden) => {
                places.push((folder.as_path(), Some(root)));
                continue;
            }
            _ if root.sets.is_empty() => continue,
            (Keeper::Environment(folder), Whereabouts::Away) => {
                (catalog.name_of(folder), Standing::Missing)
            }
            (Keeper::Environment(folder), Whereabouts::Deleted) => {
                (catalog.name_of(folder), Standing::Deleted)
            }
        };
        users.push(recorded(name, root.folder(), standing, Some(root)));
    }
    let unrecorded = named.iter().map(PathBuf::as_path).chain(active);
    places.extend(unrecorded.map(|folder| (folder, None)));
    for (folder, root) in places {
        let is_active = active.is_some_and(|active| real(active) == real(folder));
        if !seen.insert(real(folder))
            || !(is_active || uses_this_store(workspace, folder, named.contains(folder)))
        {
            continue;
        }
        let mut user = recorded(
            catalog.name_of(folder),
            Some(folder),
            Standing::Current,
            root,
        );
        let is_emptied = is_present(&folder.join(MANIFEST)).is_ok_and(|present| !present);
        match read_needs(folder) {
            _ if is_emptied && user.needs.all.is_empty() => continue,
            _ if is_emptied => user.standing = Standing::Missing,
            Ok(None) => user.needs = user.generations.clone(),
            Ok(Some(needs)) => {
                user.generations = generations(root, Some(&needs));
                user.needs = union([&needs, &user.generations]);
                // The record only matters once the lockfile is out of reach, and a removal must
                // work on a full disk.
                let _ = lock.map(|lock| {
                    lock.keep(folder, &folder.join(LOCKFILE), LOCKFILE_SET, Some(needs))
                });
            }
            Err(_) if root.is_some_and(|root| !root.sets.is_empty()) => {
                user.standing = Standing::Unreadable
            }
            Err(error) => user.standing = Standing::Unknown(format!("{error:#}")),
        }
        users.push(user);
    }
    users.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(users)
}

fn recorded(name: String, folder: Option<&Path>, standing: Standing, root: Option<&Root>) -> User {
    let sets = root.into_iter().flat_map(|root| &root.sets);
    let (earlier, present): (Vec<_>, Vec<_>) = sets.partition(|(name, _)| *name == EARLIER_SET);
    User {
        name,
        folder: folder.map(Path::to_owned),
        standing,
        needs: union(present.into_iter().map(|(_, needs)| needs)),
        earlier: union(earlier.into_iter().map(|(_, needs)| needs)),
        generations: generations(root, None),
    }
}

/// What a root needs besides its lockfile. A set that only repeats `current` adds nothing.
fn generations(root: Option<&Root>, current: Option<&Needs>) -> Needs {
    let sets = root.into_iter().flat_map(|root| &root.sets);
    let others = sets.filter(|(name, needs)| {
        ![LOCKFILE_SET, EARLIER_SET].contains(&name.as_str()) && Some(*needs) != current
    });
    union(others.map(|(_, needs)| needs))
}

fn union<'a>(sets: impl IntoIterator<Item = &'a Needs>) -> Needs {
    let mut union = Needs::default();
    for needs in sets {
        union.to_run.extend(needs.to_run.iter().cloned());
        union.all.extend(needs.all.iter().cloned());
    }
    union
}

/// `None` if there is no lockfile.
fn read_needs(folder: &Path) -> Result<Option<Needs>> {
    let needs =
        |lockfile: Lockfile| Needs::of(lockfile.all_roots().into_iter().map(|root| &root.concrete));
    Ok(Lockfile::read(&folder.join(LOCKFILE))?.map(needs))
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// If the environment's configuration cannot be read, it is taken to use the store.
fn uses_this_store(workspace: &Workspace, folder: &Path, is_named: bool) -> bool {
    let roots = |folder: Option<&Path>| -> Result<Vec<PathBuf>> {
        let settings = store_settings(&workspace.config_in(folder.map(Path::to_owned))?)?;
        Ok([settings.layout.root().to_owned()]
            .iter()
            .chain(&settings.upstreams)
            .map(|root| real(root))
            .collect())
    };
    let answer = || -> Result<bool> {
        let own = roots(Some(folder))?;
        // One that has installed here and names no store got this one from its command line.
        let chose_none = !is_named && own.first() == roots(None)?.first();
        Ok(chose_none || own.contains(&real(workspace.store()?.root())))
    };
    answer().unwrap_or(true)
}
