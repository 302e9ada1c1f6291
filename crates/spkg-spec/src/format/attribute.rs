//! The attributes that a format string can name, one step of a dotted path at a time.

use std::fmt::{self, Display};
use std::path::Path;

use super::FormatContext;
use super::template::Field;
use crate::concrete::LANGUAGES;
use crate::{
    ArchSpec, ConcreteSpec, Name, Spec, Target, Variant, VariantValue, Variants, Version,
    VersionList, legacy_compiler_name, near_match,
};

/// What a spec has, for suggestions.
const SPEC_ATTRIBUTES: [&str; 17] = [
    "architecture",
    "compiler",
    "compiler_flags",
    "compilers",
    "external_path",
    "fullname",
    "hash",
    "name",
    "namespace",
    "os",
    "package",
    "platform",
    "prefix",
    "target",
    "variants",
    "version",
    "versions",
];

#[derive(Clone)]
pub(super) enum Value<'a> {
    /// Not set: prints as nothing, without its sigil.
    Nothing,
    /// Prints as `none`, whatever is asked of it.
    NoCompiler,
    Text(String),
    /// An attribute of a path is the folder of that name inside it.
    Path(std::path::PathBuf),
    Concrete(&'a ConcreteSpec),
    Request(&'a Spec),
    Version(Version),
    Arch(ArchSpec),
    Target(Target),
    Variants(&'a Variants),
    Variant(&'a Variant),
}

fn text<'a>(value: impl Display) -> Value<'a> {
    Value::Text(value.to_string())
}

fn optional<'a>(value: Option<impl Display>) -> Value<'a> {
    value.map_or(Value::Nothing, text)
}

fn python_bool<'a>(value: bool) -> Value<'a> {
    text(if value { "True" } else { "False" })
}

pub(super) fn evaluate<'a>(
    field: &Field,
    subject: &Value<'a>,
    context: &FormatContext<'_>,
) -> Result<Value<'a>, String> {
    let mut value = match &field.dependency {
        Some(name) => subject
            .dependency(name)
            .ok_or_else(|| format!("`{subject}` does not depend on `{name}`"))?,
        None => subject.clone(),
    };
    for (position, name) in field.path.iter().enumerate() {
        if let (Value::Concrete(spec), Some(attribute)) = (&value, context.package)
            && name.eq_ignore_ascii_case("package")
        {
            let rest = field.path[position + 1..].iter();
            let rest: Vec<_> = rest.map(|name| name.as_str()).collect();
            return attribute(spec, &rest).map(Value::Text);
        }
        value = value
            .attribute(name, context)
            .ok_or_else(|| value.lacks(name))?;
    }
    if let (Value::Text(hash), Some(length)) = (&mut value, field.hash_length) {
        *hash = hash.chars().take(length).collect();
    }
    Ok(value)
}

impl<'a> Value<'a> {
    fn dependency(&self, name: &str) -> Option<Self> {
        match *self {
            Self::Concrete(spec) => spec.find(name).map(Self::Concrete),
            Self::Request(spec) => spec
                .nodes()
                .find(|node| node.name_or_empty() == name)
                .map(Self::Request),
            _ => None,
        }
    }

    fn attribute(&self, written: &str, context: &FormatContext<'_>) -> Option<Self> {
        let name = written.to_ascii_lowercase();
        match self {
            Self::Nothing | Self::NoCompiler => Some(self.clone()),
            Self::Text(_) => None,
            Self::Path(path) => Some(Self::Path(path.join(written))),
            Self::Concrete(spec) => {
                of_concrete(spec, &name, context).or_else(|| of_site(&name, context))
            }
            Self::Request(spec) => of_request(spec, &name).or_else(|| of_site(&name, context)),
            Self::Version(version) => of_version(version, &name),
            Self::Arch(arch) => of_arch(arch, &name),
            Self::Target(target) => of_target(target, &name),
            Self::Variants(variants) => variants
                .get(written)
                .or_else(|| variants.get(&name))
                .map(Self::Variant),
            Self::Variant(variant) => of_variant(variant, &name),
        }
    }

    fn lacks(&self, name: &str) -> String {
        match self {
            Self::Variants(_) => format!("the package has no variant `{name}`"),
            Self::Concrete(_) | Self::Request(_) => match near_match(name, SPEC_ATTRIBUTES) {
                Some(known) if known == name => format!("`{name}` is not known here"),
                Some(known) => format!("a spec has no attribute `{name}`; did you mean `{known}`?"),
                None => format!("a spec has no attribute `{name}`"),
            },
            _ => format!("`{self}` has no attribute `{name}`"),
        }
    }
}

fn of_site<'a>(name: &str, context: &FormatContext<'_>) -> Option<Value<'a>> {
    let path = match name {
        "spack_install" => context.install_root,
        "spack_root" => context.spack_root,
        _ => None,
    };
    path.map(|path| Value::Path(path.to_owned()))
}

fn of_concrete<'a>(
    spec: &'a ConcreteSpec,
    name: &str,
    context: &FormatContext<'_>,
) -> Option<Value<'a>> {
    let external = spec.external.as_ref();
    Some(match name {
        "name" => text(&spec.name),
        "namespace" => text(&spec.namespace),
        "fullname" => text(format_args!("{}.{}", spec.namespace, spec.name)),
        "version" => Value::Version(spec.version.clone()),
        "versions" => text(VersionList::exactly(spec.version.clone())),
        "hash" => text(spec.dag_hash()),
        "variants" => Value::Variants(&spec.variants),
        "compiler_flags" => text(&spec.flags),
        "architecture" | "arch" => Value::Arch(spec.arch.clone().into()),
        "compiler" => match &spec.annotations.compiler {
            Some(old) => Value::Request(old),
            None => spec.compiler().map_or(Value::NoCompiler, Value::Concrete),
        },
        "compilers" => text(compilers(spec)),
        "prefix" => Value::Path((context.prefix?)(spec)),
        "external" => python_bool(spec.is_external()),
        "external_path" => optional(external.and_then(|e| e.path.as_deref()).map(Path::display)),
        "external_modules" => optional(
            external
                .filter(|e| !e.modules.is_empty())
                .map(|e| format!("['{}']", e.modules.join("', '"))),
        ),
        "is_develop" => python_bool(spec.dev_path().is_some()),
        "concrete" => python_bool(true),
        "spliced" => python_bool(spec.build_spec.is_some()),
        "build_spec" => Value::Concrete(spec.build_spec.as_ref().unwrap_or(spec)),
        "specfile_version" => text(format_args!(
            "v{}",
            spec.annotations.original_specfile_version
        )),
        "short_spec" => text(format_args!(
            "{}@{}{}{}/{}",
            spec.name,
            spec.version,
            spec.variants,
            ArchSpec::from(spec.arch.clone()),
            spec.short_hash()
        )),
        "abstract_hash" | "namespace_if_anonymous" => Value::Nothing,
        _ => return of_arch(&spec.arch.clone().into(), name),
    })
}

/// ` %c,cxx=gcc@12.2.0`, for each compiler.
fn compilers(spec: &ConcreteSpec) -> String {
    if let Some(old) = &spec.annotations.compiler {
        return format!(" %{old}");
    }
    let edges = spec
        .dependencies
        .iter()
        .filter(|edge| LANGUAGES.iter().any(|l| edge.provides(l)));
    let described = edges.map(|edge| {
        let name = legacy_compiler_name(&edge.spec.name);
        format!(" %{}={name}@{}", edge.virtuals.join(","), edge.spec.version)
    });
    described.collect()
}

fn of_request<'a>(spec: &'a Spec, name: &str) -> Option<Value<'a>> {
    Some(match name {
        "name" => text(spec.name_or_empty()),
        "namespace" => optional(spec.namespace.as_ref()),
        "namespace_if_anonymous" => {
            optional(spec.namespace.as_ref().filter(|_| spec.name.is_none()))
        }
        "fullname" => text(
            spec.namespace
                .iter()
                .chain(&spec.name)
                .map(Name::as_str)
                .collect::<Vec<_>>()
                .join("."),
        ),
        "version" | "versions" => match spec.versions.exact() {
            Some(version) if name == "version" => Value::Version(version.clone()),
            _ => optional(Some(&spec.versions).filter(|versions| !versions.is_any())),
        },
        "hash" | "abstract_hash" => optional(spec.hash.as_ref()),
        "variants" => Value::Variants(&spec.variants),
        "compiler_flags" => text(&spec.flags),
        "architecture" | "arch" if spec.arch.is_any() => Value::Nothing,
        "architecture" | "arch" => Value::Arch(spec.arch.clone()),
        "compiler" => Value::NoCompiler,
        "compilers" => Value::Nothing,
        "concrete" | "external" => python_bool(false),
        _ => return of_arch(&spec.arch, name),
    })
}

fn of_version<'a>(version: &Version, name: &str) -> Option<Value<'a>> {
    Some(Value::Version(match name {
        "up_to_1" => version.up_to(1),
        "up_to_2" => version.up_to(2),
        "up_to_3" => version.up_to(3),
        "dotted" => version.with_separator("."),
        "dashed" => version.with_separator("-"),
        "underscored" => version.with_separator("_"),
        "joined" => version.with_separator(""),
        "string" => version.clone(),
        "ref_version" => version.ref_version()?,
        "ref" => return Some(optional(version.git_ref())),
        "commit_sha" => return Some(optional(version.git_commit())),
        "dotted_numeric_string" => return Some(text(version.dotted_numeric())),
        _ => return None,
    }))
}

fn of_arch<'a>(arch: &ArchSpec, name: &str) -> Option<Value<'a>> {
    Some(match name {
        "platform" => optional(arch.platform.as_ref()),
        "os" => optional(arch.os.as_ref()),
        "target" => arch
            .target
            .as_ref()
            .map_or(Value::Nothing, |t| Value::Target(Target::new(t.as_str()))),
        _ => return None,
    })
}

fn of_target<'a>(target: &Target, name: &str) -> Option<Value<'a>> {
    Some(match name {
        "name" => text(target),
        "vendor" => text(target.vendor()),
        "generation" => text(target.generation()),
        "family" => Value::Target(target.family()),
        "generic" => Value::Target(target.generic()),
        _ => return None,
    })
}

fn of_variant<'a>(variant: &Variant, name: &str) -> Option<Value<'a>> {
    let values = variant.value.values();
    // Spack prints Python's tuple, and projections already in use have its shape in their paths.
    let tuple = || match values {
        [] => "()".to_owned(),
        [only] => format!("('{only}',)"),
        _ => format!("('{}')", values.join("', '")),
    };
    Some(match (name, &variant.value) {
        ("name", _) => text(&variant.name),
        ("value", VariantValue::Bool(_) | VariantValue::Single(_)) => text(values.concat()),
        ("value" | "values", _) => text(tuple()),
        _ => return None,
    })
}

impl Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing | Self::NoCompiler => Ok(()),
            Self::Text(text) => f.write_str(text),
            Self::Path(path) => path.display().fmt(f),
            Self::Concrete(spec) => spec.fmt(f),
            Self::Request(spec) => spec.fmt(f),
            Self::Version(version) => version.fmt(f),
            Self::Arch(ArchSpec {
                platform,
                os,
                target,
            }) => {
                let parts = [
                    platform.as_deref(),
                    os.as_deref(),
                    target.as_ref().map(|t| t.as_str()),
                ];
                f.write_str(&parts.map(|part| part.unwrap_or("None")).join("-"))
            }
            Self::Target(target) => target.fmt(f),
            Self::Variants(variants) => variants.fmt(f),
            Self::Variant(variant) => variant.fmt(f),
        }
    }
}
