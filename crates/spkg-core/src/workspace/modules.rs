//! One module set, as the store is now.

use std::collections::HashMap;
use std::path::PathBuf;

use spkg_modules::{ModuleSet, Modules, Plan, Request, Site};
use spkg_spec::{ConcreteSpec, Name};

use super::{RecipeFacts, Workspace};
use crate::{Context, Error, Result, WithHint};

impl Workspace {
    /// Runs `work` on one module set, as the store is now.
    pub fn with_modules<T>(
        &self,
        set: &ModuleSet,
        work: impl FnOnce(&Modules) -> Result<T>,
    ) -> Result<T> {
        let store = self.store()?;
        let installs = store.installs()?;
        let recipes = RecipeFacts::new(self);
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
    pub fn change_modules(&self, set: &ModuleSet, request: &Request) -> Result<Plan> {
        self.change_modules_if(set, || Ok(request.clone()), Ok)
    }

    /// The same, for a request that is made under the lock and a plan that must pass `check`.
    pub(crate) fn change_modules_if(
        &self,
        set: &ModuleSet,
        request: impl FnOnce() -> Result<Request>,
        check: impl FnOnce(Plan) -> Result<Plan>,
    ) -> Result<Plan> {
        let _lock = self.store()?.lock("modules")?;
        let request = request()?;
        let plan = check(self.with_modules(set, |modules| Ok(modules.plan(&request)?))?)?;
        plan.apply()?;
        plan.warnings
            .iter()
            .for_each(|remark| self.reporter().warn(remark));
        Ok(plan)
    }
}
