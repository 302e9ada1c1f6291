//! The example under docs/.

use std::path::Path;

use super::{context, copy_tree};

#[test]
fn one_command_builds_a_program_that_runs() {
    let context = context();
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/example");
    copy_tree(
        &example.join("spack_repo"),
        &context.path("example/spack_repo"),
    );
    fs_err::copy(
        example.join("spack.yaml"),
        context.path("example/spack.yaml"),
    )
    .unwrap();

    context.ok("-e example install");

    context.write("input", "one two\n\nthree\n");
    let input = std::fs::File::open(context.path("input")).unwrap();
    let outcome = context.outcome(
        context
            .program(context.path("example/view/bin/tally"))
            .stdin(input),
    );
    assert_eq!(outcome.stdout, "2 lines\n3 words\n", "{outcome}");
    let prefix = context.ok("-e example location -i libtext");
    assert!(prefix.starts_with("[ROOT]/example/"), "{prefix}");
}
