//! `spkg mirror`

mod create;
mod edit;

use anyhow::Result;
use spkg_fetch::address::redact;

use crate::session::Session;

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

pub(crate) fn run(args: Args, session: &Session) -> Result<()> {
    match args.action {
        Action::Add(add) => add.run(session),
        Action::Create(mut create) => {
            create.no_checksum |= args.no_checksum;
            create.run(session)
        }
        Action::List { scope } => list(scope.as_deref(), session),
        Action::Remove(remove) => remove.run(session),
        Action::Set(set) => set.run(session),
        Action::SetUrl(set) => set.run(session),
    }
}

fn list(scope: Option<&str>, session: &Session) -> Result<()> {
    let mirrors = match scope {
        Some(scope) => session.config()?.only(scope)?.mirrors()?,
        None => session.config()?.mirrors()?,
    };
    let Some(width) = mirrors.iter().map(|mirror| mirror.name.len()).max() else {
        status!("No mirrors configured.");
        return Ok(());
    };
    for mirror in mirrors {
        let (fetch, push) = (&mirror.fetch.url, &mirror.push.url);
        let urls = if fetch == push {
            fetch.clone()
        } else {
            format!("fetch: {fetch} push: {push}")
        };
        let source = if mirror.source { 's' } else { ' ' };
        let binary = if mirror.binary { 'b' } else { ' ' };
        outln!(
            "{:width$} [{source}{binary}] {}",
            mirror.name,
            redact(&urls)
        );
    }
    Ok(())
}
