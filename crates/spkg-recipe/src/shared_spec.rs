//! A spec that many directives have in common.

use std::cell::RefCell;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use spkg_spec::Spec;

/// The spec of a directive. Most directives come from a few base classes, and most conditions are
/// repeated, so each distinct spec is decoded and held only once.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct SharedSpec(Arc<Spec>);

thread_local! {
    /// The specs that this thread has decoded, by their encoding.
    static DECODED: RefCell<FxHashMap<Box<[u8]>, SharedSpec>> = RefCell::default();
}

impl SharedSpec {
    /// The spec, as a copy of its own if others share it.
    pub(crate) fn to_mut(&mut self) -> &mut Spec {
        Arc::make_mut(&mut self.0)
    }

    pub(crate) fn to_spec(&self) -> Spec {
        Spec::clone(&self.0)
    }

    fn decode(bytes: &[u8]) -> postcard::Result<Self> {
        DECODED.with_borrow_mut(|decoded| {
            if let Some(known) = decoded.get(bytes) {
                return Ok(known.clone());
            }
            let spec = Self::from(postcard::from_bytes::<Spec>(bytes)?);
            decoded.insert(bytes.into(), spec.clone());
            Ok(spec)
        })
    }
}

impl From<Spec> for SharedSpec {
    fn from(spec: Spec) -> Self {
        Self(Arc::new(spec))
    }
}

impl Deref for SharedSpec {
    type Target = Spec;

    fn deref(&self) -> &Spec {
        &self.0
    }
}

impl PartialEq<Spec> for SharedSpec {
    fn eq(&self, other: &Spec) -> bool {
        *self.0 == *other
    }
}

impl fmt::Debug for SharedSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&*self.0, f)
    }
}

impl fmt::Display for SharedSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&*self.0, f)
    }
}

impl Serialize for SharedSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return Serialize::serialize(&*self.0, serializer);
        }
        let bytes = postcard::to_extend(&*self.0, Vec::with_capacity(64));
        serializer.serialize_bytes(&bytes.map_err(S::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for SharedSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return <Spec as Deserialize>::deserialize(deserializer).map(Self::from);
        }
        Self::decode(Deserialize::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
