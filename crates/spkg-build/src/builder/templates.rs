//! The warm Python processes from which the workers of builds are forked.

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use spkg_config::Settings;
use spkg_python::services::SpecServices;
use spkg_python::worker::{Fork, Supervisor, Template, Worker};
use spkg_recipe::Recipes;
use spkg_shell::Variables;

use crate::guard::{self, Leash};
use crate::{BuildOptions, Result, environment};

/// One template for today's recipes, and one for each set of earlier ones. Each starts when it is
/// first needed. The recipes must outlive this, and stay where they are.
pub struct Templates {
    /// The user's variables without those that builds must not see.
    variables: Variables,
    guard: Supervisor,
    /// By the address of their recipes.
    running: Mutex<FxHashMap<usize, Template>>,
}

impl Templates {
    /// `secrets` names the user's variables from which the configuration takes credentials.
    pub fn new(
        user: &Variables,
        secrets: &[String],
        settings: &Settings,
        options: &BuildOptions,
    ) -> Self {
        Self {
            variables: environment::cleaned(user, options.dirty, &settings.build_language, secrets),
            guard: guard::program(),
            running: Mutex::default(),
        }
    }

    /// Lets Python start while the caller does something else.
    pub fn warm_up(&self, recipes: &Recipes) -> Result<()> {
        let mut running = self.lock();
        let template = self.take(&mut running, recipes)?;
        running.insert(address(recipes), template);
        Ok(())
    }

    /// A worker with these variables, if these recipes have a template to fork it from. What it
    /// prints is discarded.
    pub fn warm_worker(&self, recipes: &Recipes, variables: &Variables) -> Option<Worker> {
        self.lock().get(&address(recipes))?;
        let nowhere = std::fs::File::options()
            .write(true)
            .open("/dev/null")
            .ok()?;
        Some(self.fork(recipes, variables, nowhere.as_fd(), &[]).ok()?.0)
    }

    pub(super) fn variables(&self) -> &Variables {
        &self.variables
    }

    /// A new worker, below a guard that is ready to watch it.
    pub(super) fn fork(
        &self,
        recipes: &Recipes,
        variables: &Variables,
        output: BorrowedFd,
        inherited: &[BorrowedFd],
    ) -> Result<(Worker, Leash)> {
        let attempt = || -> Result<(Worker, Leash)> {
            let (leash, guards_end) = Leash::new()?;
            let fork = Fork {
                variables,
                output,
                inherited,
                supervisor: &self.guard,
                supervisor_input: guards_end.as_fd(),
            };
            let mut running = self.lock();
            let mut template = self.take(&mut running, recipes)?;
            let mut services = SpecServices::new(recipes, [], None);
            let worker = template.fork(&fork, &mut services, |id| leash.guard(id))?;
            running.insert(address(recipes), template);
            Ok((worker, leash))
        };
        // A template that was killed, as when memory runs out, is replaced.
        let (worker, leash) = attempt().or_else(|_| attempt())?;
        leash.wait_until_ready()?;
        Ok((worker, leash))
    }

    fn take(
        &self,
        running: &mut FxHashMap<usize, Template>,
        recipes: &Recipes,
    ) -> Result<Template> {
        Ok(match running.remove(&address(recipes)) {
            Some(template) => template,
            None => Template::start(recipes.launcher()?, &self.variables)?,
        })
    }

    fn lock(&self) -> MutexGuard<'_, FxHashMap<usize, Template>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Templates {
    fn drop(&mut self) {
        self.lock().drain().for_each(|(_, template)| template.end());
    }
}

fn address(recipes: &Recipes) -> usize {
    std::ptr::from_ref(recipes).addr()
}
