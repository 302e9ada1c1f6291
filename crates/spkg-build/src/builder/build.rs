//! One build from source, from an empty stage to a prefix that is ready to commit.

use std::io::Write;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use fs_err as fs;
use spkg_config::MissingLibraryPolicy;
use spkg_host::tree::{Links, copy_tree, if_found};
use spkg_python::build::{BuildJob, Built, PATCH_METHOD};
use spkg_store::Claim;

use super::confinement::needed_from_host;
use super::source::Tree;
use super::worker::{Launch, Site};
use super::{Builder, parallelism};
use crate::event::Reporter;
use crate::finish::shebang::Sbang;
use crate::finish::{self, linking, provenance};
use crate::jobserver::Jobserver;
use crate::log::Follower;
use crate::sandbox::Sandbox;
use crate::stage::Stage;
use crate::working_copy::Snapshot;
use crate::{Error, Event, Result, Step};

const FOLLOW_EVERY: Duration = Duration::from_millis(100);

/// What one build has to itself, and the pool from which it can take more.
#[derive(Clone, Copy)]
pub(crate) struct Slots<'a> {
    pub(crate) claim: &'a Claim,
    pub(crate) stage: &'a Stage,
    /// Whether the sources were unpacked ahead, and are in the stage.
    pub(crate) is_unpacked: bool,
    pub(crate) jobserver: &'a Jobserver,
    /// The working copy from which the installation that is replaced was built.
    pub(crate) built_from: Option<&'a Snapshot>,
}

impl Builder<'_> {
    /// Returns whether every phase ran, so that the prefix may be committed.
    pub(crate) fn build(&self, step: &Step, slots: Slots, reporter: Reporter) -> Result<bool> {
        let Slots { claim, stage, .. } = slots;
        reporter.report(Event::Phase("stage"));
        for text in crate::checks::compilers_without_paths(&step.spec) {
            reporter.report(Event::Warning(&text));
        }
        if_found(fs::remove_file(stage.log()))?;
        let reuse = slots.is_unpacked || self.options.reuse_stage;
        let mut tree = Tree::prepare(self, stage, reuse, reporter)?;
        let patch =
            !(self.options.skip_patches && step.is_root) && tree.apply_patch_files(reporter)?;
        let mut log = fs::File::create(stage.log())?;
        for applied in self.sources(&step.spec).patches.iter().filter(|_| patch) {
            writeln!(log, "==> Applied patch {}", applied.location)?;
        }
        let site = Site::new(self, &step.spec, tree.folders.clone(), step.run_tests)?;
        let job = BuildJob {
            patch,
            stop_before: self.options.before.as_deref().filter(|_| step.is_root),
            stop_after: self.options.until.as_deref().filter(|_| step.is_root),
            ..site.job()
        };
        let run = || self.run_phases(step, &site, job, &tree, slots, reporter);
        let built = if self.options.verbose {
            following(&stage.log(), reporter, run)
        } else {
            run()
        }?;
        if !built.is_complete {
            return Ok(false);
        }

        reporter.report(Event::Phase("finish"));
        self.finish_files(claim.prefix(), &built, reporter)?;
        let metadata = claim.metadata_dir();
        fs::create_dir_all(&metadata)?;
        let phases: Vec<_> = built
            .phases
            .into_iter()
            .map(|phase| (phase.name, phase.seconds))
            .collect();
        provenance::archive_stage(stage.path(), &metadata)?;
        provenance::write_facts(&phases, self.host, &metadata)?;
        let built_before = step
            .spec
            .dependencies
            .iter()
            .filter(|edge| !edge.spec.is_external());
        let prefixes = built_before.filter_map(|edge| site.prefixes.get(edge.spec.dag_hash()));
        provenance::copy_recipes(
            &step.spec,
            prefixes.map(|prefix| prefix.as_path()),
            site.recipes,
            &metadata,
        )?;
        Ok(true)
    }

    fn run_phases(
        &self,
        step: &Step,
        site: &Site,
        job: BuildJob,
        tree: &Tree,
        slots: Slots,
        reporter: Reporter,
    ) -> Result<Built> {
        let Slots {
            claim,
            stage,
            jobserver,
            built_from,
            ..
        } = slots;
        let (working_copy, mut snapshot) = (step.spec.dev_path().map(Path::new), None);
        let mut variables = self.environment_for(&step.inputs())?;
        let pipes = match self.jobs {
            1 => Vec::new(),
            _ => parallelism::connect(&step.spec, jobserver, stage.path(), &mut variables)?,
        };
        let own = [stage.path(), &tree.folders.source_path, claim.prefix()];
        let sandbox = self.sandbox(step, site, own, &variables)?;
        let locks = [stage.lock_fd()].into_iter().chain(claim.lock_fd());
        let held = locks.chain(sandbox.as_ref().map(Sandbox::descriptor));
        let launch = Launch {
            recipes: self.recipes.of(&step.spec),
            variables,
            log: Some(stage.log()),
            inherited: held.chain(pipes.iter().map(AsFd::as_fd)).collect(),
            guards: reporter.guards,
        };
        let before_first_phase = || -> Result<()> {
            if job.patch {
                tree.end_patching()?;
            }
            if let Some(folder) = working_copy {
                snapshot = Some(Snapshot::before_build(folder, stage.path(), built_from)?);
            }
            if self.options.install_source {
                let copy = claim
                    .prefix()
                    .join("share")
                    .join(step.spec.name.as_str())
                    .join("src");
                copy_tree(&tree.folders.source_path, &copy, Links::Verbatim)?;
            }
            Ok(())
        };
        let (mut before_first_phase, mut prepared) = (Some(before_first_phase), Ok(()));
        let on_phase = |phase: &str| {
            let result = match phase {
                PATCH_METHOD => tree.begin_patching().map_err(Error::from),
                _ => before_first_phase
                    .take()
                    .map_or(Ok(()), |mut prepare| prepare()),
            };
            if result.is_err() {
                prepared = result;
            }
            reporter.report(Event::Phase(phase));
        };
        let built = match &sandbox {
            None => self.in_worker(launch, |worker| job.install(worker, on_phase)),
            Some(sandbox) => {
                let mut log = fs::OpenOptions::new().append(true).open(stage.log())?;
                writeln!(log, "==> Sandbox: {}", sandbox.enforced)?;
                let confined = self.in_worker(launch, |worker| {
                    let imported = job.confine(worker, sandbox.descriptor(), &jobserver.path())?;
                    sandbox.allow_reading(&imported)?;
                    job.install(worker, on_phase)
                });
                confined
                    .map_err(|it| sandbox.explain(it, &stage.log(), &needed_from_host(step, site)))
            }
        };
        if let Some((snapshot, folder)) = snapshot.zip(working_copy) {
            // The products of a build that failed must be known as such to the next.
            let snapshot = snapshot.after_build(folder)?;
            snapshot.save(stage.path())?;
            if built.is_ok() {
                fs::create_dir_all(claim.metadata_dir())?;
                snapshot.save(&claim.metadata_dir())?;
            }
        }
        built.and_then(|built| prepared.map(|()| built))
    }

    fn finish_files(&self, prefix: &Path, built: &Built, reporter: Reporter) -> Result<()> {
        Sbang::of(self.store).shorten_all(prefix)?;
        finish::for_each_file(prefix, |file, _| linking::prune_run_path(file))?;
        let linking = self.settings.shared_linking;
        if linking.bind {
            linking::bind_libraries(prefix, &built.non_bindable_shared_objects)?;
        }
        let check = || linking::check(prefix, &built.unresolved_libraries);
        match linking.missing_library_policy {
            MissingLibraryPolicy::Ignore => {}
            MissingLibraryPolicy::Error => check()?,
            MissingLibraryPolicy::Warn => {
                if let Err(error) = check() {
                    reporter.report(Event::Warning(&error.to_string()));
                }
            }
        }
        Ok(())
    }
}

/// Reports the lines that are added to the log while `work` runs.
fn following<T>(log: &Path, reporter: Reporter, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut follower = Follower::new(fs::File::open(log)?);
    let (working, ended) = mpsc::channel::<()>();
    let report = move |lines: std::io::Result<String>| match lines {
        Ok(lines) if !lines.is_empty() => reporter.report(Event::Output(&lines)),
        // The log itself is not affected.
        _ => {}
    };
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(FOLLOW_EVERY) == Err(RecvTimeoutError::Timeout) {
                report(follower.lines());
            }
            report(follower.rest());
        });
        let _working = working;
        work()
    })
}
