//! What it takes to fetch, stage and build.

use nix::unistd::{Uid, User};
use spkg_build::{BuildOptions, Builder, SourcesBySpec, Stages};

use super::Workspace;
use crate::Result;

/// This very program, even if its file has been replaced since it started.
const THIS_PROGRAM: &str = "/proc/self/exe";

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
        sources: SourcesBySpec,
        jobs: usize,
    ) -> Result<Builder<'a>> {
        Ok(Builder {
            recipes: self.recipes()?,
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
