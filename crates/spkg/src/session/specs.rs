//! Specs on the command line.

use std::sync::PoisonError;

use anyhow::Result;
use spkg_config::Origin;
use spkg_spec::{ConcreteSpec, Spec};

use super::Session;
use crate::failure::Usage;

/// The specs that end a command line; use it with `#[command(flatten)]`.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct SpecArgs {
    /// Specs, such as `hdf5@1.14 +mpi ^mpich`
    #[arg(value_name = "SPEC", trailing_var_arg = true)]
    pub(crate) specs: Vec<String>,
}

impl SpecArgs {
    pub(crate) fn is_empty(&self) -> bool {
        self.specs.is_empty()
    }

    pub(crate) fn parse(&self, session: &Session) -> Result<Vec<Spec>> {
        session.parse_specs(&self.specs)
    }

    /// The spec of a command that takes exactly one.
    pub(crate) fn parse_one(&self, session: &Session) -> Result<Spec> {
        match <[Spec; 1]>::try_from(self.parse(session)?) {
            Ok([spec]) => Ok(spec),
            Err(_) => Err(Usage("this command takes exactly one spec".into()).into()),
        }
    }
}

/// The name in a spec that must have one.
pub(crate) fn package_name(spec: &Spec) -> Result<&str> {
    let unnamed = || Usage(format!("`{spec}` names no package"));
    Ok(spec.name.as_deref().ok_or_else(unnamed)?)
}

impl Session {
    /// The specs that these arguments spell, with toolchains expanded. A path such as
    /// `./spec.json` becomes `name/hash`, and [`Self::spec_from_file`] then knows that hash.
    pub(crate) fn parse_specs(&self, arguments: &[String]) -> Result<Vec<Spec>> {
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
    pub(crate) fn spec_from_file(&self, hash: &str) -> Option<ConcreteSpec> {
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
        yaml_serde::from_str(text)?
    } else {
        ConcreteSpec::from_json(text)?
    })
}
