//! `spkg module KIND refresh`, `rm` and `setdefault`.

use spkg_core::modules::{self, Change};
use spkg_core::words::counted;
use spkg_core::{Result, Workspace};
use spkg_modules::{ModuleSet, Plan};

use crate::output;
use crate::specs::SpecArgs;

/// Bring module files up to date; after an error, none is changed
#[derive(Debug, clap::Args)]
pub(super) struct Refresh {
    /// First remove every module that spkg has written in the tree
    #[arg(long)]
    delete_tree: bool,

    /// Also write modules for what is installed upstream
    #[arg(long)]
    upstream_modules: bool,

    #[command(flatten)]
    consent: Consent,

    #[command(flatten)]
    specs: SpecArgs,
}

/// Remove module files
#[derive(Debug, clap::Args)]
pub(super) struct Remove {
    #[command(flatten)]
    consent: Consent,

    #[command(flatten)]
    specs: SpecArgs,
}

#[derive(Debug, clap::Args)]
struct Consent {
    /// Print the difference that it would make, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Do not ask
    #[arg(short, long)]
    yes_to_all: bool,
}

pub(super) fn refresh(args: &Refresh, set: &ModuleSet, workspace: &Workspace) -> Result<()> {
    let change = Change::Refresh {
        queries: args.specs.parse(workspace)?,
        delete_tree: args.delete_tree,
        upstream: args.upstream_modules,
    };
    carry_out(&change, &args.consent, set, workspace)
}

pub(super) fn remove(args: &Remove, set: &ModuleSet, workspace: &Workspace) -> Result<()> {
    let change = Change::Remove(args.specs.parse(workspace)?);
    carry_out(&change, &args.consent, set, workspace)
}

pub(super) fn set_default(specs: &SpecArgs, set: &ModuleSet, workspace: &Workspace) -> Result<()> {
    let name = modules::set_default(workspace, set, &specs.parse_one(workspace)?)?;
    status!("{name} is now the default");
    Ok(())
}

fn carry_out(
    change: &Change,
    consent: &Consent,
    set: &ModuleSet,
    workspace: &Workspace,
) -> Result<()> {
    let (root, is_shown) = (set.root.display(), consent.dry_run || !consent.yes_to_all);
    let shown = is_shown
        .then(|| modules::plan(workspace, set, change))
        .transpose()?;
    match &shown {
        Some(plan) if consent.dry_run => {
            for edit in &plan.edits {
                out!("{}", edit.unified_diff());
            }
            plan.warnings.iter().for_each(|remark| warning!("{remark}"));
            status!("Dry run in {root}: {}", summary(plan));
            return Ok(());
        }
        Some(plan) if !plan.edits.is_empty() => {
            for edit in &plan.edits {
                errln!("    {:7} {}", edit.verb(), edit.file.display());
            }
            output::confirm(&format!("Make these changes in {root}?"), false)?;
        }
        _ => {}
    }
    let plan = modules::apply(workspace, set, change, shown.as_ref())?;
    status!("{} modules in {root}: {}", set.kind, summary(&plan));
    Ok(())
}

fn summary(plan: &Plan) -> String {
    let count = |wanted| {
        plan.edits
            .iter()
            .filter(|edit| edit.is_module() && edit.verb() == wanted)
            .count()
    };
    let (added, changed, removed) = (
        counted(count("added"), "module"),
        count("changed"),
        count("removed"),
    );
    format!(
        "{added} added, {changed} changed, {removed} removed, {} unchanged",
        plan.unchanged()
    )
}
