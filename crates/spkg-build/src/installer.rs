//! Installs the steps of a plan on this machine, each under its prefix's lock.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use rustc_hash::FxHashMap;
use spkg_spec::ConcreteSpec;
use spkg_store::{Claim, ClaimOptions, Claimed, Held, Holder, Store};

use crate::builder::Slots;
use crate::event::Reporter;
use crate::execute::{Attempt, Work, execute};
use crate::finish::fake;
use crate::finish::shebang::Sbang;
use crate::guard::Guards;
use crate::jobserver::Jobserver;
use crate::sbom::Sboms;
use crate::stage::Stage;
use crate::working_copy::Snapshot;
use crate::{
    Action, Binaries, Builder, Error, Event, Limits, Observer, Outcome, Plan, Result, Step,
};

/// Installs into one store.
pub struct Installer<'a> {
    pub store: &'a Store,
    pub binaries: &'a dyn Binaries,
    /// A plan that builds nothing needs none, and so no recipes.
    pub builder: Option<&'a Builder<'a>>,
    pub limits: Limits,
    /// `MAKEFLAGS`. If they name a jobserver, the builds share its slots.
    pub make_flags: Option<&'a str>,
}

impl Installer<'_> {
    /// Returns how each step ended.
    pub fn install(&self, plan: &Plan, observer: &dyn Observer) -> Result<Vec<Outcome>> {
        self.store.register(&plan.present)?;
        if plan.steps.is_empty() {
            return Ok(Vec::new());
        }
        let guards = Guards::default();
        let run = Run {
            installer: self,
            observer,
            guards: &guards,
            sboms: Sboms::new(self.store, self.builder.map(|it| it.recipes.current)),
            folders: Mutex::default(),
        };
        let jobserver = match self
            .make_flags
            .and_then(|it| Jobserver::join(it, self.limits.jobs))
        {
            Some(outer) => outer,
            None => Jobserver::new(self.limits.jobs)?,
        };
        let outcomes = execute(plan, self.limits, &jobserver, &run, observer);
        // These are of builds that never began. What stays is swept up by the next install.
        for (_, folder) in run.folders().unpacked.drain() {
            let _ = folder.remove();
        }
        outcomes
    }
}

struct Run<'a> {
    installer: &'a Installer<'a>,
    observer: &'a dyn Observer,
    guards: &'a Guards,
    sboms: Sboms<'a>,
    folders: Mutex<Folders>,
}

/// The folders that an install holds outside its builds.
#[derive(Default)]
struct Folders {
    /// Sources that were unpacked ahead of their build.
    unpacked: FxHashMap<ConcreteSpec, Stage>,
    /// Stages that are still to be removed after theirs.
    spent: FxHashMap<ConcreteSpec, Stage>,
}

impl Work for Run<'_> {
    fn expected_seconds(&self, steps: &[Step]) -> Vec<u64> {
        let installs = self.installer.store.installs();
        installs.map_or(Vec::new(), |it| {
            crate::history::expected_seconds(steps, &it)
        })
    }

    fn has_download(&self, step: &Step) -> bool {
        match (step.action, self.installer.builder) {
            (Action::Build, Some(builder)) => builder.can_fetch_ahead(&step.spec),
            (action, _) => matches!(action, Action::Unpack),
        }
    }

    fn download(&self, step: &Step) -> Result<()> {
        let reporter = self.reporter(&step.spec);
        match (step.action, self.installer.builder) {
            (Action::Build, Some(builder)) => builder.fetch_ahead(reporter),
            (Action::Unpack, _) => {
                let downloaded = self.installer.binaries.download(&step.spec, &reporter);
                reporter.report(Event::Downloaded);
                downloaded.map_err(Error::Binaries)
            }
            _ => Ok(()),
        }
    }

    fn can_unpack_ahead(&self, step: &Step) -> bool {
        let builder = self.installer.builder;
        step.action == Action::Build && builder.is_some_and(|it| it.can_unpack_ahead(&step.spec))
    }

    fn unpack_ahead(&self, step: &Step) {
        let builder = self.installer.builder;
        if let Some(folder) = builder.and_then(|it| it.unpack_ahead(&step.spec, self.guards)) {
            self.folders().unpacked.insert(step.spec.clone(), folder);
        }
    }

    fn install(&self, step: &Step, jobserver: &Jobserver) -> Attempt {
        let attempt = self.attempt(step, jobserver);
        attempt.unwrap_or_else(|error| Attempt::Ended(Outcome::failed(error, None)))
    }

    fn tidy(&self, step: &Step) {
        let stage = self.folders().spent.remove(&step.spec);
        if let Some(Err(error)) = stage.map(Stage::remove) {
            let text = format!("cannot remove the stage: {error}");
            self.reporter(&step.spec).report(Event::Warning(&text));
        }
        let folder = self.folders().unpacked.remove(&step.spec);
        // What stays is swept up by the next install.
        let _ = folder.map(Stage::remove);
    }

    fn stop(&self) {
        self.guards.stop();
    }

    fn is_stopped(&self) -> bool {
        self.guards.are_stopped()
    }
}

impl Run<'_> {
    fn reporter<'a>(&'a self, spec: &'a ConcreteSpec) -> Reporter<'a> {
        Reporter::new(spec, self.observer, self.guards)
    }

    fn folders(&self) -> MutexGuard<'_, Folders> {
        self.folders.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn attempt(&self, step: &Step, jobserver: &Jobserver) -> Result<Attempt> {
        let (store, spec, started) = (self.installer.store, &step.spec, Instant::now());
        let inputs: Vec<ConcreteSpec> = step.inputs().into_iter().cloned().collect();
        let _inputs_stay = match store.hold(&inputs)? {
            Held::Ours(hold) => hold,
            Held::Busy(_, holder) => return Ok(Attempt::Busy(holder)),
        };
        let options = ClaimOptions {
            explicit: step.explicit,
            overwrite: step.overwrite,
        };
        // The claim moves the old prefix aside.
        let built_from = match spec.dev_path() {
            Some(_) => Snapshot::of_prefix(&store.installs()?.prefix(spec)?),
            None => None,
        };
        let claim = match store.claim(spec, options)? {
            Claimed::Ours(claim) => claim,
            Claimed::Busy(holder) => return Ok(Attempt::Busy(holder)),
            Claimed::Installed => {
                let prefix = store.installs()?.prefix(spec)?;
                return Ok(Attempt::Ended(Outcome::InstalledMeanwhile { prefix }));
            }
        };
        self.check_still_installed(&inputs)?;
        let (prefix, sbang) = (claim.prefix().to_owned(), Sbang::of(store));
        sbang.install()?;
        let reporter = self.reporter(spec);
        match (step.action, self.installer.builder) {
            (Action::Build, Some(builder)) => {
                // Another store may be building the same spec in the same stage.
                return Ok(
                    match builder.stages.try_take(&builder.stages.path_of(spec)?)? {
                        Some(stage) => Attempt::Ended(self.build(
                            builder,
                            step,
                            claim,
                            stage,
                            jobserver,
                            built_from.as_ref(),
                        )),
                        None => Attempt::Busy(Holder::default()),
                    },
                );
            }
            (Action::Build, None) => return Err(Error::Bug),
            (Action::Fake, _) => fake::install(&spec.name, &prefix)?,
            (Action::Unpack | Action::Rewire, _) => {
                reporter.report(Event::Started(step.action));
                let binaries = self.installer.binaries;
                match &step.source {
                    Some(source) => binaries.rewire(source, spec, &prefix),
                    None => binaries.unpack(spec, &prefix, &reporter),
                }
                .map_err(Error::Binaries)?;
                sbang.shorten_all(&prefix)?;
            }
        }
        self.sboms.complete(spec, &prefix)?;
        claim.commit()?;
        Ok(Attempt::Ended(Outcome::Installed {
            prefix,
            time: started.elapsed(),
        }))
    }

    /// Between the plan and the locks, somebody may have uninstalled a dependency.
    fn check_still_installed(&self, inputs: &[ConcreteSpec]) -> Result<()> {
        let installs = self.installer.store.installs()?;
        let gone = inputs
            .iter()
            .filter(|spec| !spec.is_external() && !installs.is_installed(spec.dag_hash()));
        let gone: Vec<String> = gone.map(ConcreteSpec::label).collect();
        if gone.is_empty() {
            Ok(())
        } else {
            Err(Error::MissingDependencies(gone))
        }
    }

    fn build(
        &self,
        builder: &Builder,
        step: &Step,
        claim: Claim,
        stage: Stage,
        jobserver: &Jobserver,
        built_from: Option<&Snapshot>,
    ) -> Outcome {
        let (reporter, started) = (self.reporter(&step.spec), Instant::now());
        let warn = |what: &str, error: &dyn std::fmt::Display| {
            reporter.report(Event::Warning(&format!("{what}: {error}")))
        };
        reporter.report(Event::Started(step.action));
        let prefix = claim.prefix().to_owned();
        let unpacked = self.folders().unpacked.remove(&step.spec);
        let is_unpacked = unpacked.is_some_and(|folder| Builder::move_unpacked(folder, &stage));
        let built = builder.build(
            step,
            Slots {
                claim: &claim,
                stage: &stage,
                is_unpacked,
                jobserver,
                built_from,
            },
            reporter,
        );
        let built = built.and_then(|is_complete| {
            if is_complete {
                let recipes = builder.recipes.of(&step.spec);
                self.sboms
                    .record(&step.spec, &prefix, recipes, &builder.sources)?;
            }
            Ok(is_complete)
        });
        let built = match built {
            Ok(true) => claim.commit().map(|()| true).map_err(Error::from),
            unfinished => {
                match give_up(claim, builder.options.keep_prefix) {
                    Ok(Some(kept)) => warn("kept the unfinished prefix", &kept.display()),
                    Ok(None) => {}
                    Err(error) => warn("cannot remove the unfinished prefix", &error),
                }
                unfinished
            }
        };
        match built {
            Ok(true) => {}
            Ok(false) => {
                return Outcome::Stopped {
                    stage: stage.path().to_owned(),
                };
            }
            Err(error) => {
                return Outcome::failed(error, Some(stage.log()).filter(|log| log.exists()));
            }
        }
        // A developer's next build starts from the objects of this one.
        let keep_stage = builder.options.keep_stage || step.spec.dev_path().is_some();
        if !keep_stage {
            self.folders().spent.insert(step.spec.clone(), stage);
        }
        if let Err(error) = self.installer.binaries.push(&step.spec, &prefix) {
            warn("installed, but not pushed to a binary cache", &error);
        }
        Outcome::Installed {
            prefix,
            time: started.elapsed(),
        }
    }
}

fn give_up(claim: Claim, keep: bool) -> Result<Option<PathBuf>> {
    Ok(if keep {
        Some(claim.keep()?)
    } else {
        claim.abandon().map(|()| None)?
    })
}
