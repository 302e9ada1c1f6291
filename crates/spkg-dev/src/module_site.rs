//! The store in which Spack's module trees were recorded, made again from the record.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::isolated::Isolated;
use crate::{recorded, repository};

/// Where the record and the programs are; use it with `#[command(flatten)]`.
#[derive(clap::Args)]
pub(crate) struct Inputs {
    /// The spkg executable
    spkg: PathBuf,
    /// The folder of recorded behaviour
    conformance: PathBuf,
    /// A checkout of spack-packages at the recorded release
    recipes: PathBuf,
    /// Keep the store and the trees, and print where they are
    #[arg(long)]
    keep: bool,
}

/// What a prefix held.
#[derive(Deserialize)]
struct Prefix {
    name: String,
    version: String,
    explicit: bool,
    external: Option<PathBuf>,
    #[serde(default)]
    dirs: Vec<String>,
    #[serde(default)]
    files: Vec<String>,
}

/// A home folder with a store of empty prefixes.
pub(crate) struct Site {
    spkg: Isolated,
    /// The folder of the recorded configurations and trees.
    pub(crate) record: PathBuf,
    /// Each spec as the lockfiles have it, by hash.
    pub(crate) nodes: Map<String, Value>,
    prefixes: BTreeMap<String, Prefix>,
}

impl Site {
    /// Makes a store that holds the recorded specs, and copies of them under other hashes until it
    /// has `at_least` so many. Returns the site and the number of specs.
    pub(crate) fn create(inputs: &Inputs, at_least: usize) -> Result<(Self, usize)> {
        let record = std::path::absolute(inputs.conformance.join("modules"))?;
        let mut nodes = Map::new();
        for name in stems(&record, ".lock.json.gz")? {
            let mut lock: Value = recorded::read_json(&record.join(name + ".lock.json.gz"))?;
            nodes.append(&mut serde_json::from_value(lock["concrete_specs"].take())?);
        }
        let mut spkg = Isolated::new(&inputs.spkg, |home| {
            Ok(json!({
                "config": { "install_tree": { "root": home.join("store") } },
                "bootstrap": { "enable": false },
                "repos": { "builtin": repository::builtin(&inputs.recipes)? },
            }))
        })?;
        if inputs.keep {
            eprintln!("keeping {}", spkg.keep().display());
        }
        let site = Self {
            spkg,
            prefixes: recorded::read_json(&record.join("prefixes.json.gz"))?,
            record,
            nodes,
        };
        let mut installs = Map::new();
        for copy in 0.. {
            if installs.len() >= at_least.max(1) {
                break;
            }
            for hash in site.nodes.keys() {
                site.fill(&site.prefixes[hash], &site.prefix(hash, copy))?;
                installs.insert(
                    site.hash_in_copy(hash, copy),
                    site.database_record(hash, copy),
                );
            }
        }
        let count = installs.len();
        let database = json!({"database": {"version": "8", "installs": installs}});
        site.write("store/.spack-db/index.json", &database.to_string())?;
        Ok((site, count))
    }

    /// The names of the recorded configurations.
    pub(crate) fn configurations(&self) -> Result<Vec<String>> {
        stems(&self.record, ".modules.yaml")
    }

    /// The hashes of everything that a spec depends on, directly or not.
    pub(crate) fn below<'a>(&'a self, hash: &'a str) -> BTreeSet<&'a str> {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![hash]);
        while let Some(next) = waiting.pop() {
            let edges = self.nodes[next]["dependencies"]
                .as_array()
                .into_iter()
                .flatten();
            let hashes = edges.filter_map(|edge| edge["hash"].as_str());
            waiting.extend(hashes.filter(|hash| found.insert(*hash)));
        }
        found
    }

    /// The root of the module tree of a configuration.
    pub(crate) fn root(&self, configuration: &str) -> PathBuf {
        self.spkg.home().join("trees").join(configuration)
    }

    /// The prefix of a spec, or of a copy of it.
    pub(crate) fn prefix(&self, hash: &str, copy: usize) -> PathBuf {
        let Prefix {
            name,
            version,
            external,
            ..
        } = &self.prefixes[hash];
        let own = format!(
            "store/all/{name}-{version}-{}",
            self.hash_in_copy(hash, copy)
        );
        external
            .clone()
            .unwrap_or_else(|| self.spkg.home().join(own))
    }

    /// spkg, under one of the recorded configurations.
    pub(crate) fn spkg(&self, configuration: &str, words: &str) -> Result<Command> {
        let scope = self.spkg.home().join("scopes").join(configuration);
        let yaml =
            fs_err::read_to_string(self.record.join(format!("{configuration}.modules.yaml")))?;
        self.write(scope.join("modules.yaml"), &yaml)?;
        let root = self.root(configuration);
        let roots = json!({"modules": {"default": {"roots": {"tcl": root, "lmod": root}}}});
        self.write(scope.join("roots/modules.yaml"), &roots.to_string())?;
        let mut command = self.spkg.command();
        for scope in [scope.join("roots"), scope] {
            command.arg("-C").arg(scope);
        }
        command.args(words.split(' '));
        Ok(command)
    }

    /// As [`Self::spkg`] for the executable `spack`, which keeps its own cache.
    pub(crate) fn spack(&self, spack: &Path, configuration: &str, words: &str) -> Result<Command> {
        let mut command = Command::new(spack);
        command.args(self.spkg(configuration, words)?.get_args());
        command.env(
            "SPACK_USER_CONFIG_PATH",
            self.spkg.home().join("config/spkg"),
        );
        command.env("SPACK_SYSTEM_CONFIG_PATH", self.spkg.home().join("none"));
        for name in ["SPACK_DISABLE_LOCAL_CONFIG", "SPACK_ENV"] {
            command.env_remove(name);
        }
        Ok(command)
    }

    /// Copies share the externals. Their hashes differ in the first two letters.
    fn hash_in_copy(&self, hash: &str, copy: usize) -> String {
        if copy == 0 || self.prefixes[hash].external.is_some() {
            return hash.to_owned();
        }
        let letter = |number: usize| char::from(b'a' + (number % 26) as u8);
        format!("{}{}{}", letter(copy / 26), letter(copy), &hash[2..])
    }

    fn database_record(&self, hash: &str, copy: usize) -> Value {
        let mut node = self.nodes[hash].clone();
        node["hash"] = self.hash_in_copy(hash, copy).into();
        let edges = node.get_mut("dependencies").and_then(Value::as_array_mut);
        for edge in edges.into_iter().flatten() {
            edge["hash"] = self
                .hash_in_copy(edge["hash"].as_str().unwrap_or_default(), copy)
                .into();
        }
        json!({
            "spec": node,
            "path": self.prefix(hash, copy),
            "installed": true,
            "explicit": self.prefixes[hash].explicit,
            "installation_time": 0.0,
        })
    }

    fn fill(&self, contents: &Prefix, prefix: &Path) -> Result<()> {
        for folder in &contents.dirs {
            fs_err::create_dir_all(prefix.join(folder))?;
        }
        for file in &contents.files {
            let path = prefix.join(file);
            let text = match file.as_str() {
                "bin/python3" => python_stub(contents, prefix)?,
                _ => String::new(),
            };
            fs_err::write(&path, text)?;
            if file.starts_with("bin/") {
                fs_err::set_permissions(path, PermissionsExt::from_mode(0o755))?;
            }
        }
        Ok(())
    }

    fn write(&self, file: impl AsRef<Path>, text: &str) -> Result<()> {
        let path = self.spkg.home().join(file);
        fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(fs_err::write(path, text)?)
    }
}

/// Recipes ask an installed Python where its packages are: for one path, or for all as JSON.
fn python_stub(contents: &Prefix, prefix: &Path) -> Result<String> {
    let mut folders = contents.dirs.iter();
    let packages = folders.find(|folder| folder.ends_with("site-packages"));
    let packages = prefix.join(packages.context("a Python has no site-packages")?);
    let answer = match contents.name.as_str() {
        "python" => json!({"platlib": packages, "purelib": packages}).to_string(),
        _ => packages.display().to_string(),
    };
    Ok(format!("#!/bin/sh\necho '{answer}'\n"))
}

/// The names of the files in `folder` that end in `suffix`, without it.
fn stems(folder: &Path, suffix: &str) -> Result<Vec<String>> {
    let mut stems = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        stems.extend(name.strip_suffix(suffix).map(str::to_owned));
    }
    stems.sort();
    Ok(stems)
}
