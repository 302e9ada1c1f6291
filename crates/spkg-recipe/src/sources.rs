//! Where sources come from. Recipes compute URLs with code, so a worker is asked.
//!
//! The results have the JSON shapes of `spkg_fetch::Sources` and `spkg_fetch::Source`. The caller
//! names those types, which keeps an HTTP client out of all that depends on this crate.

use serde::de::DeserializeOwned;
use serde_json::json;
use spkg_python::Failure;
use spkg_spec::{ConcreteSpec, Spec, Version, VersionList};

use crate::questions::Question;
use crate::{Error, Recipes};

const TASK: &str = "say where its sources are";

impl Recipes {
    /// The main source, resources and patches of a node.
    pub fn sources<Sources: DeserializeOwned>(
        &self,
        spec: &ConcreteSpec,
    ) -> Result<Sources, Error> {
        let recipe = self.name_for(spec);
        self.get(&recipe)?;
        self.ask(&Question {
            recipe: &recipe,
            task: TASK,
            job: "spkg_worker.sources:of_node",
            arguments: json!({ "dag_hash": spec.dag_hash(), "patches": self.patches(spec)? }),
            subject: Some(spec),
        })
    }

    /// The main source of a version, with every resource and patch that some build of it needs.
    pub fn sources_of_version<Sources: DeserializeOwned>(
        &self,
        package: &str,
        version: &Version,
    ) -> Result<Sources, Error> {
        let recipe = self.get(package)?;
        let any_build = Spec {
            versions: VersionList::exactly(version.clone()),
            ..Spec::default()
        };
        let patches = recipe
            .patches
            .iter()
            .filter(|patch| patch.when.intersects_node(&any_build));
        let patches = self.pick(package, patches)?;
        let arguments = json!({ "package": package, "version": version, "patches": patches });
        self.ask_about(package, "spkg_worker.sources:of_version", arguments)
    }

    /// The main source of each version. A bundle has none.
    pub fn main_sources<Source: DeserializeOwned>(
        &self,
        package: &str,
        versions: &[Version],
    ) -> Result<Vec<Result<Option<Source>, Failure>>, Error> {
        let arguments = json!({ "package": package, "versions": versions });
        self.ask_about(package, "spkg_worker.sources:main_sources", arguments)
    }

    /// The source of each resource that any build could need.
    pub fn resource_sources<Source: DeserializeOwned>(
        &self,
        package: &str,
    ) -> Result<Vec<Source>, Error> {
        let arguments = json!({ "package": package });
        self.ask_about(package, "spkg_worker.sources:resource_sources", arguments)
    }

    /// The git repository in which the branches, tags and commits of a version are looked up.
    pub fn git_url(&self, package: &str, version: &Version) -> Result<Option<String>, Error> {
        let version = version.ref_version().unwrap_or_else(|| version.clone());
        let arguments = json!({ "package": package, "version": version });
        self.ask_about(package, "spkg_worker.sources:git_url", arguments)
    }

    pub(crate) fn ask_about<T: DeserializeOwned>(
        &self,
        recipe: &str,
        job: &'static str,
        arguments: serde_json::Value,
    ) -> Result<T, Error> {
        self.get(recipe)?;
        self.ask(&Question {
            recipe,
            task: TASK,
            job,
            arguments,
            subject: None,
        })
    }
}
