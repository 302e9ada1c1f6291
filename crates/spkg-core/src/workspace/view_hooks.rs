//! Runs the view hooks of recipes, in a worker that can write only in the draft.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use spkg_python::services::SpecServices;
use spkg_spec::ConcreteSpec;
use spkg_store::view::{Added, Draft, HookError, Offer, Places, ViewHooks};

use super::RecipeFacts;
use crate::Result;

impl ViewHooks for RecipeFacts<'_> {
    fn has_hooks(&self, spec: &ConcreteSpec) -> bool {
        let about = self.recipes().and_then(|recipes| recipes.about(spec).ok());
        about.is_some_and(|about| about.has_view_hooks)
    }

    fn places(&self, draft: &Draft, specs: &[ConcreteSpec]) -> Result<Vec<Places>, HookError> {
        Ok(self.run_hooks("places", draft, specs, json!({}))?)
    }

    fn add_files(
        &self,
        draft: &Draft,
        specs: &[ConcreteSpec],
        offers: &[Offer],
    ) -> Result<Vec<Added>, HookError> {
        let arguments = json!({ "offers": serde_json::to_value(offers)? });
        Ok(self.run_hooks("add_files", draft, specs, arguments)?)
    }
}

impl RecipeFacts<'_> {
    fn run_hooks<T: DeserializeOwned>(
        &self,
        job: &str,
        draft: &Draft,
        specs: &[ConcreteSpec],
        mut arguments: Value,
    ) -> Result<T> {
        let recipes = self.workspace.recipes()?;
        let (prefixes, settings) = self.workspace.surroundings(specs)?;
        arguments["draft"] = serde_json::to_value(draft)?;
        arguments["configured"] = serde_json::to_value(settings)?;
        arguments["hashes"] = specs.iter().map(ConcreteSpec::dag_hash).collect();
        let launcher = recipes.launcher()?;
        let mut worker = spkg_build::writing_only_in(draft.scratch, || launcher.spawn_quiet())??;
        let mut services = SpecServices::new(recipes, specs, Some(&prefixes));
        Ok(worker.run(
            &format!("spkg_worker.views:{job}"),
            &arguments,
            &mut services,
        )?)
    }
}
