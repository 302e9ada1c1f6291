//! `concretizer:splice:automatic`.

use crate::harness::TestContext;

/// `top` needs `mid` and `low`, and `mid` needs `low`. All are installed at version 1. Version 2
/// of each library can stand in for version 1, and version 3 cannot.
fn installed() -> TestContext {
    let context = TestContext::new();
    let library = |name: &str| {
        format!(
            "has_code = False\nversion('3')\nversion('2')\nversion('1')\n\
             variant('wide', default=False)\n\
             can_splice('{name}@1', when='@2', match_variants='*')\n"
        )
    };
    let top = "has_code = False\nversion('1')\ndepends_on('mid')\ndepends_on('low')\n\
               depends_on('tool', type='build')";
    context
        .recipe("tool", "has_code = False\nversion('1')")
        .recipe("low", &library("low"))
        .recipe("mid", &(library("mid") + "depends_on('low')"))
        .recipe("top", top);
    context.ok("install --fake top ^mid@1 ^low@1+wide");
    context.configure("concretizer", "concretizer: {splice: {automatic: true}}\n");
    context
}

/// Whether `top`, `mid` and `low` are spliced.
fn spliced(context: &TestContext, request: &str) -> String {
    let format = "{spliced} {^mid.spliced} {^low.spliced}";
    let shown = context.ok(&format!("spec --format '{format}' {request}"));
    shown.trim().to_owned()
}

#[test]
fn installed_specs_are_spliced_onto_a_release_that_is_yet_to_be_built() {
    let context = installed();
    assert_eq!(spliced(&context, "top"), "False False False");
    assert_eq!(spliced(&context, "top ^mid@2"), "True False False");
    assert_eq!(spliced(&context, "top ^low@2"), "True True False");
    assert_eq!(spliced(&context, "top ^low@3"), "False False False");
    let tree = context.ok("spec top ^low@2");
    assert!(tree.contains("+wide") && !tree.contains("tool"), "{tree}");
    context.configure("concretizer", "concretizer: {}\n");
    assert_eq!(spliced(&context, "top ^low@2"), "False False False");
}

#[test]
fn variants_that_must_match_rule_a_splice_out() {
    assert_eq!(
        spliced(&installed(), "top ^low@2~wide"),
        "False False False"
    );
}

#[test]
fn what_may_not_be_built_may_be_spliced_but_is_never_built_for_a_splice() {
    let context = installed();
    let forbid = |name: &str| {
        let yaml =
            format!("packages:\n  top: {{buildable: false}}\n  {name}: {{buildable: false}}\n");
        context.configure("packages", &yaml);
    };
    forbid("mid");
    assert_eq!(spliced(&context, "top ^low@2"), "True True False");
    context.fails("spec top ^low@3");
    forbid("low");
    context.fails("spec top ^low@2");
}

#[test]
fn the_new_release_is_built_for_the_target_of_what_it_is_spliced_into() {
    let context = installed().with_variable("SPKG_HOST", "linux-debian12-x86_64_v3");
    context.shell("rm -r store");
    context.ok("install --fake top target=x86_64 ^mid@1 target=x86_64 ^low@1 target=x86_64");
    let shown = context.ok("spec --format '{spliced} {^mid.target}' top ^mid@2");
    assert_eq!(shown, "True x86_64\n");
}
