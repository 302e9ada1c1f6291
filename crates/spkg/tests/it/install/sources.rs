//! From an archive to a prefix, and the commands that stop on the way.

use nix::sys::signal::Signal;
use spkg_test::server::{Server, response};

use super::support::{PATIENCE, assert_has};
use crate::harness::TestContext;

const VERIFIED: &str = "version('1.0', sha256='[SUM]')";
const SOURCE_CACHE: &str = "home/.local/share/spkg/var/spack/cache";

fn cached_files(context: &TestContext) -> usize {
    let listing = context.shell(&format!("find {SOURCE_CACHE} -type f || true"));
    listing.lines().count()
}

#[test]
fn fetch_stage_patch_and_install_each_go_one_step_further() {
    let context = TestContext::new();
    let directives = format!(
        "{VERIFIED}\npatch('fix.patch')\ndef patch(self):\n    filter_file('world', 'World', 'greeting')"
    );
    context.package_from_archive("hello", "helo world\n", &directives);
    context.write(
        "repo/spack_repo/builtin/packages/hello/fix.patch",
        "--- a/greeting\n+++ b/greeting\n@@ -1 +1 @@\n-helo world\n+hello world\n",
    );
    context.ok("fetch hello");
    fs_err::remove_dir_all(context.path("upstream")).unwrap();
    let in_stage = "cat stage/*/spack-stage-hello-*/spack-src/greeting";
    context.ok("stage hello");
    assert_eq!(context.shell(in_stage), "helo world\n");
    for _ in 0..2 {
        context.ok("patch hello");
        assert_eq!(context.shell(in_stage), "hello World\n");
    }
    context.ok("stage --path here hello");
    assert_eq!(context.read("here/spack-src/greeting"), "helo world\n");
    assert_has(&context.fails("stage --path here hello"), &["not empty"]);

    context.ok("install --source hello");
    let prefix = context.location("hello");
    for file in ["greeting", "share/hello/src/greeting"] {
        assert_eq!(context.read(prefix.join(file)), "hello World\n");
    }
    assert_eq!(cached_files(&context), 1);
    context.ok("clean --downloads");
    assert_eq!(cached_files(&context), 0);
}

#[test]
fn a_wrong_checksum_shows_both_sums_and_nothing_is_cached_or_built() {
    let context = TestContext::new();
    let expected = "0123456789abcdef".repeat(4);
    let directives = format!("version('1.0', sha256='{expected}')");
    let actual = context.package_from_archive("hello", "hello\n", &directives);
    for command in [
        "install hello",
        "install --no-checksum hello",
        "fetch hello",
    ] {
        assert_has(&context.fails(command), &[&expected, &actual]);
    }
    assert_eq!(cached_files(&context), 0);
    assert!(context.noted("start").is_empty() && context.staged().is_empty());
}

#[test]
fn a_source_without_a_checksum_needs_consent() {
    let context = TestContext::new();
    context.package_from_archive("hello", "hello\n", "version('1.0')\ndepends_on('base')");
    context.package("base", &[], "");
    for command in ["install hello", "install -y hello", "stage hello"] {
        assert_has(&context.fails(command), &["hello@1.0", "--no-checksum"]);
    }
    assert!(context.noted("start").is_empty());
    context.ok("install --no-checksum hello");
    assert_eq!(context.installed(), ["base", "hello"]);
}

#[test]
fn a_mirrors_password_is_neither_shown_nor_recorded() {
    let context = TestContext::new();
    context.package_from_archive("hello", "hello\n", VERIFIED);
    let server = Server::start(|_, _| response("404 Not Found", b""));
    let url = server.url.replace("://", "://me:hunter2@");
    let mirror = format!("-c mirrors:site:{url}/mirror");
    context.shell("mv upstream later");
    let failed = context.run(&format!("-d {mirror} install hello"));
    context.shell("mv later upstream");
    let built = context.run(&format!("-d {mirror} install -v --keep-stage hello"));
    assert_eq!((failed.status, built.status), (Some(1), Some(0)));
    assert_has(&failed.stderr, &["/mirror/"]);
    assert!(
        !format!("{failed}{built}").contains("hunter2"),
        "{failed}{built}"
    );
    assert_eq!(
        context.shell("grep -rl hunter2 store stage home || true"),
        ""
    );
}

#[test]
fn a_download_is_shared_and_one_that_hangs_can_be_interrupted() {
    let context = TestContext::new();
    context.package_from_archive("hello", "hello\n", VERIFIED);
    let (Server { url, .. }, requests) = Server::waiting();
    let mirror = format!("mirrors:\n  site: {{url: '{url}', binary: false}}\n");
    context.configure("mirrors", &mirror);
    let install = "-c config:connect_timeout:0 install hello";
    let interrupted = context.start(install);
    let _unanswered = requests.recv_timeout(PATIENCE).unwrap();
    interrupted.signal(Signal::SIGINT);
    assert_eq!(interrupted.finish().status, Some(130));

    let first = context.start(install);
    let request = requests.recv_timeout(PATIENCE).unwrap();
    let second = context.start(install);
    second.wait_for_message("waiting for the download of another process");
    let archive = fs_err::read(context.path("upstream/hello-1.0.tgz")).unwrap();
    request.send(response("200 OK", &archive)).unwrap();
    first.succeed();
    second.succeed();
    assert!(requests.try_recv().is_err());
    assert!(context.staged().is_empty());
}
