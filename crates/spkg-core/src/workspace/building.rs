//! What it takes to fetch, stage and build.

use nix::unistd::{Uid, User};
use spkg_build::{BuildOptions, BuildRecipes, Builder, SourcesBySpec, Stages, guard};

use super::Workspace;
use crate::{Result, ensure};

/// This very program, even if its file has been replaced since it started.
const THIS_PROGRAM: &str = "/proc/self/exe";

/// Call this first in the `main` of any program that builds packages.
///
/// Each build runs under a guard, which is the same program started again under another name. In
/// that process this call does the guard's work and exits. In any other it returns at once.
#[allow(clippy::exit)]
pub fn serve_as_build_guard() -> Result<()> {
    if is_guard() {
        std::process::exit(guard::run(std::env::args_os().skip(1))?.into());
    }
    Ok(())
}

fn is_guard() -> bool {
    let name = std::env::args_os().next();
    name.is_some_and(|name| name == guard::NAME)
}

impl Workspace {
    /// The folder of this user's stages.
    pub fn stages(&self) -> Result<Stages> {
        let id = Uid::effective();
        let user = User::from_uid(id).ok().flatten().map(|user| user.name);
        let user = user.unwrap_or_else(|| id.to_string());
        Ok(Stages::open(self.config()?.settings()?, &user)?)
    }

    /// How many jobs run at once unless the command line says.
    pub fn default_jobs(&self) -> Result<usize> {
        let processors = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(self.config()?.settings()?.build_jobs.min(processors))
    }

    /// A builder for the specs that `sources` has.
    pub fn builder<'a>(
        &'a self,
        options: &'a BuildOptions,
        recipes: BuildRecipes<'a>,
        sources: SourcesBySpec,
        jobs: usize,
    ) -> Result<Builder<'a>> {
        // Otherwise the program would start itself without end.
        ensure!(
            !is_guard(),
            "this program must call `serve_as_build_guard` before it builds"
        );
        Ok(Builder {
            secret_variables: self.config()?.secret_variables()?,
            recipes,
            store: self.store()?,
            settings: self.config()?.settings()?,
            host: self.host()?,
            variables: self.variables()?,
            options,
            stages: self.stages()?,
            fetcher: self.fetcher(options.allow_unverified)?,
            sources,
            jobs,
            guard: THIS_PROGRAM.into(),
        })
    }
}
