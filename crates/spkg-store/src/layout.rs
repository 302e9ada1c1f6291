//! Where in a store each spec goes.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spkg_host::tree::stays_below;
use spkg_spec::{ConcreteSpec, Format, FormatContext, Spec};

use crate::{LONGEST_PADDED_ROOT, Result, StoreError};

const DEFAULT_PROJECTION: &str =
    "{architecture.platform}-{architecture.target}/{name}-{version}-{hash}";
const PLACEHOLDER: &str = "__spack_path_placeholder__";

/// These separate the parts of a run path or of a linker's flag, or mean something to the shell
/// commands into which build systems paste a prefix. So does white space.
const UNSAFE_IN_PATHS: &str = ":,;'\"`\\$#&|<>()";

/// A store's root and the naming of the prefixes below it.
#[derive(Clone, Debug)]
pub struct Layout {
    root: PathBuf,
    unpadded_root: PathBuf,
    projections: Vec<(Spec, String)>,
    fallback: String,
    attributes: Option<Attributes>,
}

type Attribute =
    dyn Fn(&ConcreteSpec, &[&str]) -> std::result::Result<String, String> + Send + Sync;

/// Gives `{package.a.b}`.
#[derive(Clone)]
struct Attributes(Arc<Attribute>);

impl fmt::Debug for Attributes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Attributes")
    }
}

impl Layout {
    /// Spack's default layout below `root`, an absolute path.
    pub fn new(root: impl AsRef<Path>) -> Self {
        let root: PathBuf = root.as_ref().components().collect();
        let fallback = DEFAULT_PROJECTION.to_owned();
        Self {
            unpadded_root: root.clone(),
            root,
            projections: Vec::new(),
            fallback,
            attributes: None,
        }
    }

    /// Lengthens the root to `length` bytes with placeholder folders, which leaves room in
    /// binaries for any other root. A root that is already within one byte of that stays as it is.
    pub fn padded_to(mut self, length: usize) -> Self {
        let missing = length.saturating_sub(self.unpadded_root.as_os_str().len() + 1);
        let mut padding: String = PLACEHOLDER
            .chars()
            .chain(['/'])
            .cycle()
            .take(missing)
            .collect();
        if padding.ends_with('/') {
            padding.replace_range(missing - 1.., "_");
        }
        self.root = self.unpadded_root.join(padding).components().collect();
        self
    }

    /// Names the prefixes of specs that satisfy `condition`, or with `None` of all others, by a
    /// format string. The first condition that holds wins.
    pub fn with_projection(mut self, condition: Option<Spec>, format: &str) -> Self {
        // Spack lowers the whole format, and stores made by it must be found again.
        let format = format.to_lowercase();
        match condition {
            Some(condition) => self.projections.push((condition, format)),
            None => self.fallback = format,
        }
        self
    }

    /// Lets projections name the attributes of recipes, as in `{package.category}`.
    pub fn with_attributes(mut self, attribute: Arc<Attribute>) -> Self {
        self.attributes = Some(Attributes(attribute));
        self
    }

    /// Shortens `{hash}` in every projection given so far.
    pub fn with_hash_length(mut self, length: usize) -> Self {
        let conditional = self.projections.iter_mut().map(|(_, format)| format);
        for format in conditional.chain([&mut self.fallback]) {
            *format = format.replace("{hash}", &format!("{{hash:{length}}}"));
        }
        self
    }

    /// The folder that holds the prefixes and the database.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The root as configured, without padding.
    pub fn unpadded_root(&self) -> &Path {
        &self.unpadded_root
    }

    /// The prefix that a new installation of `spec` gets.
    pub fn prefix(&self, spec: &ConcreteSpec) -> Result<PathBuf> {
        let matching = self
            .projections
            .iter()
            .find(|(condition, _)| spec.satisfies(condition));
        let projection = matching.map_or(&self.fallback, |(_, format)| format);
        let refusal = |reason| StoreError::Projection {
            projection: projection.clone(),
            spec: spec.label(),
            reason,
        };
        let context = FormatContext {
            package: self.attributes.as_ref().map(|it| &*it.0 as _),
            ..FormatContext::default()
        };
        let rendered = Format::parse(projection).and_then(|it| it.render_path(spec, &context));
        let relative = rendered.map_err(|error| refusal(error.reason))?;
        if !stays_below(&relative) || relative.starts_with(crate::database::FOLDER) {
            return Err(refusal(format!(
                "`{}` is no place for a prefix",
                relative.display()
            )));
        }
        Ok(self.root.join(relative).components().collect())
    }

    /// Refuses a prefix in which builds would fail, or make programs that cannot run.
    pub(crate) fn check(&self, prefix: &Path) -> Result<()> {
        let length = self.root.as_os_str().len();
        if length > LONGEST_PADDED_ROOT {
            return Err(StoreError::RootTooLong { length });
        }
        let is_unsafe =
            |c: &char| c.is_whitespace() || c.is_control() || UNSAFE_IN_PATHS.contains(*c);
        for path in [&self.unpadded_root, prefix] {
            if let Some(character) = path.to_string_lossy().chars().find(is_unsafe) {
                let path = path.to_owned();
                return Err(StoreError::UnsafePath { path, character });
            }
        }
        Ok(())
    }

    /// How many folders deep a prefix can lie.
    pub(crate) fn depth(&self) -> usize {
        let formats = self
            .projections
            .iter()
            .map(|(_, format)| format)
            .chain([&self.fallback]);
        formats
            .map(|format| format.split('/').count())
            .max()
            .unwrap_or(1)
    }

    /// `prefix` relative to the root, if it is inside it. Either may be spelled through a link.
    pub(crate) fn relative(&self, prefix: &Path) -> Option<PathBuf> {
        let through_links = || {
            let root = self.root.canonicalize().ok()?;
            let is_root = |folder: &&Path| folder.canonicalize().is_ok_and(|real| real == root);
            prefix
                .strip_prefix(prefix.ancestors().skip(1).find(is_root)?)
                .ok()
        };
        let relative = prefix
            .strip_prefix(&self.root)
            .ok()
            .or_else(through_links)?;
        stays_below(relative).then(|| relative.to_owned())
    }
}
