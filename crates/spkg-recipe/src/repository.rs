//! A folder of recipes, as its `repo.yaml` describes it.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use spkg_spec::Name;
use spkg_yaml::{Node, ReadError};

use crate::{Era, Error, Generation};

/// The newest version of Spack's package API that the worker provides.
const NEWEST_API: (u32, u32) = (2, 5);

/// Lower-case words that cannot name a Python module.
const KEYWORDS: &[&str] = &[
    "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del", "elif",
    "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda",
    "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
];

/// A recipe repository on disk.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Repository {
    pub namespace: Name,
    /// The folder that holds `repo.yaml`.
    pub root: PathBuf,
    /// The folder that holds one folder for each package.
    pub packages: PathBuf,
    /// The version of the package API that the recipes are written for.
    pub api: (u32, u32),
    /// The Spack that its recipes are read as. [`Recipes`](crate::Recipes) settles it.
    pub era: Era,
}

impl Repository {
    /// Reads the `repo.yaml` in `root`.
    pub fn open(root: &Path) -> Result<Self, Error> {
        let root = std::path::absolute(root)?;
        Self::read(&root).map_err(|reason| Error::BadRepository { root, reason })
    }

    /// Makes an empty repository of the newest API, as `directory/spack_repo/<namespace>`.
    pub fn create(directory: &Path, namespace: &str, packages: &str) -> Result<Self, Error> {
        let root = std::path::absolute(directory)?
            .join("spack_repo")
            .join(namespace.replace('.', "/"));
        let is_identifier =
            |part: &str| is_namespace_part(part) && !part.contains('-') && !is_awkward(part);
        if !namespace.split('.').all(is_identifier) {
            return Err(Error::BadNamespace(namespace.to_owned()));
        }
        if !is_identifier(packages) {
            let reason = format!("Python cannot import recipes from a folder named `{packages}`");
            return Err(std::io::Error::other(reason).into());
        }
        fs_err::create_dir_all(root.join(packages))?;
        let (major, minor) = NEWEST_API;
        let mut manifest = fs_err::File::create_new(root.join("repo.yaml"))?;
        write!(
            manifest,
            "repo:\n  namespace: '{namespace}'\n  api: v{major}.{minor}\n"
        )?;
        if packages != "packages" {
            writeln!(manifest, "  subdirectory: '{packages}'")?;
        }
        Self::open(&root)
    }

    fn read(root: &Path) -> Result<Self, String> {
        let manifest = spkg_yaml::read(&root.join("repo.yaml")).map_err(|error| match error {
            ReadError::Io(error) => format!("cannot read its repo.yaml: {error}"),
            ReadError::Invalid(error) => format!("its repo.yaml is not valid: {error}"),
        })?;
        let repo = manifest.get("repo").filter(|repo| repo.as_map().is_some());
        let repo = repo.ok_or("its repo.yaml is not valid: it has no `repo` mapping")?;
        let field = |key| match repo.get(key).filter(|node| !node.is_null()) {
            Some(node) if node.as_str().is_none() => {
                Err(format!("`{key}` in its repo.yaml is not text"))
            }
            node => Ok(node.and_then(Node::as_str)),
        };
        let api = field("api")?.map_or(Ok((1, 0)), parse_api)?;
        let namespace = field("namespace")?
            .map(Name::from)
            .or_else(|| namespace_from_path(root))
            .ok_or("its repo.yaml gives no `namespace`")?;
        if !namespace.split('.').all(is_namespace_part) {
            return Err(format!(
                "`{namespace}` cannot be a namespace: use letters, digits and `_`"
            ));
        }
        let packages = root.join(field("subdirectory")?.unwrap_or("packages"));
        if !packages.is_dir() {
            return Err(format!("the folder {} is missing", packages.display()));
        }
        Ok(Self {
            namespace,
            root: root.to_owned(),
            packages,
            api,
            era: Era::COMPILER_NODES,
        })
    }

    pub fn generation(&self) -> Generation {
        if self.api < (2, 0) {
            Generation::Legacy
        } else {
            Generation::Current
        }
    }

    /// The folder of the base classes that the repository defines.
    pub fn build_systems(&self) -> PathBuf {
        self.root.join("build_systems")
    }

    /// Where the recipe of a package is, or would be.
    pub fn recipe_file(&self, package: &str) -> PathBuf {
        self.packages
            .join(self.folder_name(package))
            .join("package.py")
    }

    /// The name of a package's folder. From API v2 on, that is a Python identifier.
    pub fn folder_name(&self, package: &str) -> String {
        if self.generation() == Generation::Legacy {
            return package.to_owned();
        }
        let mark = if is_awkward(package) { "_" } else { "" };
        format!("{mark}{}", package.replace('-', "_"))
    }

    pub(crate) fn package_name(&self, folder: &str) -> Name {
        match self.generation() {
            Generation::Legacy => folder.into(),
            Generation::Current => folder.trim_start_matches('_').replace('_', "-").into(),
        }
    }
}

/// Whether Python would refuse the name for a module.
fn is_awkward(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_digit()) || KEYWORDS.contains(&name)
}

fn parse_api(text: &str) -> Result<(u32, u32), String> {
    let numbers = text.strip_prefix('v').and_then(|rest| rest.split_once('.'));
    let api = numbers
        .and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?)))
        .ok_or_else(|| format!("`api: {text}` in its repo.yaml should look like `api: v2.2`"))?;
    if api > NEWEST_API {
        let (major, minor) = NEWEST_API;
        return Err(format!(
            "it needs package API {text}, and spkg has up to v{major}.{minor}"
        ));
    }
    Ok(api)
}

/// `a.b` for `.../spack_repo/a/b`.
fn namespace_from_path(root: &Path) -> Option<Name> {
    let (_, below) = root.to_str()?.rsplit_once("/spack_repo/")?;
    Some(below.trim_end_matches('/').replace('/', ".").into())
}

fn is_namespace_part(part: &str) -> bool {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    !part.is_empty() && part.chars().all(is_allowed)
}
