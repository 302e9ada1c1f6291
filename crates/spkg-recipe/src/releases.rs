//! Telling a project's releases by their addresses, with the rules by which recipes derive them.

use serde::Deserialize;
use serde_json::json;
use spkg_spec::Version;

use crate::questions::Question;
use crate::{Error, Recipes};

/// Where the releases of a project are to be looked for.
#[derive(Debug, Default, Deserialize)]
pub struct ReleaseSearch {
    /// The addresses of some releases.
    pub examples: Vec<String>,
    pub list_url: Option<String>,
    /// How many levels of pages below `list_url` to read.
    pub list_depth: usize,
    /// The instructions for a project that cannot be downloaded by a program.
    pub manual_download: Option<String>,
}

impl Recipes {
    pub fn release_search(&self, package: &str) -> Result<ReleaseSearch, Error> {
        let arguments = json!({ "package": package });
        self.ask_about(package, "spkg_worker.releases:search_of", arguments)
    }

    /// The addresses that a recipe spells out, each with the version that can be read from it.
    pub fn addresses(&self, package: &str) -> Result<Vec<(String, Option<Version>)>, Error> {
        let arguments = json!({ "package": package });
        self.ask_about(package, "spkg_worker.releases:addresses_of", arguments)
    }

    /// The links that lead to releases like the `examples`, each with its version.
    pub fn releases_among(
        &self,
        examples: &[String],
        links: &[String],
    ) -> Result<Vec<(Version, String)>, Error> {
        self.ask(&Question {
            recipe: "a package",
            task: "find versions in addresses",
            job: "spkg_worker.releases:among",
            arguments: json!({ "examples": examples, "links": links }),
            subject: None,
        })
    }
}
