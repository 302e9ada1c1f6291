//! Picking installations by the specs of a command line.

use std::collections::HashSet;

use spkg_env::Environment;
use spkg_spec::{ConcreteSpec, InstallStatus, Name, Node, Spec};
use spkg_store::{Install, Installs, State};

use crate::workspace::{RecipeFacts, locked_hashes, served_hashes};
use crate::{Error, Result, Workspace, words};

/// Which records a command may pick from. The default is all that are installed.
pub struct Selector<'a> {
    workspace: &'a Workspace,
    /// What limits the choice, as a message names it, and its hashes.
    limit: Option<(String, HashSet<Name>)>,
    accepts: Box<dyn Fn(&Install) -> bool + 'a>,
}

impl<'a> Selector<'a> {
    /// Whatever is installed here or upstream.
    pub fn everywhere(workspace: &'a Workspace) -> Self {
        let accepts = Box::new(|install: &Install| install.state == State::Installed);
        Self {
            workspace,
            limit: None,
            accepts,
        }
    }

    /// Whatever is installed and, if an environment is active, in its lockfile.
    pub fn new(workspace: &'a Workspace) -> Result<Self> {
        Self::limited(workspace, locked_hashes)
    }

    /// Whatever is installed and, if an environment is active, in the lockfile that it serves.
    pub fn served(workspace: &'a Workspace) -> Result<Self> {
        Self::limited(workspace, served_hashes)
    }

    /// Those of `specs` that are installed. A message calls them `place`.
    pub(crate) fn among(workspace: &'a Workspace, place: String, specs: &[ConcreteSpec]) -> Self {
        let hashes = specs.iter().map(|spec| spec.dag_hash().into());
        Self {
            limit: Some((place, hashes.collect())),
            ..Self::everywhere(workspace)
        }
    }

    fn limited(
        workspace: &'a Workspace,
        hashes: fn(&Environment) -> Result<HashSet<Name>>,
    ) -> Result<Self> {
        let limit = match workspace.environment()? {
            Some(environment) => {
                let place = format!("the environment `{}`", environment.name()?);
                Some((place, hashes(environment)?))
            }
            None => None,
        };
        Ok(Self {
            limit,
            ..Self::everywhere(workspace)
        })
    }

    /// Replaces the test that a record must pass.
    pub fn accepting(self, accepts: impl Fn(&Install) -> bool + 'a) -> Self {
        Self {
            accepts: Box::new(accepts),
            ..self
        }
    }

    /// The records that satisfy any of `queries`, or all if there are none, in order.
    pub fn any(&self, queries: &[Spec]) -> Result<Vec<Install>> {
        let installs = self.workspace.store()?.installs()?;
        let facts = RecipeFacts::new(self.workspace);
        let provides = |node: &Node, wanted: &Spec| facts.provides(node, wanted);
        let mut found = Vec::new();
        match &self.limit {
            Some((_, hashes)) if queries.is_empty() => {
                for hash in hashes {
                    found.extend(installs.get(hash)?);
                }
            }
            None if queries.is_empty() => found = installs.all()?,
            _ => {}
        }
        for query in queries {
            found.extend(installs.matching(query, &provides, &|name| facts.providers(name))?);
        }
        let is_within = |hash: &str| {
            self.limit
                .as_ref()
                .is_none_or(|(_, all)| all.contains(hash))
        };
        found.retain(|install| is_within(install.spec.dag_hash()) && (self.accepts)(install));
        found.sort_unstable_by(|a, b| a.spec.cmp(&b.spec));
        found.dedup_by(|a, b| a.spec == b.spec);
        Ok(found)
    }

    /// The records that satisfy `query`, of which there must be some.
    pub fn some(&self, query: &Spec) -> Result<Vec<Install>> {
        let found = self.any(std::slice::from_ref(query))?;
        if found.is_empty() {
            let place = self.limit.as_ref().map(|(place, _)| format!(" in {place}"));
            let hint = self.hint_for_no_match(query)?;
            let place = place.unwrap_or_default();
            let reason = format!("`{query}` matches no installed package{place}");
            return Err(Error::refused(reason).hint(hint));
        }
        Ok(found)
    }

    /// The one record that satisfies `query`. `otherwise` names the flag that would allow several.
    pub fn one(&self, query: &Spec, otherwise: Option<&str>) -> Result<Install> {
        let mut found = self.some(query)?;
        if found.len() > 1 {
            let flag = otherwise
                .map(|flag| format!(", or pass `{flag}`"))
                .unwrap_or_default();
            let list = words::distinguished(found.iter().map(|install| &install.spec));
            let reason = format!("`{query}` matches {} packages:\n{list}", found.len());
            let (name, hash) = (&found[0].spec.name, found[0].spec.short_hash());
            let hint = format!("be more specific, as in `{name}/{hash}`{flag}");
            return Err(Error::refused(reason).hint(hint));
        }
        Ok(found.swap_remove(0))
    }

    /// As [`Self::one`], for a command whose `--first` settles a tie.
    pub fn one_or_first(&self, query: &Spec, first: bool) -> Result<Install> {
        if first {
            Ok(self.some(query)?.swap_remove(0))
        } else {
            self.one(query, Some("--first"))
        }
    }

    /// One record for each query, or with `--all` every match. No query stands for everything.
    pub fn each(&self, queries: &[Spec], all: bool) -> Result<Vec<Install>> {
        for query in queries {
            if all {
                self.some(query).map(drop)?
            } else {
                self.one(query, Some("--all")).map(drop)?
            }
        }
        self.any(queries)
    }

    fn hint_for_no_match(&self, query: &Spec) -> Result<String> {
        let installs = self.workspace.store()?.installs()?;
        let names = installs.names()?;
        let matches = installs.matching(query, &|_, _| false, &|_| Vec::new())?;
        let upstream = matches
            .iter()
            .find(|found| found.upstream.is_some() && !(self.accepts)(found));
        Ok(match (&query.name, upstream) {
            (_, Some(found)) => format!(
                "it is in the upstream `{}`",
                installs.root_of(found).display()
            ),
            (Some(name), _) if names.contains(name) => {
                format!("`spkg -E find -lv {name}` shows what is installed")
            }
            (name, _) => match name
                .as_ref()
                .and_then(|name| spkg_spec::near_match(name, names))
            {
                Some(near) => format!("did you mean `{near}`?"),
                None => "`spkg find` lists what is installed".to_owned(),
            },
        })
    }
}

/// Asks the recipes about virtuals, opening them only if it must. Without them the answer is no.
pub fn provides(workspace: &Workspace) -> impl Fn(&Node, &Spec) -> bool {
    let facts = RecipeFacts::new(workspace);
    move |node, wanted| facts.provides(node, wanted)
}

/// Whether a spec satisfies any of `queries`. With none, every spec is meant.
pub(crate) fn asked_for(workspace: &Workspace, queries: &[Spec]) -> impl Fn(&ConcreteSpec) -> bool {
    let provides = provides(workspace);
    move |spec| queries.is_empty() || queries.iter().any(|it| spec.satisfies_with(it, &provides))
}

pub fn specs_of(installs: impl IntoIterator<Item = Install>) -> Vec<ConcreteSpec> {
    installs.into_iter().map(|install| install.spec).collect()
}

/// The mark that listings put before a spec.
pub fn status(installs: &Installs, spec: &ConcreteSpec) -> InstallStatus {
    match installs.get(spec.dag_hash()).ok().flatten() {
        _ if spec.is_external() => InstallStatus::External,
        None => InstallStatus::Absent,
        Some(found) if found.state != State::Installed => InstallStatus::Missing,
        Some(found) if found.upstream.is_some() => InstallStatus::Upstream,
        Some(_) => InstallStatus::Installed,
    }
}

/// As [`status`], marking what is not installed but could come from a binary cache.
pub fn status_or_cached(
    workspace: &Workspace,
    installs: &Installs,
    spec: &ConcreteSpec,
) -> InstallStatus {
    let is_cached = || {
        let cached = workspace.cached_specs();
        cached.is_ok_and(|cached| cached.contains(spec).unwrap_or_default())
    };
    match status(installs, spec) {
        InstallStatus::Absent | InstallStatus::Missing if is_cached() => InstallStatus::Cached,
        status => status,
    }
}
