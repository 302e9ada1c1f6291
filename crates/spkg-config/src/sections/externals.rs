//! Packages installed by other means.

use std::path::PathBuf;

use spkg_spec::{Name, Spec, compiler_package_name};

use super::owned;
use crate::{Node, Origin, Paths, Result};

/// One entry of `externals`.
#[derive(Clone, Debug)]
pub struct External {
    /// What it is, as written: `@1.2` here means that very version. It has a name.
    pub spec: Spec,
    /// Where it is. With none, the module system is asked.
    pub prefix: Option<PathBuf>,
    /// The modules to load in order to use it.
    pub modules: Vec<String>,
    /// Compiler paths, flags and whatever else its recipe reads. They are part of the hash.
    pub extra_attributes: serde_json::Map<String, serde_json::Value>,
    /// `extra_attributes:environment`: what a compiler needs set in order to run.
    pub environment: spkg_shell::Changes,
    /// The name by which other externals refer to it.
    pub id: Option<String>,
    /// The other externals that it depends on, besides those in its spec.
    pub dependencies: Vec<ExternalDependency>,
    /// Where it was written.
    pub origin: Origin,
}

/// One entry of an external's `dependencies`. It has an `id` or a `spec`.
#[derive(Clone, Debug)]
pub struct ExternalDependency {
    /// The `id` of the other external.
    pub id: Option<String>,
    /// A spec that only the other external satisfies.
    pub spec: Option<Spec>,
    /// Such as `build` and `link`; none if the recipe is to say.
    pub deptypes: Vec<String>,
    /// The virtuals that the other provides on this edge.
    pub virtuals: Vec<Name>,
    /// Where it was written.
    pub origin: Origin,
}

impl External {
    pub(crate) fn read(node: &Node, paths: &Paths) -> Result<Self> {
        let mut spec: Spec = node.get("spec").unwrap_or(node).parse()?;
        if node.at(&["extra_attributes", "compilers"]).is_some() {
            name_compiler_package(&mut spec);
        }
        if spec.name.is_none() {
            let message = format!("the external `{spec}` does not name a package");
            return Err(node.origin.remark(message).into());
        }
        let dependencies = node.get_items("dependencies").iter();
        let attributes = node.get_entries("extra_attributes");
        Ok(Self {
            spec,
            prefix: node.get("prefix").map(|prefix| prefix_of(prefix, paths)),
            modules: node.get_strings("modules"),
            extra_attributes: attributes
                .map(|(k, v)| (k.to_owned(), v.to_json()))
                .collect(),
            environment: node
                .at(&["extra_attributes", "environment"])
                .map(|changes| super::environment_changes(changes, str::to_owned))
                .unwrap_or_default(),
            id: owned(node, "id"),
            dependencies: dependencies
                .map(ExternalDependency::read)
                .collect::<Result<_>>()?,
            origin: node.origin.clone(),
        })
    }
}

/// The prefix is part of the external's hash, so a plain absolute one stays as it is written, with
/// any slash at its end.
fn prefix_of(node: &Node, paths: &Paths) -> PathBuf {
    let (written, resolved) = (
        PathBuf::from(node.as_str().unwrap_or_default()),
        paths.resolve(node),
    );
    if written == resolved {
        written
    } else {
        resolved
    }
}

/// Turns a compiler's short name, such as `clang`, into the name of its package.
pub(super) fn name_compiler_package(spec: &mut Spec) {
    spec.name = spec
        .name
        .as_deref()
        .map(|name| compiler_package_name(name).into());
}

impl ExternalDependency {
    fn read(node: &Node) -> Result<Self> {
        if node.get("id").or(node.get("spec")).is_none() {
            let message = "a dependency of an external needs an `id` or a `spec`";
            return Err(node.origin.remark(message).into());
        }
        let virtuals = node
            .get_str("virtuals")
            .into_iter()
            .flat_map(|text| text.split(','));
        let mut spec = node.get("spec").map(Node::parse).transpose()?;
        // This is the long way to write `%`, which takes a compiler's short name too.
        spec.iter_mut().for_each(name_compiler_package);
        Ok(Self {
            id: owned(node, "id"),
            spec,
            deptypes: node.get_strings("deptypes"),
            virtuals: virtuals.map(|name| name.trim().into()).collect(),
            origin: node.origin.clone(),
        })
    }
}
