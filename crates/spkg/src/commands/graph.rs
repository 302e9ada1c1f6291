//! `spkg graph`.

use spkg_core::concretize::concretize_specs;
use spkg_core::installed::{Selector, provides, specs_of};
use spkg_core::workspace::package_name;
use spkg_core::{Error, Result, Workspace, ensure};
use spkg_recipe::relations::Reach;
use spkg_spec::draw::{Dot, lanes};
use spkg_spec::{ConcreteSpec, DepTypes, Spec};

use crate::solving::SolveArgs;
use crate::specs::SpecArgs;

/// Draw the dependencies of specs, as text or for Graphviz
///
/// The specs are concretized first. In an environment they are looked up in its lockfile, and no
/// spec stands for its roots.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Draw with text (the default): a package depends on each lane that has a `+` in its row
    #[arg(short, long, conflicts_with_all = ["dot", "possible"])]
    ascii: bool,

    /// Print the DOT language of Graphviz
    #[arg(short, long)]
    dot: bool,

    /// Do not concretize: print DOT with every dependency that the recipes allow
    #[arg(short = 's', long = "static")]
    possible: bool,

    /// In DOT, colour each edge by its type, and what is needed only to build
    #[arg(short, long, requires = "dot", conflicts_with = "possible")]
    color: bool,

    /// Look the specs up among those installed; no spec stands for all
    #[arg(short, long)]
    installed: bool,

    /// Follow only these types of dependency, such as `link,run`
    #[arg(long, default_value = "all", value_name = "TYPES")]
    deptype: DepTypes,

    #[command(flatten)]
    specs: SpecArgs,

    #[command(flatten)]
    solve: SolveArgs,
}

pub(crate) fn run(args: Args, workspace: &Workspace) -> Result<()> {
    let queries = args.specs.parse(workspace)?;
    if args.possible && !args.installed && !queries.is_empty() {
        let names: Vec<_> = queries.iter().map(package_name).collect::<Result<_>>()?;
        return print_possible(&names, args.deptype, workspace);
    }
    let roots = roots(&args, &queries, workspace)?;
    if args.possible {
        let names: Vec<_> = roots.iter().map(|root| root.name.as_str()).collect();
        print_possible(&names, args.deptype, workspace)?;
    } else if args.dot {
        out!("{}", Dot::of_specs(&roots, args.deptype, args.color));
    } else {
        let pictures: Vec<_> = roots.iter().map(|root| lanes(root, args.deptype)).collect();
        out!("{}", pictures.join("\n"));
    }
    Ok(())
}

fn roots(args: &Args, queries: &[Spec], workspace: &Workspace) -> Result<Vec<ConcreteSpec>> {
    if args.installed {
        let installs = Selector::new(workspace)?.each(queries, true)?;
        ensure!(!installs.is_empty(), "nothing is installed");
        return Ok(specs_of(installs));
    }
    let Some(environment) = workspace.environment()? else {
        if queries.is_empty() {
            let needs = "this command needs a spec, `--installed` or an active environment";
            return Err(Error::usage(needs));
        }
        return concretize_specs(workspace, queries, &args.solve.options());
    };
    let (lockfile, name) = (environment.lockfile()?, environment.name()?);
    let (locked, provides) = (lockfile.specs(), provides(workspace));
    if locked.is_empty() {
        return Err(
            Error::refused(format!("the environment `{name}` has no concrete specs"))
                .hint("run `spkg concretize`"),
        );
    }
    if queries.is_empty() {
        let roots = lockfile.all_roots().into_iter();
        return Ok(roots.map(|root| root.concrete.clone()).collect());
    }
    let mut found = indexmap::IndexSet::new();
    for query in queries {
        let mut matches = locked.clone();
        matches.retain(|spec| spec.satisfies_with(query, &provides));
        if matches.is_empty() {
            return Err(Error::refused(format!(
                "`{query}` matches nothing in the environment `{name}`"
            ))
            .hint("`spkg -E graph` concretizes a spec outside it"));
        }
        found.extend(matches);
    }
    Ok(found.into_iter().cloned().collect())
}

fn print_possible(names: &[&str], deptypes: DepTypes, workspace: &Workspace) -> Result<()> {
    let reach = Reach {
        deptypes,
        transitive: true,
        expand_virtuals: true,
        host: workspace.host()?,
    };
    let relation = workspace.recipes()?.possible_dependencies(names, reach)?;
    let edges = relation
        .iter()
        .flat_map(|(package, needed)| needed.iter().map(|name| (package.as_str(), name.as_str())));
    let packages = relation.keys().map(|name| name.as_str());
    out!("{}", Dot::of_names(packages, edges));
    Ok(())
}
