//! `spkg install --slurm`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use spkg_build::slurm::{Slurm, Submission};
use spkg_build::{Action, Builder, Outcome, Plan, Step};
use spkg_config::{Section, SlurmSettings};
use spkg_core::{Context, Result};

use super::{Ends, Install, ends};
use crate::building::Interrupt;

pub(super) fn install(
    install: &Install,
    plan: Plan,
    builder: Option<&Builder>,
    interrupt: &Interrupt,
) -> Result<Ends> {
    let (args, workspace) = (install.args, install.workspace);
    let mut settings = SlurmSettings::read(workspace.config()?.section(Section::Slurm)?)?;
    settings.defaults.cpus = args
        .jobs
        .map(|jobs| jobs.get() as u64)
        .or(settings.defaults.cpus);
    let slurm = Slurm::for_this_user();
    // Without Slurm, it is better to hear of it before the downloads.
    slurm.queue()?;

    // What compiles nothing is not worth a wait in the queue.
    let (here, there) = plan
        .split(|step: &Step| step.action != Action::Build || step.spec.name == "compiler-wrapper");
    let mut all = install.install_here(&here, builder, interrupt)?;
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
        command: job_command(install)?
            .into_iter()
            .map(OsString::into_vec)
            .collect(),
        fail_fast: args.fail_fast,
        detach: args.detach,
    };
    let outcomes = submission.run(&there, &install.progress(&there, interrupt)?)?;
    let left = outcomes
        .iter()
        .filter(|outcome| matches!(outcome, Outcome::Submitted { .. }));
    if let count @ 1.. = left.count() {
        status!(
            "Jobs in the queue: {count}. `spkg jobs` reports on them, and the same command follows them"
        );
    }
    all.extend(ends(&there, outcomes));
    Ok(all)
}

/// This program, with the options that choose its configuration, about to be given a task.
fn job_command(install: &Install) -> Result<Vec<OsString>> {
    let (workspace, global) = (install.workspace, install.workspace.options());
    let mut words = vec![
        std::env::current_exe()
            .context("cannot tell where spkg is")?
            .into_os_string(),
    ];
    for scope in &global.scopes {
        let scope = scope.canonicalize().unwrap_or_else(|_| scope.clone());
        words.extend(["--config-scope".into(), scope.into()]);
    }
    words.extend(
        global
            .settings
            .iter()
            .map(|setting| format!("--config={setting}").into()),
    );
    match workspace.environment()? {
        Some(environment) => words.extend(["--env-dir".into(), environment.folder().into()]),
        None => words.push("--no-env".into()),
    }
    let optional = [
        (global.insecure, "--insecure"),
        (global.locks == Some(true), "--enable-locks"),
        (global.locks == Some(false), "--disable-locks"),
        (true, "install"),
        (install.args.no_check_signature, "--no-check-signature"),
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
