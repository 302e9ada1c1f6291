//! Which lockfile the active environment's views and modules follow.
//!
//! They show what is installed of the lockfile in service. `spack.lock` takes its place, as a new
//! generation, once it is completely installed. So neither a solve nor a failed install takes
//! anything away from those who use the environment.

use std::collections::HashSet;
use std::io::ErrorKind;

use spkg_config::Transaction;
use spkg_env::{Cause, Environment, Generation, Lockfile, NamedView, Served};
use spkg_spec::ConcreteSpec;
use spkg_store::Installs;
use spkg_store::view::UpdateOptions;

use super::Workspace;
use crate::{Level, Notice, Result};

/// When `spack.lock` is put in service.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Advance {
    /// Once every root is installed.
    WhenComplete,
    /// Also if it has every installed root that is served now. This follows an install that did
    /// all that it was asked to, which may have been only a part.
    WhenNothingIsLost,
    /// Now, because a rollback has just copied it from the generation with this number.
    AsRestored(u64),
}

impl Workspace {
    /// Brings every view of the active environment into line with the store. If that starts a new
    /// generation, the modules follow.
    pub fn update_views(&self) -> Result<()> {
        self.follow_with_modules(self.serve_under_lock(Advance::WhenComplete, false)?)
    }

    /// The same, and also puts back files that were deleted from the views.
    pub fn regenerate_views(&self) -> Result<()> {
        self.follow_with_modules(self.serve_under_lock(Advance::WhenComplete, true)?)
    }

    /// As [`Self::update_views`], as a step of [`Self::change_environment`].
    pub(crate) fn update_views_within(&self, transaction: &Transaction) -> Result<()> {
        self.advance_within(transaction, Advance::WhenComplete)
    }

    pub(crate) fn advance_within(&self, transaction: &Transaction, advance: Advance) -> Result<()> {
        self.follow_with_modules(self.serve(Some(transaction), advance, false)?)
    }

    /// Leaves the modules to the caller.
    pub(crate) fn converge_views(&self, advance: Advance) -> Result<()> {
        self.serve_under_lock(advance, false).map(drop)
    }

    fn follow_with_modules(&self, has_advanced: bool) -> Result<()> {
        match has_advanced {
            true => self.update_enabled_modules(&[]),
            false => Ok(()),
        }
    }

    fn serve_under_lock(&self, advance: Advance, check_files: bool) -> Result<bool> {
        let Some(environment) = self.environment()? else {
            return Ok(false);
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
            self.record_generation(environment, transaction, Cause::Installed)?;
        }
        Ok(())
    }

    /// `gc` must leave what the views show, even once the lockfile no longer has it.
    fn keep_served(&self, environment: &Environment, served: &Lockfile) -> Result<()> {
        let roots = served.all_roots().into_iter();
        let roots: Vec<_> = roots.map(|root| root.concrete.clone()).collect();
        self.keep_generation(environment.folder(), "served", &roots)
    }

    /// False if the folder of the generations is somebody else's, which stops no other work.
    fn record_generation(
        &self,
        environment: &Environment,
        transaction: &Transaction,
        cause: Cause,
    ) -> Result<bool> {
        let generation = Generation {
            unbuilt: unbuilt_roots(environment.lockfile()?, &*self.store()?.installs()?)
                .map(|root| root.dag_hash().into())
                .collect(),
            ..Generation::new(self.context()?.outside.user(), cause)
        };
        match environment.serve_lockfile(transaction, &generation) {
            Err(error) if is_read_only(&error) => Ok(false),
            recorded => Ok(recorded.map(|_| true)?),
        }
    }

    /// Says whether a new generation is in service.
    fn serve(
        &self,
        transaction: Option<&Transaction>,
        advance: Advance,
        check_files: bool,
    ) -> Result<bool> {
        let Some(environment) = self.environment()? else {
            return Ok(false);
        };
        let (installs, lockfile) = (self.store()?.installs()?, environment.lockfile()?);
        let is_complete = is_complete(environment, &installs)?;
        let (advances, is_unknown) = match environment.generation()? {
            _ if matches!(advance, Advance::AsRestored(_)) => (true, false),
            // The manifest has a say in views and modules too.
            Served::Current => (
                advance == Advance::WhenNothingIsLost && environment.has_edited_manifest()?,
                false,
            ),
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
        views.retain(|view| !(is_unknown && shows_more_than(view, lockfile, &installs)));
        for (done, view) in views.iter().enumerate() {
            if let Err(error) = self.update_one(served, view, options) {
                for switched in views[..done].iter().filter(|_| advances) {
                    // One that cannot go back is what the next install reports.
                    let _ = self.update_one(environment.served()?, switched, options);
                }
                return Err(error);
            }
        }
        let cause = match advance {
            Advance::AsRestored(number) => Cause::Restored(number),
            _ => Cause::Installed,
        };
        // The record comes last, so that a view which was refused leaves the old one in force.
        let has_advanced = match transaction.filter(|_| advances) {
            Some(transaction) => self.record_generation(environment, transaction, cause)?,
            None => false,
        };
        if has_advanced {
            self.keep_earlier_generations(environment)?;
        } else if advances && transaction.is_some() {
            let folder = environment.state_folder();
            let text = format!(
                "no generation is recorded, because you cannot write to {}",
                folder.display()
            );
            let hint = "any change that its owner makes to the environment opens it to the group";
            let notice = Notice::new(Level::Warning, text).with_hints([hint.to_owned()]);
            self.reporter().notice(notice);
        }
        self.keep_served(environment, served)?;
        Ok(has_advanced)
    }
}

fn is_read_only(error: &spkg_env::Error) -> bool {
    let kinds = [ErrorKind::PermissionDenied, ErrorKind::ReadOnlyFilesystem];
    match error {
        spkg_env::Error::Config(spkg_config::Error::Io(cause)) | spkg_env::Error::Io(cause) => {
            kinds.contains(&cause.kind())
        }
        _ => false,
    }
}

/// The roots of `lockfile` that are neither installed nor external.
pub(crate) fn unbuilt_roots<'a>(
    lockfile: &'a Lockfile,
    installs: &Installs,
) -> impl Iterator<Item = &'a ConcreteSpec> {
    let roots = lockfile.all_roots().into_iter().map(|root| &root.concrete);
    roots.filter(|root| !root.is_external() && !installs.is_installed(root.dag_hash()))
}

fn is_complete(environment: &Environment, installs: &Installs) -> Result<bool> {
    let mut unbuilt = unbuilt_roots(environment.lockfile()?, installs);
    Ok(environment.lockfile_path().exists() && unbuilt.next().is_none())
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
