//! `spkg config`.

use spkg_core::settings::Files;
use spkg_core::{Result, Workspace, settings};

mod change;
pub(super) mod formats;
mod show;

/// Show and change configuration
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The scope to show or change
    #[arg(long, global = true)]
    scope: Option<String>,

    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Print a section, or all of them, merged over the scopes
    Get {
        #[command(flatten)]
        what: show::Selection,

        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Like `get`, with the file and line of each value
    Blame(show::Selection),
    /// Read every section of every scope, and report what is wrong or has no effect
    Check,
    /// List the sections
    List,
    /// List the scopes, from the highest precedence down
    Scopes(show::Scopes),
    /// Set a value, or add to a list
    Add(change::Add),
    /// Remove a key, or an item of a list
    #[command(visible_alias = "rm")]
    Remove(change::Remove),
    /// Open a section's file, or the environment's manifest, in an editor
    Edit(change::Edit),
    /// Change the requirements that contradict a spec, or else add it to them
    Change {
        /// Such as `packages:hdf5:require:~mpi`
        path: String,
        /// Change only the requirements that satisfy this spec
        #[arg(long, value_name = "SPEC")]
        match_spec: Option<String>,
    },
    /// Rewrite a section's files in today's format, and keep backups
    Update(formats::Args),
    /// Restore the files that `config update` kept as backups
    Revert(formats::Args),
    /// Prefer the versions and variants of the packages that are installed upstream
    PreferUpstream {
        /// Go by this store, and not by its upstreams
        #[arg(long)]
        local: bool,
    },
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let scope = args.scope.as_deref();
    let files = |name: &str| match name.parse() {
        Ok(section) => Ok(Files::Section(section, scope)),
        Err(unknown) => Err(spkg_core::Error::usage(unknown)),
    };
    match args.action {
        Action::Get { what, json } => show::get(&what, scope, json, workspace),
        Action::Blame(what) => show::blame(&what, scope, workspace),
        Action::Check => show::check(scope, workspace),
        Action::List => {
            outln!(
                "{}",
                spkg_config::Section::names().collect::<Vec<_>>().join(" ")
            );
            Ok(())
        }
        Action::Scopes(args) => show::scopes(&args, workspace),
        Action::Add(args) => change::add(&args, scope, workspace),
        Action::Remove(args) => settings::remove(workspace, scope, &args.path),
        Action::Change { path, match_spec } => {
            let matching = match_spec.map(|text| text.parse()).transpose()?;
            settings::change_requirement(workspace, scope, &path, matching.as_ref())
        }
        Action::PreferUpstream { local } => settings::prefer_installed(workspace, scope, local)
            .map(|file| status!("Updated config at {}", file.display())),
        Action::Update(args) => formats::update(files(&args.name)?, args.yes_to_all, workspace),
        Action::Revert(args) => formats::revert(files(&args.name)?, args.yes_to_all, workspace),
        Action::Edit(args) => change::edit(&args, scope, workspace),
    }
}
