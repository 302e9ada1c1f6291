//! The command that leads to the repository which has what was asked for.

use super::{context_with_cxx, solve};

/// Runs the command that ends a refusal.
fn follow(context: &crate::harness::TestContext, request: &str, command: &str) {
    let refusal = context.fails(&format!("spec {request}"));
    assert!(
        refusal.ends_with(&format!("`spkg {command}`\n")),
        "{refusal}"
    );
    context.ok(command);
}

#[test]
fn refusals_lead_from_one_repository_to_the_other() {
    let context = context_with_cxx("");
    let refusal = context.fails("spec rocprim@6.4.3");
    assert!(refusal.ends_with("`spkg repo add builtin`\n"), "{refusal}");

    // The context's own repository stands in for Spack's.
    context.recipe("rocprim", "has_code = False\nversion('6.4.3')");
    context.ok("repo add repo/spack_repo/builtin");
    context.recipe("llvm", "has_code = False\nversion('15')");
    assert!(!context.fails("spec rocprim %llvm@4").contains("spkg repo"));
    follow(&context, "rocprim@4.2.0", "repo add bundled");
    assert_eq!(solve(&context, "rocprim@4.2.0").namespace, "bundled");

    context.recipe(
        "app",
        "has_code = False\nversion('1')\ndepends_on('rocprim@6:')",
    );
    assert!(
        context
            .fails("spec app")
            .ends_with("`spkg repo remove bundled`\n")
    );
    follow(&context, "rocprim@6.4.3", "repo remove bundled");
    assert_eq!(solve(&context, "rocprim@6.4.3").namespace, "builtin");

    assert!(!context.fails("spec rocprim@1.0").contains("spkg repo"));
}
