//! The hashes of explicit splices. The expected ones are those that Spack 1.2 gives the same graphs.

use spkg_spec::{ConcreteSpec, DepTypes, Order, same_splices};

use crate::node;

/// A package that links `libraries`, and is built with gmake.
fn package(text: &str, libraries: &[&ConcreteSpec]) -> ConcreteSpec {
    let gmake = node("gmake@=1", &[]);
    let links = libraries.iter().map(|it| (*it, "build,link", ""));
    node(text, &Vec::from_iter(links.chain([(&gmake, "build", "")])))
}

fn splice(root: &ConcreteSpec, replacement: &ConcreteSpec, transitive: bool) -> ConcreteSpec {
    root.splice(replacement, transitive, &|_| Vec::new())
        .unwrap()
}

fn spliced_hashes(root: &ConcreteSpec) -> Vec<&str> {
    let nodes = root.traverse(Order::Pre, DepTypes::LINK).into_iter();
    let spliced = nodes.filter(|it| it.build_spec.is_some());
    spliced.map(ConcreteSpec::dag_hash).collect()
}

#[test]
fn splices_have_the_hashes_that_spack_takes_half_way() {
    let (zlib, new_zlib) = (package("zlib@=1", &[]), package("zlib@=2", &[]));
    let (hdf, new_hdf) = (package("hdf@=1", &[&zlib]), package("hdf@=2", &[&new_zlib]));
    let (top, net) = (
        package("top@=1", &[&hdf]),
        package("net@=1", &[&hdf, &zlib]),
    );
    let (finished, other_end) = (
        "5g3gfoastsgywgqjqf6giwpl2btf2erx",
        "5g3gfoastsgywgqjqf6giwpl2g4cingh",
    );
    let cases: [(_, _, _, &[&str]); 8] = [
        (&hdf, &new_zlib, false, &[finished]),
        (&hdf, &new_zlib, true, &[finished]),
        (
            &top,
            &new_zlib,
            false,
            &["ojr7n2xbdozi5bcob7w4c6rom2hyiiyq", finished],
        ),
        (
            &top,
            &new_zlib,
            true,
            &["skkbsffmctph7zlitzgben76rl5354uw", other_end],
        ),
        (
            &net,
            &new_zlib,
            false,
            &["rvjy7mzwgnatbrwcp34ldop5oqbla5u2", finished],
        ),
        (
            &net,
            &new_zlib,
            true,
            &["ipdh5fsod7dui2hpaziunv57qgkeptk2", other_end],
        ),
        (
            &net,
            &new_hdf,
            false,
            &[
                "gzqyllsqiix6p5tfcxytgsm7t5xltech",
                "56cjk7fka2wwg6tr2l7s6oyponcpcmqd",
            ],
        ),
        (&net, &new_hdf, true, &["diqpcrgejvitfaglwbvyypg7jx2ycpw3"]),
    ];
    for (root, replacement, transitive, expected) in cases {
        let spliced = splice(root, replacement, transitive);
        assert_eq!(
            spliced_hashes(&spliced),
            expected,
            "{root} {replacement} {transitive}"
        );
    }
}

/// Spack gives this graph the same hashes for every replacement, because `app` sorts before `hdf`.
#[test]
fn two_replacements_never_give_one_hash() {
    let zlib = package("zlib@=1", &[]);
    let app = package("app@=1", &[&package("hdf@=1", &[&zlib]), &zlib]);
    for transitive in [false, true] {
        let [one, other] =
            ["zlib@=2", "zlib@=3"].map(|it| splice(&app, &package(it, &[]), transitive));
        let (one, other) = (spliced_hashes(&one), spliced_hashes(&other));
        assert!(one.len() == 2 && one.iter().all(|hash| !other.contains(hash)));
    }
}

#[test]
fn roots_come_to_share_a_splice_that_has_two_hashes() {
    let (zlib, new_zlib) = (package("zlib@=1", &[]), package("zlib@=2", &[]));
    let hdf = package("hdf@=1", &[&zlib]);
    let top = splice(&package("top@=1", &[&hdf]), &new_zlib, true);
    let hdf = splice(&hdf, &new_zlib, true);
    assert_ne!(top.find("hdf"), Some(&hdf));
    let same = same_splices([&hdf, &top]);
    assert!(!same.contains_key(&hdf));
    assert_eq!(same[&top].find("hdf"), Some(&hdf));
}
