//! `spkg mirror`

mod create;
mod edit;

use spkg_core::{Result, Workspace, mirror};
use spkg_host::Confirmed;

/// Manage mirrors of sources and binaries
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// With `create`, accept sources that have no checksum or commit
    #[arg(short = 'n', long)]
    no_checksum: bool,
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Add(edit::Add),
    Create(create::Args),
    /// Delete the sources and binaries of a mirror in a folder; the configuration keeps its entry
    Destroy {
        /// The mirror's name, or its URL
        #[arg(short, long, visible_alias = "mirror-url", value_name = "MIRROR")]
        mirror_name: String,
    },
    /// List the mirrors, in the order in which they are tried
    #[command(visible_alias = "ls")]
    List {
        /// Read only this scope
        #[arg(long)]
        scope: Option<String>,
    },
    #[command(visible_alias = "rm")]
    Remove(edit::Remove),
    Set(edit::Set),
    SetUrl(edit::SetUrl),
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    match args.action {
        Action::Add(add) => add.run(workspace),
        Action::Create(mut create) => {
            create.no_checksum |= args.no_checksum;
            create.run(workspace)
        }
        Action::Destroy { mirror_name } => {
            if let Some(folder) = mirror::destroy(workspace, &mirror_name, Confirmed::ByOption)? {
                warning!("kept {}, which holds other files", folder.display());
            }
            Ok(())
        }
        Action::List { scope } => list(scope.as_deref(), workspace),
        Action::Remove(remove) => remove.run(workspace),
        Action::Set(set) => set.run(workspace),
        Action::SetUrl(set) => set.run(workspace),
    }
}

fn list(scope: Option<&str>, workspace: &Workspace) -> Result<()> {
    let mirrors = match scope {
        Some(scope) => workspace.config()?.only(scope)?.mirrors()?,
        None => workspace.config()?.mirrors()?,
    };
    let Some(width) = mirrors.iter().map(|mirror| mirror.name.len()).max() else {
        status!("No mirrors configured.");
        return Ok(());
    };
    for mirror in mirrors {
        let (fetch, push) = (&mirror.fetch.url, &mirror.push.url);
        let urls = if fetch == push {
            fetch.to_string()
        } else {
            format!("fetch: {fetch} push: {push}")
        };
        let source = if mirror.source { 's' } else { ' ' };
        let binary = if mirror.binary { 'b' } else { ' ' };
        outln!("{:width$} [{source}{binary}] {urls}", mirror.name);
    }
    Ok(())
}
