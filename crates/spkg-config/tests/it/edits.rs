//! Changes to files touch only the lines concerned.

use serde_json::json;
use spkg_config::{Assignment, Document, Error, Node, Origin, Position, Result, Section, Value};

use crate::site::Site;

fn edited<T>(text: &str, change: impl Fn(&mut Document) -> Result<T>) -> String {
    let apply = |text: String| {
        let mut document = Document::new(text, Origin::new("/test.yaml"), &[]).unwrap();
        change(&mut document).unwrap();
        document.text().to_owned()
    };
    let result = apply(text.to_owned());
    if text.contains('\n') {
        let as_windows_saves = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(apply(as_windows_saves(text)), as_windows_saves(&result));
    }
    result
}

#[test]
fn items_are_added_in_the_style_of_their_list() {
    let cases = [
        ("a:\n- x  # é\n\n# end\n", "a:\n- x  # é\n- n\n\n# end\n"),
        (
            "a:\n    -   'x' # c\nb: 1",
            "a:\n    -   'x' # c\n    - n\nb: 1",
        ),
        ("a: [x, y] # c\n", "a: [x, y, n] # c\n"),
        ("a: [\n  x,\n  y\n  ]\n", "a: [\n  x,\n  y,\n  n\n  ]\n"),
        (
            "a: [\n  x,\n]\nb: 'it''s\nlong'\n",
            "a: [\n  x,\n  n,\n]\nb: 'it''s\nlong'\n",
        ),
        ("a: [] # c\nb: 1\n", "a: # c\n- n\nb: 1\n"),
        ("a: # c\nb: 1\n", "a: # c\n- n\nb: 1\n"),
        ("a: x\n", "a:\n- x\n- n\n"),
        ("{\"a\": []}\n", "{\"a\": [n]}\n"),
        ("# only\n", "# only\na:\n- n\n"),
        ("", "a:\n- n\n"),
    ];
    for (before, after) in cases {
        assert_eq!(
            edited(before, |document| document.push(
                &["a"],
                "n",
                Position::Last
            )),
            after
        );
    }
}

#[test]
fn items_are_removed_with_their_lines() {
    let cases = [
        (
            "a:\n# top\n- x # gone\n# stays\n- y\n",
            "a:\n# top\n# stays\n- y\n",
        ),
        (
            "a: # c\n  # inner\n  - x\nb: 1\n",
            "a: [] # c\n  # inner\nb: 1\n",
        ),
        ("a: [x, y, x]\n", "a: [y]\n"),
        ("a: [x]\n", "a: []\n"),
        ("a: [x, x, y, x, x]\n", "a: [y]\n"),
        ("a: [x, x, x]\n", "a: []\n"),
        ("a:\n- x\n- x\n- y # c\n- x\n- x\n", "a:\n- y # c\n"),
        ("a:\n- x\n- x\n- x\nb: 1\n", "a: []\nb: 1\n"),
        ("a: [x,\n  x,\n  x,\n  y, x]\n", "a: [y]\n"),
        (
            "a: [\n  y, # why\n  x,\n  z\n  ]\n",
            "a: [\n  y, # why\n  z\n  ]\n",
        ),
    ];
    for (before, after) in cases {
        assert_eq!(
            edited(before, |document| document
                .remove_items(&["a"], |item| item.as_str() == Some("x"))),
            after
        );
    }
}

#[test]
fn keys_are_set_and_removed_in_place() {
    let text = "# head\nm::\n  # about a\n  a: 1   # one\n  b:\n    c: \"x\"\nz: {k: v}\n";
    let set = |keys: &[&str], value: serde_json::Value| {
        edited(text, |document| document.set(keys, value.clone()))
    };
    assert_eq!(
        set(&["m", "a"], json!("1.10")),
        text.replace("a: 1 ", "a: '1.10' ")
    );
    assert_eq!(
        set(&["m", "b", "d", "e"], json!([true])),
        text.replace("\"x\"\n", "\"x\"\n    d:\n      e:\n      - true\n")
    );
    assert_eq!(
        set(&["z", "n"], json!("a, b")),
        text.replace("k: v", "k: v, n: 'a, b'")
    );
    assert_eq!(
        set(&["m", "b"], json!(2)),
        text.replace("b:\n    c: \"x\"", "b: 2")
    );
    let first = edited(text, |document| {
        document.set_at(&["m", "n"], "x", Position::First)
    });
    assert_eq!(first, text.replace("m::\n", "m::\n  n: x\n"));
    assert_eq!(
        edited(text, |document| document.remove(&["m", "b"])),
        text.replace("  b:\n    c: \"x\"\n", "")
    );
}

#[test]
fn a_change_that_an_alias_would_spread_is_refused() {
    let text = "a: &x {k: 1}\nb: *x\n";
    let mut document = Document::new(text.into(), Origin::new("/test.yaml"), &[]).unwrap();
    assert!(document.set(&["a", "k"], json!(2)).is_err());
    assert_eq!(document.text(), text);
    assert_eq!(
        edited(text, |document| document.set(&["b", "k"], json!(2))),
        "a: &x {k: 1}\nb:\n  k: 2\n"
    );
}

/// Every edit checks its own result, so this only has to ask for many.
#[test]
fn every_place_in_an_untidy_file_can_be_changed() {
    let text = "\
--- # é
top:
    list:
    - - a
      - 'b' # c

    -   k: v
        e:
    - [x, {y: z, w: [1, 2,]}]
    -
      late: \"q\\\"\"
    empty:
    text: |
      two
      lines
    folded: one
      two
'last::': {}";
    fn paths(node: &Node, here: Vec<String>, all: &mut Vec<Vec<String>>) {
        let children: Vec<(String, &Node)> = match &node.value {
            Value::List(items) => items
                .iter()
                .enumerate()
                .map(|(at, item)| (at.to_string(), item))
                .collect(),
            _ => node
                .entries()
                .map(|(key, child)| (key.to_owned(), child))
                .collect(),
        };
        for (key, child) in children {
            paths(child, [here.clone(), vec![key]].concat(), all);
        }
        all.push(here);
    }
    let tree = spkg_config::yaml::parse(text, &Origin::new("/test.yaml")).unwrap();
    let mut all = Vec::new();
    paths(tree.get("top").unwrap(), vec!["top".into()], &mut all);
    for path in all {
        println!("{path:?}");
        let keys: Vec<_> = path.iter().map(String::as_str).collect();
        for value in [
            json!("it's: #1\n"),
            json!({"a": [1, {"b": null}]}),
            json!([[1], 2]),
            json!([]),
        ] {
            edited(text, |document| document.set(&keys, value.clone()));
            edited(text, |document| {
                document.push(&keys, value.clone(), Position::First)
            });
            edited(text, |document| {
                document.push(&keys, value.clone(), Position::Last)
            });
        }
        assert_ne!(edited(text, |document| document.remove(&keys)), text);
    }
}

fn after_add(before: &str, assignment: &str) -> String {
    let site = Site::with(before);
    let assignment = Assignment::parse(assignment).unwrap();
    site.load().add(None, &assignment.to_node()).unwrap();
    fs_err::read_to_string(site.path(format!("user/{}.yaml", assignment.section))).unwrap()
}

#[test]
fn add_merges_as_a_higher_scope_would() {
    let text = "config:\n  build_stage: [/a, /b]\n";
    assert_eq!(
        after_add(text, "config:build_stage:/b"),
        "config:\n  build_stage: [/b, /a]\n"
    );
    assert_eq!(
        after_add(text, "config:build_stage-:/c"),
        "config:\n  build_stage: [/a, /b, /c]\n"
    );
    assert_eq!(
        after_add(text, "config:build_stage::/c"),
        "config:\n  build_stage::\n  - /c\n"
    );
    assert_eq!(
        after_add("packages:\n", "packages:a:version:1.10"),
        "packages:\n  a:\n    version:\n    - '1.10'\n"
    );
}

#[test]
fn an_older_spelling_keeps_its_value_when_a_key_is_added_beside_it() {
    let added = after_add(
        "config:\n  install_tree: /opt\n",
        "config:install_tree:padded_length:128",
    );
    assert_eq!(
        added,
        "config:\n  install_tree:\n    root: /opt\n    padded_length: 128\n"
    );
    assert_eq!(
        after_add("repos: [/r]\n", "repos:n:/n"),
        "repos: {/r: /r, n: /n}\n"
    );
}

#[test]
fn a_change_that_is_invalid_or_fails_writes_nothing() {
    let site = Site::with("config:\n  build_jobs: 2\n");
    let config = site.load();
    assert!(
        config
            .edit(None, Section::Config, |document| document
                .set(&["build_jobs"], "many"))
            .is_err()
    );
    let fails = |document: &mut Document| {
        document.set(&["build_jobs"], json!(3))?;
        Err::<(), _>(Error::ReadOnlyScope(String::new()))
    };
    assert!(config.edit(None, Section::Config, fails).is_err());
    assert_eq!(site.get("config:build_jobs"), "2");
}

#[test]
fn edits_at_the_same_time_all_arrive() {
    let site = Site::new(&[]);
    let config = site.load();
    std::thread::scope(|scope| {
        for name in ["a", "b", "c", "d", "e", "f"] {
            let config = &config;
            scope.spawn(move || {
                config
                    .edit(None, Section::Mirrors, |document| {
                        document.set(&[name], "/m")
                    })
                    .unwrap()
            });
        }
    });
    assert_eq!(site.load().mirrors().unwrap().len(), 7);
}

#[test]
fn a_lone_carriage_return_ends_a_line() {
    let text = "spack:\r  specs: [a]\n".to_owned();
    let mut document = Document::new(text, Origin::default(), &["spack"]).unwrap();
    assert!(document.remove(&["specs"]).unwrap());
    assert!(document.get(&["specs"]).is_none());
}
