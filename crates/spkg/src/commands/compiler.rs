//! `spkg compiler`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use spkg_config::{Config, External, Node, Section, yaml};
use spkg_core::externals::{self, Search, label};
use spkg_core::{Error, Result, Workspace};
use spkg_recipe::{COMPILER_TAG, LANGUAGES};
use spkg_spec::{ConcreteSpec, Spec, compiler_package_name};

use crate::output;

/// Find, list and remove compilers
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
    /// Look for compilers, and add them to `packages` as externals
    #[command(visible_alias = "add")]
    Find {
        /// Prefixes or folders to look in, instead of PATH
        paths: Vec<PathBuf>,
        /// How many kinds of compiler to look for at a time
        #[arg(short, long)]
        jobs: Option<usize>,
    },
    /// List the external and installed compilers
    #[command(visible_alias = "ls")]
    List,
    /// Show where a compiler is, and how it is configured
    Info { compiler: Spec },
    /// Remove an external compiler from the configuration
    #[command(visible_alias = "rm")]
    Remove {
        /// A spec, such as `gcc@12`
        compiler: Spec,
        /// Remove all that match
        #[arg(short, long)]
        all: bool,
    },
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let scope = args.scope.as_deref();
    let only = scope
        .map(|name| Ok::<_, Error>(workspace.config()?.only(name)?))
        .transpose()?;
    let config = only.as_ref().map_or_else(|| workspace.config(), Ok)?;
    let installed = || {
        if scope.is_none() {
            installed(workspace)
        } else {
            Ok(Vec::new())
        }
    };
    match args.action {
        Action::Find { paths, jobs } => find(
            &Search {
                paths: &paths,
                jobs,
            },
            scope,
            workspace,
        ),
        Action::List => list(&configured(config, workspace)?, &installed()?),
        Action::Info { compiler } => info(
            &by_package(compiler),
            &configured(config, workspace)?,
            &installed()?,
            workspace,
        ),
        Action::Remove { compiler, all } => remove(&by_package(compiler), all, scope, workspace),
    }
}

/// `clang@17` means `llvm@17`, as it does after `%`.
fn by_package(mut spec: Spec) -> Spec {
    spec.name = spec.name.map(|name| compiler_package_name(&name).into());
    spec
}

fn configured<'a>(config: &'a Config, workspace: &Workspace) -> Result<Vec<&'a External>> {
    Ok(externals::compilers(
        config.packages()?.externals(),
        workspace.recipes()?,
    ))
}

fn installed(workspace: &Workspace) -> Result<Vec<ConcreteSpec>> {
    let (recipes, installs) = (workspace.recipes()?, workspace.store()?.installs()?);
    let mut found = Vec::new();
    for name in recipes.with_tag(COMPILER_TAG) {
        found.extend(installs.named(&name)?);
    }
    let compiles = |spec: &ConcreteSpec| {
        LANGUAGES
            .iter()
            .any(|language| recipes.provides(spec, &Spec::named(*language)))
    };
    found.retain(|spec| !spec.is_external() && compiles(spec));
    Ok(found)
}

fn find(search: &Search, scope: Option<&str>, workspace: &Workspace) -> Result<()> {
    let file = externals::file(scope, workspace)?;
    let new = externals::add_compilers(search, scope, workspace)?;
    match new.len() {
        0 => status!("Found no new compilers"),
        1 => status!("Added 1 new compiler to {}", file.display()),
        count => status!("Added {count} new compilers to {}", file.display()),
    }
    output::list(new.iter().map(|compiler| label(&compiler.spec)), 4);
    Ok(())
}

fn list(external: &[&External], installed: &[ConcreteSpec]) -> Result<()> {
    let mark = |mark| if output::is_terminal() { mark } else { "" };
    let external = external
        .iter()
        .map(|compiler| (label(&compiler.spec), mark("[e]  ")));
    let installed = installed
        .iter()
        .map(|compiler| (label(&compiler.to_spec()), mark("[+]  ")));
    let all: BTreeSet<_> = external.chain(installed).collect();
    if all.is_empty() {
        status!("No compilers are available. Run `spkg compiler find` to detect them");
    } else if output::is_terminal() {
        status!("Available compilers");
    }
    output::list(all.iter().map(|(name, mark)| format!("{mark}{name}")), 0);
    Ok(())
}

fn info(
    wanted: &Spec,
    external: &[&External],
    installed: &[ConcreteSpec],
    workspace: &Workspace,
) -> Result<()> {
    let external: Vec<_> = external
        .iter()
        .filter(|compiler| compiler.spec.satisfies(wanted))
        .collect();
    let installed: Vec<_> = installed
        .iter()
        .filter(|compiler| compiler.satisfies(wanted))
        .collect();
    if external.is_empty() && installed.is_empty() {
        return Err(Error::refused(format!("no compiler matches `{wanted}`"))
            .hint("`spkg compiler list` shows them"));
    }
    for compiler in external {
        outln!("[e]  {}", compiler.spec);
        let mut facts = serde_json::Map::new();
        facts.extend(
            compiler
                .prefix
                .iter()
                .map(|prefix| ("prefix".to_owned(), prefix.to_string_lossy().into())),
        );
        facts.extend(compiler.extra_attributes.clone());
        if !compiler.modules.is_empty() {
            facts.insert("modules".to_owned(), compiler.modules.clone().into());
        }
        facts.insert("defined in".to_owned(), compiler.origin.to_string().into());
        for line in yaml::block_lines(&Node::from(serde_json::Value::Object(facts))) {
            outln!("  {}", line.text);
        }
        outln!();
    }
    for compiler in installed {
        let prefix = workspace.store()?.installs()?.prefix(compiler)?;
        outln!(
            "[+]  {}\n  prefix: {}\n",
            compiler.label(),
            prefix.display()
        );
    }
    Ok(())
}

fn remove(wanted: &Spec, all: bool, scope: Option<&str>, workspace: &Workspace) -> Result<()> {
    let config = workspace.config()?;
    let scopes = match scope {
        Some(_) => vec![config.writable_scope(scope)?],
        None => config
            .scopes()
            .map(AsRef::as_ref)
            .filter(|scope| scope.is_writable())
            .collect(),
    };
    let mut matches = Vec::new();
    for scope in scopes {
        let own = config.only(&scope.name)?;
        let fitting = configured(&own, workspace)?
            .into_iter()
            .filter(|it| it.spec.satisfies(wanted));
        matches.extend(fitting.map(|compiler| (&scope.name, compiler.clone())));
    }
    let labels: Vec<_> = matches
        .iter()
        .map(|(_, compiler)| label(&compiler.spec))
        .collect();
    if labels.is_empty() {
        return Err(Error::refused(format!("no compiler matches `{wanted}`"))
            .hint("`spkg compiler list` shows them"));
    } else if labels.len() > 1 && !all {
        return Err(
            Error::refused(format!("`{wanted}` matches {}", labels.join(", ")))
                .hint("be more exact, or remove them all with `--all`"),
        );
    }
    for (scope, compiler) in &matches {
        let is_it = |entry: &Node| {
            entry
                .get("spec")
                .is_some_and(|text| text.parse().is_ok_and(|spec: Spec| spec == compiler.spec))
        };
        let keys = [compiler.spec.name_or_empty(), "externals"];
        let is_listed = |document: &spkg_config::Document| {
            document
                .get(&keys)
                .is_some_and(|list| list.items().iter().any(is_it))
        };
        config.edit(Some(scope), Section::Packages, |document| {
            let is_repeat = matches
                .iter()
                .filter(|(other, it)| other == scope && it.spec == compiler.spec)
                .count()
                > 1;
            if !is_listed(document) && !is_repeat {
                return Err(Error::refused(format!(
                    "{} is not an entry of `packages`",
                    label(&compiler.spec)
                ))
                .hint(format!("delete it at {}", compiler.origin)));
            }
            Ok(document.remove_items(&keys, is_it)?)
        })?;
    }
    status!("Removed {}", labels.join(", "));
    Ok(())
}
