//! Fingerprints the code that cached data depends on, so that no other build's data is trusted.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// The files that decide what an index holds of a recipe that loads. Specs are stored parsed.
const INDEX_SOURCES: &[&str] = &[
    "../spkg-python/python/spack/declared.py",
    "../spkg-python/python/spack/detection/__init__.py",
    "../spkg-python/python/spack/directives.py",
    "../spkg-python/python/spack/directives_meta.py",
    "../spkg-python/python/spack/util/executable.py",
    "../spkg-python/python/spack/variant.py",
    "../spkg-python/python/spkg_runtime",
    "../spkg-python/python/spkg_worker/canonical.py",
    "../spkg-python/python/spkg_worker/generations.py",
    "../spkg-python/python/spkg_worker/importer.py",
    "../spkg-python/python/spkg_worker/indexing.py",
    "../spkg-python/python/spkg_worker/origins.py",
    "../spkg-python/python/spkg_worker/plain_calls.py",
    "../spkg-python/python/spkg_worker/quoting.py",
    "../spkg-python/python/spkg_worker/unparse.py",
    "../spkg-python/python/spkg_worker/watching.py",
    "src/details.rs",
    "src/era.rs",
    "src/index",
    "src/recipe.rs",
    "src/shared_spec.rs",
    "../spkg-spec/src",
];

fn main() -> io::Result<()> {
    // Old recipes run on the bundled repository's build systems.
    export(
        "SPKG_PYTHON_FINGERPRINT",
        &["../spkg-python/python", "../../repo"],
    )?;
    export("SPKG_BUNDLED_FINGERPRINT", &["../../repo"])?;
    export("SPKG_INDEX_FINGERPRINT", INDEX_SOURCES)
}

fn export(variable: &str, paths: &[&str]) -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for path in paths {
        println!("cargo::rerun-if-changed={path}");
        hash_tree(Path::new(path), &mut hasher)?;
    }
    println!("cargo::rustc-env={variable}={:016x}", hasher.finish());
    Ok(())
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let mut children = entries.collect::<io::Result<Vec<_>>>()?;
        children.sort();
        for child in children {
            hash_tree(&child, hasher)?;
        }
    } else if path.extension().is_none_or(|kind| kind != "pyc") {
        (path, fs::read(path)?).hash(hasher);
    }
    Ok(())
}
