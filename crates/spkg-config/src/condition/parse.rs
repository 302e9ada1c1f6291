//! From text to an expression, with Python's precedence.

use super::Expression;
use crate::limits;

type Parsed = Result<Expression, String>;

/// A longer condition would build a tree too deep to walk safely.
const MAX_LENGTH: usize = 4096;

/// Longer operators come before those that they start with.
const COMPARISONS: [&str; 10] = [
    "==", "!=", "<=", ">=", "<", ">", "not in", "in", "is not", "is",
];

pub(super) fn parse(text: &str) -> Parsed {
    if text.len() > MAX_LENGTH {
        return Err(format!("it is longer than {MAX_LENGTH} bytes"));
    }
    let mut parser = Parser {
        rest: text,
        depth: 0,
    };
    let expression = parser.or()?;
    match parser.rest.trim() {
        "" => Ok(expression),
        _ => Err(parser.unexpected()),
    }
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl Parser<'_> {
    /// Moves past `token` if it comes next. A space in it stands for any run of spaces.
    fn eat(&mut self, token: &str) -> bool {
        let rest = token.split(' ').try_fold(self.rest, |rest, part| {
            let after = rest.trim_start().strip_prefix(part)?;
            (!(part.ends_with(is_word) && after.starts_with(is_word))).then_some(after)
        });
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn unexpected(&self) -> String {
        match self.rest.trim() {
            "" => "it ends too early".to_owned(),
            rest => format!("spkg does not understand `{rest}`"),
        }
    }

    fn chain(&mut self, operator: &'static str, operand: fn(&mut Self) -> Parsed) -> Parsed {
        let mut left = operand(self)?;
        while self.eat(operator) {
            left = Expression::Binary(left.into(), operator, operand(self)?.into());
        }
        Ok(left)
    }

    fn or(&mut self) -> Parsed {
        self.chain("or", |parser| parser.chain("and", Self::not))
    }

    fn not(&mut self) -> Parsed {
        self.depth += 1;
        if self.depth > limits::NESTING {
            return Err(format!("it nests more than {} deep", limits::NESTING));
        }
        let expression = match self.eat("not") {
            true => Expression::Not(self.not()?.into()),
            false => self.comparison()?,
        };
        self.depth -= 1;
        Ok(expression)
    }

    fn comparison(&mut self) -> Parsed {
        let left = self.postfix()?;
        Ok(
            match COMPARISONS.into_iter().find(|operator| self.eat(operator)) {
                Some(operator) => Expression::Binary(left.into(), operator, self.postfix()?.into()),
                None => left,
            },
        )
    }

    fn postfix(&mut self) -> Parsed {
        let mut value = self.atom()?;
        loop {
            value = if self.eat(".") {
                Expression::Attribute(value.into(), self.word()?)
            } else if self.eat("(") {
                Expression::Call(value.into(), self.items(")")?)
            } else if self.eat("[") {
                let index = self.or()?;
                if !self.eat("]") {
                    return Err(self.unexpected());
                }
                Expression::Binary(value.into(), "[]", index.into())
            } else {
                return Ok(value);
            };
        }
    }

    fn atom(&mut self) -> Parsed {
        if self.eat("(") {
            if self.eat(")") {
                return Ok(Expression::Sequence(Vec::new()));
            }
            let first = self.or()?;
            if self.eat(")") {
                return Ok(first);
            } else if !self.eat(",") {
                return Err(self.unexpected());
            }
            let items = [first].into_iter().chain(self.items(")")?);
            return Ok(Expression::Sequence(items.collect()));
        }
        for (open, close) in [("[", "]"), ("{", "}")] {
            if self.eat(open) {
                return Ok(Expression::Sequence(self.items(close)?));
            }
        }
        for (open, quote) in [("'", '\''), ("\"", '"'), ("r'", '\''), ("r\"", '"')] {
            if self.eat(open) {
                return self.text(quote, open.starts_with('r'));
            }
        }
        let word = self.word()?;
        Ok(word
            .parse()
            .map_or(Expression::Name(word), Expression::Number))
    }

    fn items(&mut self, close: &str) -> Result<Vec<Expression>, String> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.or()?);
            if !self.eat(",") && !self.rest.trim_start().starts_with(close) {
                return Err(self.unexpected());
            }
        }
        Ok(items)
    }

    fn word(&mut self) -> Result<String, String> {
        let start = self.rest.trim_start();
        let (word, rest) = start.split_at(start.find(|c| !is_word(c)).unwrap_or(start.len()));
        if word.is_empty() {
            return Err(self.unexpected());
        }
        self.rest = rest;
        Ok(word.to_owned())
    }

    fn text(&mut self, quote: char, raw: bool) -> Parsed {
        let mut text = String::new();
        let mut chars = self.rest.chars();
        while let Some(c) = chars.next() {
            match (c, c == '\\') {
                (_, true) => match chars.next() {
                    Some(escaped @ ('\\' | '\'' | '"')) if !raw => text.push(escaped),
                    other => text.extend([c].into_iter().chain(other)),
                },
                _ if c == quote => {
                    self.rest = chars.as_str();
                    return Ok(Expression::Text(text));
                }
                _ => text.push(c),
            }
        }
        Err("a quote is not closed".to_owned())
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
