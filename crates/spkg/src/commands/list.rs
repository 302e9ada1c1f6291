//! `spkg list`.

use serde_json::Value;
use spkg_core::packages::{self, Search};
use spkg_core::{Result, Workspace};

use crate::output;

/// List and search the packages that have recipes
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Words or globs to look for in names, in any case
    filter: Vec<String>,

    /// Only packages of the repository with this namespace
    #[arg(
        short,
        long = "repo",
        short_alias = 'N',
        alias = "namespace",
        value_name = "NAMESPACE"
    )]
    repos: Vec<String>,

    /// Look in descriptions too
    #[arg(short = 'd', long)]
    search_description: bool,

    /// Include virtual packages
    #[arg(short, long)]
    virtuals: bool,

    /// Only packages with this tag; with several, those that have all
    #[arg(short, long = "tag", value_name = "TAG")]
    tags: Vec<String>,

    /// Print only how many there are
    #[arg(long)]
    count: bool,

    /// Write the list to this file, unless it is there already
    #[arg(long, value_name = "FILE", conflicts_with = "count")]
    update: Option<std::path::PathBuf>,

    /// What to print of each package
    #[arg(long, value_enum, default_value = "name_only")]
    format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
enum Format {
    NameOnly,
    VersionJson,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let recipes = workspace.recipes()?;
    let search = Search {
        filters: args.filter,
        in_descriptions: args.search_description,
        namespaces: args.repos,
        tags: args.tags,
        with_virtuals: args.virtuals,
    };
    let names = packages::search(recipes, &search)?;
    let text = || {
        if args.format == Format::NameOnly {
            return names.iter().map(|name| format!("{name}\n")).collect();
        }
        let with_recipes = names.iter().filter(|name| recipes.contains(name));
        let records = with_recipes.map(|name| packages::to_json(recipes, name));
        let records = records.filter_map(|it| it.inspect_err(|error| warning!("{error}")).ok());
        format!("{:#}\n", Value::from_iter(records))
    };
    if args.count {
        outln!("{}", names.len());
    } else if let Some(file) = &args.update {
        let text = text();
        if fs_err::read_to_string(file).ok().as_ref() != Some(&text) {
            spkg_host::write_atomic(file, text)?;
        }
    } else if args.format == Format::VersionJson {
        out!("{}", text());
    } else {
        output::list(&names, 0);
        if output::is_terminal() {
            status!("{} packages", names.len());
        }
    }
    Ok(())
}
