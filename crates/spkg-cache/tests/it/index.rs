use std::fs;
use std::time::Duration;

use spkg_cache::{Catalog, Mirror, Patience};
use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Node, Variant, VariantValue};

use crate::server::{Server, response};
use crate::support::{Site, downloader, spec};

fn open(site: &Site, mirror: &Mirror) -> Catalog {
    Catalog::open(
        vec![mirror.clone()],
        &site.path("indexes"),
        Patience::Full,
        downloader(),
        site,
    )
    .unwrap()
}

fn named(catalog: &Catalog, name: &str) -> Vec<ConcreteSpec> {
    catalog.named(name, &|_| true).unwrap()
}

#[test]
fn the_index_gives_back_whole_specs_and_only_cached_ones() {
    let site = Site::new();
    assert!(open(&site, &site.mirror).is_empty());
    let library = spec("library", &[]);
    let mut node = spec("tool", &[]).node().clone();
    node.variants
        .insert(Variant::new("shared", VariantValue::Bool(true)));
    node.patches = vec!["b".repeat(64).into(), "a".repeat(64).into()];
    node.dependencies = vec![Dependency {
        virtuals: vec!["mpi".into()],
        ..Dependency::new(library, DepTypes::RUN)
    }];
    let tool = ConcreteSpec::new(node.clone());
    let elsewhere = ConcreteSpec::new(Node {
        arch: "linux-rhel9-aarch64".parse().unwrap(),
        ..node
    });
    for spec in [&tool, &elsewhere] {
        site.build(spec, &site.store("old"), |_| ());
    }
    fs::write(
        site.path("cache/v3/manifests/spec/tool/junk.spec.manifest.json"),
        "junk",
    )
    .unwrap();
    let indexed = site
        .publisher()
        .update_index(spkg_cache::Listed::All)
        .unwrap();
    assert_eq!((indexed.specs, indexed.skipped.len()), (2, 1));

    let catalog = open(&site, &site.mirror);
    let found = catalog
        .named("tool", &|arch| arch.os == "debian12")
        .unwrap();
    assert_eq!(
        Vec::from_iter(found.iter().map(ConcreteSpec::to_json)),
        [tool.to_json()]
    );
    assert_eq!(
        catalog.with_hash_prefix(elsewhere.short_hash()).unwrap(),
        [elsewhere]
    );
    assert!(
        catalog.contains(&tool).unwrap()
            && named(&catalog, "library").is_empty()
            && named(&catalog, "none").is_empty()
    );
}

#[test]
fn an_index_is_downloaded_only_when_it_has_changed() {
    let site = Site::new();
    let (server, mirror) = site.serve(|_, content| response("200 OK", content));
    let downloads = || {
        server
            .requests()
            .iter()
            .filter(|head| head.contains("/blobs/"))
            .count()
    };
    site.publisher().write_index(&[spec("one", &[])]).unwrap();
    assert_eq!(
        [(); 2].map(|()| named(&open(&site, &mirror), "one").len()),
        [1, 1]
    );
    assert_eq!(downloads(), 1);
    site.publisher().write_index(&[spec("two", &[])]).unwrap();
    assert_eq!(open(&site, &mirror).names(), ["two"]);
    assert_eq!(downloads(), 2);

    let copy = fs::read_dir(site.path("indexes"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let bytes = fs::read(&copy).unwrap();
    fs::write(&copy, &bytes[..bytes.len() - 1]).unwrap();
    assert_eq!(named(&open(&site, &mirror), "two").len(), 1);
}

#[test]
fn the_last_good_index_serves_while_a_mirror_is_broken() {
    let site = Site::new();
    site.publisher().write_index(&[spec("one", &[])]).unwrap();
    open(&site, &site.mirror);
    fs::write(
        site.path("cache/v3/manifests/index/index.manifest.json"),
        "<html>",
    )
    .unwrap();
    assert_eq!(open(&site, &site.mirror).names(), ["one"]);
    assert!(
        matches!(&site.notices.borrow()[..], [notice] if notice.contains("index.manifest.json"))
    );
}

#[test]
fn a_silent_server_is_given_up_and_then_left_alone() {
    let site = Site::new();
    let mirror = Mirror {
        url: Server::silent().url,
        ..site.mirror.clone()
    };
    let pause = Duration::from_hours(1);
    for deadline in [Duration::from_millis(20), pause] {
        let patience = Patience::Limited { deadline, pause };
        let (mirrors, folder) = (vec![mirror.clone()], site.path("indexes"));
        let catalog = Catalog::open(mirrors, &folder, patience, downloader(), &site);
        assert!(catalog.unwrap().is_empty());
        let notices = site.notices.take();
        assert!(matches!(&notices[..], [notice] if notice.contains("did not answer in time")));
    }
}
