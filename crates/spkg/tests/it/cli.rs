//! What holds for every command.

use crate::harness::TestContext;

#[test]
fn a_wrong_command_line_exits_with_2() {
    let outcome = TestContext::new().run("confgi");
    assert_eq!(outcome.status, Some(2));
    assert!(outcome.stderr.contains("config"), "{outcome}");
    assert_eq!(outcome.stdout, "");
}

#[test]
fn an_error_ends_with_its_hint() {
    let context = TestContext::new();
    context.configure("config", "config:\n  buld_jobs: 2\n");
    insta::assert_snapshot!(context.run("config get config"), @r"
    status: 1
    --- stdout
    --- stderr
    error: [ROOT]/home/.config/spkg/config.yaml:2: unknown key `buld_jobs` in `config`
    hint: did you mean `build_jobs`?
    ");
}

#[test]
fn a_closed_pipe_is_no_error_but_a_full_disk_is() {
    let context = TestContext::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome = context.outcome(context.command("config get").stdout(writer));
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));

    let full = std::fs::File::create("/dev/full").unwrap();
    let outcome = context.outcome(context.command("config get").stdout(full));
    assert_eq!(outcome.status, Some(1));
    assert!(
        outcome.stderr.contains("cannot write to standard output"),
        "{outcome}"
    );
}

#[test]
fn colour_is_for_terminals_unless_asked_for() {
    let context = TestContext::new();
    assert!(!context.fails("-e none config get").contains('\x1b'));
    assert!(
        context
            .fails("--color always -e none config get")
            .contains('\x1b')
    );
}

#[test]
fn an_alias_stands_for_a_command() {
    let context = TestContext::new();
    context.configure("config", "config:\n  aliases: {show: config get}\n");
    assert_eq!(context.ok("-E show mirrors"), "mirrors: {}\n");
}

#[test]
fn words_after_a_spec_are_variants_or_the_commands_own_options() {
    let context = TestContext::new();
    context.write("e/spack.yaml", "spack:\n  definitions:\n  - mine: []\n");
    context.ok("-e e add a -mpi -l 'cflags=-O2 -g' --list-name mine");
    assert!(
        context
            .read("e/spack.yaml")
            .ends_with("- mine:\n    - a cflags='-O2 -g' ~l~mpi\n"),
        "{}",
        context.read("e/spack.yaml")
    );
}

#[test]
fn a_command_that_only_spack_has_is_named_as_such() {
    let context = TestContext::new();
    for (command, advice) in [
        ("gpg sign x", "gpg --detach-sign"),
        ("repo migrate", "as they are"),
        ("location -m", "own developers"),
        ("audit externals", "spkg audit packages"),
        ("install --cdash-site x zlib", "--log-format junit"),
    ] {
        let outcome = context.run(command);
        assert_eq!(outcome.status, Some(2));
        assert!(outcome.stderr.contains(advice), "{outcome}");
    }
}
