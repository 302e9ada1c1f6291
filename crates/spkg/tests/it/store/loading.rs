//! `load` and `unload`.

use super::assert_says;
use crate::harness::TestContext;
use crate::stock::{links, runs, spec};

/// What each shell would expand, split or run if it were not quoted.
const HOSTILE: &str = "it's \"$HOME\" `touch ran` $(touch ran) !x \\ [a] {b,c} * ~ ;  two\nlines";

/// `app` and `tool` both need `lib`, and each of the three sets variables.
fn context() -> TestContext {
    let context = TestContext::new();
    let own = |statement: &str| format!("def setup_run_environment(self, env):\n    {statement}");
    context
        .recipe("lib", "def setup_dependent_run_environment(self, env, spec):\n    env.prepend_path('USERS', spec.name)")
        .recipe("app", &own(&format!("env.set('TEXT', {HOSTILE:?}); env.set('LAST', 'app')")))
        .recipe("tool", &own("env.set('LAST', 'tool')"));
    let lib = spec("lib@1", []);
    context
        .stock(&spec("app@1", [links(&lib)]))
        .stock(&spec("tool@1", [runs(&lib)]));
    context
}

fn in_sh(context: &TestContext, script: &str) -> String {
    let script = format!("set -e; eval \"$(spkg shell init sh)\"\n{script}");
    let outcome = context.outcome(context.program("sh").args(["-c", &script]));
    assert_eq!(
        (outcome.status, outcome.stderr.as_str()),
        (Some(0), ""),
        "{outcome}"
    );
    outcome.stdout
}

#[test]
fn unloading_takes_away_only_one_packages_share() {
    let script = "env | sort > before
        spkg load app; spkg load tool; spkg load tool
        echo $USERS $LAST; spkg find --loaded --format {name}
        spkg unload tool
        echo $USERS $LAST; echo $PATH | tr : '\\n' | grep -o '/[a-z]*-1-'
        spkg unload
        env | sort | diff before -";
    assert_eq!(
        in_sh(&context(), script),
        "tool:app tool\napp\ntool\napp app\n/app-1-\n/lib-1-\n"
    );
}

#[test]
fn after_the_first_need_neither_python_nor_a_recipe_is_needed() {
    let context = context();
    let first = context.outcome(
        context
            .command("load --sh app")
            .env("PATH", "/usr/bin:/bin"),
    );
    assert_says(&first.stdout, &["export USERS=app"]);
    fs_err::remove_dir_all(context.path("repo")).unwrap();
    let later = context.outcome(context.command("load --sh app").env("PATH", "/nowhere"));
    assert_eq!(
        later.stdout,
        first.stdout.replace("/usr/bin:/bin", "/nowhere")
    );
    assert_eq!(later.stderr, "");
}

#[test]
fn a_failed_load_prints_no_code() {
    let context = context();
    for (command, status) in [
        ("load --sh app nope", 1),
        ("unload --sh app", 1),
        ("load app", 2),
    ] {
        let outcome = context.run(command);
        assert_eq!(
            (outcome.status, outcome.stdout.as_str()),
            (Some(status), "")
        );
    }
}

fn assert_text_survives(shell: &str, init: &str) {
    let context = context();
    let script = "spkg load app\nprintenv TEXT\nspkg unload app\nprintenv TEXT\n";
    context.write("script", &format!("{init}\n{script}"));
    let outcome = context.outcome(context.program(shell).arg("script"));
    assert_eq!(outcome.stdout, format!("{HOSTILE}\n"), "{shell}\n{outcome}");
    assert!(!context.path("ran").exists());
}

#[test]
fn a_recipes_text_stays_text_in_sh() {
    assert_text_survives("sh", "eval \"$(spkg shell init sh)\"");
}

#[test]
#[ignore = "needs bash, zsh, fish and tcsh"]
fn a_recipes_text_stays_text_in_every_shell() {
    assert_text_survives("bash", "eval \"$(spkg shell init bash)\"");
    assert_text_survives("zsh", "eval \"$(spkg shell init zsh)\"");
    assert_text_survives("fish", "spkg shell init fish | source");
    assert_text_survives("tcsh", "eval \"`spkg shell init tcsh`\"");
}
