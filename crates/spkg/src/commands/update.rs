//! `spkg update`.

use spkg_core::concretize::{Locking, ReusePolicy, SolveOptions, lock};
use spkg_core::{Error, Result, Workspace};
use spkg_env::{Change, Lockfile};
use spkg_spec::{ConcreteSpec, DepTypes, Name, Order, traverse};

use crate::output::{ACCENT, DIM, SUCCESS, WARNING, paint};
use crate::solving::TestArg;

/// Move locked packages to what would be chosen now, and print the difference
///
/// What depends on them gets a new hash, but keeps its version, variants and compiler. Their own
/// dependencies change only if they must. Other roots stay as they are.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Packages or virtuals; with none, everything
    #[arg(value_name = "PACKAGE")]
    packages: Vec<Name>,

    /// Print the difference, and leave the lockfile alone
    #[arg(short = 'n', long)]
    dry_run: bool,

    /// Allow deprecated versions
    #[arg(long)]
    deprecated: bool,

    /// Include the test dependencies of the roots, or of all packages
    #[arg(long, value_enum)]
    test: Option<TestArg>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let before = workspace.require_environment("update")?.lockfile()?;
    for name in &args.packages {
        ensure_locked(name, before)?;
    }
    // Reuse would bring back the installed version, which is the one to get away from.
    let solve = SolveOptions {
        reuse: Some(ReusePolicy::Nothing),
        deprecated: args.deprecated,
        tests: args.test.map(Into::into),
        ..SolveOptions::default()
    };
    let locking = Locking {
        force: args.packages.is_empty(),
        renewed: &args.packages,
    };
    let locked = lock(workspace, &solve, &locking)?;
    if !args.dry_run {
        locked.save_with_views(workspace)?;
    }
    let changes = locked.lockfile.changes_since(before);
    changes.iter().for_each(print);
    for name in &args.packages {
        note_if_held_back(name, &locked.lockfile, workspace)?;
    }
    match changes.is_empty() {
        true => status!("Nothing to update"),
        false if args.dry_run => status!("This was a dry run, so the lockfile is as it was"),
        false => status!("Updated the lockfile; `spkg install` builds what is new"),
    }
    Ok(())
}

/// The specs that are the environment's own, and not only those of one that it includes.
fn own_specs(lockfile: &Lockfile) -> Vec<&ConcreteSpec> {
    let roots = lockfile.roots.iter().map(|root| &root.concrete);
    traverse(roots, Order::Pre, DepTypes::ALL)
}

fn ensure_locked(name: &str, lockfile: &Lockfile) -> Result<()> {
    let specs = own_specs(lockfile);
    let edges = specs.iter().flat_map(|spec| &spec.dependencies);
    let virtuals = edges.flat_map(|edge| &edge.virtuals);
    let known = specs.iter().map(|spec| &spec.name).chain(virtuals);
    let known: Vec<_> = known.map(Name::as_str).collect();
    let hint = if known.contains(&name) {
        return Ok(());
    } else if lockfile.specs().iter().any(|spec| spec.name == name) {
        "it belongs to an included environment; update it there".to_owned()
    } else if known.is_empty() {
        "run `spkg concretize` first".to_owned()
    } else if name.contains(['@', '+', '~', '%', '^', '=']) {
        "give only the name; to ask for a version or variant, change the manifest".to_owned()
    } else if let Some(near) = spkg_spec::near_match(name, known) {
        format!("did you mean `{near}`?")
    } else {
        "`spkg find -c` lists what is locked".to_owned()
    };
    Err(Error::refused(format!("the lockfile has no package `{name}`")).hint(hint))
}

fn print(change: &Change) {
    let plain = |spec: &ConcreteSpec| format!("{}@{}", spec.name, spec.version);
    let against = |spec: &ConcreteSpec, other| {
        [vec![plain(spec)], Change::peculiarities(spec, other)]
            .concat()
            .join(" ")
    };
    let (style, verb, text) = match *change {
        Change::Updated(old, new) => (
            ACCENT,
            "update",
            format!("{} -> {}", against(old, new), against(new, old)),
        ),
        Change::Added(spec) => (SUCCESS, "add", plain(spec)),
        Change::Removed(spec) => (WARNING, "remove", plain(spec)),
        Change::Rehashed(old, new) if old.package_hash != new.package_hash => (
            DIM,
            "rebuild",
            format!("{} (its recipe changed)", plain(new)),
        ),
        Change::Rehashed(_, new) => (DIM, "rebuild", plain(new)),
    };
    outln!("{:7}  {text}", paint(style, verb));
}

/// Says so if the package did not reach the version that its recipe prefers.
fn note_if_held_back(name: &str, lockfile: &Lockfile, workspace: &Workspace) -> Result<()> {
    let specs = own_specs(lockfile);
    let copies = specs.iter().filter(|spec| spec.name == name);
    let Some(locked) = copies.max_by_key(|spec| &spec.version) else {
        return Ok(());
    };
    let recipe = workspace.recipes()?.of_node(locked)?;
    let releases = recipe
        .versions
        .iter()
        .filter(|it| !it.deprecated && it.checksummed);
    let best = releases.max_by_key(|it| (it.preferred, &it.version));
    if let Some(best) = best.filter(|it| it.version > locked.version && !locked.is_external()) {
        status!(
            "{name} is at {}, not {}: the manifest, the configuration or another locked package holds it back",
            locked.version,
            best.version
        );
    }
    Ok(())
}
