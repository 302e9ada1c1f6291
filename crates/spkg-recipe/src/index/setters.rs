//! Which recipes set which variants of other packages.
//!
//! The table is a sorted list of records of one size, so it is searched without being decoded. It
//! holds hashes instead of names, so it may list a recipe that sets something else.

use std::hash::{DefaultHasher, Hash, Hasher};

use spkg_spec::Spec;

use crate::Recipe;

/// The hash of a package and its variant, and then that of a value.
pub(super) type Setting = [[u8; 4]; 2];

/// A [`Setting`], and then the row of a recipe that makes it.
type Record = [[u8; 4]; 3];

pub(super) fn hash(words: impl Hash) -> [u8; 4] {
    let mut hasher = DefaultHasher::new();
    words.hash(&mut hasher);
    (hasher.finish() as u32).to_be_bytes()
}

/// What the recipe sets on other packages, sorted.
pub(super) fn settings_of(recipe: &Recipe) -> Vec<Setting> {
    let of_node = |spec: &Spec| {
        let mut settings = Vec::new();
        for variant in spec.variants.iter() {
            let key = hash((spec.name_or_empty(), variant.name.as_str()));
            let values = variant.value.values().iter();
            settings.extend(values.map(|value| [key, hash(value.as_str())]));
        }
        settings
    };
    let mut settings: Vec<_> = recipe.imposed_specs().flat_map(of_node).collect();
    settings.sort_unstable();
    settings.dedup();
    settings
}

/// The table for the settings of each row.
pub(super) fn table<'a>(rows: impl Iterator<Item = &'a [Setting]>) -> Vec<u8> {
    let mut records: Vec<Record> = Vec::new();
    for (row, settings) in (0u32..).zip(rows) {
        let record = |&[key, value]: &Setting| [key, value, row.to_be_bytes()];
        records.extend(settings.iter().map(record));
    }
    records.sort_unstable();
    records.as_flattened().as_flattened().to_vec()
}

/// The rows that may give the variant of a package this value, or with none, any value.
pub(super) fn rows_that_set<'t>(
    table: &'t [u8],
    (package, variant, value): (&str, &str, Option<&str>),
) -> impl Iterator<Item = usize> + use<'t> {
    let records: &[Record] = table.as_chunks().0.as_chunks().0;
    let (key, value) = (hash((package, variant)), value.map(hash));
    let least = [key, value.unwrap_or_default(), [0; 4]];
    records[records.partition_point(|record| *record < least)..]
        .iter()
        .take_while(move |record| record[0] == key && value.is_none_or(|it| it == record[1]))
        .map(|record| u32::from_be_bytes(record[2]) as usize)
}
