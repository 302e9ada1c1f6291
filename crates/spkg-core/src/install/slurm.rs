//! Handing a plan's builds to Slurm.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use spkg_build::slurm::{Slurm, Submission};
use spkg_build::{Action, Builder, Observer, Outcome, Step};
use spkg_config::{Section, SlurmSettings};
use spkg_spec::ConcreteSpec;

use super::planning::{InstallPlan, paired};
use crate::Result;

pub(super) fn install(
    plan: &InstallPlan,
    builder: Option<&Builder>,
    program: &Path,
    detach: bool,
    observer: &dyn Observer,
) -> Result<Vec<(ConcreteSpec, Outcome)>> {
    let (options, workspace) = (plan.options, plan.workspace);
    let mut settings = SlurmSettings::read(workspace.config()?.section(Section::Slurm)?)?;
    settings.defaults.cpus = options
        .jobs
        .map(|jobs| jobs.get() as u64)
        .or(settings.defaults.cpus);
    let slurm = Slurm::for_this_user();
    // Without Slurm, it is better to hear of it before the downloads.
    slurm.check()?;

    // What compiles nothing is not worth a wait in the queue.
    let (here, there) = plan
        .steps
        .clone()
        .split(|step: &Step| step.action != Action::Build || step.spec.name == "compiler-wrapper");
    let mut all = plan.run_here(&here, builder, observer)?;
    let Some(builder) = builder.filter(|_| all.iter().all(|(_, outcome)| outcome.is_installed()))
    else {
        all.extend(
            there
                .steps
                .into_iter()
                .map(|step| (step.spec, Outcome::Cancelled)),
        );
        return Ok(all);
    };
    let submission = Submission {
        slurm: &slurm,
        builder,
        settings: &settings,
        command: job_command(plan, program)?
            .into_iter()
            .map(OsString::into_vec)
            .collect(),
        overrides: &workspace.options().settings,
        fail_fast: options.fail_fast,
        detach,
    };
    all.extend(paired(&there, submission.run(&there, observer)?));
    Ok(all)
}

/// The program, with the options that choose its configuration, about to be given a task.
fn job_command(plan: &InstallPlan, program: &Path) -> Result<Vec<OsString>> {
    let (workspace, global) = (plan.workspace, plan.workspace.options());
    let mut words = vec![OsString::from(program)];
    for scope in &global.scopes {
        let scope = scope.canonicalize().unwrap_or_else(|_| scope.clone());
        words.extend(["--config-scope".into(), scope.into()]);
    }
    match workspace.environment()? {
        Some(environment) => words.extend(["--env-dir".into(), environment.folder().into()]),
        None => words.push("--no-env".into()),
    }
    let optional = [
        (global.insecure, "--insecure"),
        (global.locks == Some(true), "--enable-locks"),
        (global.locks == Some(false), "--disable-locks"),
        (true, "install"),
        (plan.options.unsigned, "--no-check-signature"),
        (true, "--task"),
    ];
    words.extend(
        optional
            .into_iter()
            .filter(|(given, _)| *given)
            .map(|(_, word)| word.into()),
    );
    Ok(words)
}
