//! Values as Python's proxy objects read them.

use std::path::PathBuf;

use serde_json::{Map, Value, json};
use spkg_spec::{
    ConcreteSpec, FlagKind, Flags, Spec, Target, VariantValue, Variants, Version, VersionError,
    VersionList,
};

pub(super) fn of_request(spec: &Spec) -> Value {
    json!({
        "text": spec.to_string(),
        "name": spec.name,
        "namespace": spec.namespace,
        "versions": spec.versions.to_string(),
        "variants": variants(&spec.variants),
        "flags": flags(&spec.flags),
        "platform": spec.arch.platform,
        "os": spec.arch.os,
        "target": spec.arch.target.as_ref().map(ToString::to_string),
    })
}

pub(super) fn of_node(node: &ConcreteSpec, recipe: &str, prefix: Option<PathBuf>) -> Value {
    let external = node.external.as_ref();
    let edges = node.dependencies.iter().map(|edge| {
        let deptypes: Vec<_> = edge.deptypes.names().collect();
        json!({ "hash": edge.spec.dag_hash(), "deptypes": deptypes, "virtuals": edge.virtuals })
    });
    let prefix = prefix.as_ref().map(|path| path.to_string_lossy());
    json!({
        "hash": node.dag_hash(),
        "recipe": recipe,
        "name": node.name,
        "namespace": node.namespace,
        "versions": VersionList::exactly(node.version.clone()).to_string(),
        "variants": variants(&node.variants),
        "flags": flags(&node.flags),
        "platform": node.arch.platform,
        "os": node.arch.os,
        "target": node.arch.target.name(),
        "external_path": external.and(prefix.as_ref()),
        "external_modules": external.map(|external| &external.modules),
        "extra_attributes": external.map(|external| &external.extra_attributes),
        "prefix": prefix,
        "build_spec": node.build_spec.as_ref().map(ConcreteSpec::dag_hash),
        "dependencies": edges.collect::<Value>(),
    })
}

fn variants(variants: &Variants) -> Map<String, Value> {
    let value = |value: &VariantValue| match value {
        VariantValue::Bool(is_on) => json!(is_on),
        VariantValue::Single(only) => json!(only),
        several => json!(several.values()),
    };
    variants
        .iter()
        .map(|variant| (variant.name.to_string(), value(&variant.value)))
        .collect()
}

fn flags(flags: &Flags) -> Map<String, Value> {
    let words = |kind| flags.of(kind).map(|flag| flag.value.as_str()).collect();
    FlagKind::ALL
        .into_iter()
        .map(|kind| (kind.name().to_owned(), words(kind)))
        .collect()
}

pub(super) fn of_version(text: &str) -> Result<Value, VersionError> {
    let version = Version::parse(text)?;
    let standard = version.ref_version().unwrap_or_else(|| version.clone());
    Ok(json!({
        "git": version.is_git(),
        "standard": standard.as_str(),
        "length": standard.components().len(),
        "numeric": standard.dotted_numeric(),
        "develop": standard.is_develop(),
        "prerelease": standard.is_prerelease(),
    }))
}

pub(super) fn of_target(target: &Target) -> Value {
    let ancestors: Vec<_> = target.ancestors().iter().map(Target::name).collect();
    json!({
        "vendor": target.vendor(),
        "features": target.features(),
        "ancestors": ancestors,
        "family": target.family().name(),
        "generic": target.generic().name(),
    })
}
