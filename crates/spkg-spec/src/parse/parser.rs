//! Builds specs from tokens.

use std::fmt::Display;
use std::iter::Peekable;
use std::ops::Range;

use super::lexer::{Assignment, Kind, Token, tokenize};
use super::{ParseError, node, refuse_file};
use crate::quoting::unquoted;
use crate::{DepTypes, Edge, Name, Spec, compiler_package_name};

/// How deep `[when=...]` may nest. Real specs never nest it at all.
const MAX_CONDITION_DEPTH: usize = 8;

type LoadFile<'a> = &'a mut dyn FnMut(&str) -> Result<Spec, String>;

pub(super) struct Parser<'a> {
    text: &'a str,
    tokens: Peekable<std::vec::IntoIter<Token<'a>>>,
    /// Where the token last taken is.
    span: Range<usize>,
    load_file: LoadFile<'a>,
    condition_depth: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str, load_file: LoadFile<'a>) -> Result<Self, ParseError> {
        let tokens = tokenize(text)?.into_iter().peekable();
        Ok(Self {
            text,
            tokens,
            span: 0..0,
            load_file,
            condition_depth: 0,
        })
    }

    pub(super) fn only_spec(mut self) -> Result<Spec, ParseError> {
        let spec = self.spec()?;
        match self.take() {
            None => Ok(spec),
            Some(_) => Err(self.error("expected one spec, but another starts here")),
        }
    }

    pub(super) fn all_specs(mut self) -> Result<Vec<Spec>, ParseError> {
        let mut specs = Vec::new();
        while self.peek().is_some() {
            specs.push(self.spec()?);
        }
        Ok(specs)
    }

    fn spec(&mut self) -> Result<Spec, ParseError> {
        let mut root = self.node(None)?;
        self.direct_dependencies(&mut root)?;
        while let Some((mut edge, span)) = self.dependency(false)? {
            self.direct_dependencies(&mut edge.spec)?;
            root.add_dependency(edge)
                .map_err(|conflict| ParseError::new(conflict, self.text, span))?;
        }
        if let Some(Kind::EndAttributes(_)) = self.peek() {
            self.take();
            return Err(self.error("this `]` closes nothing"));
        }
        Ok(root)
    }

    fn direct_dependencies(&mut self, parent: &mut Spec) -> Result<(), ParseError> {
        while let Some((mut edge, span)) = self.dependency(true)? {
            edge.spec.name = edge
                .spec
                .name
                .as_deref()
                .map(|name| compiler_package_name(name).into());
            parent
                .add_dependency(edge)
                .map_err(|conflict| ParseError::new(conflict, self.text, span))?;
        }
        Ok(())
    }

    /// The next `%` edge if `direct`, or else the next `^` edge, with where it is written.
    fn dependency(&mut self, direct: bool) -> Result<Option<(Edge, Range<usize>)>, ParseError> {
        let Some(Kind::Dependency {
            sigil,
            has_attributes,
            mut assignment,
        }) = self.peek()
        else {
            return Ok(None);
        };
        if (sigil != "^") != direct {
            return Ok(None);
        }
        self.take();
        let start = self.span.start;
        let mut edge = Edge {
            direct,
            propagate: sigil == "%%",
            ..Edge::default()
        };
        if has_attributes {
            assignment = self.attributes(&mut edge)?;
        }
        edge.add_virtuals(
            assignment
                .iter()
                .flat_map(|a| a.virtuals.split(','))
                .map(Name::new),
        );
        edge.spec = self.node(assignment.map(|assignment| assignment.package))?;
        Ok(Some((edge, start..self.span.end)))
    }

    fn attributes(&mut self, edge: &mut Edge) -> Result<Option<Assignment<'a>>, ParseError> {
        loop {
            match self.take() {
                Some(Kind::EndAttributes(assignment)) => return Ok(assignment),
                Some(Kind::Pair {
                    name,
                    value,
                    propagate: false,
                    ..
                }) => {
                    self.attribute(edge, name, unquoted(value).trim())?;
                }
                _ => return Err(self.error("expected `deptypes=`, `virtuals=`, `when=` or `]`")),
            }
        }
    }

    fn attribute(&self, edge: &mut Edge, name: &str, value: &str) -> Result<(), ParseError> {
        match name {
            "deptypes" => {
                edge.deptypes =
                    DepTypes::from_names(value.split(',')).map_err(|e| self.error(e))?;
            }
            "virtuals" if let Some(wrong) = value.split(',').find(|name| !is_name(name)) => {
                return Err(
                    self.error(format!("`{wrong}` cannot be the name of a virtual package"))
                );
            }
            "virtuals" => edge.add_virtuals(value.split(',').map(Name::new)),
            "when" => {
                edge.when = Some(Box::new(self.condition(value)?)).filter(|when| !when.is_empty())
            }
            _ => return Err(self.error("an edge takes only `deptypes`, `virtuals` and `when`")),
        }
        Ok(())
    }

    fn condition(&self, text: &str) -> Result<Spec, ParseError> {
        if self.condition_depth == MAX_CONDITION_DEPTH {
            return Err(self.error(format!(
                "conditions nest more than {MAX_CONDITION_DEPTH} deep"
            )));
        }
        let condition_depth = self.condition_depth + 1;
        Parser::new(text, &mut refuse_file)
            .and_then(|parser| {
                Parser {
                    condition_depth,
                    ..parser
                }
                .only_spec()
            })
            .map_err(|error| self.error(error.message))
    }

    /// One package with its options. `package` is a name that came with a virtual assignment.
    fn node(&mut self, mut package: Option<&'a str>) -> Result<Spec, ParseError> {
        match (package, self.peek()) {
            (None, Some(Kind::Package(name))) => {
                self.take();
                package = Some(name).filter(|name| *name != "*");
            }
            (None, Some(Kind::File(path))) => {
                self.take();
                return (self.load_file)(path).map_err(|reason| self.error(reason));
            }
            _ => {}
        }
        let mut spec = Spec::default();
        match package.and_then(|package| package.rsplit_once('.')) {
            Some((namespace, name)) => {
                (spec.namespace, spec.name) = (Some(namespace.into()), Some(name.into()))
            }
            None => spec.name = package.map(Name::new),
        }
        self.options(&mut spec)?;
        Ok(spec)
    }

    fn options(&mut self, spec: &mut Spec) -> Result<(), ParseError> {
        let mut has_version = false;
        while let Some(kind) = self.peek() {
            let applied = match kind {
                Kind::Versions(_) if has_version => Err("a package takes only one `@`".to_owned()),
                Kind::Versions(text) => {
                    has_version = true;
                    text.parse()
                        .map(|versions| spec.versions = versions)
                        .map_err(|e| format!("{e}"))
                }
                Kind::Switch {
                    name,
                    on,
                    propagate,
                } => node::set_switch(spec, name, on, propagate),
                Kind::Pair {
                    name,
                    value,
                    exact,
                    propagate,
                } => node::set_pair(spec, name, &unquoted(value), exact, propagate),
                // A second hash starts the next spec.
                Kind::Hash(hash) if spec.hash.is_none() => {
                    spec.hash = Some(hash.into());
                    Ok(())
                }
                _ => break,
            };
            self.take();
            applied.map_err(|message| self.error(message))?;
        }
        Ok(())
    }

    fn peek(&mut self) -> Option<Kind<'a>> {
        self.tokens.peek().map(|token| token.kind)
    }

    fn take(&mut self) -> Option<Kind<'a>> {
        let token = self.tokens.next();
        self.span = token
            .as_ref()
            .map_or(self.text.len()..self.text.len(), |token| token.span.clone());
        token.map(|token| token.kind)
    }

    fn error(&self, message: impl Display) -> ParseError {
        ParseError::new(message, self.text, self.span.clone())
    }
}

/// Whether `text` could stand before the `=` of `mpi=mpich`, which is how virtuals are printed.
fn is_name(text: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.starts_with(is_word) && text.chars().all(|c| is_word(c) || c == '-')
}
