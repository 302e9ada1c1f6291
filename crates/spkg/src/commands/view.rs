//! `spkg view`.

use std::path::PathBuf;

use spkg_core::view::{self, LinkType, Linking, Selection};
use spkg_core::{Error, Result, Workspace};

/// Merge installed packages into a folder, without an environment
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Show hashes in the status
    #[arg(short, long)]
    verbose: bool,
    /// Leave out the packages whose names start with a match of this regular expression
    #[arg(short, long, value_name = "REGEX")]
    exclude: Vec<String>,
    /// Whether their dependencies are meant too
    #[arg(short, long, default_value = "true", value_parser = ["true", "false", "yes", "no"])]
    dependencies: String,
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Add packages as symbolic links
    #[command(visible_aliases = ["add", "soft"])]
    Symlink(Add),
    /// Add packages as hard links
    #[command(visible_alias = "hard")]
    Hardlink(Add),
    /// Add packages as copies that name the view in place of their prefixes
    #[command(visible_alias = "relocate")]
    Copy(Add),
    /// Take packages out
    #[command(visible_alias = "rm")]
    Remove {
        /// Take out every package
        #[arg(
            short,
            long,
            required_unless_present = "specs",
            conflicts_with = "specs"
        )]
        all: bool,
        /// Keep the packages that need them
        #[arg(long)]
        no_remove_dependents: bool,
        #[command(flatten)]
        what: What,
    },
    /// List the packages of a view
    #[command(visible_aliases = ["status", "check"])]
    Statlink(What),
}

#[derive(Debug, clap::Args)]
struct Add {
    /// A YAML file whose `projections` say which folder each package goes in
    #[arg(long, value_name = "FILE")]
    projection_file: Option<PathBuf>,
    /// Of two files with one name, leave one out and go on
    #[arg(short, long)]
    ignore_conflicts: bool,
    #[command(flatten)]
    what: What,
}

#[derive(Debug, clap::Args)]
struct What {
    /// The view's folder
    path: PathBuf,
    /// Installed packages
    #[arg(value_name = "SPEC")]
    specs: Vec<String>,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let select = |what: What| -> Result<Selection> {
        Ok(Selection {
            folder: what.path,
            queries: workspace.parse_specs(&what.specs)?,
            dependencies: ["true", "yes"].contains(&args.dependencies.as_str()),
            excluded: args.exclude,
        })
    };
    let (link_type, add) = match args.action {
        Action::Symlink(add) => (LinkType::Symlink, add),
        Action::Hardlink(add) => (LinkType::Hardlink, add),
        Action::Copy(add) => (LinkType::Copy, add),
        Action::Remove {
            no_remove_dependents: keep,
            what,
            ..
        } => {
            return view::remove(workspace, &select(what)?, !keep);
        }
        Action::Statlink(what) => {
            for (spec, folder) in view::status(workspace, &select(what)?)? {
                let hash = if args.verbose { spec.short_hash() } else { "" };
                let text = spec.format("{name}{@version}{compiler_flags}{variants}")?;
                outln!("{hash}    {text}  {}", folder.display());
            }
            return Ok(());
        }
    };
    if add.what.specs.is_empty() {
        return Err(Error::usage("name the packages to add"));
    }
    let linking = Linking {
        link_type,
        projections: add.projection_file,
        ignore_clashes: add.ignore_conflicts,
    };
    view::add(workspace, &select(add.what)?, &linking)
}
