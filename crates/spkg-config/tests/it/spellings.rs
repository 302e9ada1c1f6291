//! Files as people write and save them.

use crate::site::Site;

const CLEAN: &str = "packages:\n  a:\n    version: ['1.10', '2']\n    buildable: false\n  b:\n    buildable: false\n";

#[test]
fn spelling_changes_nothing() {
    let expected = |site: &Site| [site.get("packages:a"), site.get("packages:b")];
    let variants = [
        CLEAN.replace('\'', ""),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "  \t\n"),
        CLEAN.replace('\n', " # why\n\n"),
        CLEAN.replace("false", "False"),
        CLEAN.replace("false", "no"),
        CLEAN.replace("  b:\n", "  c:\n  b:\n    version:\n    externals: ~\n"),
        format!("\u{feff}{CLEAN}"),
        format!("---\n{CLEAN}...\n---\n"),
        format!("{CLEAN}    buildable: false"),
        "packages:\n  b: &x {buildable: false}\n  a:\n    version:\n    - 1.10\n    -\n    - 2\n    <<: *x\n".to_owned(),
        "packages:\n  a:\n    version: [\n    1.10,\n    2\n    ]\n    buildable: false\n  b: {\n  buildable: false\n  }\n".to_owned(),
        r#"{"packages": {"a": {"version": [1.10, 2], "buildable": false}, "b": {"buildable": false}}}"#.to_owned(),
    ];
    let clean = expected(&Site::with(CLEAN));
    for text in variants {
        assert_eq!(
            expected(&Site::new(&[("user/packages.yaml", &text)])),
            clean,
            "{text}"
        );
    }
}

#[test]
fn an_unquoted_version_stays_text() {
    let config = Site::with("packages:\n  a:\n    version: [1.10, 0.180, 010, 1e3]\n").load();
    let versions = &config.packages().unwrap().get("a").unwrap().versions;
    let texts: Vec<_> = versions.iter().map(|version| version.to_string()).collect();
    assert_eq!(texts, ["1.10", "0.180", "010", "1e3"]);
}

#[test]
fn a_null_leaves_the_lower_value() {
    let site = Site::new(&[
        ("system/config.yaml", "config:\n  build_jobs: 3\n"),
        (
            "user/config.yaml",
            "config:\n  build_jobs:\n  install_tree:\n",
        ),
    ]);
    assert_eq!(site.load().settings().unwrap().build_jobs, 3);
}

#[test]
fn a_key_that_is_a_spec_may_end_in_a_mark() {
    let site = Site::with(
        "modules:\n  default:\n    tcl:\n      projections:\n        gcc@9:: a\n        'x t=gfx906:xnack-': b\n",
    );
    assert_eq!(
        site.get("modules:default:tcl:projections"),
        "{'gcc@9:': a, 'x t=gfx906:xnack-': b}"
    );
}
