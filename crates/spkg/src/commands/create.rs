//! `spkg create`

use clap::builder::PossibleValuesParser;
use spkg_author::create::{self, Options};
use spkg_core::{Result, Workspace};

use crate::editing::RepositoryArgs;
use crate::{editor, releases};

/// Write a new recipe, from the address of a release if you give one
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The URL or file of an archive, or only a name
    #[arg(required_unless_present = "name")]
    url: Option<String>,
    /// The package's name, if the address does not tell
    #[arg(short, long)]
    name: Option<String>,
    /// The build system, if the archive does not tell
    #[arg(short, long, value_parser = PossibleValuesParser::new(create::templates()))]
    template: Option<String>,
    /// Replace a recipe of the same name
    #[arg(short, long)]
    force: bool,
    /// Do not open the recipe in your editor
    #[arg(long)]
    skip_editor: bool,
    /// Do not ask which versions to take
    #[arg(short, long)]
    batch: bool,
    /// Keep the downloads
    #[arg(long)]
    keep_stage: bool,
    #[command(flatten)]
    repository: RepositoryArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let options = Options {
        url: args.url,
        name: args.name,
        template: args.template,
        force: args.force,
        keep_stage: args.keep_stage,
        repository: args.repository.choice(),
    };
    let file = create::recipe(workspace, &options, &|found, is_known| {
        releases::choose(args.batch, found, is_known)
    })?;
    status!("Created {}", file.display());
    if !args.skip_editor {
        editor::open(&file)?;
    }
    Ok(())
}
