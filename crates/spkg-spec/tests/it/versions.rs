use spkg_spec::{Version, VersionList};

fn version(text: &str) -> Version {
    text.parse().unwrap()
}

fn list(text: &str) -> VersionList {
    text.parse().unwrap()
}

#[test]
fn words_then_numbers_then_branches() {
    let ascending = "B a ab 0 1.2alpha 1.2beta1 1.2rc 1.2rc1 1.2rc10 1.2 git.x=1.2 1.2a 1.2.0 1.10 \
        1.develop 9999 10000 20240101 123456789012345678901234567890 stable master main develop";
    let versions: Vec<Version> = ascending.split_whitespace().map(version).collect();
    for pair in versions.windows(2) {
        assert!(pair[0] < pair[1], "{pair:?}");
    }
}

#[test]
fn separators_and_zeros_are_kept_but_not_compared() {
    assert_eq!(version("2021-03"), version("2021.3"));
    assert_eq!(version("2021-03").to_string(), "2021-03");
}

#[test]
fn an_upper_end_takes_in_its_sub_versions() {
    for (range, inside, outside) in [
        ("1.2", "1.2.9", "1.20"),
        ("=1.2", "1.2", "1.2.0"),
        (":1.9999", "1.9999.1", "1.10000"),
        ("1.2:", "develop", "1.2rc1"),
        (":1.2rc1", "1.2rc1", "1.2rc2"),
        (":main", "main.1", "develop"),
        ("1.2z", "1.2z.1", "1.2zA"),
        ("1:2", "git.topic=1.5", "git.topic=3"),
        ("git.topic", "git.topic=1.5", "git.other=1.5"),
    ] {
        assert!(
            list(range).contains(&version(inside)),
            "{inside} in {range}"
        );
        assert!(
            !list(range).contains(&version(outside)),
            "{outside} in {range}"
        );
    }
}

#[test]
fn a_range_with_no_version_meets_no_other() {
    assert!(!list("1:0").intersects(&list(":10")));
    assert!(list("1:1").intersects(&list(":10")));
}

#[test]
fn lists_are_sorted_and_merged() {
    assert_eq!(list("3, 1.2:1.4,=1.3,1.5,=5").to_string(), "1.2:1.5,3,=5");
    assert!(list(":2,3:").is_any());
    assert_eq!(
        list("1:3,5:").intersection(&list("2:6")).to_string(),
        "2:3,5:6"
    );
    assert!(list("1").intersection(&list("2")).is_empty());
    assert!("3:1".parse::<VersionList>().is_err());
}

#[test]
fn derived_versions() {
    let full = version("1.23-4b");
    assert_eq!(
        [2, -1, 9].map(|count| full.up_to(count).to_string()),
        ["1.23", "1.23-4", "1.23-4b"]
    );
    assert_eq!(full.with_separator("_").as_str(), "1_23_4b");
    assert_eq!(version("1.2rc3").dotted_numeric(), "1.2.0.3");
    assert!(version("1.2rc3").is_prerelease() && !full.is_prerelease());
    assert!(version("3.main").is_develop() && !version("2024.1").is_develop());
}

#[test]
fn git_versions() {
    let commit = "0123456789abcdef0123456789abcdef01234567";
    assert_eq!(version(commit).git_commit(), Some(commit));
    assert_eq!(version("git.a/b").ref_version(), None);
    assert_eq!(
        version("git.a/b").with_ref_version(&version("2.0")),
        version("git.a/b=2.0")
    );
}
