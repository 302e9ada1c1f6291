//! The compilers that a solve may use, each with its C library and its recipe's rules.

use spkg_config::External;
use spkg_host::Libc;
use spkg_recipe::{COMPILER_TAG, Recipes};
use spkg_solve::{CatalogError, Compiler, Externals, Reusable, libc_entry};
use spkg_spec::ConcreteSpec;

use super::compiler_checks::{CompilerChecks, Standing};
use super::reuse::Candidates;
use crate::{Error, Result};

/// The external compilers that one solve takes to work.
pub(super) struct Working<'a> {
    checks: &'a CompilerChecks<'a>,
    compilers: Vec<Usable<'a>>,
    libcs: Vec<External>,
}

struct Usable<'a> {
    entry: &'a External,
    /// An index into [`Working::libcs`].
    libc: Option<usize>,
    takes_flags: bool,
}

/// What [`Problem`](spkg_solve::Problem) needs to know of the compilers.
#[derive(Default)]
pub(super) struct Offered {
    pub(super) compilers: Vec<Compiler>,
    pub(super) without_flags: Vec<ConcreteSpec>,
}

impl<'a> Working<'a> {
    pub(super) fn new(checks: &'a CompilerChecks<'a>) -> Self {
        let (mut compilers, mut libcs) = (Vec::new(), Vec::<Libc>::new());
        for (entry, standing) in checks.current() {
            let (libc, takes_flags) = match standing {
                Standing::Presumed(libc) => (Some(libc), true),
                Standing::Works(libc) => (libc, true),
                Standing::WorksWithoutFlags(libc) => (libc, false),
                Standing::FailedEarlier(_) | Standing::Broken(_) => continue,
            };
            let libc = libc.map(|libc| {
                let known = libcs.iter().position(|known| *known == libc);
                known.unwrap_or_else(|| {
                    libcs.push(libc);
                    libcs.len() - 1
                })
            });
            compilers.push(Usable {
                entry,
                libc,
                takes_flags,
            });
        }
        let libcs = libcs
            .into_iter()
            .map(|it| libc_entry(&it.name, it.version, it.prefix))
            .collect();
        Self {
            checks,
            compilers,
            libcs,
        }
    }

    /// The C libraries, which count as externals without being declared.
    pub(super) fn libcs(&self) -> &[External] {
        &self.libcs
    }

    /// These compilers, and the installed ones.
    pub(super) fn offered(
        &self,
        recipes: &Recipes,
        externals: &Externals<'_>,
        reusable: &Candidates<'_>,
    ) -> Result<Offered> {
        let mut offered = Offered::default();
        for usable in &self.compilers {
            // An entry that cannot be understood is reported with the other externals' faults.
            let spec = externals.of_entry(usable.entry).ok().flatten();
            let Some(spec) = spec.filter(|it| reusable.admits(it) && !offered.has(it)) else {
                continue;
            };
            let libc = usable
                .libc
                .map(|index| externals.of_entry(&self.libcs[index]));
            let libc = libc.transpose().map_err(Error::other)?.flatten();
            // Spack leaves out both the flags and the rules, and the hashes must be Spack's.
            let rules = if usable.takes_flags {
                recipes.runtime_rules(&spec)
            } else {
                offered.without_flags.push(spec.clone());
                Ok(Vec::new())
            };
            match rules {
                Ok(rules) => offered.compilers.push(Compiler { spec, libc, rules }),
                Err(error) => self.checks.rule_out(usable.entry, error.to_string()),
            }
        }
        for name in recipes.with_tag(COMPILER_TAG) {
            for spec in reusable.compilers_named(&name)? {
                if !offered.has(&spec) {
                    offered.compilers.push(Compiler {
                        libc: spec.direct_dependency("libc").cloned(),
                        rules: recipes.runtime_rules(&spec)?,
                        spec,
                    });
                }
            }
        }
        Ok(offered)
    }

    /// Runs those that `builds` would use, unless they are known to work.
    pub(super) fn verify_for(&self, builds: &[ConcreteSpec], externals: &Externals<'_>) {
        self.checks.verify(|entry| {
            let spec = externals.of_entry(entry).ok().flatten();
            let mut edges = builds.iter().flat_map(|node| &node.dependencies);
            edges.any(|edge| !edge.virtuals.is_empty() && Some(&edge.spec) == spec.as_ref())
        });
    }

    /// `specs`, watched for one that was linked to a C library in some other folder. It can be
    /// reused only if a compiler has that library, so they must then all be asked.
    pub(super) fn watching<'s>(&'s self, specs: &'s dyn Reusable) -> impl Reusable + 's {
        Watched {
            working: self,
            specs,
        }
    }

    fn knows_folder_of(&self, libc: &ConcreteSpec) -> bool {
        let folder = libc.external.as_ref().and_then(|it| it.path.as_ref());
        self.libcs
            .iter()
            .any(|known| known.prefix.as_ref() == folder)
    }
}

impl Offered {
    fn has(&self, spec: &ConcreteSpec) -> bool {
        self.compilers.iter().any(|known| known.spec == *spec)
    }
}

struct Watched<'a> {
    working: &'a Working<'a>,
    specs: &'a dyn Reusable,
}

impl Reusable for Watched<'_> {
    fn named(&self, name: &str) -> Result<Vec<ConcreteSpec>, CatalogError> {
        let specs = self.specs.named(name)?;
        let mut libcs = specs.iter().filter_map(|it| it.direct_dependency("libc"));
        if libcs.any(|libc| !self.working.knows_folder_of(libc)) {
            self.working.checks.verify(|_| true);
        }
        Ok(specs)
    }
}
