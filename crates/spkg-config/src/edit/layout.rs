//! Where in the text each value stands.

use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput};

use crate::yaml::{self, made_strict, split_key};

/// The bytes of a value, and of its parts.
pub(super) struct Layout {
    /// Empty for a null that is written as nothing.
    pub(super) span: Range<usize>,
    pub(super) style: Style,
    pub(super) children: Vec<Child>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// A scalar or an alias.
    Leaf,
    /// A collection in brackets.
    Flow,
    /// A collection marked by indentation.
    Block,
}

/// An entry of a mapping or an item of a list.
pub(super) struct Child {
    /// The key without its mark, or the index.
    pub(super) name: String,
    /// From the start of the key to the end of its colon, or an item's dash. In brackets, an item
    /// has an empty one.
    pub(super) lead: Range<usize>,
    pub(super) value: Layout,
}

impl Layout {
    /// The layout of a text that is known to parse.
    pub(super) fn of(text: &str) -> Option<Self> {
        let body = text.trim_start_matches('\u{feff}');
        let skipped = text.len() - body.len();
        let located = made_strict(body).map(|(offset, c)| (offset + skipped, c));
        let (offsets, lenient): (Vec<usize>, String) = located.unzip();
        let mut reader = Reader {
            text,
            parser: Parser::new_from_str(&lenient),
            offsets,
        };
        loop {
            match reader.next()? {
                (Event::StreamStart | Event::DocumentStart(_), _) => {}
                (event, span) => return reader.value(&event, span),
            }
        }
    }

    pub(super) fn child(&self, name: &str) -> Option<&Child> {
        self.children.iter().find(|child| child.name == name)
    }
}

impl Child {
    pub(super) fn end(&self) -> usize {
        self.value.span.end
    }
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    /// The parser counts characters.
    offsets: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<(Event<'a>, Range<usize>)> {
        let (event, Span { start, end, .. }) = self.parser.next_event()?.ok()?;
        let byte = |index: usize| self.offsets.get(index).copied().unwrap_or(self.text.len());
        Some((event, byte(start.index())..byte(end.index())))
    }

    fn value(&mut self, event: &Event, span: Range<usize>) -> Option<Layout> {
        let leaf = |length| Layout {
            span: span.start..span.start + length,
            style: Style::Leaf,
            children: Vec::new(),
        };
        let written = self.text.get(span.clone()).unwrap_or_default();
        match event {
            Event::MappingStart(..) => self.collection(span, true),
            Event::SequenceStart(..) => self.collection(span, false),
            Event::Scalar(_, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted, ..) => {
                Some(leaf(quoted_length(&self.text[span.start..])?))
            }
            Event::Scalar(text, ScalarStyle::Plain, ..)
                if text.is_empty() || (text == "~" && written.trim() != "~") =>
            {
                Some(leaf(0))
            }
            _ => Some(leaf(written.trim_end().len())),
        }
    }

    fn collection(&mut self, opening: Range<usize>, is_map: bool) -> Option<Layout> {
        let bracket = if is_map { '{' } else { '[' };
        let is_flow = !opening.is_empty() && self.text[opening.start..].starts_with(bracket);
        let mut children: Vec<Child> = Vec::new();
        let closing = loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::MappingEnd | Event::SequenceEnd) {
                break span;
            }
            let mut child = match is_map {
                true => self.entry(&event, span)?,
                false => self.item(&event, span, children.len(), is_flow)?,
            };
            if child.value.span.is_empty() {
                child.value.span = child.lead.end..child.lead.end;
            }
            children.push(child);
        };
        let (style, span) = match is_flow {
            true => (Style::Flow, opening.start..closing.start + 1),
            false => (
                Style::Block,
                children.first()?.lead.start..children.last()?.end(),
            ),
        };
        Some(Layout {
            span,
            style,
            children,
        })
    }

    fn entry(&mut self, key: &Event, span: Range<usize>) -> Option<Child> {
        let name = match key {
            Event::Scalar(text, ..) => split_key(&yaml::restored(text)).0.to_owned(),
            _ => String::new(),
        };
        let key = self.value(key, span)?.span;
        let after = &self.text[key.end..];
        let colon = after
            .trim_start()
            .strip_prefix(':')
            .map_or(0, |rest| after.len() - rest.len());
        let (event, span) = self.next()?;
        let value = self.value(&event, span)?;
        let lead = key.start..key.end + colon;
        Some(Child { name, lead, value })
    }

    fn item(
        &mut self,
        event: &Event,
        span: Range<usize>,
        index: usize,
        is_flow: bool,
    ) -> Option<Child> {
        let value = self.value(event, span)?;
        let start = value.span.start;
        let lead = match is_flow {
            true => start..start,
            false => dash_before(self.text, start).map(|dash| dash..dash + 1)?,
        };
        let name = index.to_string();
        Some(Child { name, lead, value })
    }
}

/// The dash of the item whose value starts at `start`: the last that opens a line before it.
fn dash_before(text: &str, start: usize) -> Option<usize> {
    let mut end = start;
    loop {
        let line_start = text[..end].rfind('\n').map_or(0, |at| at + 1);
        let line = &text[line_start..end];
        let mut rest = line.trim_start();
        let mut dash = None;
        while let Some(after) = rest
            .strip_prefix('-')
            .filter(|r| r.is_empty() || r.starts_with(char::is_whitespace))
        {
            dash = Some(end - rest.len());
            rest = after.trim_start();
        }
        if dash.is_some() {
            return dash;
        }
        end = line_start.checked_sub(1)?;
    }
}

/// The length of the quoted scalar that `text` starts with. The parser's span may run on.
fn quoted_length(text: &str) -> Option<usize> {
    let quote = *text.as_bytes().first()?;
    let mut at = 1;
    loop {
        match (*text.as_bytes().get(at)?, text.as_bytes().get(at + 1)) {
            (b'\\', _) if quote == b'"' => at += 2,
            (b'\'', Some(b'\'')) if quote == b'\'' => at += 2,
            (byte, _) if byte == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}
