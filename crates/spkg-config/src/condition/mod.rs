//! The `when` of a definition or an include.
//!
//! Spack hands these to Python. spkg evaluates the part of Python that conditions are written in,
//! so that reading configuration neither starts an interpreter nor runs a file's code.

mod evaluate;
mod parse;

use crate::{Context, Node, Result};

/// A parsed condition.
#[derive(Debug)]
enum Expression {
    Text(String),
    Number(i64),
    Name(String),
    Sequence(Vec<Expression>),
    Not(Box<Expression>),
    /// `and`, `or`, a comparison, or `[]` for an index.
    Binary(Box<Expression>, &'static str, Box<Expression>),
    Attribute(Box<Expression>, String),
    Call(Box<Expression>, Vec<Expression>),
}

/// Whether the condition written in `node` is true here.
pub fn holds(node: &Node, context: &Context) -> Result<bool> {
    let text = node.as_str().unwrap_or_default();
    if text.trim().is_empty() {
        return Ok(true);
    }
    let truth = parse::parse(text).and_then(|expression| evaluate::truth(&expression, context));
    truth.map_err(|why| {
        let remark = node
            .origin
            .remark(format!("cannot evaluate `{text}`: {why}"));
        let example =
            "write it like `env.get('SITE', '') == 'a' and arch.satisfies('target=zen3:')`";
        remark.hint(example).into()
    })
}
