use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use spkg_host::{CompilerCommand, Probes};

fn script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

// One test, because a script cannot be run while another thread's child holds it open for writing.
#[test]
fn compilers_are_probed_once_until_something_changes() {
    let dir = tempfile::tempdir().unwrap();
    let root = dir.path().canonicalize().unwrap();
    let (loader, runs) = (root.join("libc/lib/ld.so"), root.join("runs"));
    let runtime = root.join("gcc/lib64");
    script(&runtime.join("libgfortran.so"), "");
    script(
        &loader,
        "printf 'musl libc (x86_64)\\nVersion 1.2.4\\n' >&2",
    );
    let command = CompilerCommand::new(root.join("cc"));
    let link = format!(
        "/usr/bin/ld -dynamic-linker {} -L{} -L/usr/lib",
        loader.display(),
        runtime.display()
    );
    script(
        &command.executable,
        &format!("echo >> {}; echo ' {link}' >&2", runs.display()),
    );
    let probes = Probes::new(&root.join("cache"));
    let run_count = || fs::read(&runs).unwrap().len();

    let facts = probes.compiler(&command).unwrap();
    let libc = facts.libc.clone().unwrap();
    assert_eq!(
        (libc.name.as_str(), libc.version.as_str()),
        ("musl", "1.2.4")
    );
    assert_eq!(libc.prefix, root.join("libc"));
    assert_eq!(facts.implicit_rpaths(&["libgfortran"]), [runtime]);
    assert!(facts.implicit_rpaths(&["libflang"]).is_empty());
    assert_eq!(
        (probes.compiler(&command).unwrap(), run_count()),
        (facts, 1)
    );

    script(
        &loader,
        "echo 'ld.so (GNU libc) stable release version 2.39.'; echo Free Software Foundation",
    );
    let libc = probes.compiler(&command).unwrap().libc.unwrap();
    assert_eq!(
        (libc.name.as_str(), libc.version.as_str(), run_count()),
        ("glibc", "2.39", 2)
    );

    script(&command.executable, "echo 'no licence' >&2; exit 1");
    let error = probes.compiler(&command).unwrap_err().to_string();
    assert!(
        error.ends_with("cannot link an empty program: no licence"),
        "{error}"
    );

    let system = probes.compiler(&CompilerCommand::new("cc")).unwrap();
    assert!(system.libc.is_some());
    assert_eq!(system.libc, probes.host_libc());
}
