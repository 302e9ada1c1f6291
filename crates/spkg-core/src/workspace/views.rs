//! Updating and removing views.

use std::path::{Path, PathBuf};

use spkg_config::MANIFEST;
use spkg_env::{Environment, Lockfile, NamedView};
use spkg_store::view::{UpdateOptions, Updated, ViewError, ViewUpdate};

use super::{RecipeFacts, Workspace};
use crate::{Context, Level, Notice, Result};

impl Workspace {
    /// Updates one view, which the environment's manifest need not name yet.
    pub fn update_view(&self, environment: &Environment, named: &NamedView) -> Result<()> {
        self.update_one(
            environment.served()?,
            named,
            UpdateOptions::new(environment.folder()),
        )
    }

    /// Removes what spkg put in one of the environment's views.
    pub fn remove_view(&self, environment: &Environment, named: &NamedView) -> Result<()> {
        if !named.view.remove(environment.folder(), self.store()?)? {
            self.reporter().status(format_args!(
                "Kept {}, which holds files that are not this view's",
                named.view.root.display()
            ));
        }
        Ok(())
    }

    /// Makes one view show what is installed of `lockfile`.
    pub(super) fn update_one(
        &self,
        lockfile: &Lockfile,
        named: &NamedView,
        options: UpdateOptions,
    ) -> Result<()> {
        let (view, roots, store) = (&named.view, named.roots_in(lockfile), self.store()?);
        let update = match view.update(&roots, store, &RecipeFacts::new(self), options) {
            Err(ViewError::Taken { root, owner }) if self.has_released(&owner, &root) => {
                let options = UpdateOptions {
                    released_by: Some(&owner),
                    ..options
                };
                view.update(&roots, store, &RecipeFacts::new(self), options)
            }
            update => update,
        };
        let update = update.with_context(|| format!("cannot update the view `{}`", named.name))?;
        if let ViewUpdate::Updated(updated) = update {
            self.report_update(&view.root, &updated);
        }
        Ok(())
    }

    /// Whether the environment in `owner` surely has no view at `root` any more.
    fn has_released(&self, owner: &Path, root: &Path) -> bool {
        let is_elsewhere =
            |named: &NamedView| named.view.root.canonicalize().ok() != root.canonicalize().ok();
        let views = || self.open_environment(owner.to_owned()).ok()?.views().ok();
        matches!(owner.join(MANIFEST).try_exists(), Ok(false))
            || views().is_some_and(|views| views.iter().all(is_elsewhere))
    }

    pub(crate) fn report_update(&self, root: &Path, updated: &Updated) {
        let reporter = self.reporter();
        if updated.packages > 0 {
            reporter.status(format_args!("Updated the view at {}", root.display()));
        }
        for file in &updated.hidden {
            reporter.detail(format_args!(
                "left out of the view, since another package has its name: {}",
                file.display()
            ));
        }
        if !updated.shadowing.is_empty() {
            let text = format!(
                "spkg did not make these, so they stay in place of the packages' own:{}",
                listed(root, &updated.shadowing)
            );
            let hint =
                "to use the packages' files, move them away and run `spkg env view regenerate`";
            reporter.notice(Notice::new(Level::Warning, text).with_hints([hint.to_owned()]));
        }
        if !updated.stranded.is_empty() {
            reporter.warn(format_args!(
                "no package has these folders any more, but they hold other files and so stay:{}",
                listed(root, &updated.stranded)
            ));
        }
    }
}

/// The first few of `paths`, each on a line of its own.
fn listed(root: &Path, paths: &[PathBuf]) -> String {
    const MOST: usize = 10;
    let lines = paths
        .iter()
        .take(MOST)
        .map(|path| format!("\n  {}", root.join(path).display()));
    let rest = (paths.len() > MOST).then(|| format!("\n  and {} more", paths.len() - MOST));
    lines.chain(rest).collect()
}
