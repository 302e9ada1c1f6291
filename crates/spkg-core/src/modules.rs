//! Writing, finding and removing the module files of one set.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use spkg_modules::{ModuleSet, Modules, Plan, Request};
use spkg_shell::Shell;
use spkg_spec::{ConcreteSpec, DEFAULT_FORMAT, DepTypes, Order, Spec, traverse};
use spkg_store::State;

use crate::installed::{Selector, specs_of};
use crate::{Context, Error, Result, Workspace, ensure};

/// A change to a tree. Without queries, every package is meant, or all that the active environment serves.
#[derive(Debug, Clone)]
pub enum Change {
    Refresh {
        queries: Vec<Spec>,
        /// Every module that spkg wrote goes, unless it is written again.
        delete_tree: bool,
        /// What is installed upstream gets modules too.
        upstream: bool,
    },
    Remove(Vec<Spec>),
}

/// A package, with the name and the file of its module if it has one.
pub type Named = (ConcreteSpec, Option<(String, PathBuf)>);

/// The edits that `change` would make now.
pub fn plan(workspace: &Workspace, set: &ModuleSet, change: &Change) -> Result<Plan> {
    let request = request(workspace, change)?;
    let plan = workspace.with_modules(set, |modules| Ok(modules.plan(&request)?))?;
    check(set, change, plan)
}

/// Plans `change` again under the lock, and makes the edits. If the user has `confirmed` a plan,
/// it is an error that more modules would go than they saw.
pub fn apply(
    workspace: &Workspace,
    set: &ModuleSet,
    change: &Change,
    confirmed: Option<&Plan>,
) -> Result<Plan> {
    let removed = |plan: &Plan| -> HashSet<PathBuf> {
        let removals = plan.edits.iter().filter(|edit| edit.after.is_none());
        removals.map(|edit| edit.file.clone()).collect()
    };
    workspace.change_modules_if(
        set,
        || request(workspace, change),
        |plan| {
            if confirmed.is_some_and(|confirmed| !removed(&plan).is_subset(&removed(confirmed))) {
                let reason = "the modules have changed meanwhile, and more would be removed";
                return Err(Error::refused(reason).hint("run the command again"));
            }
            check(set, change, plan)
        },
    )
}

fn check(set: &ModuleSet, change: &Change, plan: Plan) -> Result<Plan> {
    let is_vain = matches!(change, Change::Remove(_)) && plan.edits.is_empty();
    ensure!(!is_vain, "no {} module that spkg wrote matches", set.kind);
    Ok(plan)
}

fn request(workspace: &Workspace, change: &Change) -> Result<Request> {
    let selector = Selector::served(workspace)?;
    Ok(match change {
        Change::Refresh {
            queries,
            delete_tree,
            upstream,
        } => {
            let selector = selector.accepting(|install| {
                install.state == State::Installed && (*upstream || install.upstream.is_none())
            });
            Request {
                write: specs_of(selector.each(queries, true)?),
                prune: true,
                delete_tree: *delete_tree,
                ..Request::default()
            }
        }
        Change::Remove(queries) => Request {
            remove: specs_of(selector.each(queries, true)?),
            ..Request::default()
        },
    })
}

/// Makes a package's module the default of its folder, and returns the module's name.
pub fn set_default(workspace: &Workspace, set: &ModuleSet, query: &Spec) -> Result<String> {
    let spec = Selector::served(workspace)?.one(query, None)?.spec;
    let found = workspace.with_modules(set, |modules| Ok(modules.find(&spec)?))?;
    let own = found.filter(|(_, path)| path.starts_with(&set.root));
    let (name, _) = own.with_context(|| format!("{} has no module in this tree", spec.label()))?;
    workspace.change_modules(
        set,
        &Request {
            default: Some(spec),
            ..Request::default()
        },
    )?;
    Ok(name)
}

/// The module of the one package that `query` names, after those of its dependencies if wanted.
pub fn find(
    workspace: &Workspace,
    set: &ModuleSet,
    query: &Spec,
    dependencies: bool,
) -> Result<Vec<(String, PathBuf)>> {
    let spec = Selector::served(workspace)?.one(query, None)?.spec;
    workspace.with_modules(set, |modules| {
        let mut found = Vec::new();
        for node in spec.traverse(Order::Post, followed(dependencies)) {
            let missing = || format!("{} has no module", node.label());
            match modules.find(node)? {
                Some(module) => found.push(module),
                None if *node == spec => {
                    return Err(Error::refused(missing())
                        .hint("modules.yaml excludes it, or its upstream wrote none"));
                }
                None => workspace.reporter().detail(missing()),
            }
        }
        Ok(found)
    })
}

/// How to write the commands that load modules.
#[derive(Debug, Clone, Default)]
pub struct LoadsOptions {
    /// Write only the names, as input for `module load`.
    pub names_only: bool,
    /// Goes before each name.
    pub prefix: String,
    /// The packages whose lines are commented out.
    pub excluded: Vec<String>,
    pub dependencies: bool,
}

/// The commands that load the modules of every match of `queries`.
pub fn loads_script(
    workspace: &Workspace,
    set: &ModuleSet,
    queries: &[Spec],
    options: &LoadsOptions,
) -> Result<String> {
    let mut script = String::new();
    for (spec, module) in loads(workspace, set, queries, options.dependencies)? {
        let description = spec.format(DEFAULT_FORMAT)?.replace('\n', " ");
        let is_excluded = options
            .excluded
            .iter()
            .any(|excluded| spec.name == excluded);
        let off = if is_excluded { "## " } else { "" };
        script += &match module.map(|(name, _)| format!("{}{name}", options.prefix)) {
            None => format!("## excluded or missing from upstream: {description}\n"),
            Some(name) if options.names_only => format!("{off}{name}\n"),
            Some(name) => format!(
                "# {description}\n{off}module load {}\n",
                Shell::Sh.quote(&name)
            ),
        };
    }
    Ok(script)
}

/// Writes those commands for the roots that the active environment serves, and returns the file.
pub fn write_loads(
    workspace: &Workspace,
    set: &ModuleSet,
    options: &LoadsOptions,
) -> Result<PathBuf> {
    let environment = workspace.require_environment("env loads")?;
    let roots = environment.served()?.all_roots().into_iter();
    let roots: Vec<_> = roots.map(|root| root.concrete.to_hash_spec()).collect();
    let file = environment.folder().join("loads");
    spkg_host::write_atomic(&file, loads_script(workspace, set, &roots, options)?)?;
    Ok(file)
}

/// What to load for every match of `queries`. Those named by a whole hash keep the order given.
pub fn loads(
    workspace: &Workspace,
    set: &ModuleSet,
    queries: &[Spec],
    dependencies: bool,
) -> Result<Vec<Named>> {
    let mut roots = specs_of(Selector::served(workspace)?.each(queries, true)?);
    let hashes = queries.iter().filter_map(|query| query.hash.as_deref());
    let ranks: HashMap<_, usize> = hashes.zip(0..).collect();
    roots.sort_by_key(|spec| ranks.get(spec.dag_hash()).copied());
    workspace.with_modules(set, |modules| {
        let named = |spec: ConcreteSpec| Ok((spec.clone(), modules.find(&spec)?));
        in_loading_order(&roots, followed(dependencies), modules)?
            .into_iter()
            .map(named)
            .collect()
    })
}

fn followed(dependencies: bool) -> DepTypes {
    if dependencies {
        DepTypes::LINK_RUN
    } else {
        DepTypes::empty()
    }
}

/// Each spec after its dependencies, and after the compiler and MPI that make its module visible.
fn in_loading_order(
    roots: &[ConcreteSpec],
    types: DepTypes,
    modules: &Modules,
) -> Result<Vec<ConcreteSpec>> {
    let (mut ordered, named) = (Vec::new(), HashSet::<_>::from_iter(roots));
    for spec in traverse(roots, Order::Post, types) {
        // A compiler that is only a dependency would evict the one that the others need.
        if named.contains(spec) || !modules.evicts_compiler(spec) {
            ordered.extend(modules.unlockers(spec)?);
            ordered.push(spec.clone());
        }
    }
    let mut seen = HashSet::new();
    ordered.retain(|spec| seen.insert(spec.clone()));
    Ok(ordered)
}
