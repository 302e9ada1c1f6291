//! Solving while another core checks the recipes for edits, which takes about as long as a solve.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use spkg_host::parallel::with_help;
use spkg_recipe::{LANGUAGES, Recipes};
use spkg_spec::Spec;

use crate::{Notice, Reporter, Result, Workspace};

/// One try at a solve, with recipes that may yet prove to be out of date.
///
/// Only an attempt has such recipes. [`Workspace::recipes`] always waits for the check, so whatever
/// is saved or shown through the workspace rests on current ones.
pub(super) struct Attempt<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) recipes: &'a Recipes,
    /// What was learnt from the recipes. It is passed on only if they prove current.
    notices: HeldBack,
}

#[derive(Default)]
struct HeldBack(Mutex<Vec<Notice>>);

impl Reporter for HeldBack {
    fn notice(&self, notice: Notice) {
        let mut notices = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        notices.push(notice);
    }
}

impl Attempt<'_> {
    pub(super) fn reporter(&self) -> &dyn Reporter {
        &self.notices
    }

    /// Runs `work` while another core decodes the recipes that a solve of `specs` is likely to read.
    pub(super) fn reading_ahead<T>(&self, specs: &[Spec], work: impl FnOnce() -> T) -> T {
        let Ok(packages) = self.workspace.config().and_then(|it| Ok(it.packages()?)) else {
            return work();
        };
        let provider_of = |name: &str| {
            // The solve reads the compilers first, and so is there before this.
            let listed = packages
                .providers
                .get(name)
                .filter(|_| !LANGUAGES.contains(&name));
            listed?.first()?.value.name.clone()
        };
        let is_done = AtomicBool::new(false);
        let roots = specs.iter().filter_map(|it| it.name.clone());
        let is_late = || is_done.load(Ordering::Relaxed);
        with_help(
            || self.recipes.read_ahead(roots, provider_of, is_late),
            || {
                let outcome = work();
                is_done.store(true, Ordering::Relaxed);
                outcome
            },
        )
    }

    /// The outcome of `work` on current recipes. The first try is dropped if a recipe was edited.
    pub(super) fn run<T>(
        workspace: &Workspace,
        work: impl Fn(&Attempt<'_>) -> Result<T>,
    ) -> Result<T> {
        let attempt_with = |recipes| {
            let attempt = Attempt {
                workspace,
                recipes,
                notices: HeldBack::default(),
            };
            (work(&attempt), attempt.notices)
        };
        let early = workspace.presumed_recipes()?.and_then(|recipes| {
            recipes.begin_checks();
            // A refusal claims that no recipe at all would help.
            Some(attempt_with(recipes)).filter(|(outcome, _)| match outcome {
                Ok(_) => recipes.are_current_for_solve(),
                Err(_) => recipes.are_current(),
            })
        });
        let (outcome, HeldBack(notices)) = match early {
            Some(sound) => sound,
            None => attempt_with(workspace.recipes()?),
        };
        for notice in notices.into_inner().unwrap_or_else(PoisonError::into_inner) {
            workspace.reporter().notice(notice);
        }
        outcome
    }
}
