//! `spkg edit`

use std::path::PathBuf;

use spkg_core::{Context, Result, Workspace, bail};
use spkg_recipe::Repository;

use crate::editing::RepositoryArgs;
use crate::editor;

/// Open recipes in your editor; without any, the folder that holds them
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Packages, or with `-b` build systems; `namespace.name` picks the repository
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Edit build systems
    #[arg(short, long)]
    build_system: bool,
    #[command(flatten)]
    repository: RepositoryArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let mut paths = Vec::new();
    for name in &args.names {
        paths.push(args.locate(name, workspace)?);
    }
    if paths.is_empty() {
        let repository = args.repository.to_write(workspace)?;
        paths.push(match args.build_system {
            true => repository.build_systems(),
            false => repository.packages,
        });
    }
    paths.iter().try_for_each(|path| editor::open(path))
}

impl Args {
    /// Goes by files alone, since a recipe that does not load is the one most in need of editing.
    fn locate(&self, given: &str, workspace: &Workspace) -> Result<PathBuf> {
        let (namespace, name) = given.rsplit_once('.').unzip();
        let name = name.unwrap_or(given);
        let file_in = |repository: &Repository| match self.build_system {
            true => repository.build_systems().join(format!("{name}.py")),
            false => repository.recipe_file(name),
        };
        let repositories = self.repository.candidates(namespace, workspace)?;
        if let Some(file) = repositories.iter().map(file_in).find(|file| file.is_file()) {
            return crate::editing::editable(file, workspace);
        }
        if !self.build_system {
            workspace
                .recipes()?
                .get(name)
                .with_context(|| format!("cannot edit `{given}`"))?;
        }
        let namespaces: Vec<_> = repositories
            .iter()
            .map(|it| it.namespace.as_str())
            .collect();
        bail!("there is no `{name}` in `{}`", namespaces.join("` or `"))
    }
}
