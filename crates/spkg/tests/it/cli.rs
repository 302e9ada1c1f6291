//! What holds for every command.

use crate::harness::TestContext;

#[test]
fn a_wrong_command_line_exits_with_2() {
    let outcome = TestContext::new().run("confgi");
    assert_eq!(outcome.status, Some(2));
    assert!(outcome.stderr.contains("config"), "{outcome}");
    assert_eq!(outcome.stdout, "");
}
