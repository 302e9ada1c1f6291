//! The question before packages are removed.

use spkg_core::removal::Plan;
use spkg_core::words::{brief, counted};
use spkg_core::{Result, Workspace};

use crate::output;

/// Shows the plan and, if it removes anything, asks unless `yes`.
pub fn confirm(plan: &Plan, yes: bool, workspace: &Workspace) -> Result<()> {
    let Plan { specs, remarks } = plan;
    for remark in remarks {
        workspace.reporter().notice(remark.clone());
    }
    if specs.is_empty() {
        return Ok(());
    }
    status!(
        "{} will be uninstalled:\n{}",
        counted(specs.len(), "package"),
        brief(specs)
    );
    if specs.iter().any(|spec| spec.is_external()) {
        status!("Of an external, only the record is removed");
    }
    output::confirm("Do you want to proceed?", yes)
}
