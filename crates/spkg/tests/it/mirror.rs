use crate::harness::TestContext;

#[test]
fn mirrors_are_added_changed_and_removed() {
    let context = TestContext::new();
    context.ok("mirror add local relative/folder");
    context.ok("mirror add --type binary --unsigned web https://me:secret@example.invalid/cache");
    assert_eq!(
        context.ok("mirror list"),
        "web   [ b] https://***@example.invalid/cache\nlocal [sb] file://[ROOT]/relative/folder\n"
    );
    context.ok("mirror set-url --push local /other");
    context.ok("mirror set --type source --signed --url /web web");
    assert_eq!(
        context.ok("mirror list"),
        "web   [s ] file:///web\nlocal [sb] fetch: file://[ROOT]/relative/folder push: file:///other\n"
    );
    context.ok("mirror set-url local /both");
    context.ok("mirror rm web");
    assert_eq!(context.ok("mirror list"), "local [sb] file:///both\n");
}

#[test]
fn mistakes_are_refused() {
    let context = TestContext::new();
    context.ok("mirror add one /folder");
    assert!(context.fails("mirror add one /other").contains("already"));
    assert!(
        context
            .fails("mirror remove two")
            .contains("no mirror `two`")
    );
    assert!(
        context
            .fails("mirror add two s3://bucket")
            .contains("not supported")
    );
}
