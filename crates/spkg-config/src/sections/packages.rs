//! The `packages` section.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use spkg_spec::{Name, Spec, VersionList};

use super::externals::name_compiler_package;
use super::{External, Sourced, Toolchains, owned};
use crate::{Node, Origin, Paths, Remark, Result};

/// The virtuals that compilers provide.
const LANGUAGES: [&str; 5] = ["c", "cxx", "fortran", "cuda-lang", "hip-lang"];

/// The `packages` section. Toolchains are expanded in its specs.
#[derive(Clone, Debug, Default)]
pub struct Packages {
    /// `all`.
    pub all: PackageSettings,
    /// `all:providers`: for each virtual, its providers from the most preferred down.
    pub providers: IndexMap<Name, Vec<Sourced<Spec>>, FxBuildHasher>,
    /// `all:target`, the most preferred first.
    pub targets: Vec<Sourced<String>>,
    /// The entries for packages and virtuals, those of higher scopes first.
    pub by_name: IndexMap<Name, PackageSettings, FxBuildHasher>,
    /// Why each external that was left out was.
    pub unused: Vec<Remark>,
}

/// What `packages` says of one package or virtual, or of `all`.
#[derive(Clone, Debug, Default)]
pub struct PackageSettings {
    /// `version`, the most preferred first.
    pub versions: Vec<Sourced<VersionList>>,
    /// `variants`, as an anonymous spec.
    pub variants: Option<Sourced<Spec>>,
    /// Whether it may be built, where that is said.
    pub buildable: Option<Sourced<bool>>,
    /// What must hold.
    pub require: Vec<Requirement>,
    /// What should hold if it can. Each has one spec.
    pub prefer: Vec<Requirement>,
    /// What must not hold. Each has one spec.
    pub conflict: Vec<Requirement>,
    /// Installations made by other means.
    pub externals: Vec<External>,
    /// Who may read and write its prefix, as far as that is said here.
    pub permissions: Permissions,
    /// Values that replace attributes of the recipe's class.
    pub package_attributes: serde_json::Map<String, serde_json::Value>,
}

/// One entry of `require`, `prefer` or `conflict`.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// How many of the specs must hold.
    pub policy: Policy,
    /// The alternatives, the most preferred first.
    pub specs: Vec<Spec>,
    /// When it applies; `None` is always.
    pub when: Option<Spec>,
    /// What to tell a user who runs into it.
    pub message: Option<String>,
    /// Where it was written.
    pub origin: Origin,
}

/// How many alternatives of a [`Requirement`] must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Exactly one. A lone spec has this policy.
    OneOf,
    /// At least one.
    AnyOf,
}

/// `permissions`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Permissions {
    /// Who may read.
    pub read: Option<Audience>,
    /// Who may write.
    pub write: Option<Audience>,
    /// The group that owns the files.
    pub group: Option<String>,
}

/// Who has a permission, from the fewest up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Audience {
    /// The owner.
    User,
    /// The owner and the group.
    Group,
    /// Everyone.
    World,
}

impl Packages {
    /// The entry for a package or virtual.
    pub fn get(&self, name: &str) -> Option<&PackageSettings> {
        self.by_name.get(name)
    }

    /// Every external, in the order of precedence.
    pub fn externals(&self) -> impl Iterator<Item = &External> {
        self.by_name.values().flat_map(|package| &package.externals)
    }

    /// A package's preferred variants: its own, or else those of `all`.
    pub fn variants(&self, name: &str) -> Option<&Sourced<Spec>> {
        let own = self.get(name).and_then(|package| package.variants.as_ref());
        own.or(self.all.variants.as_ref())
    }

    /// A package's permissions: each its own, or else that of `all`.
    pub fn permissions(&self, name: &str) -> Permissions {
        let all = &self.all.permissions;
        let own = self.get(name).map_or(all, |package| &package.permissions);
        Permissions {
            read: own.read.or(all.read),
            write: own.write.or(all.write),
            group: own.group.clone().or_else(|| all.group.clone()),
        }
    }

    pub(crate) fn read(node: &Node, toolchains: &Toolchains, paths: &Paths) -> Result<Self> {
        let mut packages = Self::default();
        for (name, entry) in node.entries() {
            let settings = PackageSettings::read(name, entry, toolchains, paths)?;
            if name != "all" {
                packages.by_name.insert(name.into(), settings);
                continue;
            }
            packages.all = settings;
            for (name, list) in entry.get_entries("providers") {
                let providers = list
                    .items()
                    .iter()
                    .map(|item| Ok(Sourced::new(item.parse()?, item)));
                packages
                    .providers
                    .insert(name.into(), providers.collect::<Result<_>>()?);
            }
            let targets = entry.get_items("target").iter();
            let named = |item: &Node| Some(Sourced::new(item.as_str()?.trim().to_owned(), item));
            packages.targets = targets.filter_map(named).collect();
        }
        packages.name_compiler_packages();
        Ok(packages)
    }

    /// A language's providers are compilers, so `clang` means llvm there, as it does after `%`.
    fn name_compiler_packages(&mut self) {
        for language in LANGUAGES {
            let providers = self.providers.get_mut(language).into_iter().flatten();
            providers.for_each(|provider| name_compiler_package(&mut provider.value));
            let Some(settings) = self.by_name.get_mut(language) else {
                continue;
            };
            let rules = [
                &mut settings.require,
                &mut settings.prefer,
                &mut settings.conflict,
            ];
            for rule in rules.into_iter().flatten() {
                let specs = rule.specs.iter_mut().chain(&mut rule.when);
                specs.for_each(name_compiler_package);
            }
        }
    }
}

impl PackageSettings {
    fn read(name: &str, node: &Node, toolchains: &Toolchains, paths: &Paths) -> Result<Self> {
        let rules = |key| -> Result<Vec<Requirement>> {
            let mut rules = Vec::new();
            for item in node.get_items(key) {
                Requirement::read(item, toolchains, &mut rules)?;
            }
            Ok(rules)
        };
        let versions = node.get_items("version").iter().filter(|_| name != "all");
        let externals = node.get_items("externals").iter();
        let attributes = node.get_entries("package_attributes");
        Ok(Self {
            versions: versions.map(version_preference).collect::<Result<_>>()?,
            variants: variant_preferences(node)?,
            buildable: node
                .get("buildable")
                .and_then(|n| Some(Sourced::new(n.as_bool()?, n))),
            require: rules("require")?,
            prefer: rules("prefer")?,
            conflict: rules("conflict")?,
            externals: externals
                .map(|item| External::read(item, paths))
                .collect::<Result<_>>()?,
            permissions: node
                .get("permissions")
                .map(Permissions::read)
                .unwrap_or_default(),
            package_attributes: attributes
                .map(|(k, v)| (k.to_owned(), v.to_json()))
                .collect(),
        })
    }
}

fn version_preference(node: &Node) -> Result<Sourced<VersionList>> {
    let text = node
        .as_str()
        .unwrap_or_default()
        .trim()
        .trim_start_matches('@');
    Ok(Sourced::new(Node::text(text, &node.origin).parse()?, node))
}

fn variant_preferences(package: &Node) -> Result<Option<Sourced<Spec>>> {
    let text = package.get_strings("variants").join(" ");
    let Some(node) = package.get("variants").filter(|_| !text.trim().is_empty()) else {
        return Ok(None);
    };
    // A `-variant` needs a space before it.
    let spec = Node::text(format!(" {text}"), &node.origin).parse()?;
    Ok(Some(Sourced::new(spec, node)))
}

impl Requirement {
    /// Adds a rule for each policy that the entry names.
    fn read(node: &Node, toolchains: &Toolchains, rules: &mut Vec<Self>) -> Result<()> {
        let spec = |node: &Node| toolchains.parse(node);
        let groups = [
            (Policy::OneOf, node.as_str().map(|_| node)),
            (Policy::OneOf, node.get("spec")),
            (Policy::OneOf, node.get("one_of")),
            (Policy::AnyOf, node.get("any_of")),
        ];
        if groups.iter().all(|(_, specs)| specs.is_none()) {
            let message = "a requirement needs `spec`, `one_of` or `any_of`";
            return Err(node.origin.remark(message).into());
        }
        for (policy, specs) in groups {
            let Some(specs) = specs else { continue };
            rules.push(Self {
                policy,
                specs: specs.items().iter().map(spec).collect::<Result<_>>()?,
                when: node.get("when").map(spec).transpose()?,
                message: owned(node, "message"),
                origin: node.origin.clone(),
            });
        }
        Ok(())
    }
}

impl Permissions {
    fn read(node: &Node) -> Self {
        let audience = |key| {
            node.get_str(key).map(|word| match word {
                "user" => Audience::User,
                "group" => Audience::Group,
                _ => Audience::World,
            })
        };
        Self {
            read: audience("read"),
            write: audience("write"),
            group: owned(node, "group").filter(|group| !group.is_empty()),
        }
    }
}
