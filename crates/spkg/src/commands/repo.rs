//! `spkg repo`.

use std::path::PathBuf;

use serde_json::Value;
use spkg_config::Revision;
use spkg_core::repos::{self, Listed, Removed, State, Updated, Wanted};
use spkg_core::{Result, Workspace};
use spkg_recipe::Repository;

use crate::output::{self, DIM, ERROR, SUCCESS, paint};

/// Manage the repositories that recipes come from
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The scope to read or change
    #[arg(long, global = true)]
    scope: Option<String>,

    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    Add(Add),
    /// Make an empty repository
    Create {
        /// The folder to make it in
        directory: PathBuf,
        /// The name that tells its packages from those of other repositories
        namespace: String,
        /// The folder inside it for the recipes
        #[arg(short = 'd', long, default_value = "packages")]
        subdirectory: String,
    },
    #[command(visible_alias = "ls")]
    List(List),
    /// Take a repository out of the configuration; its files stay
    #[command(visible_alias = "rm")]
    Remove {
        /// Its name, namespace or folder
        repository: String,
        /// From every scope, not only the highest that has it
        #[arg(long)]
        all_scopes: bool,
    },
    /// Change where a git repository is cloned to, or which folders of it are used
    Set {
        /// The repository's name
        name: String,
        /// The folder to clone into
        #[arg(long, required_unless_present = "paths")]
        destination: Option<PathBuf>,
        /// A folder inside the git repository that holds repo.yaml; may be repeated
        #[arg(long = "path", value_name = "PATH")]
        paths: Vec<String>,
    },
    /// Fetch what is new in git repositories, or move one to another revision
    Update {
        /// The repositories; by default all
        names: Vec<String>,
        /// The remote to fetch from; to use another, change the repository's URL
        #[arg(short, long, value_parser = ["origin"])]
        remote: Option<String>,
        #[command(flatten)]
        revision: RevisionArgs,
    },
}

/// Add a repository, to be searched before the others
#[derive(Debug, clap::Args)]
struct Add {
    /// A folder, a git URL, `builtin` for Spack's own recipes, or `bundled` for spkg's
    repository: String,
    /// Where to clone a git repository to
    destination: Option<PathBuf>,
    /// Its key in `repos`; by default, its namespace
    #[arg(long)]
    name: Option<String>,
    /// The folder inside a git repository that holds repo.yaml; may be repeated
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    revision: RevisionArgs,
}

/// List the repositories in the order in which they are searched
#[derive(Debug, clap::Args)]
#[group(multiple = false)]
struct List {
    /// Print only their keys in `repos`
    #[arg(long)]
    names: bool,
    /// Print only their namespaces
    #[arg(long)]
    namespaces: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Debug, clap::Args)]
#[group(multiple = false)]
struct RevisionArgs {
    /// The branch to follow
    #[arg(short, long)]
    branch: Option<String>,
    /// The tag to check out
    #[arg(short, long)]
    tag: Option<String>,
    /// The commit to check out
    #[arg(short, long)]
    commit: Option<String>,
}

impl RevisionArgs {
    fn chosen(self) -> Option<Revision> {
        let named = self
            .tag
            .map(Revision::Tag)
            .or(self.branch.map(Revision::Branch));
        self.commit.map(Revision::Commit).or(named)
    }
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let scope = args.scope.as_deref();
    match args.action {
        Action::Add(add) => {
            let wanted = Wanted {
                repository: add.repository,
                name: add.name,
                destination: add.destination,
                paths: add.paths,
                revision: add.revision.chosen(),
            };
            let name = repos::add(workspace, scope, wanted)?;
            status!("Added repo to config with name '{name}'.");
        }
        Action::Create {
            directory,
            namespace,
            subdirectory,
        } => {
            let root = Repository::create(&directory, &namespace, &subdirectory)?.root;
            status!(
                "Created a repository with the namespace '{namespace}'. To use it, run: {} repo add {}",
                crate::checkout::name(),
                root.display()
            );
        }
        Action::List(List { names: true, .. }) => {
            repos::names(workspace, scope)?
                .iter()
                .for_each(|name| outln!("{name}"));
        }
        Action::List(list) => list.print(&repos::list(workspace, scope)?),
        Action::Remove {
            repository,
            all_scopes,
        } => {
            for Removed { name, scope } in repos::remove(workspace, scope, &repository, all_scopes)?
            {
                status!("Removed repository '{name}' from scope '{scope}'.");
            }
        }
        Action::Set {
            name,
            destination,
            paths,
        } => {
            repos::set(workspace, scope, &name, destination, &paths)?;
            status!("Updated repo '{name}'");
        }
        Action::Update {
            names, revision, ..
        } => {
            let tell = |Updated { name, commit }| status!("{name} is at {commit}");
            repos::update(workspace, scope, &names, revision.chosen(), tell)?;
        }
    }
    Ok(())
}

impl List {
    fn print(&self, all: &[Listed]) {
        if self.json {
            return outln!("{:#}", all.iter().map(Listed::to_json).collect::<Value>());
        }
        let width = output::widest(all.iter().map(Listed::namespace));
        for listed in all {
            let (namespace, path) = (listed.namespace(), listed.path.display());
            let api = listed.api_version();
            let mark = match listed.state {
                State::Usable(_) => paint(SUCCESS, "[+]"),
                State::Broken(_) => paint(ERROR, "[-]"),
                State::NotCloned => paint(DIM, " - "),
            };
            if !self.namespaces {
                outln!("{mark} {namespace:width$}    {api:4}    {path}");
            } else if !api.is_empty() {
                outln!("{namespace}");
            }
            if let State::Broken(error) = &listed.state {
                warning!("{error}");
            }
        }
    }
}
