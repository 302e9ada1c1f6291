//! `spkg module KIND refresh`, `rm` and `setdefault`.

use spkg_core::installed::{Selector, specs_of};
use spkg_core::words::counted;
use spkg_core::{Context, Result, Workspace, bail};
use spkg_modules::{Content, Edit, ModuleSet, Plan, Request};
use spkg_store::State;

use super::one_spec;
use crate::output;
use crate::specs::SpecArgs;

/// Bring module files up to date: all of them, or none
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
    let selector = Selector::new(workspace)?.accepting(|install| {
        install.state == State::Installed && (args.upstream_modules || install.upstream.is_none())
    });
    let write = specs_of(selector.each(&args.specs.parse(workspace)?, true)?);
    let request = Request {
        write,
        prune: true,
        delete_tree: args.delete_tree,
        ..Request::default()
    };
    carry_out(&request, &args.consent, set, workspace)
}

pub(super) fn remove(args: &Remove, set: &ModuleSet, workspace: &Workspace) -> Result<()> {
    let remove = specs_of(Selector::new(workspace)?.each(&args.specs.parse(workspace)?, true)?);
    let request = Request {
        remove,
        ..Request::default()
    };
    if preview(&request, set, workspace)?.edits.is_empty() {
        bail!("no {} module that spkg wrote matches", set.kind);
    }
    carry_out(&request, &args.consent, set, workspace)
}

pub(super) fn set_default(specs: &SpecArgs, set: &ModuleSet, workspace: &Workspace) -> Result<()> {
    let spec = one_spec(specs, workspace)?;
    let found = workspace.with_modules(set, |modules| Ok(modules.find(&spec)?))?;
    let own = found.filter(|(_, path)| path.starts_with(&set.root));
    let (name, _) = own.with_context(|| format!("{} has no module in this tree", spec.label()))?;
    workspace.change_modules(
        set,
        &Request {
            default: Some(spec),
            ..Request::default()
        },
    )?;
    status!("{name} is now the default");
    Ok(())
}

fn preview(request: &Request, set: &ModuleSet, workspace: &Workspace) -> Result<Plan> {
    workspace.with_modules(set, |modules| Ok(modules.plan(request)?))
}

fn carry_out(
    request: &Request,
    consent: &Consent,
    set: &ModuleSet,
    workspace: &Workspace,
) -> Result<()> {
    if consent.dry_run {
        let plan = preview(request, set, workspace)?;
        plan.edits.iter().for_each(print_difference);
        plan.warnings.iter().for_each(|remark| warning!("{remark}"));
        status!("Dry run in {}: {}", set.root.display(), summary(&plan));
        return Ok(());
    }
    if !consent.yes_to_all {
        let plan = preview(request, set, workspace)?;
        if !plan.edits.is_empty() {
            plan.edits
                .iter()
                .for_each(|edit| errln!("    {:7} {}", verb(edit), edit.file.display()));
            output::confirm(
                &format!("Make these changes in {}?", set.root.display()),
                false,
            )?;
        }
    }
    let plan = workspace.change_modules(set, request)?;
    status!(
        "{} modules in {}: {}",
        set.kind,
        set.root.display(),
        summary(&plan)
    );
    Ok(())
}

fn verb(edit: &Edit) -> &'static str {
    match (&edit.before, &edit.after) {
        (None, _) => "added",
        (_, None) => "removed",
        _ => "changed",
    }
}

fn summary(plan: &Plan) -> String {
    let count = |wanted| {
        plan.edits
            .iter()
            .filter(|edit| edit.is_module() && verb(edit) == wanted)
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

fn print_difference(edit: &Edit) {
    let side = |content: &Option<Content>, label: &str| match content {
        Some(Content::Text(text)) => (text.clone(), format!("{label}/{}", edit.file.display())),
        Some(Content::Link(to)) => (
            format!("-> {}\n", to.display()),
            format!("{label}/{}", edit.file.display()),
        ),
        Some(Content::Opaque) | None => (String::new(), "/dev/null".to_owned()),
    };
    let ((old, old_name), (new, new_name)) = (side(&edit.before, "a"), side(&edit.after, "b"));
    out!(
        "{}",
        similar::TextDiff::from_lines(&old, &new)
            .unified_diff()
            .header(&old_name, &new_name)
    );
}
