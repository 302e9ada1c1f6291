//! Drawing the dependencies of specs.

use spkg_recipe::relations::Reach;
use spkg_spec::draw::{Dot, lanes};
use spkg_spec::{ConcreteSpec, DepTypes, Spec};

use crate::concretize::{SolveOptions, concretize_specs};
use crate::installed::{Selector, provides, specs_of};
use crate::workspace::package_name;
use crate::{Error, Result, Workspace, ensure};

/// What to draw.
#[derive(Debug, Clone)]
pub struct Options {
    /// They are solved or, in an environment, looked up in its lockfile. None stands for its roots.
    pub queries: Vec<Spec>,
    /// Look the queries up among what is installed. None then stands for everything.
    pub installed: bool,
    /// The types of dependency to follow.
    pub types: DepTypes,
    pub form: Form,
    pub solve: SolveOptions,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Text, with a lane for each package.
    Lanes,
    /// The DOT language of Graphviz, perhaps with a colour for each type of dependency.
    Dot { color: bool },
    /// DOT with every dependency that the recipes allow.
    Possible,
}

pub fn draw(workspace: &Workspace, options: &Options) -> Result<String> {
    let (queries, types) = (&options.queries, options.types);
    if options.form == Form::Possible && !options.installed && !queries.is_empty() {
        let names: Vec<_> = queries.iter().map(package_name).collect::<Result<_>>()?;
        return draw_possible(&names, types, workspace);
    }
    let roots = roots(options, workspace)?;
    match options.form {
        Form::Lanes => Ok(Vec::from_iter(roots.iter().map(|it| lanes(it, types))).join("\n")),
        Form::Dot { color } => Ok(Dot::of_specs(&roots, types, color).to_string()),
        Form::Possible => {
            let names: Vec<_> = roots.iter().map(|root| root.name.as_str()).collect();
            draw_possible(&names, types, workspace)
        }
    }
}

fn roots(options: &Options, workspace: &Workspace) -> Result<Vec<ConcreteSpec>> {
    let queries = &options.queries[..];
    if options.installed {
        let installs = Selector::new(workspace)?.each(queries, true)?;
        ensure!(!installs.is_empty(), "nothing is installed");
        return Ok(specs_of(installs));
    }
    let Some(environment) = workspace.environment()? else {
        if queries.is_empty() {
            let needs = "this command needs a spec, `--installed` or an active environment";
            return Err(Error::usage(needs));
        }
        return concretize_specs(workspace, queries, &options.solve);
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

fn draw_possible(names: &[&str], deptypes: DepTypes, workspace: &Workspace) -> Result<String> {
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
    Ok(Dot::of_names(packages, edges).to_string())
}
