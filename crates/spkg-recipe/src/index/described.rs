//! A recipe as `indexing.py` describes it: its directives one by one, with specs as text.

use std::path::PathBuf;

use serde::Deserialize;
use smol_str::SmolStr;
use spkg_python::Failure;
use spkg_spec::Name;

use super::inputs::Reported;
use crate::{About, Policy, Validator, VariantKind};

/// The outcome of loading one recipe, and what it depended on.
#[derive(Deserialize)]
pub(super) struct Report {
    pub(super) inputs: Vec<Reported>,
    pub(super) outcome: Result<Described, Failure>,
}

#[derive(Deserialize)]
pub(super) struct Described {
    pub(super) directives: Vec<Call>,
    pub(super) files: Vec<PathBuf>,
    /// Of the `class` statement.
    pub(super) line: u32,
    pub(super) tags: Vec<Name>,
    pub(super) has_code: bool,
    pub(super) has_runtime_rules: bool,
    pub(super) has_external_prefix: bool,
    pub(super) about: About,
    pub(super) source: Vec<SourcePiece>,
}

#[derive(Deserialize)]
pub(super) struct Call {
    pub(super) file: u16,
    pub(super) line: u32,
    /// Specs that must all hold.
    pub(super) when: Vec<SmolStr>,
    pub(super) directive: Directive,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Directive {
    Version(VersionCall),
    Variant(VariantCall),
    DependsOn(DependencyCall),
    Extends(DependencyCall),
    Patch(PatchCall),
    Conflicts {
        spec: SmolStr,
        message: Option<String>,
    },
    Requires {
        specs: Vec<SmolStr>,
        policy: Policy,
        message: Option<String>,
    },
    Provides {
        specs: Vec<SmolStr>,
    },
    CanSplice {
        spec: SmolStr,
        match_variants: Option<Vec<Name>>,
    },
    Resource {
        name: String,
        url: String,
        checksum: Option<String>,
        destination: String,
    },
    License {
        identifier: String,
    },
    Redistribute {
        source: bool,
        binary: bool,
    },
    Maintainers {
        names: Vec<String>,
    },
}

#[derive(Deserialize)]
pub(super) struct VersionCall {
    pub(super) version: SmolStr,
    pub(super) preferred: bool,
    pub(super) deprecated: bool,
    pub(super) checksummed: bool,
    pub(super) needs_commit: bool,
    pub(super) commit: Option<SmolStr>,
    pub(super) source_id: String,
}

#[derive(Deserialize)]
pub(super) struct VariantCall {
    pub(super) name: Name,
    pub(super) description: String,
    pub(super) kind: VariantKind,
    pub(super) default: SmolStr,
    /// Each with its condition and its disjoint set.
    pub(super) values: Vec<(Name, When, Option<u16>)>,
    pub(super) validator: Validator,
    pub(super) rule: String,
    pub(super) has_group_validator: bool,
    pub(super) sticky: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum When {
    Known(bool),
    Spec(SmolStr),
}

#[derive(Deserialize)]
pub(super) struct DependencyCall {
    pub(super) spec: SmolStr,
    pub(super) types: Vec<SmolStr>,
    #[serde(default)]
    pub(super) patches: Vec<Call>,
}

#[derive(Deserialize)]
pub(super) struct PatchCall {
    /// A URL, or a path relative to a recipe's folder.
    pub(super) source: String,
    /// For a file, the places where it may be, in order.
    pub(super) candidates: Vec<PathBuf>,
    pub(super) level: u32,
    pub(super) working_dir: String,
    pub(super) reverse: bool,
    /// For a URL.
    pub(super) sha256: Option<SmolStr>,
    pub(super) archive_sha256: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct SourcePiece {
    pub(super) text: String,
    pub(super) method: Option<SmolStr>,
    #[serde(default)]
    pub(super) conditions: Vec<Option<When>>,
}
