//! Whatever is wrong with a cache, nothing is installed, and the mirror and the file are named.

use std::fs;

use spkg_cache::{Cache, Key, Mirror, Publisher};
use spkg_spec::ConcreteSpec;

use crate::server::{cut_off, response};
use crate::support::{Site, downloader, shell, spec};

fn site_with_tool() -> (Site, ConcreteSpec) {
    let (site, tool) = (Site::new(), spec("tool", &[]));
    site.build(&tool, &site.store("old"), |prefix| {
        drop(shell(prefix, "head -c 9000 /dev/urandom > data"))
    });
    (site, tool)
}

#[track_caller]
fn assert_refused(site: &Site, mirror: &Mirror, spec: &ConcreteSpec, file: &str, reason: &str) {
    let store = site.store("new");
    let message = site.install_from(&[mirror], spec, &store).unwrap_err();
    assert!(
        message.starts_with("mirror `site`: ")
            && message.contains(file)
            && message.contains(reason),
        "{message}"
    );
    assert!(!store.installs().unwrap().is_installed(spec.dag_hash()));
    assert!(!store.layout().prefix(spec).unwrap().exists());
}

fn archive_sum(site: &Site, spec: &ConcreteSpec) -> String {
    fs::read_to_string(site.manifest(spec))
        .unwrap()
        .split_once("\"checksum\": \"")
        .unwrap()
        .1[..64]
        .to_owned()
}

#[test]
fn a_signed_cache_installs_over_http() {
    let (site, tool) = site_with_tool();
    let (_server, mirror) = site.serve(|_, content| response("200 OK", content));
    let installer = site.installer(&[&mirror], &site.store("new"));
    assert!(installer.has(&tool, &site) && !installer.has(&spec("other", &[]), &site));
    let prefix = site
        .install_from(&[&mirror], &tool, &site.store("new"))
        .unwrap();
    assert_eq!(fs::metadata(prefix.join("data")).unwrap().len(), 9000);
}

#[test]
fn a_changed_archive() {
    let (site, tool) = site_with_tool();
    let sum = archive_sum(&site, &tool);
    let blob = site.path(format!("cache/blobs/sha256/{}/{sum}", &sum[..2]));
    let mut bytes = fs::read(&blob).unwrap();
    bytes[100] ^= 1;
    fs::write(&blob, bytes).unwrap();
    assert_refused(&site, &site.mirror, &tool, &sum, "wrong checksum");
    assert_refused(
        &site,
        &Mirror {
            signed: false,
            ..site.mirror.clone()
        },
        &tool,
        &sum,
        "wrong checksum",
    );
}

#[test]
fn a_changed_manifest() {
    let (site, tool) = site_with_tool();
    let text = fs::read_to_string(site.manifest(&tool)).unwrap();
    fs::write(
        site.manifest(&tool),
        text.replace(&archive_sum(&site, &tool), &"0".repeat(64)),
    )
    .unwrap();
    assert_refused(
        &site,
        &site.mirror,
        &tool,
        "tool-1.0-",
        "changed after it was signed",
    );
    fs::write(site.manifest(&tool), format!("{{}}\n{text}")).unwrap();
    assert_refused(&site, &site.mirror, &tool, "tool-1.0-", "not signed");
}

#[test]
fn the_signed_manifest_of_another_spec() {
    let (site, tool) = site_with_tool();
    let other = spec("tool", &[&spec("library", &[])]);
    fs::copy(site.manifest(&tool), site.manifest(&other)).unwrap();
    assert_refused(
        &site,
        &site.mirror,
        &other,
        other.dag_hash(),
        "it is the manifest of tool@1.0",
    );
    let described_falsely = ConcreteSpec::with_hash(other.node().clone(), tool.dag_hash());
    assert_refused(
        &site,
        &site.mirror,
        &described_falsely,
        tool.dag_hash(),
        "it is the manifest of",
    );
}

#[test]
fn an_untrusted_key_until_the_user_trusts_it() {
    let (site, tool) = site_with_tool();
    site.publisher().publish_signing_key().unwrap();
    let key = site.keyring.trusted().unwrap().remove(0);
    site.keyring.remove(&key, true).unwrap();
    site.keyring
        .add(&Key::generate("Other", None).unwrap())
        .unwrap();
    assert_refused(
        &site,
        &site.mirror,
        &tool,
        "tool-1.0-",
        &format!("{}, which you do not trust", key.fingerprint()),
    );
    let offered = site.mirror.keys(&downloader()).unwrap();
    assert!(matches!(&offered[..], [key] if !key.has_secret()));
    site.keyring.add(&offered[0]).unwrap();
    site.install(&tool, &site.store("new")).unwrap();
}

#[test]
fn a_cut_off_download() {
    let (site, tool) = site_with_tool();
    let (_server, mirror) = site.serve(|_, content| {
        cut_off(
            "200 OK",
            content,
            if content.len() > 9000 { 500 } else { 0 },
        )
    });
    assert_refused(&site, &mirror, &tool, &archive_sum(&site, &tool), "cut off");
}

#[test]
fn signing_is_a_property_of_each_mirror() {
    let (site, tool) = site_with_tool();
    let store = site.store("old");
    let url = spkg_fetch::address::file_url(&site.path("local"));
    let local = Mirror {
        url,
        ..site.mirror.clone()
    };
    Publisher::new(Cache::open(local.clone(), Default::default()), None)
        .unwrap()
        .push(&tool, &store.layout().prefix(&tool).unwrap(), &store)
        .unwrap();
    assert_refused(&site, &local, &tool, "local/v3", "not signed");
    site.install_from(&[&local, &site.mirror], &tool, &site.store("second"))
        .unwrap();
    assert!(matches!(&site.notices.borrow()[..], [notice] if notice.contains("not signed")));
    site.install_from(
        &[&Mirror {
            signed: false,
            ..local
        }],
        &tool,
        &site.store("third"),
    )
    .unwrap();
}

#[test]
fn a_failing_mirror_is_reported_once_and_filters_apply() {
    let (site, tool) = site_with_tool();
    let (server, failing) = site.serve(|_, _| response("400 Bad", b""));
    let installer = site.installer(&[&failing, &site.mirror], &site.store("new"));
    assert!(installer.has(&tool, &site) && !installer.has(&spec("other", &[]), &site));
    assert_eq!(
        (site.notices.borrow().len(), server.requests().len()),
        (1, 1)
    );
    let filtered = Mirror {
        exclude: vec!["tool@1".parse().unwrap()],
        ..site.mirror.clone()
    };
    assert!(
        !site
            .installer(&[&filtered], &site.store("new"))
            .has(&tool, &site)
    );
}
