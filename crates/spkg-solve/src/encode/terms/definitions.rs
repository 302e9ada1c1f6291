//! What the definition of a variant allows, and what its values cost.

use spkg_recipe::{FALSE, TRUE, Validator, VariantDefinition, VariantKind};
use spkg_spec::Name;

static SWITCH: [Name; 2] = [Name::new_inline(TRUE), Name::new_inline(FALSE)];

/// The value of a multi-valued variant that stands alone.
pub(crate) const NONE: &str = "none";

/// The penalty of a value that the recipe accepts without listing it.
const UNLISTED_PENALTY: u32 = 100;

/// The values that a definition names, its defaults first.
pub(crate) fn listed(definition: &VariantDefinition) -> impl Iterator<Item = &Name> {
    let switch = if definition.kind == VariantKind::Bool {
        &SWITCH[..]
    } else {
        &[]
    };
    let others = definition
        .values
        .iter()
        .map(|it| &it.value)
        .filter(move |_| switch.is_empty());
    let others = switch
        .iter()
        .chain(others)
        .filter(|value| !definition.default.contains(value));
    definition.default.iter().chain(others)
}

pub fn allows(definition: &VariantDefinition, value: &str) -> bool {
    (definition.validator != Validator::Listed && definition.kind != VariantKind::Bool)
        || listed(definition).any(|it| it == value)
}

/// What a value costs where it is not the default.
pub(crate) fn penalty(definition: &VariantDefinition, value: &str) -> u32 {
    listed(definition)
        .position(|it| it == value)
        .map_or(UNLISTED_PENALTY, |at| at as u32 + 1)
}

/// The definitions of each variant of a recipe.
pub(crate) fn by_name(all: &[VariantDefinition]) -> impl Iterator<Item = &[VariantDefinition]> {
    all.chunk_by(|a, b| a.name == b.name)
}
