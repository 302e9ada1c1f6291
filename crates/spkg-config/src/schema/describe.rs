//! The schema in words, for the reference manual.

use super::Shape;
use crate::Section;

/// A key that configuration may hold.
#[derive(Debug)]
pub struct Setting {
    /// The keys that lead to it, joined by colons. `NAME` stands for a key that the user chooses,
    /// and `[]` for each item of a list.
    pub path: String,
    /// What its value may be.
    pub form: String,
    /// Why it has no effect, if it has none.
    pub ignored_because: Option<&'static str>,
}

/// The section itself, and then every key in it.
pub fn settings_of(section: Section) -> Vec<Setting> {
    let mut settings = Vec::new();
    add(section.to_string(), super::of(section), &mut settings);
    settings
}

fn add(path: String, shape: &Shape, settings: &mut Vec<Setting>) {
    settings.push(Setting {
        path: path.clone(),
        form: form(shape),
        ignored_because: match shape {
            Shape::Ignored(_, why) => Some(why),
            _ => None,
        },
    });
    add_inside(&path, shape, settings);
}

fn add_inside(path: &str, shape: &Shape, settings: &mut Vec<Setting>) {
    match shape {
        Shape::Fields(fields) | Shape::Loose(fields) | Shape::Open(fields, _) => {
            for (key, field) in *fields {
                add(format!("{path}:{key}"), field, settings);
            }
            if let Shape::Open(_, other) = shape {
                add(format!("{path}:NAME"), other, settings);
            }
        }
        Shape::List(item) => add_inside(&format!("{path}[]"), item, settings),
        Shape::Required(inner) => add_inside(path, inner, settings),
        Shape::Either(shapes) => {
            for shape in *shapes {
                add_inside(path, shape, settings);
            }
        }
        _ => {}
    }
}

fn form(shape: &Shape) -> String {
    match shape {
        Shape::Any | Shape::Ignored(..) => "anything".to_owned(),
        Shape::Bool => "`true` or `false`".to_owned(),
        Shape::Count(least) => format!("a whole number from {least}"),
        Shape::Text => "text".to_owned(),
        Shape::Word(words) => format!("`{}`", words.join("` or `")),
        Shape::List(item) => format!("a list (each item {})", form(item)),
        Shape::Fields(_) | Shape::Loose(_) | Shape::Open(..) => "a mapping".to_owned(),
        Shape::Either(shapes) => shapes.iter().map(form).collect::<Vec<_>>().join(", or "),
        Shape::Required(inner) => format!("{}; required", form(inner)),
    }
}
