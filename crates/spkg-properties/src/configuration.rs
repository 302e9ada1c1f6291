//! YAML, its editor, and conditions.

use std::path::PathBuf;

use spkg_config::{
    Context, Document, Machine, Node, Origin, Outside, Position, Remark, Remote, Value, holds, yaml,
};

use crate::Subject;

const DOCUMENTS: &[&[u8]] = &[
    b"# Site\nspack:\n  specs:\n  - zlib@1.3  # why\n  - 'a %gcc'\n  view: true\n",
    b"spack:\r\n  specs: [a@1:, \"b\\n\",\r\n  c]\r\n  config:: {x: 1.10, y+: ~}\r\n",
    b"base: &b {k: [1, 2]}\nspack:\n  <<: *b\n  note: |\n    one\n    two\n  specs:\n    - {a: b}",
    b"\xef\xbb\xbf---\n{spack: {specs: [], view: !!str no}}\n",
];

/// Both ways of writing a tree parse back to it.
pub const YAML: Subject = Subject {
    name: "yaml",
    samples: DOCUMENTS,
    check: |input| {
        let parse = |text: &str| yaml::parse(text, &Origin::default());
        let Ok(tree) = parse(&String::from_utf8_lossy(input)) else {
            return false;
        };
        if has_long_key(&tree) {
            return false;
        }
        for text in [yaml::block_text(&tree, 0), yaml::flow_text(&tree)] {
            assert_eq!(parse(&text).expect(&text), tree, "{text}");
        }
        true
    },
};

/// YAML allows a key 1,024 characters outside brackets, and an escape takes six.
fn has_long_key(node: &Node) -> bool {
    match &node.value {
        Value::List(items) => items.iter().any(has_long_key),
        _ => node
            .entries()
            .any(|(key, node)| key.len() > 1000 / 6 || has_long_key(node)),
    }
}

/// An edit is refused and changes nothing, or leaves a text that says what was asked.
pub const YAML_EDIT: Subject = Subject {
    name: "yaml_edit",
    samples: DOCUMENTS,
    check: |input| {
        let text = String::from_utf8_lossy(input);
        let open = |text: &str| Document::new(text.to_owned(), Origin::default(), &["spack"]);
        let Ok(mut document) = open(&text) else {
            return false;
        };
        // The text's own last line serves as a value that needs careful quoting.
        let value = Node::from(text.lines().last().unwrap_or_default());
        let mut edit = |change: &dyn Fn(&mut Document) -> bool,
                        shows: &dyn Fn(&Document) -> bool| {
            let before = document.text().to_owned();
            if change(&mut document) {
                let after = document.text();
                assert!(shows(&open(after).expect(after)), "{after}");
            } else {
                assert_eq!(document.text(), before);
            }
        };
        edit(
            &|it| it.push(&["specs"], value.clone(), Position::Last).is_ok(),
            &|it| it.get(&["specs"]).unwrap().items().last() == Some(&value),
        );
        for keys in [&["view"][..], &["config", "new"]] {
            edit(&|it| it.set(keys, value.clone()).is_ok(), &|it| {
                it.get(keys) == Some(&value)
            });
        }
        edit(&|it| it.remove(&["specs"]).is_ok(), &|it| {
            it.get(&["specs"]).is_none()
        });
        true
    },
};

/// A condition and its negation have opposite values.
pub const CONDITION: Subject = Subject {
    name: "condition",
    samples: &[
        b"platform == 'linux' and not env.get('CRAY', '') or os in ('a', \"b\",)",
        b"arch.satisfies('target=x86_64_v3:') and str(arch.os) not in ['sles15']",
        br"re.match(r'login\d', hostname) is None or env['SITE'].upper().split('R')[1] != 'TH'",
    ],
    check: |input| {
        let context = Context {
            variables: [("SITE".into(), "north".into())].into(),
            current_dir: PathBuf::new(),
            home: PathBuf::new(),
            root: PathBuf::new(),
            cache: PathBuf::new(),
            is_spack: false,
            user_scope: PathBuf::new(),
            outside: Box::new(LoginNode),
        };
        let text = String::from_utf8_lossy(input);
        let Ok(value) = holds(&Node::from(&*text), &context) else {
            return false;
        };
        // The brackets may go past the limit on nesting, and an empty condition is no expression.
        if let Ok(negated) = holds(&Node::from(&*format!("not ({text})")), &context) {
            assert!(negated != value || text.trim().is_empty());
        }
        true
    },
};

struct LoginNode;

impl Outside for LoginNode {
    fn machine(&self) -> Result<Machine, String> {
        let [platform, os, target, target_family, hostname] =
            ["linux", "rhel9", "zen3", "x86_64", "login7"].map(String::from);
        Ok(Machine {
            platform,
            os,
            target,
            target_family,
            hostname,
        })
    }

    fn user(&self) -> String {
        String::new()
    }

    fn fetch(&self, _: &Remote) -> Result<PathBuf, String> {
        Err("conditions fetch nothing".into())
    }

    fn warn(&self, _: &Remark) {}
}
