//! A view that belongs to no environment. Its own records say which packages it has.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use regex_lite::Regex;
use spkg_config::{Projections, yaml};
use spkg_spec::{ConcreteSpec, DepTypes, Order, Spec, traverse};
pub use spkg_store::view::LinkType;
use spkg_store::view::{Reach, UpdateOptions, View, ViewUpdate};

use crate::installed::{Selector, specs_of};
use crate::workspace::RecipeFacts;
use crate::{Error, Result, Workspace};

/// Where Spack too keeps the projections that a view was made with.
const PROJECTIONS: &str = ".spack/projections.yaml";

/// Which packages of which view are meant.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub folder: PathBuf,
    /// Each names one package. With none, all of the view is meant.
    pub queries: Vec<Spec>,
    /// Their dependencies are meant too.
    pub dependencies: bool,
    /// Regular expressions for the starts of names that are not meant.
    pub excluded: Vec<String>,
}

/// How packages are added.
#[derive(Debug, Clone)]
pub struct Linking {
    /// It holds for the whole view from now on.
    pub link_type: LinkType,
    /// A file with a `projections` mapping.
    pub projections: Option<PathBuf>,
    /// Of two files with one name, leave one out and go on.
    pub ignore_clashes: bool,
}

/// Adds installed packages to the view, which is made if need be.
pub fn add(workspace: &Workspace, selection: &Selection, linking: &Linking) -> Result<()> {
    let (mut view, present) = open(workspace, &selection.folder)?;
    let (store, facts) = (workspace.store()?, RecipeFacts::new(workspace));
    view.link_type = linking.link_type;
    if let Some(file) = &linking.projections {
        view.projections = read_projections(workspace, file)?;
    }
    let added = selection.specs(Selector::new(workspace)?)?;
    let members = [&present[..], &added].concat();
    if !linking.ignore_clashes {
        let known: HashSet<_> = view.clashes(&present, store, &facts)?.into_iter().collect();
        let clashes = view.clashes(&members, store, &facts)?;
        if let Some(file) = clashes.iter().find(|file| !known.contains(*file)) {
            let reason = format!(
                "another package has a file where `{}` would go",
                file.display()
            );
            return Err(Error::refused(reason).hint("`--ignore-conflicts` leaves it out"));
        }
    }
    view.share_folder()?;
    update(workspace, &view, &members)?;
    if let Some(file) = &linking.projections {
        fs_err::create_dir_all(view.root.join(spkg_store::METADATA))?;
        spkg_host::write_atomic(view.root.join(PROJECTIONS), fs_err::read(file)?)?;
    }
    Ok(())
}

/// Takes packages out of the view and, with `dependents`, those that need them.
pub fn remove(workspace: &Workspace, selection: &Selection, dependents: bool) -> Result<()> {
    let (view, mut members) = open(workspace, &selection.folder)?;
    if view.recorded_link_type().is_none() {
        crate::bail!("`{}` is not a view that spkg made", view.root.display());
    }
    let leaving: HashSet<_> = selection.among(workspace, &members)?.into_iter().collect();
    members.retain(|spec| !leaving.contains(spec));
    members.retain(|spec| {
        let needs = spec.traverse(Order::Pre, DepTypes::LINK_RUN);
        let is_broken = needs.into_iter().any(|need| leaving.contains(need));
        if is_broken {
            let fate = if dependents {
                "goes too"
            } else {
                "may not work"
            };
            let news = format_args!("{} needs what is removed, and {fate}", spec.label());
            workspace.reporter().warn(news);
        }
        !(is_broken && dependents)
    });
    update(workspace, &view, &members)
}

/// The selected packages of the view in order, each with its folder there.
pub fn status(
    workspace: &Workspace,
    selection: &Selection,
) -> Result<Vec<(ConcreteSpec, PathBuf)>> {
    let (view, members) = open(workspace, &selection.folder)?;
    let (selected, mut found) = (selection.among(workspace, &members)?, Vec::new());
    let by_hash: HashMap<_, _> = selected.iter().map(|it| (it.dag_hash(), it)).collect();
    for placed in view.placements() {
        let spec = by_hash.get(placed.hash.as_str());
        found.extend(spec.map(|&spec| (spec.clone(), placed.folder)));
    }
    found.sort();
    Ok(found)
}

impl Selection {
    fn among(&self, workspace: &Workspace, members: &[ConcreteSpec]) -> Result<Vec<ConcreteSpec>> {
        let place = format!("the view `{}`", self.folder.display());
        self.specs(Selector::among(workspace, place, members))
    }

    fn specs(&self, selector: Selector) -> Result<Vec<ConcreteSpec>> {
        let compile = |pattern: &String| {
            Regex::new(&format!("^(?:{pattern})"))
                .map_err(|_| Error::usage(format!("`{pattern}` is not a regular expression")))
        };
        let excluded = self
            .excluded
            .iter()
            .map(compile)
            .collect::<Result<Vec<_>>>()?;
        for query in &self.queries {
            selector.one(query, None)?;
        }
        let named = specs_of(selector.any(&self.queries)?);
        let followed = if self.dependencies {
            DepTypes::ALL
        } else {
            DepTypes::empty()
        };
        let mut specs = traverse(&named, Order::Topological, followed);
        specs.retain(|spec| !excluded.iter().any(|pattern| pattern.is_match(&spec.name)));
        Ok(specs.into_iter().cloned().collect())
    }
}

/// The view in `folder`, which need not exist, with those of its packages that are still installed.
fn open(workspace: &Workspace, folder: &Path) -> Result<(View, Vec<ConcreteSpec>)> {
    let mut view = View::new(std::path::absolute(folder)?);
    view.reach = Reach::Roots;
    view.link_type = view.recorded_link_type().unwrap_or(view.link_type);
    if view.root.join(PROJECTIONS).is_file() {
        view.projections = read_projections(workspace, &view.root.join(PROJECTIONS))?;
    }
    let (installs, mut members) = (workspace.store()?.installs()?, Vec::new());
    for placed in view.placements() {
        match installs.installed(&placed.hash)? {
            Some(install) => members.push(install.spec),
            None if placed.prefix.is_dir() && !placed.prefix.is_symlink() => {
                let prefix = placed.prefix.display();
                crate::bail!("the view has `{prefix}`, which is in another store");
            }
            None => {}
        }
    }
    Ok((view, members))
}

fn read_projections(workspace: &Workspace, file: &Path) -> Result<Vec<(Spec, String)>> {
    let (root, paths) = (yaml::read(file)?, workspace.config()?.paths());
    let mapping = root.get("projections").filter(|it| it.as_map().is_some());
    crate::ensure!(
        mapping.is_some(),
        "`{}` has no `projections` mapping",
        file.display()
    );
    let Projections { mut rules, all } = Projections::read(mapping, paths)?;
    rules.extend(all.map(|format| (Spec::default(), format)));
    Ok(rules)
}

/// The view is recorded as its own owner, which keeps this from changing an environment's.
fn update(workspace: &Workspace, view: &View, members: &[ConcreteSpec]) -> Result<()> {
    let facts = RecipeFacts::new(workspace);
    let options = UpdateOptions {
        keep_folder: true,
        ..UpdateOptions::new(&view.root)
    };
    if let ViewUpdate::Updated(updated) =
        view.update(members, workspace.store()?, &facts, options)?
    {
        workspace.report_update(&view.root, &updated);
    }
    Ok(())
}
