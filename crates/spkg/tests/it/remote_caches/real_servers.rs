//! The CNCF registry and SeaweedFS, each on the loopback of a network that only its test has.

use std::net::TcpStream;
use std::process::Command;

use serde_json::{Value, json};
use spkg_test::{Running, Site, assert_has, wait_until};

use super::{KEY_ID, PASSWORD, add_bucket, add_registry, assert_installs_elsewhere, built};
use crate::harness::TestContext;

const INSIDE: &str = "SPKG_TEST_HAS_OWN_NETWORK";
/// Where `.ci/run` puts SeaweedFS.
const WEED: &str = "/opt/seaweedfs/bin/weed";
/// The user `me` with [`PASSWORD`].
const USERS: &str = "me:$2b$04$5nKMXAZkoGKS1n0Z3g7tsuSIirsRwV7...5KTHuIBINTjVjbAkWWe\n";

/// Runs the calling test again in a new network, where it does `work`.
pub(crate) fn in_own_network(work: impl FnOnce()) {
    if std::env::var_os(INSIDE).is_some() {
        return work();
    }
    let output = Command::new("unshare")
        .args(["-n", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"])
        .arg(std::env::current_exe().unwrap())
        .args([
            "--ignored",
            "--exact",
            std::thread::current().name().unwrap(),
        ])
        .env(INSIDE, "1")
        .output()
        .unwrap();
    let text = [output.stdout, output.stderr].concat();
    assert_has(&String::from_utf8_lossy(&text), &["ok. 1 passed"]);
}

fn serve<'a>(site: &'a Site, line: &str, port: u16) -> Running<'a> {
    let running = site.start_command(site.program("sh").args(["-c", &format!("exec {line}")]));
    wait_until(line, || TcpStream::connect(("127.0.0.1", port)).is_ok());
    running
}

fn start_registry<'a>(site: &'a Site, more: &str) -> Running<'a> {
    let storage = "{filesystem: {rootdirectory: '[ROOT]/registry'}, delete: {enabled: true}}";
    let settings =
        format!("version: 0.1\nstorage: {storage}\nhttp: {{addr: '127.0.0.1:5000'}}\n{more}");
    site.write("registry.yaml", &settings);
    serve(site, "docker-registry serve registry.yaml", 5000)
}

/// Pushes in two commands at once, prunes, and installs what is left.
fn use_as_cache(context: &TestContext) {
    let first = context.start("buildcache push --update-index site helper");
    let second =
        context.start("buildcache push --update-index --without-build-dependencies site hello");
    first.succeed();
    second.succeed();
    assert_eq!(
        context.ok("buildcache check-index site --verify all"),
        "Index exists\nUnindexed specs: 0\nMissing specs: 0\nMissing blobs: 0\n"
    );
    context.shell("spkg find --format {hash} greet hello > keep");
    assert_has(
        &context.ok("buildcache prune -k keep site"),
        &["helper-1.0"],
    );
    context.fails("buildcache check helper");
    assert_installs_elsewhere(context);
}

#[test]
#[ignore = "needs root and docker-registry"]
fn a_registry_with_passwords_serves_as_a_cache() {
    in_own_network(|| {
        let (context, server) = (built(), TestContext::new());
        server.write("users", USERS);
        let _registry = start_registry(
            &server,
            "auth: {htpasswd: {realm: test, path: '[ROOT]/users'}}",
        );
        let anonymous = context.fails("buildcache push oci+http://127.0.0.1:5000/cache hello");
        assert_has(&anonymous, &["wants a login"]);
        add_registry(&context, "site", "http://127.0.0.1:5000/cache");
        use_as_cache(&context);
        let context = context.with_variable("SECRET", "wrong");
        assert_has(
            &context.fails("buildcache push site hello"),
            &["refused the login"],
        );
    });
}

#[test]
#[ignore = "needs root, docker-registry, skopeo and umoci"]
fn a_program_runs_in_an_image_of_an_environment() {
    in_own_network(|| {
        let context = built();
        let _registry = start_registry(&context, "");
        // The base image has this machine's shell and C library, in Docker's format.
        context.shell(
            "mkdir base; cp -L --parents /bin/sh $(ldd /bin/sh | grep -o '/[^ ]*') base
             umoci init --layout made; umoci new --image made:1; umoci insert --image made:1 base /
             skopeo --insecure-policy copy --format v2s2 --dest-tls-verify=false \
                 oci:made:1 docker://127.0.0.1:5000/base:1",
        );
        context.write("env/spack.yaml", "spack: {specs: [hello]}");
        context.ok("-e env install");
        context.ok("-e env buildcache push --base-image 127.0.0.1:5000/base:1 --tag all oci+http://127.0.0.1:5000/cache");
        context.shell(
            "skopeo --insecure-policy copy --src-tls-verify=false docker://127.0.0.1:5000/cache:all oci:got:all
             umoci unpack --image got:all bundle; rm -r store",
        );
        let bundle: Value =
            serde_json::from_slice(&fs_err::read(context.path("bundle/config.json")).unwrap())
                .unwrap();
        let variables = bundle["process"]["env"].as_array().unwrap().iter();
        let mut run = context.program("/usr/sbin/chroot");
        run.env_clear()
            .envs(variables.filter_map(|it| it.as_str()?.split_once('=')));
        let home = context
            .outcome(run.args(["bundle/rootfs", "/bin/sh", "-c", "hello"]))
            .to_string();
        assert_has(&home, &["[ROOT]/store/", "/greet-1.0-"]);
    });
}

#[test]
#[ignore = "needs root and SeaweedFS"]
fn a_bucket_serves_as_a_cache_and_takes_a_large_archive_in_parts() {
    in_own_network(|| {
        let (context, server) = (built(), TestContext::new());
        let key = json!({"accessKey": KEY_ID, "secretKey": PASSWORD});
        let user = json!({"name": "me", "credentials": [key], "actions": ["Admin", "Read", "List", "Write"]});
        server.write("users.json", &json!({"identities": [user]}).to_string());
        let options = "-dir=. -ip=127.0.0.1 -master.volumeSizeLimitMB=200 -volume.max=30 -volume.minFreeSpace=0 \
                       -s3 -s3.config=users.json";
        // SeaweedFS makes sockets with fixed names in /tmp, through which two servers would mix.
        let script = format!(r#"mount --bind . /tmp && cd /tmp && TMPDIR=/tmp exec {WEED} "$@""#);
        let weed = format!("unshare -m sh -c '{script}' weed");
        let _weed = serve(&server, &format!("{weed} server {options}"), 8333);
        server.shell(&format!(
            "echo s3.bucket.create -name bucket | {weed} shell -master=127.0.0.1:9333"
        ));

        context.shell("head -c 40000000 /dev/urandom > $(spkg location -i greet)/large");
        let checksum = "cksum < $(spkg location -i greet)/large";
        let before = context.shell(checksum);
        add_bucket(
            &context,
            "site",
            "http://127.0.0.1:8333",
            "'s3://bucket/a+b c'",
        );
        use_as_cache(&context);
        assert_eq!(context.shell(checksum), before);
        super::appending::assert_appends_at_once_all_count(&context);
        let context = context.with_variable("SECRET", "wrong");
        assert_has(
            &context.fails("buildcache push site hello"),
            &["SignatureDoesNotMatch"],
        );
    });
}

#[test]
#[ignore = "needs root and docker-registry"]
fn the_commands_of_the_guides_workflow_fill_a_registry_and_then_use_it() {
    in_own_network(|| {
        let context = crate::caches::site()
            .with_variable("GITHUB_ACTOR", "me")
            .with_variable("TOKEN", PASSWORD)
            .with_variable("CACHE", "oci+http://127.0.0.1:5000/team/cache");
        context
            .write("users", USERS)
            .write("spack.yaml", "spack: {specs: [hello]}");
        let _registry = start_registry(&context, "auth: {htpasswd: {realm: test, path: users}}");
        let guide = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../docs/guides/pipelines.md"
        );
        let guide = fs_err::read_to_string(guide).unwrap();
        let steps = guide
            .lines()
            .filter_map(|it| it.strip_prefix("    - run: spkg "));
        let script = String::from_iter(steps.map(|it| format!("spkg {it} 2>&1\n")));
        assert_has(&context.shell(&script), &["The index lists 3 specs"]);
        context.shell("spkg mirror remove cache; rm -r store .spack-env spack.lock");
        assert_has(&context.shell(&script), &["The cache has 2 specs already"]);
    });
}
