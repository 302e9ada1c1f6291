//! Pages whose `sh` blocks are run in order, in one shell, in a home folder that holds only the
//! example. A block is left out if a comment such as `<!-- not run: it needs a network -->`
//! stands right above it.

use regex_lite::Regex;
use spkg_test::assert_has;

use super::checkout;
use crate::harness::TestContext;

/// Runs the page, and checks that the lines of its `text` blocks were printed. In those, `...`
/// stands for anything, such as a hash or a path.
fn follow(page: &str) {
    let text = fs_err::read_to_string(checkout().join("docs").join(page)).unwrap();
    let block = Regex::new(r"(?ms)(^<!-- not run[^\n]*\n)?^```(sh|text)\n(.*?)^```$").unwrap();
    let blocks = |kind: &str| -> String {
        let found = block.captures_iter(&text);
        let chosen = found.filter(|it| it.get(1).is_none() && &it[2] == kind);
        chosen.map(|it| it[3].to_owned()).collect()
    };
    // Of the site's settings, only the one that takes away the public mirror stays.
    let context = TestContext::new();
    for file in ["system/repos.yaml", "system/config.yaml"] {
        fs_err::remove_file(context.path(file)).unwrap();
    }
    let example = checkout().join("docs/example");
    context.shell(&format!("cp -r '{}' home", example.display()));
    // A command that a page shows failing ends in `# fails`, and then has to.
    let failing = Regex::new(r"(?m)^(.*?) +# fails$").unwrap();
    let commands = blocks("sh");
    assert_has(&commands, &["spkg "]);
    let commands = failing.replace_all(&commands, "if $1; then exit 1; fi");
    let script =
        format!("exec 2>&1; cd; trap 'echo \"stopped at: $BASH_COMMAND\"' ERR\n{commands}");
    let outcome = context.outcome(context.program("bash").args(["-ec", &script]));
    assert_eq!(outcome.status, Some(0), "{outcome}");
    for line in blocks("text").lines() {
        let parts: Vec<_> = line.trim().split("...").map(regex_lite::escape).collect();
        let shown = Regex::new(&parts.join(".*")).unwrap();
        assert!(
            shown.is_match(&outcome.stdout),
            "`{line}` is not in:\n{outcome}"
        );
    }
}

#[test]
#[ignore = "needs Lmod"]
fn getting_started() {
    follow("getting-started.md");
}

#[test]
#[ignore = "needs Lmod"]
fn running_a_site() {
    follow("guides/running-a-site.md");
}

#[test]
fn working_without_a_network() {
    follow("guides/working-without-a-network.md");
}

#[test]
fn container_images() {
    follow("guides/container-images.md");
}

#[test]
fn pipelines() {
    follow("guides/pipelines.md");
}

#[test]
fn writing_a_recipe() {
    follow("guides/writing-a-recipe.md");
}

#[test]
fn when_something_fails() {
    follow("guides/when-something-fails.md");
}

#[test]
fn testing_an_installation() {
    follow("guides/testing-an-installation.md");
}

#[test]
fn developing_a_package() {
    follow("guides/developing-a-package.md");
}

#[test]
fn commands_for_scripts() {
    follow("guides/scripting.md");
}

#[test]
fn splicing() {
    follow("guides/splicing.md");
}

#[test]
#[ignore = "needs Linux 6.7 with Landlock"]
fn the_sandbox() {
    follow("sandbox.md");
}

#[test]
fn bills_of_materials() {
    follow("sboms.md");
}
