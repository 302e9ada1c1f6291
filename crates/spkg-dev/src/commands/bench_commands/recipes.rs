//! The generated recipes, which are the same at every size.
//!
//! The larger site has ten stacks of the smaller one's shape, which share their lowest libraries. So
//! its graphs are no deeper, and a command that walks each of them has ten times the work.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use spkg_host::write_cache;

use crate::isolated::output;

pub(super) const VERSIONS: usize = 20;
const APPLICATIONS_FOR_EACH_LIBRARY: usize = 4;
const SHARED_LIBRARIES: usize = 2;
const IMPORTS: &str =
    "from spack_repo.bench.build_systems.tiny import Tiny\nfrom spack.package import *\n\n";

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

/// The body of a recipe with sources and a test.
const UNPACKED: &str = r#"
    has_code = True
    version("2.0", sha256="0" * 64)

    def test_nothing(self):
        """Does nothing."""
"#;

/// Writes enough recipes for some `stacks` of `specs` each, and gives the repository.
pub(super) fn write(folder: &Path, stacks: usize, specs: usize) -> Result<PathBuf> {
    let root = folder.join("spack_repo/bench");
    write_cache(
        root.join("repo.yaml"),
        "repo: {namespace: bench, api: v2.2}\n",
    )?;
    write_cache(root.join("build_systems/tiny.py"), BUILD_SYSTEM)?;
    let libraries = applications(specs) / APPLICATIONS_FOR_EACH_LIBRARY;
    let recipe = |name: String, stack: usize, needed: [usize; 2]| {
        let class = name[..1].to_uppercase() + &name[1..];
        // Version 0.9 is not installed.
        let mut recipe = format!(
            "{IMPORTS}class {class}(Tiny):\n    'A generated package.'\n    version('0.9')\n    \
             for minor in range({VERSIONS}):\n        version(f'1.{{minor}}')\n    \
             variant('shared', default=True, description='Shared libraries')\n"
        );
        for library in needed.into_iter().filter(|&number| number > 0) {
            let below = if library > SHARED_LIBRARIES { stack } else { 0 };
            recipe += &format!("    depends_on('lib{}')\n", below * libraries + library);
        }
        write_cache(root.join(format!("packages/{name}/package.py")), recipe)
    };
    for stack in 0..stacks {
        for number in 1..=libraries {
            let name = format!("lib{}", stack * libraries + number);
            recipe(name, stack, [number / 2, number / 3])?;
        }
        for number in 1..=applications(specs) {
            let name = format!("app{}", stack * applications(specs) + number);
            let library = number.div_ceil(APPLICATIONS_FOR_EACH_LIBRARY);
            recipe(name, stack, [library, library / 5])?;
        }
    }
    write_unpacked(folder, &root)?;
    Ok(root)
}

/// Writes an archive in `folder`, and the recipe that unpacks it.
fn write_unpacked(folder: &Path, repository: &Path) -> Result<()> {
    write_cache(folder.join("unpacked-1.0/README"), "Nothing to build.\n")?;
    let (mut tar, archive) = (Command::new("tar"), folder.join("unpacked-1.0.tar.gz"));
    tar.arg("-czf").arg(&archive).arg("unpacked-1.0");
    output(tar.current_dir(folder))?;
    let sum = output(Command::new("sha256sum").arg(&archive))?;
    let recipe = format!(
        "{IMPORTS}class Unpacked(Tiny):\n    'A generated package.'\n    url = 'file://{}'\n    \
         version('1.0', sha256='{sum:.64}', preferred=True){UNPACKED}",
        archive.display()
    );
    let path = repository.join("packages/unpacked/package.py");
    Ok(write_cache(path, recipe)?)
}

/// How many packages that nothing depends on a site of `specs` has.
pub(super) fn applications(specs: usize) -> usize {
    specs / VERSIONS * APPLICATIONS_FOR_EACH_LIBRARY / (APPLICATIONS_FOR_EACH_LIBRARY + 1)
}
