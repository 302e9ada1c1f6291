//! What the parts of a merge share: parsed specs, ordered tables and complaints.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::SmolStr;
use spkg_spec::{ParseError, Spec};

pub(super) type Ordered<K, V> = IndexMap<K, V, FxBuildHasher>;

/// Why a directive makes no sense.
pub(super) type Complaint = Box<dyn std::error::Error>;

/// Parses each distinct text once. Specs are large, so boxes keep the table quick to grow.
#[derive(Default)]
pub(super) struct SpecCache(FxHashMap<SmolStr, Box<Spec>>);

impl SpecCache {
    pub(super) fn parse(&mut self, text: &SmolStr) -> Result<Spec, ParseError> {
        if let Some(spec) = self.0.get(text) {
            return Ok(Spec::clone(spec));
        }
        let spec: Spec = text.parse()?;
        self.0.insert(text.clone(), Box::new(spec.clone()));
        Ok(spec)
    }

    /// The spec that asks for all of `texts`. `None` if nothing can satisfy them all.
    pub(super) fn conjunction(&mut self, texts: &[SmolStr]) -> Result<Option<Spec>, ParseError> {
        let Some((first, rest)) = texts.split_first() else {
            return Ok(Some(Spec::default()));
        };
        let mut all = self.parse(first)?;
        for text in rest {
            if all.constrain(&self.parse(text)?).is_err() {
                return Ok(None);
            }
        }
        Ok(Some(all))
    }
}
