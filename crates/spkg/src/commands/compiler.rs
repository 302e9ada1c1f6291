//! `spkg compiler`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use spkg_config::yaml;
use spkg_core::compilers::{self, Compilers};
use spkg_core::externals::{self, Search, label};
use spkg_core::{Result, Workspace};
use spkg_spec::Spec;

use crate::output;

/// Find, list and remove compilers
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The scope to read or change
    #[arg(long, global = true)]
    scope: Option<String>,

    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Look for compilers, and add them to `packages` as externals
    #[command(visible_alias = "add")]
    Find {
        /// Prefixes or folders to look in, instead of PATH
        paths: Vec<PathBuf>,
        /// How many kinds of compiler to look for at a time
        #[arg(short, long)]
        jobs: Option<usize>,
    },
    /// List the external and installed compilers
    #[command(visible_alias = "ls")]
    List {
        /// Include those in binary caches
        #[arg(long)]
        remote: bool,
    },
    /// Show where a compiler is, and how it is configured
    Info {
        /// A spec, such as `gcc@12`
        compiler: Spec,
        /// Look in binary caches too
        #[arg(long)]
        remote: bool,
    },
    /// Remove an external compiler from the configuration
    #[command(visible_alias = "rm")]
    Remove {
        /// A spec, such as `gcc@12`
        compiler: Spec,
        /// Remove all that match
        #[arg(short, long)]
        all: bool,
    },
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let scope = args.scope.as_deref();
    match args.action {
        Action::Find { paths, jobs } => {
            let paths = &paths;
            find(&Search { paths, jobs }, scope, workspace)
        }
        Action::List { remote } => list(compilers::list(workspace, scope, remote)?),
        Action::Info { compiler, remote } => info(
            compilers::matching(workspace, scope, compiler, remote)?,
            workspace,
        ),
        Action::Remove { compiler, all } => {
            let removed = compilers::remove(workspace, scope, compiler, all)?;
            status!(
                "Removed {}",
                Vec::from_iter(removed.iter().map(label)).join(", ")
            );
            Ok(())
        }
    }
}

fn find(search: &Search, scope: Option<&str>, workspace: &Workspace) -> Result<()> {
    let file = externals::file(scope, workspace)?;
    let new = externals::add_compilers(search, scope, workspace)?;
    match new.len() {
        0 => status!("Found no new compilers"),
        1 => status!("Added 1 new compiler to {}", file.display()),
        count => status!("Added {count} new compilers to {}", file.display()),
    }
    output::list(new.iter().map(|compiler| label(&compiler.spec)), 4);
    Ok(())
}

fn list(found: Compilers) -> Result<()> {
    let mark = |mark| if output::is_terminal() { mark } else { "" };
    let mut all = BTreeSet::new();
    for compiler in &found.external {
        all.insert((label(&compiler.spec), mark("[e]  ")));
    }
    for (specs, sign) in [(found.installed, "[+]  "), (found.cached, "[b]  ")] {
        all.extend(specs.iter().map(|it| (label(&it.to_spec()), mark(sign))));
    }
    if all.is_empty() {
        status!("No compilers are available. Run `spkg compiler find` to detect them");
    } else if output::is_terminal() {
        status!("Available compilers");
    }
    output::list(all.iter().map(|(name, mark)| format!("{mark}{name}")), 0);
    Ok(())
}

fn info(found: Compilers, workspace: &Workspace) -> Result<()> {
    for compiler in found.external {
        outln!("[e]  {}", compiler.spec);
        for line in yaml::block_lines(&compilers::configuration_of(&compiler)) {
            outln!("  {}", line.text);
        }
        outln!();
    }
    for compiler in found.cached {
        outln!("[b]  {}\n", compiler.label());
    }
    for compiler in found.installed {
        let prefix = workspace.store()?.installs()?.prefix(&compiler)?;
        outln!(
            "[+]  {}\n  prefix: {}\n",
            compiler.label(),
            prefix.display()
        );
    }
    Ok(())
}
