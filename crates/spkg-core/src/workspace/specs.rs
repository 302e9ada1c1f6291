//! Specs as a user types them.

use std::sync::PoisonError;

use crate::{Error, Result};
use spkg_config::Origin;
use spkg_spec::{ConcreteSpec, Spec};

use super::Workspace;

/// The name in a spec that must have one.
pub fn package_name(spec: &Spec) -> Result<&str> {
    let unnamed = || Error::usage(format!("`{spec}` names no package"));
    spec.name.as_deref().ok_or_else(unnamed)
}

impl Workspace {
    /// The specs that these arguments spell, with toolchains expanded. A path such as
    /// `./spec.json` becomes `name/hash`, and [`Self::spec_from_file`] then knows that hash.
    pub fn parse_specs(&self, arguments: &[String]) -> Result<Vec<Spec>> {
        let mut specs = Spec::parse_args_with_files(arguments, |path| {
            let concrete = read_spec_file(path).map_err(|error| error.to_string())?;
            let spec = concrete.to_hash_spec();
            self.spec_files
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(concrete);
            Ok(spec)
        })?;
        for spec in specs
            .iter_mut()
            .filter(|spec| !spec.dependencies.is_empty())
        {
            self.config()?
                .toolchains()?
                .expand(spec, &Origin::default())?;
        }
        Ok(specs)
    }

    /// The concrete spec with this hash, if the command line named a file that holds it.
    pub fn spec_from_file(&self, hash: &str) -> Option<ConcreteSpec> {
        let read = self
            .spec_files
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        read.iter().find(|spec| spec.dag_hash() == hash).cloned()
    }
}

fn read_spec_file(path: &str) -> Result<ConcreteSpec> {
    let text = fs_err::read_to_string(path)?;
    let text = text.trim_start_matches('\u{feff}');
    Ok(if path.ends_with(".yaml") {
        spkg_config::yaml::parse(text, &spkg_config::Origin::new(path))?.deserialize()?
    } else {
        ConcreteSpec::from_json(text)?
    })
}
