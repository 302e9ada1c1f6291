//! Which lockfile the active environment's views follow.
//!
//! Views show what is installed of the lockfile in service. `spack.lock` takes its place once it is
//! completely installed, so neither a solve nor a failed install takes anything out of a view.

use std::collections::HashSet;
use std::io::ErrorKind;

use spkg_config::Transaction;
use spkg_env::{Environment, Lockfile, NamedView, Served};
use spkg_store::Installs;
use spkg_store::view::UpdateOptions;

use super::Workspace;
use crate::Result;

/// When `spack.lock` is put in service.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Advance {
    /// Once every root is installed.
    WhenComplete,
    /// Also if it has every installed root that is served now. This follows an install that did
    /// all that it was asked to, which may have been only a part.
    WhenNothingIsLost,
}

impl Workspace {
    /// Brings every view of the active environment into line with the store.
    pub fn update_views(&self) -> Result<()> {
        self.converge_views(Advance::WhenComplete)
    }

    /// The same, and also puts back files that were deleted from the views.
    pub fn regenerate_views(&self) -> Result<()> {
        self.serve_under_lock(Advance::WhenComplete, true)
    }

    /// As [`Self::update_views`], as a step of [`Self::change_environment`].
    pub(crate) fn update_views_within(&self, transaction: &Transaction) -> Result<()> {
        self.serve(Some(transaction), Advance::WhenComplete, false)
    }

    pub(crate) fn converge_views(&self, advance: Advance) -> Result<()> {
        self.serve_under_lock(advance, false)
    }

    fn serve_under_lock(&self, advance: Advance, check_files: bool) -> Result<()> {
        let Some(environment) = self.environment()? else {
            return Ok(());
        };
        let transaction = match environment.lock() {
            // Somebody else's environment may need no change, or keep its views elsewhere.
            Err(error) if is_read_only(&error) => None,
            locked => Some(locked?),
        };
        if environment.is_stale() {
            self.context()?.outside.files_changed();
        }
        self.serve(transaction.as_ref(), advance, check_files)
    }

    /// Whether `spack.lock` is completely installed and yet not in service, as after a kill or an
    /// install by Spack.
    pub(crate) fn are_views_behind(&self, environment: &Environment) -> Result<bool> {
        Ok(matches!(environment.generation()?, Served::Earlier(_))
            && is_complete(environment, &*self.store()?.installs()?)?)
    }

    /// An environment without a record serves its lockfile. This puts that on record before the
    /// lockfile is replaced.
    pub(super) fn adopt_served_lockfile(&self, transaction: &Transaction) -> Result<()> {
        let Some(environment) = self.environment()? else {
            return Ok(());
        };
        if !matches!(environment.generation()?, Served::Unrecorded) {
            return Ok(());
        }
        // A lockfile that cannot be read serves nothing, and may be about to be replaced.
        let Some(outline) = environment
            .outline()
            .ok()
            .filter(|it| !it.hashes.is_empty())
        else {
            return Ok(());
        };
        let installs = self.store()?.installs()?;
        let mut roots = outline.roots.iter().chain(&outline.included_roots);
        if roots.any(|root| installs.is_installed(&root.hash)) && environment.lockfile().is_ok() {
            self.keep_served(environment, environment.lockfile()?)?;
            environment.serve_lockfile(transaction)?;
        }
        Ok(())
    }

    /// `gc` must leave what the views show, even once the lockfile no longer has it.
    fn keep_served(&self, environment: &Environment, served: &Lockfile) -> Result<()> {
        let roots = served.all_roots().into_iter();
        let roots: Vec<_> = roots.map(|root| root.concrete.clone()).collect();
        self.keep_generation(environment.folder(), "served", &roots)
    }

    fn serve(
        &self,
        transaction: Option<&Transaction>,
        advance: Advance,
        check_files: bool,
    ) -> Result<()> {
        let Some(environment) = self.environment()? else {
            return Ok(());
        };
        let (installs, lockfile) = (self.store()?.installs()?, environment.lockfile()?);
        let is_complete = is_complete(environment, &installs)?;
        let (advances, is_unknown) = match environment.generation()? {
            Served::Current => (false, false),
            Served::Unrecorded => (
                is_complete && !lockfile.all_roots().is_empty(),
                !is_complete,
            ),
            Served::Earlier(_) if is_complete => (true, false),
            Served::Earlier(earlier) => {
                let may =
                    advance == Advance::WhenNothingIsLost && environment.lockfile_path().exists();
                (
                    may && has_installed_roots_of(lockfile, earlier, &installs),
                    false,
                )
            }
        };
        let served = if advances {
            lockfile
        } else {
            environment.served()?
        };
        let mut views = environment.views()?;
        self.keep_environment(environment)?;
        // A new view needs an empty root, so one that holds another goes first.
        views.sort_by(|a, b| a.view.root.cmp(&b.view.root));
        let options = UpdateOptions {
            check_files,
            ..UpdateOptions::new(environment.folder())
        };
        for view in &views {
            if !(is_unknown && shows_more_than(view, lockfile, &installs)) {
                self.update_one(served, view, options)?;
            }
        }
        self.keep_served(environment, served)?;
        match transaction {
            // The record comes last, so that a view which was refused leaves the old one in force.
            Some(transaction) if advances => Ok(environment.serve_lockfile(transaction)?),
            _ => Ok(()),
        }
    }
}

fn is_read_only(error: &spkg_env::Error) -> bool {
    let kinds = [ErrorKind::PermissionDenied, ErrorKind::ReadOnlyFilesystem];
    matches!(error, spkg_env::Error::Config(spkg_config::Error::Io(cause)) if kinds.contains(&cause.kind()))
}

fn is_complete(environment: &Environment, installs: &Installs) -> Result<bool> {
    let roots = environment.lockfile()?.all_roots();
    let mut roots = roots.iter().map(|root| &root.concrete);
    Ok(environment.lockfile_path().exists()
        && roots.all(|root| root.is_external() || installs.is_installed(root.dag_hash())))
}

fn has_installed_roots_of(lockfile: &Lockfile, earlier: &Lockfile, installs: &Installs) -> bool {
    let roots = lockfile.all_roots().into_iter();
    let roots: HashSet<_> = roots.map(|root| (&root.group, &root.concrete)).collect();
    earlier.all_roots().into_iter().all(|root| {
        roots.contains(&(&root.group, &root.concrete))
            || !installs.is_installed(root.concrete.dag_hash())
    })
}

/// Whether the view was made from another lockfile, of which there is no record.
fn shows_more_than(named: &NamedView, lockfile: &Lockfile, installs: &Installs) -> bool {
    let locked: HashSet<_> = lockfile.specs().iter().map(|it| it.dag_hash()).collect();
    let mut shown = named.view.placements().into_iter();
    shown.any(|it| !locked.contains(it.hash.as_str()) && installs.is_installed(&it.hash))
}
