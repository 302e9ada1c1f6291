//! What the parts of a merge share: parsed specs, ordered tables and complaints.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::SmolStr;
use spkg_spec::{ParseError, Spec};

use crate::SharedSpec;

pub(super) type Ordered<K, V> = IndexMap<K, V, FxBuildHasher>;

/// Why a directive makes no sense.
pub(super) type Complaint = Box<dyn std::error::Error>;

/// Parses each distinct text once.
#[derive(Default)]
pub(super) struct SpecCache {
    parsed: FxHashMap<SmolStr, SharedSpec>,
    unconstrained: SharedSpec,
}

impl SpecCache {
    pub(super) fn shared(&mut self, text: &SmolStr) -> Result<SharedSpec, ParseError> {
        if let Some(spec) = self.parsed.get(text) {
            return Ok(spec.clone());
        }
        let spec = SharedSpec::from(text.parse::<Spec>()?);
        self.parsed.insert(text.clone(), spec.clone());
        Ok(spec)
    }

    pub(super) fn parse(&mut self, text: &SmolStr) -> Result<Spec, ParseError> {
        Ok(self.shared(text)?.to_spec())
    }

    /// The spec that asks for all of `texts`. `None` if nothing can satisfy them all.
    pub(super) fn conjunction(
        &mut self,
        texts: &[SmolStr],
    ) -> Result<Option<SharedSpec>, ParseError> {
        let Some((first, rest)) = texts.split_first() else {
            return Ok(Some(self.unconstrained.clone()));
        };
        let mut all = self.shared(first)?;
        for text in rest {
            if all.to_mut().constrain(&*self.shared(text)?).is_err() {
                return Ok(None);
            }
        }
        Ok(Some(all))
    }
}
