//! Applies `name=value` and `+name` to the node being parsed.

use super::lexer::is_in_bare_value;
use crate::{FlagKind, Name, RESERVED_VARIANT_NAMES, Spec, TargetRange, Variant, VariantValue};

/// Keys that describe the node itself rather than one of its recipe's variants.
const NODE_KEYS: [&str; 7] = [
    "arch",
    "architecture",
    "namespace",
    "operating_system",
    "os",
    "platform",
    "target",
];

pub(super) fn set_switch(
    spec: &mut Spec,
    name: &str,
    on: bool,
    propagate: bool,
) -> Result<(), String> {
    if NODE_KEYS.contains(&name) || FlagKind::from_name(name).is_some() {
        return Err(format!("`{name}` needs a value: write `{name}=...`"));
    }
    check_propagation(name, propagate)?;
    set_variant(spec, name, VariantValue::Bool(on), propagate)
}

pub(super) fn set_pair(
    spec: &mut Spec,
    name: &str,
    value: &str,
    exact: bool,
    propagate: bool,
) -> Result<(), String> {
    check_propagation(name, propagate)?;
    if let Some(kind) = FlagKind::from_name(name) {
        spec.flags.push_text(kind, value, propagate);
        return Ok(());
    }
    let arch = &mut spec.arch;
    match name {
        "arch" | "architecture" => match value.split('-').collect::<Vec<_>>()[..] {
            [platform, os, target] => {
                set_once(&mut arch.platform, "platform", platform, Name::new)?;
                set_once(&mut arch.os, "os", os, Name::new)?;
                set_once(&mut arch.target, "target", target, TargetRange::new)
            }
            _ => set_once(&mut arch.target, "target", value, TargetRange::new),
        },
        "platform" => set_once(&mut arch.platform, name, value, Name::new),
        "os" | "operating_system" => set_once(&mut arch.os, name, value, Name::new),
        "target" => set_once(&mut arch.target, name, value, TargetRange::new),
        "namespace" => {
            check_name(name, value)?;
            spec.namespace = (!value.is_empty()).then(|| value.into());
            Ok(())
        }
        _ => set_variant(spec, name, VariantValue::from_text(value, exact), propagate),
    }
}

fn check_propagation(name: &str, propagate: bool) -> Result<(), String> {
    if propagate && RESERVED_VARIANT_NAMES.contains(&name) {
        return Err(format!("`{name}` cannot be propagated"));
    }
    Ok(())
}

/// The parts of an architecture, and a namespace, are printed without quotes.
fn check_name(key: &str, value: &str) -> Result<(), String> {
    if value.starts_with('=') || !value.bytes().all(is_in_bare_value) {
        return Err(format!("`{}` is no valid `{key}`", value.escape_debug()));
    }
    Ok(())
}

/// `None` is how Spack prints a part of an architecture that is not set.
fn set_once<'a, T>(
    field: &mut Option<T>,
    name: &str,
    value: &'a str,
    make: fn(&'a str) -> T,
) -> Result<(), String> {
    if field.is_some() {
        return Err(format!("`{name}` is given twice"));
    }
    check_name(name, value)?;
    *field = (!value.is_empty() && value != "None").then(|| make(value));
    Ok(())
}

fn set_variant(
    spec: &mut Spec,
    name: &str,
    value: VariantValue,
    propagate: bool,
) -> Result<(), String> {
    if value.contains("*") {
        return Err("`*` stands for any value, and cannot be listed beside others".to_owned());
    }
    match spec.variants.insert(Variant {
        name: name.into(),
        value,
        propagate,
    }) {
        Some(_) => Err(format!("the variant `{name}` is given twice")),
        None => Ok(()),
    }
}
