//! The `toolchains` section.

use std::collections::BTreeMap;

use spkg_spec::{Name, Spec};

use crate::{Node, Origin, Result};

/// Names for sets of direct dependencies and flags, used as `%name`.
#[derive(Clone, Debug, Default)]
pub struct Toolchains(BTreeMap<Name, Spec>);

impl Toolchains {
    /// The anonymous spec that a name stands for.
    pub fn get(&self, name: &str) -> Option<&Spec> {
        self.0.get(name)
    }

    /// Replaces each `%name` in `spec`, which was written at `origin`.
    pub fn expand(&self, spec: &mut Spec, origin: &Origin) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let written = spec.clone();
        spec.expand_toolchains(&|name| self.get(name))
            .map_err(|conflict| {
                let message = format!("`{written}` is at odds with its toolchain: {conflict}");
                origin.remark(message).into()
            })
    }

    /// Parses a spec and expands it.
    pub fn parse(&self, node: &Node) -> Result<Spec> {
        let mut spec = node.parse()?;
        self.expand(&mut spec, &node.origin)?;
        Ok(spec)
    }

    pub(crate) fn read(node: &Node) -> Result<Self> {
        let mut toolchains = BTreeMap::new();
        for (name, parts) in node.entries() {
            let mut toolchain = Spec::default();
            for part in parts.items() {
                constrain(&mut toolchain, &read_part(part)?, part)?;
            }
            toolchains.insert(name.into(), toolchain);
        }
        Ok(Self(toolchains))
    }
}

fn read_part(node: &Node) -> Result<Spec> {
    let mut spec: Spec = node.get("spec").unwrap_or(node).parse()?;
    let when: Option<Spec> = node.get("when").map(Node::parse).transpose()?;
    for edge in &mut spec.dependencies {
        if !edge.direct {
            let remark = node
                .origin
                .remark("a toolchain can name only direct dependencies");
            return Err(remark.hint("write `%` in place of `^`").into());
        }
        if let Some(when) = &when {
            constrain(edge.when.get_or_insert_default(), when, node)?;
        }
    }
    Ok(spec)
}

fn constrain(spec: &mut Spec, other: &Spec, node: &Node) -> Result<()> {
    match spec.constrain(other) {
        Ok(_) => Ok(()),
        Err(conflict) => Err(node.origin.remark(conflict.to_string()).into()),
    }
}
