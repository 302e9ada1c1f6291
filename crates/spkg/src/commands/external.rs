//! `spkg external`.

use std::path::PathBuf;

use spkg_core::externals::label;
use spkg_core::{Result, Workspace, cray, detect};
use spkg_recipe::Recipes;
use spkg_spec::Name;

use crate::output;

/// Find software that is already on this machine
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Find(Find),
    /// List the packages that can be detected
    #[command(visible_alias = "ls")]
    List,
    ReadCrayManifest(Cray),
}

/// Add the software that a Cray system's manifests list to `packages` as externals
#[derive(Debug, clap::Args)]
struct Cray {
    /// Read this manifest too
    #[arg(long)]
    file: Option<PathBuf>,
    /// Read the manifests in this folder too
    #[arg(long)]
    directory: Option<PathBuf>,
    /// Do not read those in /opt/cray/pe/cpe-descriptive-manifest
    #[arg(long)]
    ignore_default_dir: bool,
    /// Only list what would be added
    #[arg(long)]
    dry_run: bool,
    /// Fail if a manifest cannot be read
    #[arg(long)]
    fail_on_error: bool,
}

/// Detect packages, and add them to `packages` as externals
///
/// With no names or tags it looks for build tools, and for all of ROCm if a path is a ROCm tree.
#[derive(Debug, clap::Args)]
struct Find {
    /// The packages to look for
    packages: Vec<Name>,
    /// Look for every package that can be detected
    #[arg(long)]
    all: bool,
    /// Look for the packages with this tag, such as `rocm`
    #[arg(short, long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Do not look for this package
    #[arg(long, value_name = "PACKAGE")]
    exclude: Vec<Name>,
    /// A prefix or folder to look in, instead of PATH and the library path
    #[arg(short, long = "path", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Forbid building what was found, and the virtual packages that it provides
    #[arg(long)]
    not_buildable: bool,
    /// The scope to change
    #[arg(long)]
    scope: Option<String>,
    /// How many packages to look for at a time
    #[arg(short, long)]
    jobs: Option<usize>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Find(find) => find.run(workspace),
        Action::ReadCrayManifest(args) => {
            let options = cray::Options {
                file: args.file,
                folder: args.directory,
                skip_usual_folder: args.ignore_default_dir,
                dry_run: args.dry_run,
                strict: args.fail_on_error,
            };
            cray::read(workspace, &options).map(|specs| output::list(specs.iter().map(label), 0))
        }
        Action::List => list(workspace.recipes()?),
    }
}

fn list(recipes: &Recipes) -> Result<()> {
    for (namespace, names) in detect::detectable_by_namespace(recipes) {
        outln!("Repository: {namespace}");
        output::list(names, 4);
    }
    Ok(())
}

impl Find {
    fn run(self, workspace: &Workspace) -> Result<()> {
        let options = detect::Options {
            packages: self.packages,
            all: self.all,
            tags: self.tags,
            exclude: self.exclude,
            paths: self.paths,
            not_buildable: self.not_buildable,
            scope: self.scope,
            jobs: self.jobs,
        };
        let detect::Recorded { externals, file } = detect::find(workspace, &options)?;
        if externals.is_empty() {
            status!("No new external packages detected");
        } else {
            status!("Detected these, and added them to {}", file.display());
            output::list(externals.iter().map(|external| label(&external.spec)), 0);
        }
        Ok(())
    }
}
