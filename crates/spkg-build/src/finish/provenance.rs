//! The record of how a package was built, in its `.spack` folder, under the names that Spack uses.

use std::io;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use fs_err as fs;
use serde_json::json;
use spkg_host::tree::{Links, copy_tree};
use spkg_recipe::Recipes;
use spkg_spec::{Arch, ConcreteSpec};
use spkg_store::METADATA;

use crate::{Result, stage};

/// The name of the build's log in a prefix's `.spack` folder.
pub const ARCHIVED_LOG: &str = "spack-build-out.txt.gz";
const RECIPES: &str = "repos";

/// Copies the log and whatever else the recipe left in the stage for the record.
pub(crate) fn archive_stage(stage: &Path, metadata: &Path) -> io::Result<()> {
    for name in [
        "spack-build-env.txt",
        "spack-configure-args.txt",
        "install-time-test-log.txt",
    ] {
        if stage.join(name).is_file() {
            fs::copy(stage.join(name), metadata.join(name))?;
        }
    }
    let mut archive = GzEncoder::new(
        fs::File::create(metadata.join(ARCHIVED_LOG))?,
        Compression::fast(),
    );
    io::copy(&mut fs::File::open(stage.join(stage::LOG))?, &mut archive)?;
    archive.finish().map(drop)
}

/// Records how many seconds each phase took, and the machine.
pub(crate) fn write_facts(
    phases: &[(String, f64)],
    host: &Arch,
    metadata: &Path,
) -> io::Result<()> {
    let phase = |(name, seconds): &(String, f64)| json!({"name": name, "path": name, "seconds": seconds, "count": 1});
    let times = json!({
        "total": phases.iter().map(|(_, seconds)| seconds).sum::<f64>(),
        "phases": phases.iter().map(phase).collect::<Vec<_>>(),
        "cache": false,
    });
    let system = nix::sys::utsname::uname()?;
    let machine = json!({
        "host_os": host.os.as_str(),
        "platform": host.platform.as_str(),
        "host_target": host.target.to_string(),
        "hostname": system.nodename().to_string_lossy(),
        "spack_version": concat!("spkg ", env!("CARGO_PKG_VERSION")),
        "kernel_version": system.version().to_string_lossy(),
    });
    fs::write(metadata.join("install_times.json"), times.to_string())?;
    fs::write(
        metadata.join("install_environment.json"),
        machine.to_string(),
    )
}

/// Copies the spec's recipe and patches, and those that its dependencies were built from, into
/// repositories of their own.
pub(crate) fn copy_recipes<'a>(
    spec: &ConcreteSpec,
    dependencies: impl IntoIterator<Item = &'a Path>,
    recipes: &Recipes,
    metadata: &Path,
) -> Result<()> {
    let copies = metadata.join(RECIPES);
    for prefix in dependencies {
        let theirs = prefix.join(METADATA).join(RECIPES);
        if theirs.is_dir() {
            copy_tree(&theirs, &copies, Links::Verbatim)?;
        }
    }
    let recipe = recipes.of_node(spec)?;
    let Ok(repository) = recipes.repository(&recipe.namespace) else {
        return Ok(());
    };
    let (namespace, (major, minor)) = (&repository.namespace, repository.api);
    let root = match major {
        ..2 => copies.join(namespace.as_str()),
        _ => copies.join("spack_repo").join(namespace.replace('.', "/")),
    };
    let folder = root
        .join("packages")
        .join(repository.folder_name(&spec.name));
    fs::create_dir_all(&folder)?;
    fs::write(
        root.join("repo.yaml"),
        format!("repo:\n  namespace: '{namespace}'\n  api: v{major}.{minor}\n"),
    )?;
    let patches = recipes
        .patches(spec)?
        .into_iter()
        .filter_map(|patch| match patch.location {
            spkg_recipe::PatchLocation::File(path) => Some(path),
            spkg_recipe::PatchLocation::Url { .. } => None,
        });
    for file in patches.chain([repository.recipe_file(&spec.name)]) {
        fs::write(
            folder.join(file.file_name().unwrap_or_default()),
            fs::read(&file)?,
        )?;
    }
    Ok(())
}
