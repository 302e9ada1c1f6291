//! The compilers that a solve may use, each with its C library and its recipe's rules.

use crate::{Error, Reporter, Result, bail};
use spkg_config::External;
use spkg_host::ModuleCommand;
use spkg_host::{CompilerCommand, Libc, Probes};
use spkg_recipe::{COMPILER_TAG, Recipes};
use spkg_solve::{Compiler, Externals, libc_entry};
use spkg_spec::ConcreteSpec;

use super::reuse::Candidates;
use crate::Workspace;

/// The external compilers, after each was asked which C library it links to.
pub(super) struct Probed<'a> {
    /// Each with an index into `libcs`. One that compiles neither C nor C++ has none.
    working: Vec<(&'a External, Option<usize>)>,
    broken: Vec<(&'a External, Error)>,
    libcs: Vec<External>,
}

impl<'a> Probed<'a> {
    pub(super) fn new(workspace: &Workspace, configured: &[&'a External]) -> Result<Self> {
        let probes = Probes::new(workspace.cache()?);
        let (mut working, mut broken, mut libcs) = (Vec::new(), Vec::new(), Vec::<Libc>::new());
        for &entry in configured {
            match libc_of(workspace, &probes, entry) {
                Err(error) => broken.push((entry, error)),
                Ok(libc) => {
                    let index = |libc| {
                        libcs
                            .iter()
                            .position(|known| *known == libc)
                            .unwrap_or_else(|| {
                                libcs.push(libc);
                                libcs.len() - 1
                            })
                    };
                    working.push((entry, libc.map(index)));
                }
            }
        }
        let libcs = libcs
            .into_iter()
            .map(|it| libc_entry(&it.name, it.version, it.prefix))
            .collect();
        Ok(Self {
            working,
            broken,
            libcs,
        })
    }

    /// The C libraries, which count as externals without being declared.
    pub(super) fn libcs(&self) -> &[External] {
        &self.libcs
    }

    pub(super) fn compilers(
        &self,
        recipes: &Recipes,
        externals: &Externals<'_>,
        reusable: &Candidates<'_>,
    ) -> Result<Vec<Compiler>> {
        let concrete = |entry| externals.of_entry(entry).map_err(Error::other);
        let mut found: Vec<(ConcreteSpec, Option<ConcreteSpec>)> = Vec::new();
        for &(entry, libc) in &self.working {
            let libc = libc
                .map(|index| concrete(&self.libcs[index]))
                .transpose()?
                .flatten();
            found.extend(
                concrete(entry)?
                    .filter(|it| reusable.admits(it))
                    .map(|spec| (spec, libc)),
            );
        }
        for name in recipes.with_tag(COMPILER_TAG) {
            for spec in reusable.compilers_named(&name)? {
                let libc = spec.direct_dependency("libc").cloned();
                found.push((spec, libc));
            }
        }
        let mut compilers: Vec<Compiler> = Vec::new();
        for (spec, libc) in found {
            if !compilers.iter().any(|known| known.spec == spec) {
                compilers.push(Compiler {
                    rules: recipes.runtime_rules(&spec)?,
                    spec,
                    libc,
                });
            }
        }
        Ok(compilers)
    }

    /// Worth saying only beside a refusal: a site's compilers need not all work on every host.
    pub(super) fn warn_of_broken(&self, reporter: &dyn Reporter) {
        for (entry, error) in &self.broken {
            reporter.warn(format_args!(
                "{}: {} is not used as a compiler: {error:#}",
                entry.origin,
                crate::externals::label(&entry.spec)
            ));
        }
    }
}

fn libc_of(workspace: &Workspace, probes: &Probes, entry: &External) -> Result<Option<Libc>> {
    let external = spkg_spec::External {
        path: entry.prefix.clone(),
        modules: entry.modules.clone(),
        extra_attributes: entry.extra_attributes.clone(),
    };
    if !external.extra_attributes.contains_key("compilers") {
        bail!("it has no `extra_attributes:compilers`");
    }
    let Some(command) = CompilerCommand::of_external(&external) else {
        return Ok(None);
    };
    let environment = || -> Result<_> {
        if entry.modules.is_empty() && entry.environment.is_empty() {
            return Ok(None);
        }
        let mut modules = ModuleCommand::new(workspace.variables()?.clone());
        entry
            .modules
            .iter()
            .try_for_each(|module| modules.load(module))?;
        let mut variables = modules.into_variables();
        entry.environment.apply(&mut variables);
        Ok(Some(variables))
    };
    Ok(probes.compiler_with(&command, environment)?.libc)
}
