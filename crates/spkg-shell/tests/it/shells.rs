use std::process::Command;

use spkg_shell::{Shell, ShellError};

const AWKWARD: &str = "it's \"$HOME\" `id` $(id) !x \\ \\' [a] {b,c} * ~ ;  two\nlines\\\n\té";

fn assert_text_survives(shell: Shell, program: &str) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("script");
    let script = shell.export("TEXT", AWKWARD).unwrap() + &shell.unset("OLD").unwrap();
    std::fs::write(&file, script + "printenv TEXT\nprintenv OLD\n").unwrap();
    let output = Command::new(program)
        .arg(&file)
        .env("OLD", "1")
        .env("HOME", folder.path())
        .output();
    assert_eq!(
        String::from_utf8(output.unwrap().stdout).unwrap(),
        format!("{AWKWARD}\n")
    );
}

#[test]
fn text_stays_text_in_sh() {
    assert_text_survives(Shell::Sh, "sh");
}

#[test]
#[ignore = "needs tcsh"]
fn text_stays_text_in_csh() {
    assert_text_survives(Shell::Csh, "tcsh");
}

#[test]
#[ignore = "needs fish"]
fn text_stays_text_in_fish() {
    assert_text_survives(Shell::Fish, "fish");
}

#[test]
fn a_name_is_never_a_command() {
    for name in ["", "1A", "A;id", "A B", "A-B"] {
        assert_eq!(
            Shell::Sh.export(name, ""),
            Err(ShellError::InvalidName(name.to_owned()))
        );
    }
}
