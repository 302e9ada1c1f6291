//! `spec` in a template: the parts of Spack's Python object that sites use.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use minijinja::value::{Object, from_args};
use minijinja::{Error, ErrorKind, State, Value};
use spkg_spec::{ConcreteSpec, DepTypes, Format, FormatContext, Spec, VariantValue, Version};
use spkg_store::Installs;

use super::attributes::Attributes;
use crate::{About, Site};

/// A node, and what is needed to answer for it and its dependencies.
#[derive(Debug)]
pub(super) struct SpecValue {
    spec: ConcreteSpec,
    /// Only the module's own package has one.
    about: Option<About>,
    installs: Installs,
    attributes: Attributes,
}

fn invalid(error: impl fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidOperation, error.to_string())
}

impl SpecValue {
    pub(super) fn root(
        spec: &ConcreteSpec,
        about: About,
        site: &Site,
        attributes: &Attributes,
    ) -> Value {
        Value::from_object(Self {
            spec: spec.clone(),
            about: Some(about),
            installs: site.installs.clone(),
            attributes: attributes.clone(),
        })
    }

    fn node(&self, spec: &ConcreteSpec) -> Value {
        Value::from_object(Self {
            spec: spec.clone(),
            about: None,
            installs: self.installs.clone(),
            attributes: self.attributes.clone(),
        })
    }

    fn prefix(&self, spec: &ConcreteSpec) -> PathBuf {
        self.installs.prefix(spec).unwrap_or_default()
    }

    fn format(&self, text: &str) -> Result<String, Error> {
        let prefix = |spec: &ConcreteSpec| self.prefix(spec);
        let context = FormatContext {
            prefix: Some(&prefix),
            package: Some(&|spec, path| self.attributes.get(spec, path)),
            ..FormatContext::default()
        };
        Format::parse(text)
            .and_then(|format| format.render(&self.spec, &context))
            .map_err(invalid)
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        let spec = &self.spec;
        let text = |attribute: &str| {
            self.format(&format!("{{{attribute}}}"))
                .ok()
                .map(Value::from)
        };
        let record = |shown: &str, fields: &[&str]| {
            let field = |key: &&str| Some(((*key).to_owned(), text(&format!("{shown}.{key}"))?));
            Some(Record::value(
                text(shown)?.to_string(),
                fields.iter().filter_map(field),
            ))
        };
        match name {
            "version" => Some(Value::from_object(VersionValue(spec.version.clone()))),
            "prefix" => Some(Value::from_object(Prefix(self.prefix(spec)))),
            "external" => Some(spec.is_external().into()),
            "architecture" => record(name, &["platform", "os", "target"]),
            "compiler" => spec
                .compiler()
                .map(|found| self.node(found))
                .or_else(|| record(name, &["name", "version"])),
            "variants" => Some(self.variants()),
            "package" => self.about.as_ref().map(|about| {
                let tags: Value = about.tags.iter().map(String::as_str).collect();
                let fields = [
                    ("homepage", about.homepage.clone().into()),
                    ("tags", tags),
                    ("name", spec.name.as_str().into()),
                ];
                Value::from_pairs(fields)
            }),
            "name" | "namespace" | "fullname" | "versions" | "short_spec" | "platform" | "os"
            | "target" | "compilers" | "compiler_flags" | "external_path" => text(name),
            _ => None,
        }
    }

    fn variants(&self) -> Value {
        let variants = self.spec.variants.iter().map(|variant| {
            let values = || variant.value.values().iter().map(|value| value.as_str());
            let value = match &variant.value {
                VariantValue::Bool(on) => Value::from(*on),
                VariantValue::Single(only) => only.as_str().into(),
                _ => values().collect(),
            };
            let fields = [
                ("name", variant.name.as_str().into()),
                ("value", value),
                ("values", values().collect()),
            ];
            let fields = fields.map(|(key, value)| (key.to_owned(), value));
            (
                variant.name.to_string(),
                Record::value(variant.to_string(), fields),
            )
        });
        Record::value(self.spec.variants.to_string(), variants)
    }
}

impl Object for SpecValue {
    /// Besides attributes, this serves `spec["mpi"]` and `"+mpi" in spec`.
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let key = key.as_str()?;
        self.attribute(key).or_else(|| {
            let wanted: Spec = key.parse().ok()?;
            let found = wanted
                .name
                .as_ref()
                .map_or(Some(&self.spec), |name| self.spec.find(name))?;
            self.spec
                .contains(&wanted, &|_, _| true)
                .then(|| self.node(found))
        })
    }

    fn call_method(
        self: &Arc<Self>,
        _: &mut State<'_, '_>,
        name: &str,
        args: &[Value],
    ) -> Result<Value, Error> {
        Ok(match name {
            "satisfies" => {
                let (wanted,): (&str,) = from_args(args)?;
                self.spec
                    .satisfies(&wanted.parse().map_err(invalid)?)
                    .into()
            }
            "format" => {
                let (text,): (Option<&str>,) = from_args(args)?;
                self.format(text.unwrap_or(spkg_spec::DEFAULT_FORMAT))?
                    .into()
            }
            "dag_hash" => {
                let (length,): (Option<usize>,) = from_args(args)?;
                self.spec.hash_prefix(length.unwrap_or(usize::MAX)).into()
            }
            "dependencies" => {
                let () = from_args(args)?;
                self.spec
                    .dependencies_of(DepTypes::ALL)
                    .map(|edge| self.node(&edge.spec))
                    .collect()
            }
            _ => return Err(ErrorKind::UnknownMethod.into()),
        })
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format(spkg_spec::DISPLAY_FORMAT).unwrap_or_default())
    }
}

/// Something that prints as text and also has fields.
#[derive(Debug)]
struct Record {
    text: String,
    fields: Vec<(String, Value)>,
}

impl Record {
    fn value(text: String, fields: impl IntoIterator<Item = (String, Value)>) -> Value {
        Value::from_object(Self {
            text,
            fields: fields.into_iter().collect(),
        })
    }
}

impl Object for Record {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let field = self
            .fields
            .iter()
            .find(|(name, _)| key.as_str() == Some(name));
        field.map(|(_, value)| value.clone())
    }

    fn enumerate(self: &Arc<Self>) -> minijinja::value::Enumerator {
        minijinja::value::Enumerator::Values(
            self.fields
                .iter()
                .map(|(name, _)| name.as_str().into())
                .collect(),
        )
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A path whose attributes are the folders inside it: `spec.prefix.bin`.
#[derive(Debug)]
struct Prefix(PathBuf);

impl Object for Prefix {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(Value::from_object(Self(self.0.join(key.as_str()?))))
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.display())
    }
}

#[derive(Debug)]
struct VersionValue(Version);

impl Object for VersionValue {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let version = &self.0;
        if let Some(index) = key.as_usize() {
            let dotted = version.with_separator(".").to_string();
            let part = dotted.split('.').nth(index)?;
            return Some(
                part.parse::<u64>()
                    .map_or_else(|_| part.into(), Value::from),
            );
        }
        let separator = match key.as_str()? {
            "string" => return Some(version.to_string().into()),
            "dotted" => ".",
            "dashed" => "-",
            "underscored" => "_",
            "joined" => "",
            _ => return None,
        };
        Some(Value::from_object(Self(version.with_separator(separator))))
    }

    fn call_method(
        self: &Arc<Self>,
        _: &mut State<'_, '_>,
        name: &str,
        args: &[Value],
    ) -> Result<Value, Error> {
        if name != "up_to" {
            return Err(ErrorKind::UnknownMethod.into());
        }
        let (length,): (isize,) = from_args(args)?;
        Ok(Value::from_object(Self(self.0.up_to(length))))
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}
