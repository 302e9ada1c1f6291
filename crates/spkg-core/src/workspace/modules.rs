//! Module trees, and keeping the enabled ones current.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;

use crate::{Context, Error, Result, WithHint};
use spkg_modules::run::{RecipeEnvironments, Records};
use spkg_modules::{About, ModuleSet, Modules, Request, Site};
use spkg_spec::{ConcreteSpec, Name, Node, Spec};
use spkg_store::Installs;

use super::{Freshness, Workspace};

/// Answers the questions of module generation. Recipes are opened when the first is asked.
struct Answers<'a> {
    workspace: &'a Workspace,
    installs: &'a Installs,
    recipes: OnceCell<Option<&'a spkg_recipe::Recipes>>,
    /// By namespace and name.
    about: RefCell<HashMap<(Name, Name), About>>,
}

impl Answers<'_> {
    /// If they cannot be opened, [`spkg_modules::Recipes::environments`] says why.
    fn recipes(&self) -> Option<&spkg_recipe::Recipes> {
        *self.recipes.get_or_init(|| self.workspace.recipes().ok())
    }
}

impl spkg_modules::Recipes for Answers<'_> {
    fn provides(&self, node: &Node, wanted: &Spec) -> bool {
        self.recipes()
            .is_some_and(|recipes| recipes.provides(node, wanted))
    }

    fn is_compiler(&self, name: &str) -> bool {
        let recipe = self
            .recipes()
            .filter(|recipes| recipes.contains(name))
            .and_then(|r| r.get(name).ok());
        recipe.is_some_and(|recipe| recipe.has_tag("compiler"))
    }

    fn about(&self, node: &Node) -> About {
        let read = || {
            let recipe = self.recipes()?.of_node(node).ok()?;
            let about = self.recipes()?.about(node).ok()?;
            Some(About {
                description: about.description,
                homepage: about.homepage,
                tags: recipe.tags.iter().map(Name::to_string).collect(),
            })
        };
        let mut known = self.about.borrow_mut();
        let entry = known.entry((node.namespace.clone(), node.name.clone()));
        entry.or_insert_with(|| read().unwrap_or_default()).clone()
    }

    fn environments(&self, specs: &[ConcreteSpec]) -> spkg_modules::Result<RecipeEnvironments> {
        if specs.is_empty() {
            return Ok(RecipeEnvironments::default());
        }
        let answers = self
            .workspace
            .recipe_environments(specs, self.installs, Freshness::Current);
        answers.map_err(|error| spkg_modules::Error::Recipes(error.into()))
    }
}

impl Workspace {
    /// Runs `work` on one module set, as the store is now.
    pub fn with_modules<T>(
        &self,
        set: &ModuleSet,
        work: impl FnOnce(&Modules) -> Result<T>,
    ) -> Result<T> {
        let store = self.store()?;
        let installs = store.installs()?;
        let recipes = Answers {
            workspace: self,
            installs: &installs,
            recipes: OnceCell::new(),
            about: RefCell::default(),
        };
        let folders = set
            .use_view
            .as_ref()
            .map(|name| self.folders_in_view(name))
            .transpose()?;
        let folder = |spec: &ConcreteSpec| folders.as_ref()?.get(spec.dag_hash()).cloned();
        let view = folders.is_some().then_some(&folder as spkg_modules::View);
        work(&Modules::new(
            set,
            Site {
                store,
                installs: &installs,
                recipes: &recipes,
                view,
            },
        ))
    }

    fn folders_in_view(&self, name: &str) -> Result<HashMap<Name, PathBuf>> {
        let environment = self
            .environment()?
            .context("modules with `use_view` need an environment")
            .hint("run the command with `spkg -e ENV`")?;
        let view = environment.view(name)?;
        let view = view
            .with_context(|| format!("`use_view` names `{name}`, which the environment lacks"))?;
        let placements = view.view.placements();
        let installs = self.store()?.installs()?;
        let is_linkable =
            |root: &ConcreteSpec| !root.is_external() && installs.is_installed(root.dag_hash());
        if !view.view.root.exists() && environment.view_roots(&view)?.iter().any(is_linkable) {
            let reason = format!("`use_view` names `{name}`, which has not been made yet");
            return Err(Error::refused(reason).hint("run `spkg env view regenerate`"));
        }
        Ok(placements
            .into_iter()
            .map(|place| (place.hash, place.folder))
            .collect())
    }

    /// Makes the changes of `request`, while no other command changes modules of this store.
    pub fn change_modules(&self, set: &ModuleSet, request: &Request) -> Result<spkg_modules::Plan> {
        let _lock = self.store()?.lock("modules")?;
        let plan = self.with_modules(set, |modules| Ok(modules.plan(request)?))?;
        plan.apply()?;
        plan.warnings
            .iter()
            .for_each(|remark| self.reporter().warn(remark));
        Ok(plan)
    }

    /// What follows an install: `specs` are those that were installed or became explicit. Call it
    /// after the views are updated. The packages are there whatever happens here, so a failure is
    /// only a warning.
    pub fn after_install(&self, specs: &[ConcreteSpec]) -> Result<()> {
        let store = self.store()?;
        if let Some(environment) = self.environment()? {
            store.note_environment(environment.folder());
        }
        if specs.is_empty() {
            return Ok(());
        }
        let installs = store.installs()?;
        let specs: Vec<_> = specs
            .iter()
            .filter(|s| installs.is_installed(s.dag_hash()))
            .cloned()
            .collect();
        // Binaries install without Python or recipes, so for them the first `load` asks.
        let is_built = |spec: &&ConcreteSpec| {
            !spec.is_external()
                && installs
                    .prefix(spec)
                    .is_ok_and(|it| !spkg_cache::was_unpacked(&it))
        };
        let built: Vec<_> = specs.iter().filter(is_built).cloned().collect();
        let used = spkg_modules::run::closure(&built, &installs);
        if let Err(error) = self.recipe_environments(&used, &installs, Freshness::AsRecorded) {
            self.reporter().detail(format_args!("{error:#}"));
        }
        self.update_enabled_modules(&specs)
    }

    pub fn after_uninstall(&self, specs: &[ConcreteSpec]) -> Result<()> {
        if specs.is_empty() {
            return Ok(());
        }
        let installs = self.store()?.installs()?;
        let records = Records::new(self.store()?, &installs, self.cache()?);
        specs.iter().for_each(|spec| records.forget(spec));
        self.update_enabled_modules(&[])
    }

    /// Writes the modules of `specs` and removes those of what is gone, in every enabled set.
    pub fn update_enabled_modules(&self, specs: &[ConcreteSpec]) -> Result<()> {
        let installs = self.store()?.installs()?;
        let is_own = |spec: &&ConcreteSpec| {
            installs
                .installed(spec.dag_hash())
                .is_ok_and(|found| found.is_some_and(|i| i.upstream.is_none()))
        };
        let write = specs.iter().filter(is_own).cloned().collect();
        let request = Request {
            write,
            prune: true,
            skip_clashes: true,
            ..Request::default()
        };
        for set in ModuleSet::enabled(self.config()?)? {
            if let Err(error) = self.change_modules(&set, &request) {
                let (kind, name) = (set.kind, &set.name);
                let consequence =
                    format!("the {kind} modules of the set `{name}` were not updated");
                self.reporter().warn_of(consequence, error);
            }
        }
        Ok(())
    }
}
