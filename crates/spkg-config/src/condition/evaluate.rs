//! The value of an expression.

use std::cmp::Ordering;

use regex_lite::Regex;
use spkg_spec::{Arch, Spec, Target};

use super::Expression;
use crate::{Context, Machine};

type Outcome<T = Object> = Result<T, String>;

/// A Python value. Truth values are the numbers 0 and 1, as they are there.
#[derive(Clone, Debug, PartialEq)]
enum Object {
    None,
    Number(i64),
    Text(String),
    Sequence(Vec<Object>),
    /// `env`, `re`, `arch`, or a function.
    Builtin(&'static str),
}

impl From<bool> for Object {
    fn from(truth: bool) -> Self {
        Self::Number(truth.into())
    }
}

impl Object {
    fn is_true(&self) -> bool {
        match self {
            Self::None => false,
            Self::Number(number) => *number != 0,
            Self::Text(text) => !text.is_empty(),
            Self::Sequence(items) => !items.is_empty(),
            Self::Builtin(_) => true,
        }
    }

    fn text(&self) -> Outcome<&str> {
        match self {
            Self::Text(text) => Ok(text),
            _ => Err("text is expected, but a value is something else".to_owned()),
        }
    }

    /// The texts of a sequence, or this one text.
    fn texts(&self) -> Outcome<Vec<&str>> {
        match self {
            Self::Sequence(items) => items.iter().map(Self::text).collect(),
            _ => Ok(vec![self.text()?]),
        }
    }
}

pub(super) fn truth(expression: &Expression, context: &Context) -> Outcome<bool> {
    Ok(Evaluator { context }.value(expression)?.is_true())
}

struct Evaluator<'a> {
    context: &'a Context,
}

impl Evaluator<'_> {
    fn value(&self, expression: &Expression) -> Outcome {
        let values = |items: &[Expression]| {
            items
                .iter()
                .map(|e| self.value(e))
                .collect::<Outcome<Vec<_>>>()
        };
        match expression {
            Expression::Text(text) => Ok(Object::Text(text.clone())),
            Expression::Number(number) => Ok(Object::Number(*number)),
            Expression::Name(name) => self.name(name),
            Expression::Sequence(items) => values(items).map(Object::Sequence),
            Expression::Not(inner) => Ok((!self.value(inner)?.is_true()).into()),
            Expression::Binary(left, operator, right) => match (self.value(left)?, *operator) {
                (left, "and") if !left.is_true() => Ok(left),
                (left, "or") if left.is_true() => Ok(left),
                (_, "and" | "or") => self.value(right),
                (left, operator) => self.binary(&left, operator, &self.value(right)?),
            },
            Expression::Attribute(owner, name) => match (self.value(owner)?, name.as_str()) {
                (Object::Builtin("arch"), "platform" | "os" | "target") => self.name(name),
                _ => Err(format!("spkg does not know the attribute `{name}`")),
            },
            Expression::Call(callee, arguments) => match &**callee {
                Expression::Attribute(owner, name) => {
                    self.method(&self.value(owner)?, name, &values(arguments)?)
                }
                _ => self.function(&self.value(callee)?, &values(arguments)?),
            },
        }
    }

    fn machine(&self) -> Outcome<Machine> {
        self.context.outside.machine()
    }

    fn name(&self, name: &str) -> Outcome {
        Ok(match name {
            "True" | "true" => true.into(),
            "False" | "false" => false.into(),
            "None" => Object::None,
            "env" => Object::Builtin("env"),
            "re" => Object::Builtin("re"),
            "arch" | "architecture" => Object::Builtin("arch"),
            "bool" => Object::Builtin("bool"),
            "int" => Object::Builtin("int"),
            "str" => Object::Builtin("str"),
            "arch_str" => Object::Text(self.machine()?.arch()),
            "platform" => Object::Text(self.machine()?.platform),
            "os" => Object::Text(self.machine()?.os),
            "target" => Object::Text(self.machine()?.target),
            "hostname" => Object::Text(self.machine()?.hostname),
            _ => return Err(format!("`{name}` is not defined")),
        })
    }

    fn variable(&self, name: &Object) -> Outcome<Option<Object>> {
        Ok(self
            .context
            .variables
            .get(name.text()?)
            .cloned()
            .map(Object::Text))
    }

    fn binary(&self, left: &Object, operator: &str, right: &Object) -> Outcome {
        let order = || match (left, right) {
            (Object::Number(a), Object::Number(b)) => Ok(a.cmp(b)),
            _ => Ok::<Ordering, String>(left.text()?.cmp(right.text()?)),
        };
        let truth = match operator {
            "==" | "is" => left == right,
            "!=" | "is not" => left != right,
            "in" => self.contains(right, left)?,
            "not in" => !self.contains(right, left)?,
            "<" => order()?.is_lt(),
            "<=" => order()?.is_le(),
            ">" => order()?.is_gt(),
            ">=" => order()?.is_ge(),
            _ => return self.index(left, right),
        };
        Ok(truth.into())
    }

    fn index(&self, owner: &Object, index: &Object) -> Outcome {
        match (owner, index) {
            (Object::Builtin("env"), Object::Text(name)) => {
                (self.variable(index)?).ok_or_else(|| format!("the variable `{name}` is not set"))
            }
            (Object::Sequence(items), Object::Number(at)) => items
                .get(*at as usize)
                .cloned()
                .ok_or_else(|| format!("there is no item {at}")),
            _ => Err("only `env` and lists take an index".to_owned()),
        }
    }

    fn contains(&self, whole: &Object, part: &Object) -> Outcome<bool> {
        match whole {
            Object::Builtin("env") => Ok(self.variable(part)?.is_some()),
            Object::Builtin("arch") => self.satisfies(part),
            Object::Sequence(items) => Ok(items.contains(part)),
            _ => Ok(whole.text()?.contains(part.text()?)),
        }
    }

    fn satisfies(&self, wanted: &Object) -> Outcome<bool> {
        let wanted = wanted
            .text()?
            .parse::<Spec>()
            .map_err(|error| error.message)?;
        let machine = self.machine()?;
        let arch = Arch {
            platform: machine.platform.into(),
            os: machine.os.into(),
            target: Target::new(machine.target),
        };
        if wanted.arch.is_any() {
            return Err(format!(
                "`{wanted}` names no `platform=`, `os=` or `target=`"
            ));
        }
        Ok(arch.satisfies(&wanted.arch))
    }

    fn function(&self, function: &Object, arguments: &[Object]) -> Outcome {
        match (function, arguments) {
            (Object::Builtin("bool"), [value]) => Ok(value.is_true().into()),
            (Object::Builtin("int"), [Object::Text(text)]) => text
                .trim()
                .parse()
                .map(Object::Number)
                .map_err(|_| format!("`{text}` is no number")),
            (Object::Builtin("int"), [value @ Object::Number(_)])
            | (Object::Builtin("str"), [value @ Object::Text(_)]) => Ok(value.clone()),
            (Object::Builtin("str"), [Object::Builtin("arch")]) => {
                Ok(Object::Text(format!("arch={}", self.machine()?.arch())))
            }
            _ => Err("the only functions are `bool`, `int` and `str`".to_owned()),
        }
    }

    fn method(&self, owner: &Object, name: &str, arguments: &[Object]) -> Outcome {
        Ok(match (owner, name, arguments) {
            (Object::Builtin("env"), "get", [key]) => self.variable(key)?.unwrap_or(Object::None),
            (Object::Builtin("env"), "get", [key, or]) => self.variable(key)?.unwrap_or(or.clone()),
            (Object::Builtin("arch"), "satisfies" | "intersects", [spec]) => {
                self.satisfies(spec)?.into()
            }
            (Object::Builtin("re"), "search" | "match" | "fullmatch", [pattern, text]) => {
                let pattern = match (name, pattern.text()?) {
                    ("match", pattern) => format!("^(?:{pattern})"),
                    ("fullmatch", pattern) => format!("^(?:{pattern})$"),
                    (_, pattern) => pattern.to_owned(),
                };
                let regex = Regex::new(&pattern).map_err(|error| error.to_string())?;
                if regex.is_match(text.text()?) {
                    true.into()
                } else {
                    Object::None
                }
            }
            (Object::Text(text), "startswith", [starts]) => starts
                .texts()?
                .iter()
                .any(|start| text.starts_with(start))
                .into(),
            (Object::Text(text), "endswith", [ends]) => {
                ends.texts()?.iter().any(|end| text.ends_with(end)).into()
            }
            (Object::Text(text), "lower", []) => Object::Text(text.to_lowercase()),
            (Object::Text(text), "upper", []) => Object::Text(text.to_uppercase()),
            (Object::Text(text), "strip", []) => Object::Text(text.trim().to_owned()),
            (Object::Text(text), "split", [at]) => Object::Sequence(
                text.split(at.text()?)
                    .map(|part| Object::Text(part.into()))
                    .collect(),
            ),
            _ => return Err(format!("spkg does not know this use of `{name}`")),
        })
    }
}
