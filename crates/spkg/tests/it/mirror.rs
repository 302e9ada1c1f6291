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
            .fails("mirror add two gs://bucket")
            .contains("not supported")
    );
}

#[test]
fn a_groups_mirror_stays_open_to_it_under_any_umask() {
    use std::os::unix::fs::PermissionsExt;
    let context = TestContext::new();
    let sum = spkg_fetch::Algorithm::Sha256.sum(&b"text"[..]).unwrap();
    let recipe = format!(
        "url = 'file://[ROOT]/group/demo-1.0'\nversion('1.0', sha256='{sum}', expand=False)"
    );
    context
        .write("group/demo-1.0", "text")
        .recipe("demo", &recipe);
    fs_err::set_permissions(context.path("group"), PermissionsExt::from_mode(0o2770)).unwrap();
    let script = "umask 077; spkg mirror create -d group/mirror demo";
    let outcome = context.outcome(context.program("sh").args(["-c", script]));
    assert!(outcome.stderr.contains("1 added"), "{outcome}");
    for entry in spkg_host::tree::Walk::of(&context.path("group/mirror")) {
        let mode = fs_err::metadata(entry.unwrap().path)
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o067, 0o060);
    }
}
