//! Mirrors, the cache, checksums, resources and remote patches.

use std::fs;

use spkg_fetch::{Algorithm, Mirrored, Patch, PatchLocation, Resource, Source, Sources, UrlSource};

use crate::server::{Server, cut_off, response};
use crate::support::{Site, file, gzip, package, read, sha256, tarball};

const DIFF: &str = "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-one\n+two\n";

fn archive() -> Vec<u8> {
    tarball(&[("demo/a", "one\n")])
}

fn mirror_path(content: &[u8]) -> String {
    let sum = sha256(content);
    format!("_source-cache/archive/{}/{sum}.tar.gz", &sum[..2])
}

fn url_patch(url: String, archive_sha256: Option<String>) -> Patch {
    let location = PatchLocation::Url {
        url,
        archive_sha256,
        owner: "builtin.demo".into(),
    };
    Patch {
        location,
        sha256: sha256(DIFF.as_bytes()),
        level: 1,
        working_dir: ".".into(),
        reverse: false,
    }
}

#[test]
fn every_kind_of_checksum_is_verified() {
    use Algorithm::{Md5, Sha1, Sha224, Sha256, Sha384, Sha512};
    let starts = [
        (Md5, "90015098"),
        (Sha1, "a9993e36"),
        (Sha224, "23097d22"),
        (Sha256, "ba7816bf"),
        (Sha384, "cb00753f"),
        (Sha512, "ddaf35a1"),
    ];
    for (algorithm, start) in starts {
        let site = Site::new();
        let sum = algorithm.sum(&b"abc"[..]).unwrap();
        assert!(sum.starts_with(start));
        let described = |content| {
            package(Source::Url(UrlSource {
                checksum: Some(sum.clone()),
                expand: false,
                ..site.publish("f", content)
            }))
        };
        assert!(
            site.refusal(&described(b"abd"))
                .contains(&format!("wrong {} checksum", algorithm.name()))
        );
        site.stage(&described(b"abc")).unwrap();
    }
}

#[test]
fn a_wrong_checksum_shows_both_sums_and_keeps_nothing() {
    let mut site = Site::new();
    site.settings.allow_unverified = true;
    let source = file(
        &site.publish("demo.tar.gz", b"<!DOCTYPE html>").url,
        &archive(),
    );
    let error = site
        .fetcher()
        .fetch(&package(Source::Url(source)), &site.path("stage"), &())
        .unwrap_err()
        .to_string();
    assert!(
        error.contains(&sha256(&archive())) && error.contains(&sha256(b"<!DOCTYPE html>")),
        "{error}"
    );
    assert!(error.contains("a web page"));
    assert!(!site.path("cache").exists());
    assert_eq!(fs::read_dir(site.path("stage")).unwrap().count(), 0);
}

#[test]
fn a_source_without_a_checksum_needs_consent_and_is_not_cached() {
    let mut site = Site::new();
    let sources = package(Source::Url(UrlSource {
        checksum: None,
        ..site.publish("demo.tar.gz", &archive())
    }));
    assert!(site.refusal(&sources).contains("--no-checksum"));
    site.settings.allow_unverified = true;
    assert_eq!(read(site.stage(&sources).unwrap().join("a")), "one\n");
    assert!(!site.path("cache").exists());
}

#[test]
fn failing_mirrors_are_passed_over() {
    let failing = Server::start(|_, _| response("500 Oops", b""));
    let cutting = Server::start(|_, _| cut_off("200 OK", &archive(), 5));
    let mut site = Site::new();
    site.write(format!("damaged/{}", mirror_path(&archive())), "rot");
    site.write(
        format!("good mirror/{}", mirror_path(&archive())),
        archive(),
    );
    site.settings.mirrors = vec![
        failing.url.clone(),
        cutting.url,
        site.url("damaged"),
        site.url("good mirror"),
    ];
    let folder = site
        .stage(&package(Source::Url(file(
            &site.url("gone.tar.gz"),
            &archive(),
        ))))
        .unwrap();
    assert_eq!(read(folder.join("a")), "one\n");
    assert!(failing.requests()[0].starts_with(&format!("GET /{} ", mirror_path(&archive()))));
    assert!(matches!(&site.notices.borrow()[..], [notice] if notice.contains("damaged")));
}

#[test]
fn a_mirror_that_has_failed_is_tried_last() {
    let failing = Server::start(|_, _| response("500 Oops", b""));
    let mut site = Site::new();
    site.settings.mirrors = vec![failing.url.clone()];
    site.settings.cache = None;
    let fetcher = site.fetcher();
    let fetch = |source| fetcher.fetch(&package(Source::Url(source)), &site.path("stage"), &site);
    let attempts = site.settings.network.attempts as usize;
    for name in ["one.tar.gz", "two.tar.gz"] {
        assert!(fetch(site.publish(name, &archive())).is_ok());
        assert_eq!(failing.requests().len(), attempts);
    }
    assert!(fetch(file(&site.url("gone.tar.gz"), &archive())).is_err());
    assert!(failing.requests().len() > attempts);
}

#[test]
fn the_cache_serves_the_second_fetch_and_heals() {
    let server = Server::start(|_, _| response("200 OK", &archive()));
    let site = Site::new();
    let sources = package(Source::Url(file(
        &format!("{}/demo.tar.gz", server.url),
        &archive(),
    )));
    assert!(!site.fetcher().is_cached(&sources));
    site.stage(&sources).unwrap();
    assert!(site.fetcher().is_cached(&sources));
    site.stage(&sources).unwrap();
    assert_eq!(server.requests().len(), 1);
    let cached = site.write(format!("cache/{}", mirror_path(&archive())), "rot");
    site.stage(&sources).unwrap();
    assert_eq!(fs::read(cached).unwrap(), archive());
}

#[test]
fn a_refusal_lists_each_place_without_credentials() {
    let server = Server::start(|_, _| response("404 No", b""));
    let secret = server.url.replace("://", "://me:hunter2@");
    let mut site = Site::new();
    site.settings.mirrors = vec![format!("{secret}/mirror")];
    let source = UrlSource {
        alternatives: vec!["gs://bucket/demo.tar.gz".into()],
        cookie: Some("licence=yes".into()),
        ..file(&format!("{secret}/demo.tar.gz?token=hunter2"), b"")
    };
    let sources = Sources {
        manual_download: Some("ask the vendor".into()),
        ..package(Source::Url(source))
    };
    let message = site.refusal(&sources);
    assert_eq!(message.lines().count(), 5, "{message}");
    assert!(
        message.ends_with("hint: ask the vendor") && !message.contains("hunter2"),
        "{message}"
    );
    let with_cookie: Vec<_> = server
        .requests()
        .iter()
        .map(|head| head.contains("licence=yes"))
        .collect();
    assert_eq!(with_cookie, [false, false, true]);
}

#[test]
fn resources_take_their_places() {
    let site = Site::new();
    let extra = Source::Url(site.publish(
        "extra.tar.gz",
        &tarball(&[("extra-2/x", "x"), ("extra-2/sub/y", "y")]),
    ));
    let loose = Source::Url(UrlSource {
        expand: false,
        ..site.publish("data.bin", b"z")
    });
    let resource = |source: &Source, destination: &str, placement: &[(&str, &str)]| Resource {
        name: "extra".into(),
        source: source.clone(),
        destination: destination.into(),
        placement: placement
            .iter()
            .map(|(from, to)| (from.to_string(), to.to_string()))
            .collect(),
    };
    let mut sources = package(Source::Url(site.publish("demo.tar.gz", &archive())));
    sources.resources = vec![
        resource(&extra, "deps", &[]),
        resource(&extra, "", &[("", "renamed")]),
        resource(&extra, ".", &[("sub/y", "deep/why"), ("x", "a")]),
        resource(&extra, "..", &[("", "beside")]),
        resource(&loose, "", &[("", "blobs")]),
    ];
    let folder = site.stage(&sources).unwrap();
    let places = [
        "deps/extra-2/x",
        "renamed/sub/y",
        "deep/why",
        "a",
        "../beside/x",
        "blobs/data.bin",
    ];
    assert_eq!(
        places.map(|name| read(folder.join(name))),
        ["x", "y", "y", "one\n", "x", "z"]
    );
    sources.resources = vec![resource(&extra, "../..", &[])];
    assert!(site.refusal(&sources).contains("outside"));
}

#[test]
fn remote_patches_are_verified_before_and_after_decompression() {
    let site = Site::new();
    let (plain, compressed) = (
        site.publish("fix.patch", DIFF.as_bytes()),
        site.publish("fix.patch.gz", &gzip(DIFF.as_bytes())),
    );
    let mut sources = package(Source::Url(site.publish("demo.tar.gz", &archive())));
    for patch in [
        url_patch(plain.url, None),
        url_patch(compressed.url, compressed.checksum),
    ] {
        sources.patches = vec![patch];
        assert_eq!(read(site.stage(&sources).unwrap().join("a")), "two\n");
        sources.patches[0].sha256 = sha256(b"other");
        assert!(site.refusal(&sources).contains("wrong sha256 checksum"));
    }
}

#[test]
fn a_created_mirror_serves_everything_offline() {
    let mut site = Site::new();
    let mut sources = package(Source::Url(site.publish("demo.tar.gz", &archive())));
    sources.patches = vec![url_patch(
        site.publish("fix.patch", DIFF.as_bytes()).url,
        None,
    )];
    site.settings.cache = None;
    let fill = || {
        site.fetcher()
            .mirror(&sources, &site.path("mirror"), &())
            .unwrap()
    };
    assert_eq!(
        [fill(), fill()],
        [
            Mirrored {
                added: 2,
                present: 0
            },
            Mirrored {
                added: 0,
                present: 2
            }
        ]
    );
    assert_eq!(
        fs::read(site.path("mirror/demo/demo-1.0.tar.gz")).unwrap(),
        archive()
    );
    assert_eq!(
        read(site.path(format!(
            "mirror/demo/fix.patch-{}",
            &sha256(DIFF.as_bytes())[..7]
        ))),
        DIFF
    );
    fs::remove_dir_all(site.path("upstream")).unwrap();
    site.settings.mirrors = vec![site.url("mirror")];
    assert_eq!(read(site.stage(&sources).unwrap().join("a")), "two\n");
}
