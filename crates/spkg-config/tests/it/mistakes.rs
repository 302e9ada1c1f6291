//! What is said about files that are wrong, or that say things with no effect.

use spkg_config::Section;

use crate::site::Site;

#[test]
fn a_mistake_gets_its_line_and_a_way_out() {
    let cases = [
        (
            "mirrors:\n  a: /a\n  \u{a0}b: /b\n",
            "3: a no-break space stands where YAML needs a space",
        ),
        (
            "config:\n  dirty:\u{a0}true\n  locks: true\n",
            "hint: replace the no-break spaces",
        ),
        (
            "config:\n  buld_jobs: 2\n",
            "2: unknown key `buld_jobs` in `config`\nhint: did you mean `build_jobs`?",
        ),
        (
            "config:\n  build_jobs: many\n",
            "2: `config:build_jobs` takes a whole number from 1 up, not `many`",
        ),
        (
            "config:\n  dirty: 'true'\n",
            "2: `config:dirty` takes `true` or `false`, not the text `true`\nhint: remove the quotes",
        ),
        (
            "concretizer:\n  unify: when_posible\n",
            "hint: did you mean `when_possible`?",
        ),
        (
            "packages:\n  all:\n    target: zen3\n",
            "3: `packages:all:target` takes a list, not `zen3`\nhint: write [zen3]",
        ),
        (
            "packages:\n  a:\n    external: []\n",
            "3: unknown key `external` in `packages:a`\nhint: did you mean `externals`?",
        ),
        (
            "packages:\n  a:\n    externals:\n    - prefix: /x\n",
            "4: an entry of `packages:a:externals` lacks the key `spec`",
        ),
        (
            "packages:\n  a:\n    require:\n    - +x\n    - b@@1\n",
            "packages.yaml:5: ",
        ),
        (
            "packages:\n  a:\n    require:\n    - b@1:\n",
            "hint: put quotes around text that ends in a colon: 'b@1:'",
        ),
        (
            "packages:\n  a:\n    require: @1\n",
            "hint: put quotes around a spec that starts with `@` or `%`",
        ),
        (
            "packages:\n  a: {buildable: true}\n  a: {buildable: false}\n",
            "3: `a` is given twice, with another value on line 2",
        ),
        ("packages:\n\ta: {}\n", "hint: indent with spaces, not tabs"),
        (
            "packages:\n  a: {}\nb: {}\n",
            "3: unknown key `b`\nhint: everything in this file belongs under the key `packages`",
        ),
        (
            "packages: {}\n---\npackages: {}\n",
            "3: a second YAML document starts here",
        ),
        (
            "modules:\n  default:\n    tcl:\n      hash_lenght: 0\n",
            "4: unknown key `hash_lenght` in `modules:default:tcl`\nhint: did you mean `hash_length`?",
        ),
        (
            "mirrors:\n  m: {signed: false}\n",
            "2: the mirror `m` has no `url`",
        ),
        (
            "include:\n- https://example.invalid/a.yaml\n",
            "2: an included URL needs a checksum",
        ),
        (
            "include:\n- $NOWHERE/a.yaml\n",
            "hint: set the environment variable `NOWHERE`",
        ),
    ];
    for (text, expected) in cases {
        let error = Site::with(text).error();
        assert!(
            error.starts_with("[ROOT]/user/") && error.contains(expected),
            "{text}gave: {error}"
        );
    }
}

#[test]
fn text_that_is_not_utf8_is_named() {
    let site = Site::new(&[]);
    site.write("user/config.yaml", b"config:\n  # caf\xe9\n");
    assert!(
        site.error()
            .starts_with("[ROOT]/user/config.yaml:2: the text is not UTF-8")
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let laughs: String = (1..30)
        .map(|n| format!("  k{n}: &k{n} [*k{0}, *k{0}, *k{0}]\n", n - 1))
        .collect();
    let stairs: String = (1..200)
        .map(|n| format!("  k{n}: &k{n} [*k{}]\n", n - 1))
        .collect();
    let cases = [
        (
            format!("ci:\n  k0: &k0 x\n{laughs}"),
            "aliases expand to more than",
        ),
        (
            format!("ci:\n  k0: &k0 x\n{stairs}"),
            "nested more than 64 deep",
        ),
        (format!("ci: {}", "[".repeat(100_000)), "ci.yaml:1: "),
        (format!("ci:\n{}", "- ".repeat(100_000)), "ci.yaml:2: "),
        (format!("ci: &a [*a]{}", ""), "an alias cannot stand inside"),
        (
            format!("ci: {}", " ".repeat(17 << 20)),
            "larger than 16 MiB",
        ),
    ];
    for (text, expected) in cases {
        assert!(Site::with(&text).error().contains(expected), "{expected}");
    }
}

#[test]
fn what_has_no_effect_gets_a_warning() {
    let site = Site::new(&[
        (
            "user/config.yaml",
            "config:\n  extensions: [x]\n  url_fetch_method: urllib\n  site_notes: x\n",
        ),
        ("user/cdash.yaml", "cdash: {url: x}\n"),
        ("user/package.yaml", "packages: {}\n"),
    ]);
    let config = site.load();
    config.section(Section::Config).unwrap();
    config.warn_of_unused_sections().unwrap();
    assert_eq!(
        site.warnings(),
        "[ROOT]/user/config.yaml:2: `config:extensions` has no effect: spkg cannot run commands written for Spack's internals\n\
         [ROOT]/user/config.yaml:4: unknown key `site_notes` in `config` has no effect\n\
         [ROOT]/user/cdash.yaml:1: `cdash:url` has no effect: spkg does not report to CDash\n\
         [ROOT]/user/package.yaml: this is not read\nhint: name it `packages.yaml`"
    );
}
