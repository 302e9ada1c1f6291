//! `spkg install`.

mod args;

use spkg_console::install::as_job;
pub(super) use spkg_console::install::{Reporting, carry_out};
use spkg_core::{Result, Workspace, install};

pub(crate) use self::args::{Args, parse_cache_use};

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
