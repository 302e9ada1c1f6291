//! Enabled trees follow the store, whichever command changed it.

use super::{configure, files, tree};
use crate::harness::TestContext;
use crate::stock::spec;

const OWN_TREE: &str = "  modules: {default: {enable: [tcl], arch_folder: false, \
                        roots: {tcl: '[ROOT]/tree'}, tcl: {hash_length: 0}}}\n";

#[test]
fn an_environments_tree_covers_what_was_installed_before_and_loses_what_is_removed_outside() {
    let (context, app) = (TestContext::new(), spec("app@1", []));
    context
        .recipe("app", "pass")
        .stock(&app)
        .stock(&spec("stray@1", []));
    context.lock("env", &[&app], OWN_TREE).ok("-e env install");
    let written = files(&context);
    assert!(
        written.starts_with("app/") && !written.contains("stray"),
        "{written}"
    );
    fs_err::remove_dir_all(context.path("tree")).unwrap();
    context.ok("-e env install");
    assert_eq!(files(&context), written);
    context.ok("uninstall -yf app");
    assert_eq!(files(&context), "");
}

#[test]
fn a_step_that_failed_is_made_up_for_but_a_module_that_was_removed_on_purpose_is_not() {
    let context = TestContext::new();
    context.recipe("app", "pass").stock(&spec("app@1", []));
    configure(&context, "tcl", "hash_length: 0");
    context.write("tree", "in the way");
    assert!(context.run("gc -y").stderr.contains("were not updated"));
    fs_err::remove_file(context.path("tree")).unwrap();
    context.ok("gc -y");
    assert!(files(&context).starts_with("app/"));
    context.ok("module tcl rm -y app");
    context.ok("gc -y");
    assert_eq!(files(&context), "");
}

#[test]
fn nobody_gets_a_value_from_another_users_variables() {
    let context = TestContext::new();
    let recipe = "def setup_run_environment(self, env):\n    import os\n    \
                  env.set('LOGS', os.environ['WHO'] + '/logs')\n    env.set('PLAIN', 'same')";
    context.recipe("app", recipe).stock(&spec("app@1", []));
    configure(&context, "tcl", "hash_length: 0");
    let run = |who, command| context.outcome(context.command(command).env("WHO", who));
    run("alice", "load --sh app");
    let refresh = run("alice", "module tcl refresh -y");
    assert!(refresh.stderr.contains("your `WHO`"), "{refresh}");
    let module: String = tree(&context).into_values().collect();
    assert!(
        module.contains("PLAIN") && !module.contains("LOGS"),
        "{module}"
    );
    for who in ["bob", "alice", "bob"] {
        let loaded = run(who, "load --sh app");
        assert!(
            loaded.stdout.contains(&format!("LOGS={who}/logs")),
            "{loaded}"
        );
    }
    for record in context
        .path("store/.spack-db/spkg-run-environments")
        .read_dir()
        .unwrap()
    {
        assert!(!context.read(record.unwrap().path()).contains("/logs"));
    }
}
