//! Caches and images in a stand-in for a registry.

use std::sync::Arc;

use serde_json::{Value, json};
use spkg_fetch::{Algorithm, ImageName};
use spkg_test::assert_has;
use spkg_test::server::{Server, cut_off, response};

use super::stand_ins::{LOGIN, StandIn};
use super::{PASSWORD, add_registry, assert_installs_elsewhere, built};
use crate::caches::move_store;
use crate::harness::TestContext;

fn site() -> (TestContext, StandIn) {
    let (context, registry) = (built(), StandIn::registry());
    add_registry(
        &context,
        "site",
        &format!("{}/Team/cache", registry.server.url),
    );
    (context, registry)
}

fn document(registry: &StandIn, start: &str) -> Value {
    let (files, start) = (
        registry.files.lock().unwrap(),
        format!("v2/team/cache/{start}"),
    );
    let (_, content) = files
        .iter()
        .find(|(path, _)| path.starts_with(&start))
        .unwrap();
    serde_json::from_slice(content).unwrap()
}

#[test]
fn a_push_outlasts_expired_tokens_busy_servers_and_paged_listings() {
    let (context, registry) = site();
    registry.be_busy();
    let pushed = context.run("buildcache push --update-index site hello");
    assert_has(&pushed.stderr, &["The index lists 3 specs"]);
    assert!(registry.count("GET /token") > 5 && registry.count("tags/list?last=") > 0);
    assert_has(
        &context.run("buildcache push site hello").stderr,
        &["has 3 specs already"],
    );
    registry.be_busy();
    assert_installs_elsewhere(&context);
}

#[test]
fn a_refused_login_is_named_and_the_password_is_not() {
    let (context, registry) = site();
    let context = context.with_variable("SECRET", "made-up-and-wrong");
    let error = context.fails("buildcache push --update-index site hello");
    assert_has(&error, &["the registry refused the login", "`access_pair`"]);
    assert!(!error.contains("made-up"), "{error}");
    move_store(&context);
    assert_has(
        &context.fails("install --cache-only hello"),
        &["refused the login"],
    );
    assert!(registry.files.lock().unwrap().is_empty());
}

#[test]
fn a_login_that_docker_saved_serves_only_its_own_registry() {
    let (context, registry) = (built(), StandIn::registry());
    let host = registry.server.url.replace("http://", "");
    let push = format!("buildcache push oci+http://{host}/cache helper");
    let save = |host: &str| {
        let saved = json!({"auths": {host: {"auth": LOGIN}}});
        context.write("home/.docker/config.json", &saved.to_string());
    };
    save("127.0.0.1");
    assert_has(&context.fails(&push), &["wants a login"]);
    save(&host);
    context.ok(&push);
}

#[test]
fn another_host_gets_no_credentials_however_often_it_redirects() {
    let (context, registry) = site();
    context.ok("buildcache push --update-index site hello");
    let files = Arc::clone(&registry.files);
    let other = Server::answering(move |request| match request.path().strip_prefix("again/") {
        Some(path) => response("200 OK", &files.lock().unwrap()[path]),
        None => response(
            &format!("307 Moved\r\nLocation: /again{}", request.target()),
            b"",
        ),
    });
    let url = other.url.clone();
    registry.intercept(move |request| {
        let moved = response(
            &format!("307 Moved\r\nLocation: {url}{}", request.target()),
            b"",
        );
        (request.path().contains("/blobs/") && request.header("authorization").is_some())
            .then_some(moved)
    });
    assert_installs_elsewhere(&context);
    assert!(other.received().len() >= 10);
    assert!(
        other
            .received()
            .iter()
            .all(|it| it.header("authorization").is_none())
    );
}

#[test]
fn a_challenge_or_an_upload_on_another_host_gets_no_credentials() {
    let (context, registry) = site();
    let other = Server::answering(|request| {
        let realm = format!("http://{}/token", request.header("host").unwrap());
        response(
            &format!("401 No\r\nWWW-Authenticate: Bearer realm=\"{realm}\""),
            b"",
        )
    });
    let url = other.url.clone();
    registry.intercept(move |request| match request.method() {
        "POST" => Some(response(
            &format!("202 Go on\r\nLocation: {url}/upload"),
            b"",
        )),
        "GET" if request.path() != "token" => {
            Some(response(&format!("307 Moved\r\nLocation: {url}/x"), b""))
        }
        _ => None,
    });
    context.fails("buildcache push site helper");
    let seen = other.requests().join("\n").to_lowercase();
    assert_has(&seen, &["get /x", "put /upload"]);
    assert!(
        !seen.contains("authorization") && !seen.contains("/token"),
        "{seen}"
    );
}

#[test]
fn an_altered_or_cut_off_layer_installs_nothing() {
    let (context, registry) = site();
    context.ok("buildcache push --update-index site helper");
    move_store(&context);
    let layer = &document(&registry, "manifests/helper")["layers"][0];
    let (digest, size) = (
        layer["digest"].as_str().unwrap(),
        layer["size"].as_u64().unwrap(),
    );
    let junk = vec![0; size as usize];
    for (answer, reason) in [
        (response("200 OK", &junk), "wrong checksum"),
        (cut_off("200 OK", &junk, 9), "cut off"),
    ] {
        let digest = digest.to_owned();
        registry
            .intercept(move |request| request.path().ends_with(&digest).then(|| answer.clone()));
        assert_has(&context.fails("install --cache-only helper"), &[reason]);
        assert_eq!(context.run("find --format {name}").stdout, "");
    }
}

#[test]
fn a_registry_that_is_said_to_be_signed_is_verified() {
    let (context, _registry) = site();
    context.ok("buildcache push site helper");
    context.ok("mirror set --signed site");
    context.ok("buildcache push --update-index site hello");
    assert_installs_elsewhere(&context);
    assert_has(&context.fails("buildcache install helper"), &["not signed"]);
}

/// Adds the image `base:1`, in Docker's format and below an index, and returns its layer's digest.
fn add_base_image(registry: &StandIn, architecture: &str) -> String {
    let mut files = registry.files.lock().unwrap();
    let mut add = |folder: &str, kind: &str, content: String| {
        let digest = format!(
            "sha256:{}",
            Algorithm::Sha256.sum(content.as_bytes()).unwrap()
        );
        files.insert(format!("v2/base/{folder}/{digest}"), content.clone().into());
        json!({"mediaType": format!("application/vnd.docker.{kind}"), "digest": digest, "size": content.len()})
    };
    let layer = add("blobs", "image.rootfs.diff.tar.gzip", "layer".into());
    let config = json!({
        "architecture": architecture, "os": "linux", "history": [{}],
        "rootfs": {"type": "layers", "diff_ids": ["sha256:0"]},
        "config": {"Env": ["PATH=/base", "A=b=c"]},
    });
    let config = add("blobs", "container.image.v1+json", config.to_string());
    let manifest = json!({"schemaVersion": 2, "config": config, "layers": [layer]});
    let mut entry = add(
        "manifests",
        "distribution.manifest.v2+json",
        manifest.to_string(),
    );
    entry["platform"] = json!({"architecture": architecture, "os": "linux"});
    let index = json!({"manifests": [{"platform": {"architecture": "other"}}, entry]});
    files.insert("v2/base/manifests/1".into(), index.to_string().into());
    layer["digest"].as_str().unwrap().to_owned()
}

#[test]
fn an_image_has_its_base_a_shared_layer_for_each_package_and_their_variables() {
    let (context, registry) = site();
    let base = registry.server.url.replace("http://", "") + "/base:1";
    let push = format!("buildcache push --update-index --base-image {base} --tag all site hello");
    add_base_image(&registry, "s390x");
    assert_has(&context.fails(&push), &["no image for linux/"]);
    let base_layer = add_base_image(
        &registry,
        if cfg!(target_arch = "aarch64") {
            "arm64"
        } else {
            "amd64"
        },
    );
    assert_has(
        &context.fails("buildcache push --only package --tag all site hello"),
        &["needs greet@1.0"],
    );
    context.ok("buildcache push site greet");
    context.ok(&push);

    let image = document(&registry, "manifests/all");
    let own_layer = |name| {
        document(&registry, &format!("manifests/{name}"))["layers"]
            .as_array()
            .unwrap()
            .last()
            .cloned()
    };
    let layers = image["layers"].as_array().unwrap();
    assert_eq!(layers[0]["digest"], base_layer);
    assert_eq!(
        layers[1..],
        ["greet", "hello"].map(|name| own_layer(name).unwrap())
    );
    assert!(!image.to_string().contains("docker"), "{image}");
    assert!(
        registry
            .files
            .lock()
            .unwrap()
            .contains_key(&format!("v2/team/cache/blobs/{base_layer}"))
    );
    let config = document(
        &registry,
        &format!("blobs/{}", image["config"]["digest"].as_str().unwrap()),
    );
    for list in [&config["history"], &config["rootfs"]["diff_ids"]] {
        assert_eq!(list.as_array().unwrap().len(), 3);
    }
    let variables = context.filter(config["config"]["Env"].to_string());
    assert_has(
        &variables,
        &["\"A=b=c\"", "\"PATH=[ROOT]/store/", "/bin:/base\""],
    );
    assert!(!variables.contains(PASSWORD), "{variables}");

    assert_installs_elsewhere(&context);
}

#[test]
fn layers_from_another_store_make_no_image() {
    let (context, _registry) = site();
    context.ok("buildcache push --update-index site hello");
    assert_installs_elsewhere(&context);
    assert_has(
        &context.fails("buildcache push -t all site hello"),
        &["another store", "--force"],
    );
    context.ok("buildcache push -f -t all site hello");
}

#[test]
fn autopush_sync_and_prune_work_in_a_registry() {
    let (context, registry) = site();
    context.ok("mirror set --autopush site");
    context.ok("uninstall -ay");
    context.write("env/spack.yaml", "spack: {specs: [hello]}");
    context.ok("-e env install");
    add_registry(&context, "copy", &format!("{}/copy", registry.server.url));
    context.ok("-e env buildcache sync site copy");
    context.ok("-e env buildcache check -m copy");
    context.shell("spkg find --format {hash} greet hello > keep");
    assert_has(
        &context.ok("buildcache prune -k keep copy"),
        &["manifests/helper-1.0"],
    );
    context.ok("mirror remove site");
    context.ok("buildcache update-index copy");
    assert_has(&context.run("buildcache check helper").stdout, &["helper"]);
    assert_installs_elsewhere(&context);
}

#[test]
fn prune_keeps_an_image_that_has_another_tag() {
    let (context, registry) = site();
    context.ok("buildcache push site hello");
    let mut files = registry.files.lock().unwrap();
    let image = files
        .iter()
        .find(|(path, _)| path.contains("manifests/helper"))
        .unwrap()
        .1
        .clone();
    files.insert("v2/team/cache/manifests/latest".into(), image);
    drop(files);
    context.shell("spkg find --format {hash} hello > keep");
    let removed = context.ok("buildcache prune -k keep site");
    assert!(
        removed.contains("greet") && !removed.contains("helper"),
        "{removed}"
    );
}

#[test]
fn names_of_images_are_read_as_docker_reads_them() {
    for (text, meant) in [
        (
            "ubuntu",
            Some("oci://index.docker.io/library/ubuntu latest"),
        ),
        (
            "docker.io/ubuntu:24.04",
            Some("oci://index.docker.io/library/ubuntu 24.04"),
        ),
        (
            "me/tool:V1@sha256:ab",
            Some("oci://index.docker.io/me/tool sha256:ab"),
        ),
        (
            "oci://me:secret@ghcr.io/Me/x/",
            Some("oci://ghcr.io/me/x latest"),
        ),
        (
            "oci+http://localhost:5000/x",
            Some("oci+http://localhost:5000/x latest"),
        ),
        ("oci://ghcr.io", None),
        ("ghcr.io/../x", None),
        ("a b", None),
    ] {
        let read =
            ImageName::parse(text).map(|it| format!("{} {}", it.repository_url(), it.reference));
        assert_eq!(read.as_deref(), meant, "{text}");
    }
}

#[test]
fn a_credential_helper_is_asked_for_the_login() {
    let (context, registry) = (built(), StandIn::registry());
    let context = context.with_variable("PATH", "[ROOT]/bin:/usr/bin:/bin");
    let host = registry.server.url.replace("http://", "");
    let answer = format!(r#"{{"Username": "me", "Secret": "{}"}}"#, super::PASSWORD);
    let helper = format!("[ $1 = get ] && [ $(cat) = {host} ] && echo '{answer}'");
    context.write_program("bin/docker-credential-made-up", &helper);
    let push = |settings: serde_json::Value| {
        context.write("home/.docker/config.json", &settings.to_string());
        context.run(&format!("buildcache push -f oci+http://{host}/x helper"))
    };
    for settings in [
        serde_json::json!({"credHelpers": {&host: "made-up"}, "credsStore": "absent"}),
        serde_json::json!({"auths": {&host: {}}, "credsStore": "made-up"}),
    ] {
        assert_has(&push(settings).stderr, &["Pushed helper"]);
    }
    let refused = push(serde_json::json!({"credHelpers": {"other.invalid": "made-up"}}));
    assert_has(&refused.stderr, &["wants a login"]);
}
