//! `spkg module KIND find` and `loads`.

use spkg_core::installed::{Selector, specs_of};
use spkg_core::{Error, Result, Workspace};
use spkg_modules::{ModuleSet, Modules};
use spkg_shell::Shell;
use spkg_spec::{ConcreteSpec, DEFAULT_FORMAT, DepTypes, Order, traverse};

use super::one_spec;
use crate::specs::SpecArgs;

/// Print the name of a package's module
#[derive(Debug, clap::Args)]
pub(super) struct Find {
    /// Print the path of the file instead
    #[arg(long)]
    full_path: bool,

    /// Put the modules of its dependencies first
    #[arg(short = 'r', long)]
    dependencies: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

/// Print the commands that load packages' modules
#[derive(Debug, clap::Args)]
pub(super) struct Loads {
    /// Print only the names, as input for `module load`
    #[arg(long)]
    input_only: bool,

    /// Put this before each name
    #[arg(short, long, default_value = "")]
    prefix: String,

    /// Comment out this package (repeatable)
    #[arg(short = 'x', long, value_name = "NAME")]
    exclude: Vec<String>,

    /// Also load their dependencies
    #[arg(short = 'r', long)]
    dependencies: bool,

    #[command(flatten)]
    specs: SpecArgs,
}

pub(super) fn find(args: &Find, set: &ModuleSet, workspace: &Workspace) -> Result<()> {
    let spec = one_spec(&args.specs, workspace)?;
    let types = if args.dependencies {
        DepTypes::LINK_RUN
    } else {
        DepTypes::empty()
    };
    workspace.with_modules(set, |modules| {
        let mut words = Vec::new();
        for node in spec.traverse(Order::Post, types) {
            match modules.find(node)? {
                Some((_, path)) if args.full_path => words.push(path.display().to_string()),
                Some((name, _)) => words.push(name),
                None if *node == spec => {
                    return Err(Error::refused(format!("{} has no module", spec.label()))
                        .hint("modules.yaml excludes it, or its upstream wrote none"));
                }
                None => debug!("{} has no module", node.label()),
            }
        }
        outln!("{}", words.join(" "));
        Ok(())
    })
}

pub(super) fn loads(args: &Loads, set: &ModuleSet, workspace: &Workspace) -> Result<()> {
    let roots = specs_of(Selector::new(workspace)?.each(&args.specs.parse(workspace)?, true)?);
    workspace.with_modules(set, |modules| {
        for spec in in_loading_order(&roots, args.dependencies, modules)? {
            let description = spec.format(DEFAULT_FORMAT)?.replace('\n', " ");
            let Some((name, _)) = modules.find(&spec)? else {
                outln!("## excluded or missing from upstream: {description}");
                continue;
            };
            let name = format!("{}{name}", args.prefix);
            let off = if args.exclude.iter().any(|excluded| spec.name == excluded) {
                "## "
            } else {
                ""
            };
            match args.input_only {
                true => outln!("{off}{name}"),
                false => outln!(
                    "# {description}\n{off}module load {}",
                    Shell::Sh.quote(&name)
                ),
            }
        }
        Ok(())
    })
}

/// Each spec after its dependencies, and after the compiler and MPI that make its module visible.
fn in_loading_order(
    roots: &[ConcreteSpec],
    dependencies: bool,
    modules: &Modules,
) -> Result<Vec<ConcreteSpec>> {
    let types = if dependencies {
        DepTypes::LINK_RUN
    } else {
        DepTypes::empty()
    };
    let mut ordered = Vec::new();
    for spec in traverse(roots, Order::Post, types) {
        // A compiler that is only a dependency would evict the one that the others need.
        if roots.contains(spec) || !modules.evicts_compiler(spec) {
            ordered.extend(modules.unlockers(spec)?);
            ordered.push(spec.clone());
        }
    }
    let mut seen = std::collections::HashSet::new();
    ordered.retain(|spec| seen.insert(spec.clone()));
    Ok(ordered)
}
