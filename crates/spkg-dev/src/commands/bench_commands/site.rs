//! A generated site: a store as Spack leaves one, and environments with and without views.
//!
//! Every package is installed in 20 versions, and the large environments have the newest of each.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::json;
use spkg_env::Lockfile;
use spkg_host::write_cache;
use spkg_spec::{ConcreteSpec, DepTypes, Order, Version, traverse};

use super::recipes::{VERSIONS, applications};
use crate::database;
use crate::isolated::output;

/// Nothing needs the applications of this version, nor so its libraries.
const GARBAGE_VERSION: &str = "1.0";
/// Each package of the environment brings this many folders to the view, with as many files in each.
const FOLDERS: usize = 20;
/// Where either tool reads and changes the user's configuration.
const SCOPE: &str = "xdg_config_home/spkg";
/// The configuration that no command changes.
const SYSTEM_SCOPE: &str = "spack_system_config_path";

/// The executable of either tool, as an absolute path.
#[derive(Clone, Copy)]
pub(super) enum Tool<'a> {
    Spkg(&'a Path),
    Spack(&'a Path),
}

/// One tool's own copy of a site.
pub(super) struct Site<'a> {
    tool: Tool<'a>,
    home: PathBuf,
}

impl<'a> Site<'a> {
    /// Makes a site of `specs` in `home`. `spkg` solves its environments.
    pub(super) fn generated(
        (tool, spkg): (Tool<'a>, &'a Path),
        home: PathBuf,
        repository: &Path,
        specs: usize,
    ) -> Result<Self> {
        let mut site = Self {
            tool: Tool::Spkg(spkg),
            home,
        };
        // No package needs a compiler, but Spack solves nothing without one and its recipe.
        let bundled = spkg_recipe::bundled::unpack(&site.home)?;
        site.configure(&[("bench", repository), ("bundled", &bundled)])?;
        site.write_inputs()?;
        site.fill_store(&site.write_environments(specs)?)?;
        site.tool = tool;
        site.indexed()
    }

    /// Makes a site with an empty store, for the recipes of the repository `builtin`.
    pub(super) fn of_recipes(tool: Tool<'a>, home: PathBuf, builtin: &Path) -> Result<Self> {
        let site = Self { tool, home };
        site.configure(&[("builtin", builtin)])?;
        site.indexed()
    }

    fn indexed(self) -> Result<Self> {
        output(&mut self.command("providers"))?;
        Ok(self)
    }

    /// The tool with these words, in which `HOME` stands for the site's folder. The first may set a
    /// variable, as in a shell.
    pub(super) fn command(&self, words: &str) -> Command {
        let (program, spack_scope) = match self.tool {
            Tool::Spkg(program) => (program, "none"),
            Tool::Spack(program) => (program, SCOPE),
        };
        let (mut command, home) = (Command::new(program), self.home.to_string_lossy());
        let words = shlex::Shlex::new(words).map(|word| word.replace("HOME", &home));
        for name in [
            "SPACK_DISABLE_LOCAL_CONFIG",
            "SPACK_ENV",
            "SPACK_ROOT",
            "PYTHONDONTWRITEBYTECODE",
        ] {
            command.env_remove(name);
        }
        for name in [
            "SPACK_GNUPGHOME",
            "SPACK_SYSTEM_CONFIG_PATH",
            "SPACK_USER_CACHE_PATH",
            "XDG_CACHE_HOME",
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
            "XDG_STATE_HOME",
        ] {
            command.env(name, self.home.join(name.to_lowercase()));
        }
        command.env("SPACK_USER_CONFIG_PATH", self.home.join(spack_scope));
        command.env("SPACK_EDITOR", "true");
        let mut words = words.peekable();
        let setting = words.next_if(|word| word.contains('='));
        command.envs(setting.as_ref().and_then(|it| it.split_once('=')));
        command.args(words).current_dir(&self.home);
        command
    }

    fn configure(&self, repositories: &[(&str, &Path)]) -> Result<()> {
        let path = |name| self.home.join(name);
        let sections = json!({
            "concretizer": { "concretization_cache": { "enable": false } },
            "config": {
                "install_tree": { "root": path("store") },
                "build_stage": [path("stage")],
                "environments_root": path("environments"),
                "source_cache": path("sources"),
            },
            "modules": { "default": {
                "roots": { "tcl": path("tcl"), "lmod": path("lmod") },
                "lmod": { "core_compilers": ["gcc"] },
            }},
            "packages": { "gcc": { "externals": [crate::site::gcc()?] } },
        });
        let write = |scope, section: &str, text: String| {
            write_cache(path(scope).join(format!("{section}.yaml")), text)
        };
        for (section, content) in sections.as_object().into_iter().flatten() {
            write(SCOPE, section, format!("{section}: {content}\n"))?;
        }
        // These replace the defaults, which name servers. Spack would drop a `::` from a file that it
        // changes. It looks for GnuPG only if it may bootstrap.
        let line = |(name, root): &(&str, &Path)| format!("\n  {name}: {}", root.display());
        let bootstrap = json!({ "enable": true, "root": path("bootstrap"), "sources": [] });
        for (section, content) in [
            ("repos", repositories.iter().map(line).collect()),
            ("mirrors", " {}".to_owned()),
            ("bootstrap", format!(" {bootstrap}")),
        ] {
            write(SYSTEM_SCOPE, section, format!("{section}::{content}\n"))?;
        }
        Ok(())
    }

    /// Writes the files that single commands read.
    fn write_inputs(&self) -> Result<()> {
        let log = "gcc -O2 -c main.c -o main.o\n".repeat(10_000) + "main.c:1:1: error: no main\n";
        let meta = json!({ "file-type": "cray-pe-json", "schema-version": "1.3" });
        let cray = json!({ "_meta": meta, "specs": [] }).to_string();
        let small = "spack:\n  specs: [unpacked]\n  view: false\n";
        for (name, text) in [
            ("build.log", log.as_str()),
            ("cray.json", &cray),
            ("small/spack.yaml", small),
            ("working-copy/README", ""),
        ] {
            write_cache(self.home.join(name), text)?;
        }
        Ok(())
    }

    /// Writes the large environments, which differ only in their settings, and gives their lockfile.
    fn write_environments(&self, specs: usize) -> Result<Lockfile> {
        let roots = (1..=applications(specs)).map(|number| format!("  - app{number}\n"));
        let roots: String = roots.collect();
        let pipeline = format!(
            "view: false\n  mirrors: {{buildcache-destination: 'file://{}/destination'}}\n  \
             ci: {{pipeline-gen: [build-job: {{tags: [any]}}]}}",
            self.home.display()
        );
        let lockfile = self.home.join("env/spack.lock");
        for (name, settings) in [
            ("env", "view: false"),
            ("viewed", "view: {default: {root: view, link_dirs: false}}"),
            ("linking", "view: {default: {root: view, link_dirs: true}}"),
            ("pipeline", &pipeline),
            // Spack's `containerize` looks only in the current folder.
            (".", "view: false"),
        ] {
            let manifest =
                format!("spack:\n  concretizer: {{unify: true}}\n  {settings}\n  specs:\n{roots}");
            write_cache(self.home.join(name).join("spack.yaml"), manifest)?;
            if lockfile.exists() {
                fs_err::copy(&lockfile, self.home.join(name).join("spack.lock"))?;
            } else {
                output(&mut self.command(&format!("-e HOME/{name} concretize")))?;
            }
        }
        Lockfile::read(&lockfile)?.context("the environment has no lockfile")
    }

    fn fill_store(&self, lockfile: &Lockfile) -> Result<()> {
        let roots = lockfile.roots.iter().map(|root| &root.concrete);
        let newest = traverse(roots, Order::Post, DepTypes::ALL);
        let (root, mut all) = (self.home.join("store"), Vec::new());
        for minor in 0..VERSIONS - 1 {
            let mut copies = HashMap::<&ConcreteSpec, ConcreteSpec>::new();
            for &spec in &newest {
                let mut node = spec.node().clone();
                node.version = Version::parse(&format!("1.{minor}"))?;
                for edge in &mut node.dependencies {
                    edge.spec = copies[&edge.spec].clone();
                }
                let copy = ConcreteSpec::new(node);
                write_prefix(&root, &copy, 0)?;
                all.push(copy.clone());
                copies.insert(spec, copy);
            }
        }
        for spec in newest {
            write_prefix(&root, spec, FOLDERS)?;
            all.push(spec.clone());
        }
        database::write(&root, all.iter(), |it| {
            it.version.to_string() == GARBAGE_VERSION
        })
    }
}

impl Drop for Site<'_> {
    /// GnuPG starts an agent for Spack's keys, which would stay.
    fn drop(&mut self) {
        let keys = self.home.join("spack_gnupghome");
        if keys.exists() {
            let mut gpgconf = Command::new("gpgconf");
            let _ = output(gpgconf.env("GNUPGHOME", keys).args(["--kill", "all"]));
        }
    }
}

/// Its data files are hard links to its program, which are the cheapest files to make.
fn write_prefix(root: &Path, spec: &ConcreteSpec, folders: usize) -> Result<()> {
    let prefix = database::prefix(root, spec);
    let program = prefix.join("bin").join(spec.name.as_str());
    for folder in [".spack", "bin"] {
        fs_err::create_dir_all(prefix.join(folder))?;
    }
    fs_err::write(prefix.join(".spack/spec.json"), spec.to_json())?;
    fs_err::write(prefix.join(".spack/install_manifest.json"), "{}")?;
    fs_err::write(&program, "")?;
    for number in 0..folders {
        let folder = prefix.join(format!("share/{}/{number}", spec.name));
        fs_err::create_dir_all(&folder)?;
        for number in 0..folders {
            fs_err::hard_link(&program, folder.join(format!("{number}.dat")))?;
        }
    }
    Ok(())
}
