//! Caches and sources in a stand-in for a bucket.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use spkg_fetch::Algorithm;
use spkg_test::assert_has;
use spkg_test::server::{Server, response};

use super::stand_ins::{StandIn, parameter, s3_error};
use super::{KEY_ID, PASSWORD, add_bucket, assert_installs_elsewhere, built};
use crate::caches::move_store;
use crate::harness::TestContext;

fn site() -> (TestContext, StandIn) {
    let (context, bucket) = (built(), StandIn::bucket());
    add_bucket(&context, "site", &bucket.server.url, "s3://bucket/cache");
    (context, bucket)
}

#[test]
fn a_push_outlasts_busy_servers_and_paged_listings() {
    let (context, bucket) = site();
    bucket.be_busy();
    let pushed = context.run("buildcache push --update-index site hello");
    assert_has(&pushed.stderr, &["The index lists 3 specs"]);
    assert!(bucket.count("continuation-token") > 0);
    assert!(
        bucket
            .files
            .lock()
            .unwrap()
            .contains_key("cache/v3/layout.json")
    );
    assert_has(&context.ok("buildcache keys"), &["Builder"]);
    assert_installs_elsewhere(&context);
    assert_eq!(bucket.count(PASSWORD), 0);
}

#[test]
fn a_refused_key_or_an_expired_token_is_not_taken_for_an_empty_cache() {
    let (context, bucket) = site();
    context.ok("mirror set --s3-access-key-id OTHER site");
    assert_has(
        &context.fails("buildcache push site hello"),
        &["InvalidAccessKeyId"],
    );
    let context = context.with_variable("SESSION", "made-up-token");
    context.ok("mirror set --s3-access-token-variable SESSION site");
    bucket.intercept(|request| {
        parameter(request, "X-Amz-Security-Token").map(|_| s3_error("400 No", "ExpiredToken"))
    });
    move_store(&context);
    let error = context.fails("install --cache-only hello");
    assert_has(&error, &["refused the access key (ExpiredToken)"]);
    assert!(
        !error.contains("made-up") && !error.contains("X-Amz"),
        "{error}"
    );
}

#[test]
fn keys_come_from_the_mirror_a_profile_or_the_variables_in_that_order() {
    let bucket = StandIn::bucket();
    let context = TestContext::new().with_variable("SECRET", PASSWORD);
    let context = context.with_variable("AWS_ENDPOINT_URL", &bucket.server.url);
    context.ok("mirror add site s3://bucket");
    let used = |context: &TestContext| {
        context.run("buildcache check-index site");
        let credential = parameter(bucket.server.received().last().unwrap(), "X-Amz-Credential");
        let parts = |it: String| {
            it.split('/')
                .step_by(2)
                .take(2)
                .collect::<Vec<_>>()
                .join(" ")
        };
        credential.map(parts).unwrap_or_default()
    };
    assert_eq!(used(&context), "");
    let saved = "\u{feff}[default]\r\naws_access_key_id = USUAL\r\naws_secret_access_key=x\r\n\
                 [work]\r\n# aws_access_key_id = OLD\r\n\taws_access_key_id\t= WORK\r\n\taws_secret_access_key = y";
    context.write("home/.aws/credentials", saved);
    context.write(
        "home/.aws/config",
        "[profile work]\nregion = eu-west-1\ns3 =\n  region = nested\n",
    );
    assert_eq!(used(&context), "USUAL us-east-1");
    let context = context.with_variable("AWS_ACCESS_KEY_ID", "VARIABLE");
    let context = context.with_variable("AWS_SECRET_ACCESS_KEY", "z");
    assert_eq!(used(&context), "VARIABLE us-east-1");
    context.ok("mirror set --s3-profile work site");
    assert_eq!(used(&context), "WORK eu-west-1");
    context.ok(
        "mirror set --push --s3-access-key-id PUSH --s3-access-key-secret-variable SECRET site",
    );
    assert_eq!(used(&context), "WORK eu-west-1");
    context.ok(
        "mirror set --fetch --s3-access-key-id OWN --s3-access-key-secret-variable SECRET site",
    );
    assert_eq!(used(&context), "OWN eu-west-1");
    bucket.intercept(|_| {
        Some(response(
            "301 Moved\r\nx-amz-bucket-region: eu-north-1",
            b"",
        ))
    });
    assert_eq!(used(&context), "OWN eu-north-1");
    context.ok("mirror set --s3-profile none site");
    assert_has(
        &context.fails("buildcache check-index site"),
        &["no profile `none`"],
    );
    assert_eq!(
        context
            .run("mirror add --oci-username me half oci://a.invalid/b")
            .status,
        Some(2)
    );
}

#[test]
fn sources_come_from_a_bucket_which_may_redirect_to_another_host() {
    let (context, bucket) = (
        TestContext::new().with_variable("SECRET", PASSWORD),
        StandIn::bucket(),
    );
    let sum = Algorithm::Sha256.sum(&b"text"[..]).unwrap();
    let version = format!("version('1.0', sha256='{sum}', expand=False)");
    context.recipe(
        "note",
        &format!("url = 'file:///nowhere/note-1.0.txt'\n{version}"),
    );
    add_bucket(&context, "site", &bucket.server.url, "s3://bucket/sources");
    let other = Server::answering(|_| response("200 OK", b"text"));
    let moved = response(&format!("307 Moved\r\nLocation: {}/file", other.url), b"");
    bucket.intercept(move |request| {
        request
            .path()
            .contains("sources/_source-cache/")
            .then(|| moved.clone())
    });
    assert_eq!(
        context
            .run("mirror create -d https://mirror.invalid/sources note")
            .status,
        Some(2)
    );
    context.ok("fetch note");
    let seen = other.requests().concat().to_lowercase();
    assert!(
        seen.starts_with("get /file") && !seen.contains(&KEY_ID.to_lowercase()),
        "{seen}"
    );
}

#[test]
fn an_index_gains_what_is_pushed_while_it_is_written_and_loses_nothing_to_an_outage() {
    let (context, bucket) = site();
    context.ok("buildcache push site hello");
    let files = Arc::clone(&bucket.files);
    let path = files
        .lock()
        .unwrap()
        .keys()
        .find(|it| it.contains("/helper-"))
        .cloned()
        .unwrap();
    let (manifest, is_back) = (
        files.lock().unwrap().remove(&path).unwrap(),
        AtomicBool::new(false),
    );
    bucket.intercept(move |request| {
        if request.path().ends_with("index.manifest.json") && !is_back.swap(true, Ordering::SeqCst)
        {
            files.lock().unwrap().insert(path.clone(), manifest.clone());
        }
        None
    });
    assert_has(
        &context.run("buildcache update-index site").stderr,
        &["lists 3 specs"],
    );

    bucket.intercept(|request| {
        request
            .path()
            .contains("/greet-")
            .then(|| response("503 Busy\r\nRetry-After: 0", b""))
    });
    assert_has(&context.fails("buildcache update-index site"), &["503"]);
    assert_has(&context.ok("buildcache list"), &["greet@1.0"]);
}

#[test]
fn a_push_that_is_cut_off_leaves_no_entry_and_old_parts_are_swept() {
    let (context, bucket) = site();
    bucket.intercept(|request| {
        let upload = |id, time| format!("<Upload><Key>cache/blobs/x</Key><UploadId>{id}</UploadId><Initiated>{time}-01-01T00:00:00Z</Initiated></Upload>");
        let uploads = format!("<ListMultipartUploadsResult>{}{}</ListMultipartUploadsResult>", upload("old", 2001), upload("running", 2999));
        match request.method() {
            "PUT" if request.path().contains("blobs/") => Some(Vec::new()),
            _ => parameter(request, "uploads").map(|_| response("200 OK", uploads.as_bytes())),
        }
    });
    context.fails("buildcache push site helper");
    assert!(bucket.files.lock().unwrap().is_empty());
    assert_eq!(
        (
            bucket.count("uploadId=old"),
            bucket.count("uploadId=running")
        ),
        (1, 0)
    );
}

#[test]
fn a_source_mirror_is_made_in_a_bucket() {
    let (context, bucket) = site();
    context.shell("mkdir text-1; echo hello > text-1/file; tar czf text-1.tar.gz text-1");
    let sum = context.shell("sha256sum text-1.tar.gz | cut -c-64 | tr -d '\\n'");
    let body = format!("url = 'file://[ROOT]/text-1.tar.gz'\nversion('1', sha256='{sum}')");
    context.recipe("text", &body);
    for news in ["1 added", "1 already present"] {
        assert_has(
            &context
                .run("mirror create -d s3://bucket/cache text")
                .stderr,
            &[news],
        );
    }
    let key = format!("cache/_source-cache/archive/{}/{sum}.tar.gz", &sum[..2]);
    assert!(bucket.files.lock().unwrap().contains_key(&key));
    context.shell("rm text-1.tar.gz; spkg clean --downloads; spkg stage text");
}

#[test]
fn an_upload_that_is_repeated_counts_once() {
    let bucket = StandIn::bucket();
    bucket.be_busy();
    let mut network = spkg_fetch::Network::default();
    network.accounts.configured.push(spkg_fetch::Account {
        url: "s3://bucket".into(),
        login: Some((KEY_ID.into(), PASSWORD.into())),
        endpoint: Some(bucket.server.url.clone()),
        ..Default::default()
    });
    let storage = spkg_fetch::storage::open(
        "s3://bucket",
        Arc::new(spkg_fetch::Downloader::new(network)),
    );
    storage.write("file", &[0; 50_000]).unwrap();
    assert_eq!(bucket.count("PUT"), 2);
    assert_eq!(storage.sent().unwrap().bytes(), (50_000, 50_000));
}
