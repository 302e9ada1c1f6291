//! The shell function, activation and completions, in real shells.

use crate::harness::TestContext;

/// A value that each shell would expand or split if it were not quoted.
const AWKWARD: &str = "a b'c\"d $x `e` !f \\g;*";

fn context() -> TestContext {
    let context = TestContext::new()
        .with_variable("KEPT", "old")
        .with_variable("LIST", "/sys");
    let manifest = serde_json::json!({"spack": {"view": false, "env_vars": {
        "set": {"NEW": AWKWARD, "KEPT": "new"},
        "prepend_path": {"LIST": "$env/bin"},
    }}});
    context.write("my env/spack.yaml", &manifest.to_string());
    context
}

/// Runs the same steps in a shell, given how it sets up, sets a variable and shows a status.
fn check_shell(shell: &str, init: &str, extend_list: &str, status: &str) {
    let context = context();
    let script = format!(
        "{init}\n\
         spkg env activate 'my env'\n\
         printenv NEW; printenv KEPT; printenv LIST\n\
         spkg env status > status; cat status\n\
         spkg env activate nowhere\n\
         echo failed {status}\n\
         {extend_list}\n\
         rm -r 'my env'\n\
         spkg env deactivate\n\
         echo done {status}\n\
         printenv NEW; printenv SPACK_ENV; printenv KEPT; printenv LIST\n"
    );
    context.write("script", &script);
    let outcome = context.outcome(context.program(shell).arg("script"));
    let expected = format!(
        "{AWKWARD}\nnew\n[ROOT]/my env/bin:/sys\n==> In environment [ROOT]/my env\nfailed 1\ndone 0\nold\n/mine:/sys\n"
    );
    assert_eq!(outcome.stdout, expected, "{outcome}");
    assert_eq!(outcome.stderr.lines().count(), 2, "{outcome}");
}

#[test]
fn sh_activates_and_deactivates() {
    check_shell(
        "sh",
        "set -u; eval \"$(spkg shell init sh)\"",
        "LIST=/mine:$LIST",
        "$?",
    );
}

#[test]
#[ignore = "needs bash, zsh, fish and tcsh"]
fn every_shell_activates_and_deactivates() {
    for shell in ["bash", "zsh"] {
        check_shell(
            shell,
            &format!("set -u; eval \"$(spkg shell init {shell})\""),
            "LIST=/mine:$LIST",
            "$?",
        );
    }
    check_shell(
        "fish",
        "spkg shell init fish | source",
        "set -gx LIST /mine:$LIST",
        "$status",
    );
    check_shell(
        "tcsh",
        "eval \"`spkg shell init tcsh`\"",
        "setenv LIST \"/mine:$LIST\"",
        "$status",
    );
}

#[test]
fn activating_another_environment_leaves_the_first_and_its_prompt() {
    let context = context();
    context.write("b/spack.yaml", "spack: {view: false}\n");
    let script = "eval \"$(spkg shell init sh --name spack)\"; PS1='$ '
        spack env activate -p 'my env'; spack env activate -p b; echo \"$PS1$KEPT $LIST ${SPACK_ENV##*/}\"
        spack env deactivate; echo \"$PS1\"";
    let outcome = context.outcome(context.program("sh").args(["-c", script]));
    assert_eq!(outcome.stdout, "[b] $ old /sys b\n$ \n", "{outcome}");
}

#[test]
fn without_the_function_activation_says_how_to_get_it() {
    let outcome = context().run("env activate 'my env'");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (Some(2), ""));
    assert!(outcome.stderr.contains("spkg shell init"), "{outcome}");
}

#[test]
fn completions_know_commands_options_environments_and_packages() {
    let context = TestContext::new();
    context.recipe("zlib", "version('1')").ok("env create work");
    let cases = [
        ("undev", "undevelop\n"),
        ("-e w", "work\n"),
        ("-e work env act", "activate\n"),
        ("env activate ''", "work\n"),
        ("env create --with-", "--with-view\n"),
        ("config get pack", "packages\n"),
        ("add a ^zl", "^zlib\n"),
    ];
    for (typed, expected) in cases {
        assert_eq!(
            context.ok(&format!("shell complete -- {typed}")),
            expected,
            "{typed}"
        );
    }
}

#[test]
fn activation_puts_the_view_on_the_paths_and_follows_later_installs() {
    let context = TestContext::new();
    for name in ["one", "two"] {
        let recipe = format!(
            "has_code = False\nversion('1')\n\
             def install(self, spec, prefix): mkdirp(prefix.bin); touch(prefix.bin.{name})\n\
             def setup_run_environment(self, env): env.set('{name}_data', self.prefix.share)"
        );
        context.recipe(name, &recipe);
    }
    context.write("e/spack.yaml", "spack: {view: ../view}\n");
    let shown = |options: &str| {
        let script = format!(
            "before=$PATH; eval \"$(spkg env activate --sh {options} ./e)\"; \
             echo \"${{PATH%$before}}|$one_data|$two_data\""
        );
        let outcome = context.outcome(context.program("sh").args(["-c", &script]));
        assert_eq!(outcome.stderr, "");
        outcome.stdout
    };
    assert_eq!(shown(""), "[ROOT]/view/bin:||\n");
    context.ok("-e e install --add one");
    assert_eq!(shown(""), "[ROOT]/view/bin:|[ROOT]/view/share|\n");
    context.ok("-e e install --add two");
    for _ in ["worked out", "from the cache"] {
        assert_eq!(
            shown(""),
            "[ROOT]/view/bin:|[ROOT]/view/share|[ROOT]/view/share\n"
        );
    }
    assert_eq!(shown("-V"), "||\n");
    context.ok("-e e uninstall -y --remove two");
    assert_eq!(shown(""), "[ROOT]/view/bin:|[ROOT]/view/share|\n");
}

#[test]
fn a_saved_activation_is_not_undone_by_a_later_one() {
    let context = context();
    context.write("other/spack.yaml", "spack: {view: false}\n");
    let script = "eval \"$(spkg env activate --sh 'my env')\"; unset SPACK_ENV\n\
                  eval \"$(spkg env activate --sh other)\"; printenv KEPT";
    assert_eq!(context.shell(script), "new\n");
}
