//! Running an install while somebody watches.

mod dry_run;
mod report;

use std::path::{Path, PathBuf};

use spkg_core::install::{self, InstallOptions, InstallPlan, Venue};
use spkg_core::{Result, Workspace};

use crate::{Interrupt, Progress, output};

/// What is asked and said around an install.
#[derive(Debug, Default)]
pub struct Reporting {
    /// Do not ask before overwriting.
    pub yes_to_all: bool,
    /// Print the whole log of a build that fails.
    pub show_log_on_error: bool,
    /// The file for a JUnit report.
    pub log_file: Option<PathBuf>,
}

/// Plans an install, asks what must be asked, shows its progress and explains its failures.
pub fn carry_out(
    options: &InstallOptions,
    reporting: &Reporting,
    workspace: &Workspace,
) -> Result<()> {
    let plan = install::plan(workspace, options)?;
    if options.dry_run {
        return dry_run::print(plan.preview()?);
    }
    confirm_overwrite(&plan, reporting.yes_to_all)?;
    let prepared = plan.prepare()?;
    for (spec, prefix) in prepared.plan.present()? {
        Progress::print_installed(&spec, &prefix, "");
    }
    output::flush();
    let interrupt = match options.venue {
        Venue::Slurm { .. } => Interrupt::catch_once()?,
        Venue::Here => Interrupt::catch_briefly()?,
    };
    let in_title = workspace.config()?.settings()?.install_status;
    let progress = Progress::new(interrupt.clone()).counting(prepared.plan.step_count(), in_title);
    let installed = prepared.run(progress)?;
    let reported = report::print(&installed, reporting.show_log_on_error);
    if let Some(file) = &reporting.log_file {
        spkg_host::write_atomic(file, installed.to_junit())?;
    }
    interrupt.check()?;
    installed.aftermath.and(reported)
}

/// Is the Slurm job that `file` describes. Its output is the build's log.
pub fn as_job(workspace: &Workspace, options: &InstallOptions, file: &Path) -> Result<()> {
    let interrupt = Interrupt::catch_briefly()?;
    let mut progress = Progress::new(interrupt.clone());
    progress.is_log = true;
    let installed = install::run_job(workspace, options, file, progress)?;
    interrupt.check()?;
    report::print_briefly(&installed).and(installed.aftermath)
}

/// Carries out a plan that is part of a larger task. The first build that failed is the error.
pub fn carry_out_step(plan: InstallPlan<'_>) -> Result<()> {
    let prepared = plan.prepare()?;
    output::flush();
    let interrupt = Interrupt::catch_briefly()?;
    let progress = Progress::new(interrupt.clone()).counting(prepared.plan.step_count(), false);
    let installed = prepared.run(progress)?;
    interrupt.check()?;
    installed.into_result()
}

fn confirm_overwrite(plan: &InstallPlan, yes: bool) -> Result<()> {
    let labels: Vec<_> = plan.overwritten().iter().map(|spec| spec.label()).collect();
    if labels.is_empty() {
        return Ok(());
    }
    status!("These will be installed again:\n  {}", labels.join("\n  "));
    output::confirm("Go on?", yes)
}
