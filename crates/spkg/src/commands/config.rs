//! `spkg config`.

use anyhow::Result;

use crate::session::Session;

/// Show and change configuration
#[derive(Debug, clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_args: Args, session: &Session) -> Result<()> {
    for scope in &session.global.scopes {
        outln!("{}", scope.display());
    }
    Ok(())
}
