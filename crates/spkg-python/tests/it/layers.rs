//! The Python source has layers, which `tests/python/layers.py` lists and checks.

use std::path::Path;
use std::process::Command;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

fn faults(folder: &Path) -> String {
    let checker = Path::new(CRATE).join("tests/python/layers.py");
    let output = Command::new("python3").arg(checker).arg(folder).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn no_import_points_upwards_or_closes_a_circle() {
    assert_eq!(faults(&Path::new(CRATE).join("python")), "");
}

#[test]
fn imports_inside_functions_count() {
    let folder = tempfile::tempdir().unwrap();
    fs_err::create_dir(folder.path().join("spack")).unwrap();
    for (name, source) in [
        ("spec", "def late():\n    import spack.builder"),
        ("builder", "from spack import stage"),
        ("stage", "def late():\n    from .builder import create"),
    ] {
        fs_err::write(folder.path().join(format!("spack/{name}.py")), source).unwrap();
    }
    assert_eq!(
        faults(folder.path()),
        "spack.spec imports spack.builder, of a higher layer\n\
         these import each other: spack.builder, spack.stage\n"
    );
}
