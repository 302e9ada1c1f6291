//! Tests of the reader. Those of its messages are with the configuration's.

#![allow(clippy::unwrap_used)]

use serde_json::{Value, json};
use spkg_yaml::{Origin, parse};

fn data(text: &str) -> Value {
    parse(text, &Origin::default())
        .unwrap()
        .deserialize()
        .unwrap()
}

#[test]
fn a_colon_may_end_a_word_in_brackets() {
    assert_eq!(data("[4.1.1:]"), json!(["4.1.1:"]));
    assert_eq!(
        data("[1:, :2, a@3: , 'b:]']"),
        json!(["1:", ":2", {"a@3": null}, "b:]"])
    );
    assert_eq!(
        data("a: {b: c@1:, \"d\":}"),
        json!({"a": {"b": "c@1:", "d": null}})
    );
    assert_eq!(
        data("a: [\n1:,\n]\nb: x:,y # [:]"),
        json!({"a": ["1:"], "b": "x:,y"})
    );
}

#[test]
fn keys_of_data_keep_their_last_character() {
    assert_eq!(
        data("c++: true\nv: 1.10"),
        json!({"c++": true, "v": "1.10"})
    );
}

#[test]
fn aliases_of_a_long_text_count_by_its_length() {
    let document = |copies| {
        let (long, keys) = ("x".repeat(64_000), "{*a : 1}, ".repeat(copies));
        parse(&format!("a: &a {long}\nb: [{keys}]"), &Origin::default())
    };
    assert!(document(10).is_ok());
    let error = document(1000).err().unwrap().to_string();
    assert!(error.contains("aliases expand to more than"), "{error}");
}

#[test]
fn uses_of_a_long_tag_prefix_count_as_aliases() {
    let long = "x".repeat(64_000);
    for value in ["1", "[]", "{}"] {
        let document = |uses| {
            let items = format!("!a!b {value}, ").repeat(uses);
            let text = format!("%TAG !a! tag:{long}\n---\n[{items}]");
            parse(&text, &Origin::default())
        };
        assert!(document(10).is_ok());
        let error = document(1000).err().unwrap().to_string();
        assert!(error.contains("aliases expand to more than"), "{error}");
    }
}

#[test]
fn a_quote_that_never_closes_is_refused() {
    let text = "\"spack:\r\n  specs:\r\r\n a\r\n\n\u{fffd}:\n\n:\n\u{2}\n\n:)[a,b";
    let error = parse(text, &Origin::default()).unwrap_err().to_string();
    assert!(error.contains("quoted scalar"), "{error}");
}
