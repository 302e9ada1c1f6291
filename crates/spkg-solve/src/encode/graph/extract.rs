//! Turns the working model into concrete specs: variants, flags, patches, commits and hashes.

use spkg_recipe::{Patch, TRUE, VariantKind, patch_order};
use spkg_spec::{
    ConcreteSpec, Dependency, External, Flags, Name, Node, Spec, Variant, VariantValue, Version,
};

use crate::encode::Encoder;
use crate::encode::terms::{COMMIT, Candidate, NodeId, PATCHES, by_name};
use crate::{Error, Refusal};

/// A concrete spec for each node of the graph, by the node's index.
type Sealed = Vec<Option<ConcreteSpec>>;

impl<'a> Encoder<'a> {
    /// The root of each request, unless it was optional and left out.
    pub(crate) fn roots(&self) -> Result<Vec<Option<ConcreteSpec>>, Error> {
        let flags = self.flags();
        // A patch's condition may look at a dependent and all below it, so a draft comes first.
        let drafts = self.seal(
            |spec| Ok(spec.clone()),
            |id, version, sealed| {
                let mut node = self.draft(id, version, flags[id.0].clone());
                node.dependencies = self.concrete_edges(id, sealed);
                Ok(ConcreteSpec::with_hash(node, id.0.to_string()))
            },
        )?;
        let patches = self.patches(&drafts);
        let sealed = self.seal(
            |spec| self.located(spec),
            |id, _, sealed| {
                let draft = drafts[id.0]
                    .as_ref()
                    .ok_or(Error::Internal("a node has no draft"))?;
                let dependencies = self.concrete_edges(id, sealed);
                self.finish(
                    id,
                    Node {
                        dependencies,
                        patches: patches[id.0].clone(),
                        ..draft.node().clone()
                    },
                )
            },
        )?;
        let mut roots = vec![None; self.graph.requests.len()];
        for &(request, root) in &self.graph.working.roots {
            roots[request].clone_from(&sealed[root.0]);
        }
        let nodes = self.graph.working.top_down.iter();
        let built = nodes.filter(|&&node| matches!(self.candidate(node), Candidate::Built(_)));
        let builds: Vec<_> = built.filter_map(|node| sealed[node.0].clone()).collect();
        (self.problem.confirm)(&builds)?;
        Ok(roots)
    }

    /// Makes each concrete node with `reuse` and each other with `build`, children first.
    fn seal(
        &self,
        reuse: impl Fn(&ConcreteSpec) -> Result<ConcreteSpec, Error>,
        build: impl Fn(NodeId, &Version, &Sealed) -> Result<ConcreteSpec, Error>,
    ) -> Result<Sealed, Error> {
        let mut sealed = vec![None; self.graph.nodes.len()];
        for &node in self.graph.working.top_down.iter().rev() {
            sealed[node.0] = Some(match self.candidate(node) {
                Candidate::Absent => return Err(Error::Internal("the graph has an absent node")),
                Candidate::Concrete(spec) => reuse(spec)?,
                Candidate::Built(version) => build(node, version, &sealed)?,
            });
        }
        Ok(sealed)
    }

    /// An external that names only modules gets its prefix now that it is chosen. As in Spack, its
    /// hash stays that of the entry.
    fn located(&self, spec: &ConcreteSpec) -> Result<ConcreteSpec, Error> {
        let Some(external) = spec
            .external
            .as_ref()
            .filter(|it| it.path.is_none() && !it.modules.is_empty())
        else {
            return Ok(spec.clone());
        };
        let external = External {
            path: self.problem.recipes.external_prefix(spec)?,
            ..external.clone()
        };
        Ok(ConcreteSpec::with_hash(
            Node {
                external: Some(external),
                ..spec.node().clone()
            },
            spec.dag_hash(),
        ))
    }

    fn draft(&self, id: NodeId, version: &Version, flags: Flags) -> Node {
        let recipe = self.package_of(id).recipe;
        let mut node = Node::new(
            recipe.name.clone(),
            recipe.namespace.clone(),
            version.clone(),
            self.arch_of(id),
        );
        node.flags = flags;
        for definitions in by_name(&recipe.variants) {
            let Some(definition) = self.active_definition(id, definitions) else {
                continue;
            };
            let values = self.variant_values(id, definitions);
            let value = match (definition.kind, values.first()) {
                (VariantKind::Bool, Some(value)) => VariantValue::Bool(value == TRUE),
                (VariantKind::Single, Some(value)) => VariantValue::Single(value.clone()),
                _ => VariantValue::exactly(values.iter().cloned()),
            };
            node.variants
                .insert(Variant::new(definition.name.clone(), value));
        }
        for setting in self.automatic_variants(id).filter(|it| it.name != PATCHES) {
            let value = setting.value.values().join(",").into();
            node.variants.insert(Variant::new(
                setting.name.clone(),
                VariantValue::Single(value),
            ));
        }
        node
    }

    fn concrete_edges(&self, node: NodeId, sealed: &Sealed) -> Vec<Dependency> {
        let mut merged: Vec<(NodeId, Dependency)> = Vec::new();
        for edge in self.graph.working.edges(node) {
            let Some(child) = &sealed[edge.to.0] else {
                continue;
            };
            let at = merged
                .iter()
                .position(|(to, _)| *to == edge.to)
                .unwrap_or_else(|| {
                    merged.push((edge.to, Dependency::new(child.clone(), edge.types)));
                    merged.len() - 1
                });
            merged[at].1.deptypes |= edge.types;
            merged[at].1.virtuals.extend_from_slice(edge.virtuals);
        }
        merged
            .into_iter()
            .map(|(_, dependency)| dependency)
            .collect()
    }

    /// The checksums of each node's patches, its own and its dependents', in the order of application.
    fn patches(&self, drafts: &Sealed) -> Vec<Vec<Name>> {
        let provides = |node: &Node, wanted: &Spec| {
            let package = self
                .graph
                .package_ids
                .get(node.name.as_str())
                .copied()
                .flatten();
            let mut provided = package
                .into_iter()
                .flat_map(|id| &self.graph.packages[id.0].recipe.provided);
            provided.any(|it| it.spec.intersects_node(wanted) && node.satisfies(&it.when))
        };
        let holds = |node: NodeId, when: &Spec| {
            drafts[node.0]
                .as_ref()
                .is_some_and(|it| it.satisfies_with(when, &provides))
        };
        let mut found: Vec<Vec<(&str, &Patch)>> = vec![Vec::new(); self.graph.nodes.len()];
        // Dependents come later, so that of two equal patches a package's own gives the place.
        for &node in self.graph.working.top_down.iter().rev() {
            let recipe = self.package_of(node).recipe;
            let own = recipe
                .patches
                .iter()
                .filter(|patch| holds(node, &patch.when));
            found[node.0].extend(own.map(|patch| (recipe.name.as_str(), patch)));
            for dependency in recipe
                .dependencies
                .iter()
                .filter(|it| !it.patches.is_empty() && holds(node, &it.when))
            {
                let mut children = self.graph.working.edges(node).iter().map(|edge| edge.to);
                let Some(child) =
                    children.find(|&it| self.name_of(it) == dependency.spec.name_or_empty())
                else {
                    continue;
                };
                let applying = dependency
                    .patches
                    .iter()
                    .filter(|patch| holds(child, &patch.when));
                found[child.0].extend(applying.map(|patch| (recipe.name.as_str(), patch)));
            }
        }
        found.into_iter().map(patch_order).collect()
    }

    fn finish(&self, id: NodeId, mut node: Node) -> Result<ConcreteSpec, Error> {
        for wanted in self.automatic_variants(id).filter(|it| it.name == PATCHES) {
            let lacks =
                |start: &&Name| !node.patches.iter().any(|it| it.starts_with(start.as_str()));
            if let Some(missing) = wanted.value.values().iter().find(lacks) {
                return Err(Refusal::new(format!(
                    "{}@{} has no patch {missing}",
                    node.name, node.version
                ))
                .into());
            }
        }
        if let Some(commit) = self.commit(id, &node)? {
            node.variants
                .insert(Variant::new(COMMIT, VariantValue::Single(commit)));
        }
        node.package_hash = Some(self.problem.recipes.package_hash(&node)?);
        Ok(ConcreteSpec::new(node))
    }

    /// The commit to record for a version that comes from git, unless one is set.
    fn commit(&self, id: NodeId, node: &Node) -> Result<Option<Name>, Error> {
        let declared = self.package_of(id).recipe.version(&node.version);
        if node.variants.get(COMMIT).is_some()
            || !(node.version.is_git() || declared.is_some_and(|it| it.needs_commit))
        {
            return Ok(None);
        }
        if let Some(commit) = node.version.git_commit() {
            return Ok(Some(commit.into()));
        }
        if node.dev_path().is_some() {
            return Ok(None);
        }
        match declared.and_then(|it| it.commit.clone()) {
            None => Ok(self.problem.recipes.commit(node)?),
            declared => Ok(declared),
        }
    }
}
