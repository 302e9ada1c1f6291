//! The `config` section.

use std::path::PathBuf;
use std::time::Duration;

use spkg_spec::Spec;

use super::owned;
use crate::{Node, Paths, Result, Value};

/// The `config` section. A field has the name of its key; paths are absolute.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Where packages are installed.
    pub install_tree: InstallTree,
    /// How much of the hash a prefix's name has.
    pub install_hash_length: Option<usize>,
    /// Folders to build in; the first usable one is taken.
    pub build_stage: Vec<PathBuf>,
    /// The format of a stage's name.
    pub stage_name: String,
    /// The format of the link from a develop package's source to its stage.
    pub develop_stage_link: Option<String>,
    /// Where stand-alone tests run, and their results are kept.
    pub test_stage: PathBuf,
    /// Folders of templates, searched in order.
    pub template_dirs: Vec<PathBuf>,
    /// Where licence files are kept.
    pub license_dir: PathBuf,
    /// Where downloads are kept.
    pub source_cache: PathBuf,
    /// Where indexes and other derived data are kept.
    pub misc_cache: PathBuf,
    /// Where named environments are.
    pub environments_root: PathBuf,
    /// How long to wait for a server; `None` is for ever.
    pub connect_timeout: Option<Duration>,
    /// Whether TLS certificates are checked.
    pub verify_ssl: bool,
    /// A file or folder of trusted certificates.
    pub ssl_certs: Option<PathBuf>,
    /// Whether a source without a checksum needs consent.
    pub checksum: bool,
    /// Whether deprecated versions may be chosen.
    pub deprecated: bool,
    /// Whether file locks are used.
    pub locks: bool,
    /// Whether builds keep the user's environment.
    pub dirty: bool,
    /// The locale of builds; empty keeps the user's.
    pub build_language: String,
    /// The most jobs to run, if the machine has that many processors.
    pub build_jobs: usize,
    /// The most packages to build at once; 0 is no limit.
    pub concurrent_packages: usize,
    /// Whether compilers run under ccache.
    pub ccache: bool,
    /// How long to wait for the database's lock.
    pub db_lock_timeout: Duration,
    /// How long to wait for a prefix's lock; `None` is for ever.
    pub package_lock_timeout: Option<Duration>,
    /// Whether folders of a group get the set-group-id bit.
    pub allow_sgid: bool,
    /// Whether the terminal's title shows the progress of an install.
    pub install_status: bool,
    /// How long a binary cache's index is taken to be current.
    pub binary_index_ttl: Duration,
    /// The keys of `repos` whose recipes nobody edits.
    pub frozen_repos: Vec<String>,
    /// For how many of an environment's earlier generations `gc` keeps the packages.
    pub keep_generations: usize,
    /// Other names for commands, with what each stands for.
    pub aliases: Vec<(String, String)>,
    /// `flags:keep_werror`.
    pub keep_werror: KeepWerror,
    /// How shared libraries are found at run time.
    pub shared_linking: SharedLinking,
    /// What builds are confined to, if `sandbox:enable` is set.
    pub sandbox: Option<Sandbox>,
}

/// `config:sandbox`.
#[derive(Clone, Debug)]
pub struct Sandbox {
    /// Whether a build may use TCP.
    pub allow_network: bool,
    /// Further files and folders that a build may read and run.
    pub allow_read: Vec<PathBuf>,
    /// Further files and folders that it may change too.
    pub allow_write: Vec<PathBuf>,
}

/// `config:install_tree`.
#[derive(Clone, Debug)]
pub struct InstallTree {
    /// The store's folder, before padding.
    pub root: PathBuf,
    /// How long to make the store's path.
    pub padded_length: Padding,
    /// The format of a prefix below the root.
    pub projections: Projections,
}

/// `padded_length`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    /// `false`, 0 or absent.
    None,
    /// `true`: as long as the system allows.
    Longest,
    /// This many characters.
    To(usize),
}

/// Formats of paths, by the specs that they are for.
#[derive(Clone, Debug, Default)]
pub struct Projections {
    /// The first that a spec satisfies applies.
    pub rules: Vec<(Spec, String)>,
    /// The format for other specs.
    pub all: Option<String>,
}

/// Which `-Werror` flags of a build stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeepWerror {
    /// Every one.
    All,
    /// Those that name a warning.
    Specific,
    /// None.
    None,
}

/// `config:shared_linking`.
#[derive(Clone, Copy, Debug)]
pub struct SharedLinking {
    /// Whether `type` is `runpath`, and not `rpath`.
    pub runpath: bool,
    /// Whether libraries are named by absolute path.
    pub bind: bool,
    /// What to do about a library that an installed file needs and cannot find.
    pub missing_library_policy: MissingLibraryPolicy,
}

/// `missing_library_policy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingLibraryPolicy {
    /// Fail the install.
    Error,
    /// Warn.
    Warn,
    /// Do not look.
    Ignore,
}

impl Projections {
    /// Reads a mapping from specs, or `all`, to formats. Path variables are expanded.
    pub fn read(node: Option<&Node>, paths: &Paths) -> Result<Self> {
        let mut projections = Self::default();
        for (key, entry) in node.and_then(Node::as_map).into_iter().flatten() {
            let format = paths.substitute(entry.node.as_str().unwrap_or_default());
            if key == "all" {
                projections.all = Some(format);
            } else {
                let spec = Node::text(key.clone(), &entry.origin).parse()?;
                projections.rules.push((spec, format));
            }
        }
        Ok(projections)
    }
}

/// Puts back the defaults that a `::` removed without giving another value. A build cannot do
/// without a stage, and dropping `checksum` must not turn it off.
pub(crate) fn restore_defaults(node: &mut Node, defaults: &Node) {
    let (Value::Map(map), Value::Map(defaults)) = (&mut node.value, &defaults.value) else {
        if node.items().is_empty() {
            *node = defaults.clone();
        }
        return;
    };
    for (key, default) in defaults.iter() {
        let entry = map.entry(key.clone()).or_insert_with(|| default.clone());
        restore_defaults(&mut entry.node, &default.node);
    }
}

impl Settings {
    pub(crate) fn read(node: &Node, paths: &Paths) -> Result<Self> {
        let empty = Node::default();
        let part = |key| node.get(key).unwrap_or(&empty);
        let flag = |key| node.get_bool(key) == Some(true);
        let count = |key| node.get_u64(key).map(|count| count as usize);
        let seconds = |key| node.get_u64(key).map(Duration::from_secs);
        let path = |key| paths.resolve_checked(part(key));
        let path_list = |key| {
            let items = node.get_items(key).iter();
            items.map(|item| paths.resolve_checked(item)).collect()
        };
        let is_set = |node: &&Node| {
            let text = node.as_str().unwrap_or_default();
            paths.unset_variable(text).is_none() && !paths.substitute(text).is_empty()
        };
        // A later stage is a fallback, so one that rests on an unset variable is passed over.
        let stages = node.get_items("build_stage");
        let mut build_stage: Vec<_> = stages
            .iter()
            .filter(is_set)
            .map(|s| paths.resolve(s))
            .collect();
        if build_stage.is_empty() {
            build_stage = path_list("build_stage");
        }
        let aliases = node.get_entries("aliases");
        Ok(Self {
            install_tree: InstallTree::read(part("install_tree"), paths)?,
            install_hash_length: count("install_hash_length"),
            build_stage,
            stage_name: owned(node, "stage_name").unwrap_or_default(),
            develop_stage_link: owned(node, "develop_stage_link"),
            test_stage: path("test_stage"),
            template_dirs: path_list("template_dirs"),
            license_dir: path("license_dir"),
            source_cache: path("source_cache"),
            misc_cache: path("misc_cache"),
            environments_root: path("environments_root"),
            connect_timeout: seconds("connect_timeout").filter(|time| !time.is_zero()),
            verify_ssl: flag("verify_ssl"),
            ssl_certs: node
                .get("ssl_certs")
                .filter(is_set)
                .map(|node| paths.resolve(node)),
            checksum: flag("checksum"),
            deprecated: flag("deprecated"),
            locks: flag("locks"),
            dirty: flag("dirty"),
            build_language: owned(node, "build_language").unwrap_or_default(),
            build_jobs: count("build_jobs").unwrap_or(1),
            concurrent_packages: count("concurrent_packages").unwrap_or(0),
            ccache: flag("ccache"),
            db_lock_timeout: seconds("db_lock_timeout").unwrap_or_default(),
            package_lock_timeout: seconds("package_lock_timeout"),
            allow_sgid: flag("allow_sgid"),
            install_status: flag("install_status"),
            frozen_repos: node.get_strings("frozen_repos"),
            binary_index_ttl: seconds("binary_index_ttl").unwrap_or_default(),
            keep_generations: count("keep_generations").unwrap_or(0),
            aliases: aliases
                .filter_map(|(k, v)| Some((k.into(), v.as_str()?.into())))
                .collect(),
            keep_werror: match part("flags").get_str("keep_werror") {
                Some("all") => KeepWerror::All,
                Some("specific") => KeepWerror::Specific,
                _ => KeepWerror::None,
            },
            shared_linking: SharedLinking::read(part("shared_linking")),
            sandbox: Sandbox::read(part("sandbox"), paths),
        })
    }
}

/// Linux's limit, less the byte that ends a path.
const LONGEST_PATH: u64 = 4095;

impl InstallTree {
    fn read(node: &Node, paths: &Paths) -> Result<Self> {
        let padding = node.get("padded_length");
        if let Some(node) = padding.filter(|node| node.as_u64() > Some(LONGEST_PATH)) {
            let text = format!(
                "`padded_length` is more than the {LONGEST_PATH} bytes that a path can have"
            );
            return Err(node
                .origin
                .remark(text)
                .hint("use `true` for the longest that works")
                .into());
        }
        Ok(Self {
            root: paths.resolve_checked(node.get("root").unwrap_or(node)),
            padded_length: match padding.map(|node| (node.as_bool(), node.as_u64())) {
                Some((Some(true), _)) => Padding::Longest,
                Some((_, Some(length @ 1..))) => Padding::To(length as usize),
                _ => Padding::None,
            },
            projections: Projections::read(node.get("projections"), paths)?,
        })
    }
}

impl Sandbox {
    fn read(node: &Node, paths: &Paths) -> Option<Self> {
        let list = |key| {
            let items = node.get_items(key).iter();
            items.map(|item| paths.resolve_checked(item)).collect()
        };
        (node.get_bool("enable") == Some(true)).then(|| Self {
            allow_network: node.get_bool("allow_network") == Some(true),
            allow_read: list("allow_read"),
            allow_write: list("allow_write"),
        })
    }
}

impl SharedLinking {
    fn read(node: &Node) -> Self {
        Self {
            runpath: node.get_str("type") == Some("runpath"),
            bind: node.get_bool("bind") == Some(true),
            missing_library_policy: match node.get_str("missing_library_policy") {
                Some("error") => MissingLibraryPolicy::Error,
                Some("warn") => MissingLibraryPolicy::Warn,
                _ => MissingLibraryPolicy::Ignore,
            },
        }
    }
}
