//! The program in `examples/`.

use std::path::Path;
use std::process::Command;

use spkg_host::tree::{Links, copy_tree};

#[test]
fn the_example_installs_an_environment_whose_program_runs() {
    // `cargo test` builds the examples beside the folder of this program.
    let this = std::env::current_exe().unwrap();
    let example = this.with_file_name("../examples/install_environment");
    assert!(
        example.exists(),
        "run `cargo test` without `--test`, so that it builds the example"
    );
    let folder = tempfile::tempdir().unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/example");
    let environment = folder.path().join("example");
    fs_err::create_dir(&environment).unwrap();
    for name in ["spack.yaml", "spack_repo"] {
        copy_tree(&source.join(name), &environment.join(name), Links::Resolved).unwrap();
    }
    let system = folder.path().join("system");
    spkg_host::write_atomic(system.join("mirrors.yaml"), "mirrors:: {}\n").unwrap();
    let install = || {
        let mut command = Command::new(&example);
        command.arg(&environment).env_clear();
        command.env("PATH", format!("/usr/bin:{}", env!("PATH")));
        command.envs([("HOME", folder.path()), ("TMPDIR", folder.path())]);
        let output = command
            .env("SPACK_SYSTEM_CONFIG_PATH", &system)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };

    assert!(install().contains("tally is in "));
    let input = std::fs::File::open(system.join("mirrors.yaml")).unwrap();
    let mut tally = Command::new(environment.join("view/bin/tally"));
    assert_eq!(
        tally.stdin(input).output().unwrap().stdout,
        b"1 lines\n2 words\n"
    );
    assert_eq!(install(), "");
}
