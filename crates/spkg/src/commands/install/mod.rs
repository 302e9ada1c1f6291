//! `spkg install`.

mod args;
mod dry_run;
mod report;

use std::path::{Path, PathBuf};

use spkg_core::install::{self, InstallOptions, InstallPlan, Venue};
use spkg_core::{Result, Workspace};

pub(crate) use self::args::{Args, parse_cache_use};
use crate::building::{Interrupt, Progress};
use crate::output;

/// What is asked and said around an install.
#[derive(Default)]
pub(super) struct Reporting {
    yes_to_all: bool,
    show_log_on_error: bool,
    log_file: Option<PathBuf>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    if let Some(file) = &args.task {
        let workspace = install::job_workspace(workspace, file)?;
        return as_job(&workspace, &args.options(&workspace)?, file);
    }
    let options = args.options(workspace)?;
    let reporting = Reporting {
        yes_to_all: args.yes_to_all,
        show_log_on_error: args.show_log_on_error,
        log_file: args.log_file,
    };
    carry_out(&options, &reporting, workspace)
}

pub(super) fn carry_out(
    options: &InstallOptions,
    args: &Reporting,
    workspace: &Workspace,
) -> Result<()> {
    let plan = install::plan(workspace, options)?;
    if options.dry_run {
        return dry_run::print(plan.preview()?);
    }
    confirm_overwrite(&plan, args.yes_to_all)?;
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
    let reported = report::print(&installed, args.show_log_on_error);
    if let Some(file) = &args.log_file {
        spkg_host::write_atomic(file, installed.to_junit())?;
    }
    interrupt.check()?;
    installed.aftermath.and(reported)
}

/// The output of a Slurm job is the build's log.
fn as_job(workspace: &Workspace, options: &InstallOptions, file: &Path) -> Result<()> {
    let interrupt = Interrupt::catch_briefly()?;
    let mut progress = Progress::new(interrupt.clone());
    progress.is_log = true;
    let installed = install::run_job(workspace, options, file, progress)?;
    interrupt.check()?;
    report::print_briefly(&installed).and(installed.aftermath)
}

fn confirm_overwrite(plan: &InstallPlan, yes: bool) -> Result<()> {
    let labels: Vec<_> = plan.overwritten().iter().map(|spec| spec.label()).collect();
    if labels.is_empty() {
        return Ok(());
    }
    status!("These will be installed again:\n  {}", labels.join("\n  "));
    output::confirm("Go on?", yes)
}
