//! The `env` commands that write a file for another program.

use std::path::PathBuf;

use spkg_core::environments::{self, DepfileOptions};
use spkg_core::install::CacheUse;
use spkg_core::{Result, Workspace, modules};
use spkg_modules::{Kind, ModuleSet};

use crate::commands::install::parse_cache_use;
use crate::commands::module::LoadsArgs;
use crate::specs::SpecArgs;

#[derive(Debug, clap::Args)]
pub(super) struct Loads {
    /// The module set of `modules.yaml`
    #[arg(short = 'n', long, default_value = "default", value_name = "SET")]
    module_set_name: String,
    /// The kind of modules
    #[arg(short, long, default_value = "tcl", value_parser = ["tcl", "lmod"])]
    module_type: String,
    #[command(flatten)]
    lines: LoadsArgs,
}

#[derive(Debug, clap::Args)]
pub(super) struct Depfile {
    /// Put this folder before each target, so that another Makefile can include the file
    #[arg(long, alias = "make-target-prefix", value_name = "TARGET")]
    make_prefix: Option<String>,
    /// Let `make -j` limit only the number of packages, and `make -n` run no install
    #[arg(long)]
    make_disable_jobserver: bool,
    /// As for `install`; with `only`, build dependencies are left out
    #[arg(long, value_name = "WHEN", value_parser = parse_cache_use, default_value = "auto")]
    use_buildcache: (CacheUse, CacheUse),
    /// Write to this file, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The kind of file
    #[arg(short = 'G', long, value_parser = ["make"])]
    generator: Option<String>,
    #[command(flatten)]
    specs: SpecArgs,
}

pub(super) fn loads(args: &Loads, workspace: &Workspace) -> Result<()> {
    let is_lmod = args.module_type == "lmod";
    let kind = if is_lmod { Kind::Lmod } else { Kind::Tcl };
    let set = ModuleSet::read(workspace.config()?, &args.module_set_name, kind)?;
    let file = modules::write_loads(workspace, &set, &args.lines.options())?;
    outln!(
        "To load this environment, type:\n   source {}",
        file.display()
    );
    Ok(())
}

pub(super) fn depfile(args: Depfile, workspace: &Workspace) -> Result<()> {
    let options = DepfileOptions {
        program: std::env::current_exe()?,
        queries: args.specs.parse(workspace)?,
        prefix: args.make_prefix,
        jobserver: !args.make_disable_jobserver,
        root_cache: args.use_buildcache.0,
        dependency_cache: args.use_buildcache.1,
    };
    let text = environments::depfile(workspace, &options)?;
    match args.output {
        Some(file) => spkg_host::write_atomic(file, text)?,
        None => out!("{text}"),
    }
    Ok(())
}
