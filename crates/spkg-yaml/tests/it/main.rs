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
