//! Puts made-up specs straight into a store, for tests of what comes after installing.

use std::path::PathBuf;

use spkg_env::{LockedRoot, Lockfile};
use spkg_spec::{
    Arch, ConcreteSpec, DepTypes, Dependency, External, Node, Spec, Target, Variant, VariantValue,
    Variants, Version,
};
use spkg_store::{ClaimOptions, Claimed, Store, StoreSettings};

use crate::harness::TestContext;

/// A node such as `hdf5@1.14 +mpi`.
pub(crate) fn node(text: &str, dependencies: impl IntoIterator<Item = Dependency>) -> Node {
    let (name, rest) = text.split_once('@').unwrap();
    let arch = Arch {
        platform: "linux".into(),
        os: "debian12".into(),
        target: Target::new("x86_64"),
    };
    let version = Version::parse(rest.split(' ').next().unwrap()).unwrap();
    let mut variants = Variants::new();
    for variant in text.parse::<Spec>().unwrap().variants.iter() {
        let value = match (variant.value.as_bool(), variant.value.values()) {
            (None, [only]) => VariantValue::Single(only.clone()),
            _ => variant.value.clone(),
        };
        variants.insert(Variant::new(variant.name.clone(), value));
    }
    Node {
        variants,
        dependencies: dependencies.into_iter().collect(),
        ..Node::new(name, "builtin", version, arch)
    }
}

pub(crate) fn spec(text: &str, dependencies: impl IntoIterator<Item = Dependency>) -> ConcreteSpec {
    ConcreteSpec::new(node(text, dependencies))
}

pub(crate) fn external(text: &str, prefix: PathBuf) -> ConcreteSpec {
    let external = Some(External {
        path: Some(prefix),
        ..External::default()
    });
    ConcreteSpec::new(Node {
        external,
        ..node(text, [])
    })
}

pub(crate) fn links(spec: &ConcreteSpec) -> Dependency {
    Dependency::new(spec.clone(), DepTypes::LINK)
}

pub(crate) fn runs(spec: &ConcreteSpec) -> Dependency {
    Dependency::new(spec.clone(), DepTypes::RUN)
}

pub(crate) fn builds_with(spec: &ConcreteSpec) -> Dependency {
    Dependency::new(spec.clone(), DepTypes::BUILD)
}

/// The same edge, standing for a virtual.
pub(crate) fn acting_as(name: &str, edge: Dependency) -> Dependency {
    Dependency {
        virtuals: vec![name.into()],
        ..edge
    }
}

impl TestContext {
    pub(crate) fn store_at(&self, root: &str) -> Store {
        Store::new(StoreSettings::new(self.path(root)))
    }

    /// Installs `root` explicitly, and its dependencies. Each prefix has a program of its name.
    pub(crate) fn stock(&self, root: &ConcreteSpec) -> &Self {
        self.stock_in("store", root)
    }

    pub(crate) fn stock_in(&self, store: &str, root: &ConcreteSpec) -> &Self {
        let store = self.store_at(store);
        for spec in root.traverse(spkg_spec::Order::Post, DepTypes::ALL) {
            let options = ClaimOptions {
                explicit: spec == root,
                overwrite: false,
            };
            if let Claimed::Ours(claim) = store.claim(spec, options).unwrap() {
                self.write(claim.prefix().join("bin").join(spec.name.as_str()), "");
                claim.commit().unwrap();
            }
        }
        self
    }

    pub(crate) fn prefix_of(&self, spec: &ConcreteSpec) -> PathBuf {
        self.store_at("store").layout().prefix(spec).unwrap()
    }

    /// Makes an environment in `folder` whose lockfile has `roots`. `more` goes in its manifest.
    pub(crate) fn lock(&self, folder: &str, roots: &[&ConcreteSpec], more: &str) -> &Self {
        let names: Vec<_> = roots.iter().map(|root| root.name.as_str()).collect();
        let manifest = format!(
            "spack:\n  specs: [{}]\n  view: false\n{more}",
            names.join(", ")
        );
        self.write(format!("{folder}/spack.yaml"), &manifest);
        let locked = |root: &&ConcreteSpec| LockedRoot {
            group: "default".into(),
            spec: Spec::named(root.name.clone()),
            concrete: (*root).clone(),
        };
        let lockfile = Lockfile {
            recipes: Vec::new(),
            roots: roots.iter().map(locked).collect(),
            included: Vec::new(),
        };
        let path = self.path(folder).join("spack.lock");
        fs_err::write(path, lockfile.to_json(false).unwrap()).unwrap();
        self
    }

    /// The names that `find` lists with these flags, on one line.
    #[track_caller]
    pub(crate) fn found(&self, flags: &str) -> String {
        let listing = self.ok(&format!("find --format {{name}} {flags}"));
        listing.lines().collect::<Vec<_>>().join(" ")
    }
}
