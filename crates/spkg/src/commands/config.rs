//! `spkg config`.

use std::process::Command;

use anyhow::{Context, Result, bail};
use spkg_config::{Assignment, Config, Node, Section, Value, yaml};

use crate::failure::Usage;
use crate::output::{DIM, paint};
use crate::session::Session;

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
    Get { section: Option<Section> },
}

pub(crate) fn run(args: Args, session: &Session) -> Result<()> {
    let Action::Get { section } = args.action;
    let config = session.config()?;
    let only = args.scope.map(|scope| config.only(&scope)).transpose()?;
    for section in section.as_ref().map_or(Section::ALL, std::slice::from_ref) {
        let node = only.as_ref().unwrap_or(config).section(*section)?.clone();
        for line in yaml::block_lines(&node.under(&[section.name()])) {
            outln!("{}", line.text);
        }
    }
    Ok(())
}
