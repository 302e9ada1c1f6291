//! `spkg repo`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use spkg_config::{BUNDLED, Config, GitSource, Position, Repo, RepoSource, Revision, Section};
use spkg_core::workspace::repositories::{self, UPSTREAM_TAG, UPSTREAM_URL};
use spkg_core::{Context, Error, Result, WithHint, Workspace, bail};
use spkg_recipe::Repository;

use crate::output::{DIM, ERROR, SUCCESS, paint};

const REVISION_KEYS: [&str; 3] = ["commit", "tag", "branch"];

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
        #[arg(long = "path", value_name = "PATH")]
        paths: Vec<String>,
    },
    /// Fetch what is new in git repositories, or move one to another revision
    Update {
        /// By default, all
        names: Vec<String>,
        #[command(flatten)]
        revision: RevisionArgs,
    },
}

/// Use a repository, before those in use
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

/// List the repositories in use, the first one first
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

fn key_and_value(revision: &Revision) -> (&'static str, &str) {
    match revision {
        Revision::Commit(id) => ("commit", id),
        Revision::Tag(name) => ("tag", name),
        Revision::Branch(name) => ("branch", name),
    }
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let scope = args.scope.as_deref();
    match args.action {
        Action::Add(add) => add.run(scope, workspace),
        Action::Create {
            directory,
            namespace,
        } => create(&directory, &namespace),
        Action::List(list) => list.run(scope, workspace),
        Action::Remove {
            repository,
            all_scopes,
        } => remove(&repository, all_scopes, scope, workspace),
        Action::Set {
            name,
            destination,
            paths,
        } => set(&name, destination, &paths, scope, workspace.config()?),
        Action::Update { names, revision } => update(&names, revision.chosen(), scope, workspace),
    }
}

impl Add {
    fn run(mut self, scope: Option<&str>, workspace: &Workspace) -> Result<()> {
        let config = workspace.config()?;
        config.writable_scope(scope)?;
        let name = self.name.take();
        let source = self.source()?;
        let roots = repositories::fetched_roots(&source, workspace)?;
        let opened: Vec<_> = roots
            .iter()
            .map(|root| Repository::open(root))
            .collect::<Result<_, _>>()?;
        let name = match (name, &opened[..]) {
            (Some(name), _) => name,
            (None, [only]) => only.namespace.to_string(),
            (None, _) => {
                return Err(Error::refused("it holds several repositories")
                    .hint("give the entry a name with `--name`"));
            }
        };
        config.edit(scope, Section::Repos, |document| {
            // The same git repository again only moves to another revision.
            let url = document.get(&[&name, "git"]).and_then(|url| url.as_str());
            if url.is_some() && url == entry(&source)["git"].as_str() {
                document.remove(&[&name])?;
            }
            if document.get(&[&name]).is_some() {
                return Err(Error::refused(format!(
                    "a repository named `{name}` is there already"
                ))
                .hint(format!(
                    "run `spkg repo remove {name}` first, or choose another `--name`"
                )));
            }
            Ok(document.set_at(&[&name], entry(&source), Position::First)?)
        })?;
        status!("Added repo to config with name '{name}'.");
        Ok(())
    }

    fn source(self) -> Result<RepoSource> {
        let text = self.repository.as_str();
        let is_word = |word: &str| text == word && !Path::new(word).join("repo.yaml").exists();
        let has_host = text
            .split_once(':')
            .is_some_and(|(start, _)| start.len() > 1 && !start.contains('/'));
        let revision = self.revision.chosen();
        let source = if is_word("builtin") {
            GitSource {
                url: UPSTREAM_URL.to_owned(),
                revision: revision.or(Some(Revision::Tag(UPSTREAM_TAG.to_owned()))),
            }
        } else if has_host {
            GitSource {
                url: text.to_owned(),
                revision,
            }
        } else if revision.is_some() || self.destination.is_some() || !self.paths.is_empty() {
            let advice =
                "a destination, path or revision needs a git URL, such as file:///srv/recipes.git";
            return Err(Error::usage(advice.to_owned()));
        } else if is_word(spkg_recipe::bundled::NAMESPACE) || text == BUNDLED {
            return Ok(RepoSource::Bundled);
        } else {
            return Ok(RepoSource::Path(repositories::only_repository_in(
                &fs_err::canonicalize(text)?,
            )));
        };
        let destination = self.destination.map(std::path::absolute).transpose()?;
        Ok(RepoSource::Git {
            source,
            destination,
            paths: self.paths,
        })
    }
}

/// What `repos` says for a source.
fn entry(source: &RepoSource) -> Value {
    match source {
        RepoSource::Bundled => json!(BUNDLED),
        RepoSource::Path(folder) => json!(folder.to_string_lossy()),
        RepoSource::Git {
            source,
            destination,
            paths,
        } => {
            let mut entry = json!({ "git": source.url });
            if let Some((key, value)) = source.revision.as_ref().map(key_and_value) {
                entry[key] = json!(value);
            }
            if let Some(folder) = destination {
                entry["destination"] = json!(folder.to_string_lossy());
            }
            if !paths.is_empty() {
                entry["paths"] = paths.iter().map(|path| path.to_string_lossy()).collect();
            }
            entry
        }
    }
}

fn create(directory: &Path, namespace: &str) -> Result<()> {
    let root = Repository::create(directory, namespace)?.root;
    status!(
        "Created a repository with the namespace '{namespace}'. To use it, run: spkg repo add {}",
        root.display()
    );
    Ok(())
}

impl List {
    fn run(self, scope: Option<&str>, workspace: &Workspace) -> Result<()> {
        let config = workspace.config()?;
        let repos = scope.map_or_else(|| config.repos(), |name| config.only(name)?.repos())?;
        if self.names {
            repos.iter().for_each(|repo| outln!("{}", repo.name));
            return Ok(());
        }
        let records: Vec<Value> = repos
            .iter()
            .flat_map(|repo| records(repo, workspace))
            .collect();
        let text = |record: &Value, key: &str| record[key].as_str().unwrap_or_default().to_owned();
        let width = records
            .iter()
            .map(|record| text(record, "namespace").len())
            .max()
            .unwrap_or(0);
        if self.json {
            outln!("{:#}", json!(records));
            return Ok(());
        }
        for record in &records {
            let [namespace, api, path] =
                ["namespace", "api_version", "path"].map(|key| text(record, key));
            let mark = match record["status"].as_str() {
                Some("installed") => paint(SUCCESS, "[+]"),
                Some("error") => paint(ERROR, "[-]"),
                _ => paint(DIM, " - "),
            };
            if !self.namespaces {
                outln!("{mark} {namespace:width$}    {api:4}    {path}");
            } else if !api.is_empty() {
                outln!("{namespace}");
            }
            if let Some(error) = record["error"].as_str() {
                warning!("{error}");
            }
        }
        Ok(())
    }
}

/// One record for each repository of an entry, with the keys of `spack repo list --json`.
fn records(repo: &Repo, workspace: &Workspace) -> Vec<Value> {
    let unusable = |path: &Path, status: &str, error: Option<String>| json!({"name": repo.name, "namespace": repo.name, "path": path.to_string_lossy(), "api_version": "", "status": status, "error": error});
    let describe = |root: &PathBuf| match Repository::open(root) {
        Ok(Repository {
            namespace,
            api: (major, minor),
            ..
        }) => json!({
            "name": repo.name, "namespace": namespace, "path": root.to_string_lossy(),
            "api_version": format!("v{major}.{minor}"), "status": "installed", "error": null,
        }),
        Err(error) => unusable(root, "error", Some(error.to_string())),
    };
    let folder = repositories::folder(&repo.source, workspace).unwrap_or_default();
    match repositories::roots(&repo.source, workspace) {
        Ok(Some(roots)) => roots.iter().map(describe).collect(),
        Ok(None) => vec![unusable(&folder, "uninitialized", None)],
        Err(error) => vec![unusable(&folder, "error", Some(error.to_string()))],
    }
}

fn remove(
    wanted: &str,
    all_scopes: bool,
    scope: Option<&str>,
    workspace: &Workspace,
) -> Result<()> {
    let config = workspace.config()?;
    let scopes = match scope {
        Some(_) => vec![config.writable_scope(scope)?],
        None => config
            .scopes()
            .map(AsRef::as_ref)
            .filter(|scope| scope.is_writable())
            .collect(),
    };
    let real = |path: &str| {
        std::fs::canonicalize(path)
            .or_else(|_| std::path::absolute(path))
            .ok()
    };
    let is_wanted = |repo: &Repo| {
        let is_it = |record: &Value| {
            record["namespace"] == wanted || record["path"].as_str().and_then(real) == real(wanted)
        };
        repo.name == wanted || records(repo, workspace).iter().any(is_it)
    };
    let mut has_removed = false;
    for scope in scopes {
        let own = config.only(&scope.name)?.repos()?;
        let Some(repo) = own
            .iter()
            .find(|repo| repo.name == wanted)
            .or(own.iter().find(|repo| is_wanted(repo)))
        else {
            continue;
        };
        config.edit(Some(&scope.name), Section::Repos, |document| {
            // Older files list bare paths.
            let is_its_line = |item: &spkg_config::Node| item.origin == repo.origin;
            Ok::<_, spkg_config::Error>(
                document.remove(&[&repo.name])? || document.remove_items(&[], is_its_line)? > 0,
            )
        })?;
        status!(
            "Removed repository '{}' from scope '{}'.",
            repo.name,
            scope.name
        );
        has_removed = true;
        if !all_scopes {
            break;
        }
    }
    if !has_removed {
        return Err(Error::refused(format!(
            "no scope that can be changed has the repository `{wanted}`"
        ))
        .hint("`spkg config blame repos` shows where each is defined"));
    }
    Ok(())
}

fn git_repo(name: &str, config: &Config) -> Result<Repo> {
    let repo = config.repos()?.into_iter().find(|repo| repo.name == name);
    let repo = repo
        .with_context(|| format!("no repository is named `{name}`"))
        .hint("`spkg repo list --names` shows them")?;
    match repo.source {
        RepoSource::Git { .. } => Ok(repo),
        RepoSource::Bundled => Err(Error::refused(format!(
            "`{name}` is the repository inside spkg"
        ))
        .hint("`spkg repo add builtin` gets Spack's own")),
        RepoSource::Path(_) => bail!("`{name}` is a folder, not a git repository"),
    }
}

fn set(
    name: &str,
    destination: Option<PathBuf>,
    paths: &[String],
    scope: Option<&str>,
    config: &Config,
) -> Result<()> {
    git_repo(name, config)?;
    config.edit(scope, Section::Repos, |document| {
        if let Some(folder) = destination {
            document.set(
                &[name, "destination"],
                &*std::path::absolute(folder)?.to_string_lossy(),
            )?;
        }
        if !paths.is_empty() {
            document.set(&[name, "paths"], json!(paths))?;
        }
        Ok::<_, Error>(())
    })?;
    status!("Updated repo '{name}'");
    Ok(())
}

fn update(
    names: &[String],
    revision: Option<Revision>,
    scope: Option<&str>,
    workspace: &Workspace,
) -> Result<()> {
    let config = workspace.config()?;
    if revision.is_some() && names.len() != 1 {
        return Err(Error::usage(
            "a branch, tag or commit needs the name of one repository",
        ));
    }
    let repos = match names {
        [] => config.repos()?,
        _ => names
            .iter()
            .map(|name| git_repo(name, config))
            .collect::<Result<_>>()?,
    };
    for mut repo in repos {
        if let (Some(revision), RepoSource::Git { source, .. }) = (&revision, &mut repo.source) {
            source.revision = Some(revision.clone());
        }
        let Some(commit) = repositories::synchronize(&repo.source, workspace)? else {
            continue;
        };
        if revision.is_some() {
            // The whole entry, marked to override, so that no lower scope's revision outranks it.
            config.edit(scope, Section::Repos, |document| {
                if document.get(&[&repo.name, "git"]).is_none() {
                    document.remove(&[&repo.name])?;
                    return document.set(&[&format!("{}:", repo.name)], entry(&repo.source));
                }
                for key in REVISION_KEYS {
                    document.remove(&[&repo.name, key])?;
                }
                revision
                    .iter()
                    .map(key_and_value)
                    .try_for_each(|(key, value)| document.set(&[&repo.name, key], value))
            })?;
        }
        status!("{} is at {commit}", repo.name);
    }
    Ok(())
}
