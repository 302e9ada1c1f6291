//! Passwords and tokens stay out of output and out of builds. All of these are made up.

use crate::harness::TestContext;

#[test]
fn no_command_shows_a_password() {
    for password in [
        "p/S3CRET", "p@S3CRET", "p#S3CRET", "p S3CRET", "p?S3CRET", "1/S3CRET",
    ] {
        let context = TestContext::new();
        let url = format!("https://me:{password}@mirror.invalid/m");
        let entry = format!("{{url: '{url}', access_pair: [id, S3CRET]}}");
        context.configure("mirrors", &format!("mirrors:: {{m: {entry}}}"));
        context.configure("env_vars", "env_vars: {set: {MY_TOKEN: S3CRET}}");
        for command in [
            "mirror list",
            "config get",
            "config get --json",
            "config blame mirrors",
        ] {
            let shown = context.run(command).to_string();
            assert!(shown.contains("https://***@mirror.invalid/m"), "{shown}");
            assert!(!shown.contains("S3CRET"), "{shown}");
        }
        let stray = context.outcome(context.command("mirror list").arg(&url));
        assert!(
            stray.stderr.contains("***@") && !stray.stderr.contains("S3CRET"),
            "{stray}"
        );
        context.configure("mirrors", &format!("mirrors:\n\tm: {url}"));
        let error = context.fails("mirror list");
        assert!(
            error.contains("not valid YAML") && !error.contains("S3CRET"),
            "{error}"
        );
    }
}

#[test]
fn a_build_sees_no_secret_and_git_still_works() {
    let context = TestContext::new()
        .with_variable("PGPASSWORD", "S3CRET")
        .with_variable("MINE", "S3CRET")
        .with_variable("PIP_INDEX_URL", "https://me:S3CRET@index.invalid/simple")
        .with_variable("GIT_CONFIG_COUNT", "1")
        .with_variable("GIT_CONFIG_KEY_0", "user.name")
        .with_variable("GIT_CONFIG_VALUE_0", "Somebody");
    let mirror = "{url: 'https://me:$MINE@mirror.invalid', source: false, binary: false}";
    context.configure("mirrors", &format!("mirrors:: {{m: {mirror}}}"));
    context.package(
        "curious",
        &[],
        "self.sh('env; echo by $(git config user.name)')",
    );
    context.ok("install curious");
    let log = context.ok("logs curious");
    assert!(
        log.contains("=https://index.invalid/simple") && log.contains("by Somebody"),
        "{log}"
    );
    assert!(!log.contains("S3CRET"), "{log}");
}
