//! A generated site: recipes, a store as Spack leaves one, and an environment with a view.
//!
//! Every package is installed in 20 versions, and the environment has the newest of each. The
//! recipes, and the graph below any one package, are the same at every size.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use spkg_env::Lockfile;
use spkg_host::write_cache;
use spkg_spec::{ConcreteSpec, DepTypes, Order, Version, traverse};

use crate::database;
use crate::isolated::output;

const VERSIONS: usize = 20;
/// Nothing needs the applications of this version, nor so its libraries.
const GARBAGE_VERSION: &str = "1.0";
const APPLICATIONS_FOR_EACH_LIBRARY: usize = 4;
/// Each package of the environment brings this many folders to the view, with as many files in each.
const FOLDERS: usize = 20;

/// A build system that installs one program.
const BUILD_SYSTEM: &str = r#"
from spack.package import *

class Tiny(PackageBase):
    build_system_class = "Tiny"
    default_buildsystem = "tiny"
    build_system("tiny")
    has_code = False

@register_builder("tiny")
class TinyBuilder(BuilderWithDefaults):
    phases = ("install",)
    package_methods = ()
    package_attributes = ("archive_files", "install_time_test_callbacks")
    install_time_test_callbacks = []

    def install(self, pkg, spec, prefix):
        mkdirp(prefix.bin)
        touch(join_path(prefix.bin, spec.name))
"#;

/// Writes enough recipes for a site of `specs`, and gives the repository.
pub(super) fn write_recipes(folder: &Path, specs: usize) -> Result<PathBuf> {
    let root = folder.join("spack_repo/bench");
    write_cache(
        root.join("repo.yaml"),
        "repo: {namespace: bench, api: v2.2}\n",
    )?;
    write_cache(root.join("build_systems/tiny.py"), BUILD_SYSTEM)?;
    let write = |name: String, libraries: &[usize]| {
        let class = name[..1].to_uppercase() + &name[1..];
        // Version 0.9 is not installed.
        let mut recipe = format!(
            "from spack_repo.bench.build_systems.tiny import Tiny\nfrom spack.package import *\n\n\
             class {class}(Tiny):\n    'A generated package.'\n    version('0.9')\n    \
             for minor in range({VERSIONS}):\n        version(f'1.{{minor}}')\n    \
             variant('shared', default=True, description='Shared libraries')\n"
        );
        for library in libraries.iter().filter(|&&number| number > 0) {
            recipe += &format!("    depends_on('lib{library}')\n");
        }
        write_cache(root.join(format!("packages/{name}/package.py")), recipe)
    };
    let libraries = applications(specs) / APPLICATIONS_FOR_EACH_LIBRARY;
    for number in 1..=libraries {
        write(format!("lib{number}"), &[number / 2, number / 3])?;
    }
    for number in 1..=applications(specs) {
        let library = number.div_ceil(APPLICATIONS_FOR_EACH_LIBRARY);
        write(
            format!("app{number}"),
            &[library.min(libraries), library / 5],
        )?;
    }
    Ok(root)
}

fn applications(specs: usize) -> usize {
    specs / VERSIONS * APPLICATIONS_FOR_EACH_LIBRARY / (APPLICATIONS_FOR_EACH_LIBRARY + 1)
}

/// One tool's own copy of a site.
pub(super) struct Site {
    program: PathBuf,
    home: PathBuf,
}

impl Site {
    /// Makes the site in `home`, for `program`. `spkg` solves its environment.
    pub(super) fn create(
        (program, spkg): (&Path, &Path),
        home: PathBuf,
        repository: &Path,
        specs: usize,
    ) -> Result<Self> {
        let solver = Self {
            program: std::path::absolute(spkg)?,
            home,
        };
        solver.configure(repository, specs)?;
        output(&mut solver.command("-e HOME/env concretize"))?;
        let lockfile = Lockfile::read(&solver.home.join("env/spack.lock"))?;
        solver.fill_store(&lockfile.context("the environment has no lockfile")?)?;
        let site = Self {
            program: std::path::absolute(program)?,
            ..solver
        };
        // This makes the tool's index of the recipes.
        output(&mut site.command("providers"))?;
        Ok(site)
    }

    /// The tool with these words, in which `HOME` stands for the site's folder.
    pub(super) fn command(&self, words: &str) -> Command {
        let (mut command, home) = (Command::new(&self.program), self.home.to_string_lossy());
        command.arg("-C").arg(self.home.join("scope"));
        command.args(words.split(' ').map(|word| word.replace("HOME", &home)));
        for name in ["SPACK_ENV", "PYTHONDONTWRITEBYTECODE"] {
            command.env_remove(name);
        }
        for name in [
            "XDG_CACHE_HOME",
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
            "XDG_STATE_HOME",
        ] {
            command.env(name, self.home.join(name.to_lowercase()));
        }
        command.env("SPACK_USER_CACHE_PATH", self.home.join("user-cache"));
        command.env("SPACK_DISABLE_LOCAL_CONFIG", "1");
        command
    }

    fn configure(&self, repository: &Path, specs: usize) -> Result<()> {
        let (home, repository) = (self.home.display(), repository.display());
        let config = format!(
            "config:\n  install_tree: {{root: {home}/store}}\n  build_stage: [{home}/stage]\n  \
             environments_root: {home}/environments\n  source_cache: {home}/sources\n"
        );
        let modules = format!("modules:\n  default:\n    roots: {{tcl: {home}/modules}}\n");
        // No package needs a compiler, but Spack solves nothing without one and its recipe.
        let packages = format!(
            "packages:\n  gcc:\n    externals: [{}]\n",
            crate::site::gcc()?
        );
        let bundled = spkg_recipe::bundled::unpack(&self.home)?;
        let repos = format!(
            "repos::\n  bench: {repository}\n  bundled: {}\n",
            bundled.display()
        );
        for (section, text) in [
            ("bootstrap", "bootstrap:\n  enable: false\n"),
            (
                "concretizer",
                "concretizer:\n  concretization_cache: {enable: false}\n",
            ),
            ("config", &config),
            ("mirrors", "mirrors:: {}\n"),
            ("modules", &modules),
            ("packages", &packages),
            ("repos", &repos),
        ] {
            write_cache(self.home.join(format!("scope/{section}.yaml")), text)?;
        }
        let roots = (1..=applications(specs)).map(|number| format!("  - app{number}\n"));
        let roots: String = roots.collect();
        let manifest =
            format!("spack:\n  concretizer: {{unify: true}}\n  view: false\n  specs:\n{roots}");
        write_cache(self.home.join("env/spack.yaml"), &manifest)?;
        let view = "view:\n    default: {root: view, link_dirs: false}";
        let with_view = manifest.replace("view: false", view);
        Ok(write_cache(self.home.join("viewed/spack.yaml"), with_view)?)
    }

    fn fill_store(&self, lockfile: &Lockfile) -> Result<()> {
        fs_err::copy(
            self.home.join("env/spack.lock"),
            self.home.join("viewed/spack.lock"),
        )?;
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
