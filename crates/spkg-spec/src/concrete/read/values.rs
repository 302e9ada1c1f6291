//! The parts of a node whose JSON takes more than one shape.
//!
//! These are visitors rather than untagged enums, which buffer their input: a database holds
//! millions of such values.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use smol_str::ToSmolStr;

use crate::{
    External, Flag, FlagKind, Flags, Name, Target, Values, Variant, VariantValue, Variants,
};

/// A string that is borrowed from the input where possible.
#[derive(Deserialize)]
pub(super) struct Key<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

/// A string, number, Boolean, null or list of those, as the value of a variant.
struct Setting(VariantValue);

impl<'de> Deserialize<'de> for Setting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(SettingVisitor).map(Self)
    }
}

struct SettingVisitor;

impl<'de> Visitor<'de> for SettingVisitor {
    type Value = VariantValue;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a Boolean or a list")
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<VariantValue, E> {
        Ok(VariantValue::Bool(value))
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<VariantValue, E> {
        Ok(VariantValue::Single(value.into()))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<VariantValue, E> {
        Ok(VariantValue::Single(value.to_smolstr()))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<VariantValue, E> {
        Ok(VariantValue::Single(value.to_smolstr()))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<VariantValue, E> {
        self.visit_str(&format!("{value:?}"))
    }

    fn visit_unit<E: Error>(self) -> Result<VariantValue, E> {
        self.visit_str("None")
    }

    /// Keeps the order, which flags need.
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<VariantValue, A::Error> {
        let mut values = Values::new();
        while let Some(Text(value)) = items.next_element()? {
            values.push(value);
        }
        Ok(VariantValue::Exactly(values))
    }
}

/// Text that old YAML files may hold as a number.
pub(super) struct Text(pub(super) Name);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Setting::deserialize(deserializer)?.0 {
            VariantValue::Single(text) => Ok(Self(text)),
            switch @ VariantValue::Bool(_) => Ok(Self(switch.values().concat().into())),
            _ => Err(D::Error::custom("expected text, not a list")),
        }
    }
}

/// Variants and flags, which share one map.
#[derive(Default)]
pub(super) struct Parameters {
    pub(super) variants: Variants,
    pub(super) flags: Flags,
}

impl<'de> Deserialize<'de> for Parameters {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Parameters {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("variants and flags")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        let mut variants = Vec::new();
        while let Some((Key(name), Setting(mut value))) = map.next_entry()? {
            if let Some(kind) = FlagKind::from_name(&name) {
                for value in value.values().iter().cloned() {
                    self.flags.push(Flag {
                        kind,
                        value,
                        propagate: false,
                    });
                }
                continue;
            }
            if let VariantValue::Exactly(values) = &mut value {
                values.sort_unstable();
            }
            variants.push(Variant::new(&*name, value));
        }
        self.variants = variants.into_iter().collect();
        Ok(self)
    }
}

/// A target's name, alone or in a description of it.
pub(super) struct TargetName(pub(super) Target);

impl<'de> Deserialize<'de> for TargetName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TargetVisitor).map(Self)
    }
}

struct TargetVisitor;

impl<'de> Visitor<'de> for TargetVisitor {
    type Value = Target;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a target")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Target, E> {
        Ok(Target::new(name))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Target, A::Error> {
        let mut target = None;
        while let Some(Key(key)) = map.next_key()? {
            if key == "name" {
                target = Some(map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        target.ok_or_else(|| A::Error::missing_field("name"))
    }
}

/// Old files write `false` for no external and for no modules, and one module without a list.
#[derive(Deserialize)]
#[serde(from = "Value")]
pub(super) struct ExternalJson(pub(super) Option<External>);

impl From<Value> for ExternalJson {
    fn from(json: Value) -> Self {
        let path = json["path"]
            .as_str()
            .filter(|path| !path.is_empty())
            .map(PathBuf::from);
        let modules = json["module"]
            .as_array()
            .map_or(std::slice::from_ref(&json["module"]), Vec::as_slice);
        let modules: Vec<String> = modules
            .iter()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect();
        let extra_attributes = json["extra_attributes"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        let is_external = path.is_some() || !modules.is_empty();
        Self(is_external.then_some(External {
            path,
            modules,
            extra_attributes,
        }))
    }
}
