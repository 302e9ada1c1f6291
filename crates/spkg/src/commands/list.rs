//! `spkg list`.

use serde_json::{Value, json};
use spkg_core::packages::{self, Search};
use spkg_core::{Result, Workspace};
use spkg_recipe::Recipes;
use spkg_spec::DepTypes;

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
        let packages = names.iter().filter(|name| recipes.contains(name));
        let records: Vec<_> = packages
            .map(|name| record(name, recipes).inspect_err(|error| warning!("{error}")))
            .filter_map(Result::ok)
            .collect();
        format!("{:#}\n", json!(records))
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

fn record(name: &str, recipes: &Recipes) -> Result<Value> {
    let (recipe, about) = (recipes.get(name)?, recipes.details(name)?.about);
    let mut versions: Vec<_> = recipe
        .versions
        .iter()
        .map(|declared| &declared.version)
        .collect();
    versions.sort_by(|a, b| b.cmp(a));
    let of_type = |kind: DepTypes| {
        let edges = recipe
            .dependencies
            .iter()
            .filter(|edge| edge.types.contains(kind));
        let names: std::collections::BTreeSet<_> =
            edges.map(|edge| edge.spec.name_or_empty()).collect();
        (kind.names().collect::<String>(), json!(names))
    };
    let kinds = [
        DepTypes::BUILD,
        DepTypes::LINK,
        DepTypes::RUN,
        DepTypes::TEST,
    ];
    Ok(json!({
        "name": name,
        "latest_version": versions.iter().find(|version| !version.is_develop()).or(versions.first()),
        "versions": versions,
        "homepage": about.homepage,
        "file": recipe.files.first().map(|file| file.to_string_lossy()),
        "maintainers": about.maintainers,
        "dependencies": kinds.into_iter().map(of_type).collect::<serde_json::Map<_, _>>(),
    }))
}
