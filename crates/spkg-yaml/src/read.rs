//! From a file to a tree: aliases, merge keys and Spack's marks on keys are resolved here.

use std::io::Read;
use std::path::Path;

use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser, ScalarStyle, ScanError, StrInput};
use smol_str::SmolStr;

use super::{Entry, Map, Merge, Node, Origin, Value};
use crate::lenient::{made_strict, may_have_open_range, restored};
use crate::{ReadError, Remark, Result, limits};

const NO_BREAK_HINT: &str = "replace the no-break spaces (U+00A0) here by ordinary ones";

/// Reads a YAML file. An empty one is null.
pub fn read(path: &Path) -> Result<Node, ReadError> {
    Ok(parse(&read_text(path)?, &Origin::new(path))?)
}

/// The text of a file that is within the size limit.
pub fn read_text(path: &Path) -> Result<String, ReadError> {
    let mut bytes = Vec::with_capacity(8192);
    let mut file = fs_err::File::open(path)?.take(limits::FILE_SIZE + 1);
    let mut origin = Origin::new(path);
    if file.read_to_end(&mut bytes)? as u64 > limits::FILE_SIZE {
        let message = format!("the file is larger than {} MiB", limits::FILE_SIZE >> 20);
        return Err(origin.remark(message).into());
    }
    String::from_utf8(bytes).map_err(|error| {
        let good = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        origin.line = good.split(|&byte| byte == b'\n').count() as u32;
        let remark = origin.remark("the text is not UTF-8");
        remark.hint("save the file as UTF-8").into()
    })
}

/// Parses YAML text that came from `source`.
pub fn parse(text: &str, source: &Origin) -> Result<Node> {
    let text = text.trim_start_matches('\u{feff}');
    // Most files are strict YAML, and are spared a second pass.
    if !may_have_open_range(text)
        && let Ok(node) = parse_strictly(text, source)
    {
        return Ok(node);
    }
    parse_strictly(
        &String::from_iter(made_strict(text).map(|(_, c)| c)),
        source,
    )
}

fn parse_strictly(text: &str, source: &Origin) -> Result<Node> {
    let mut reader = Reader {
        text,
        parser: Parser::new_from_str(text),
        source,
        anchors: FxHashMap::default(),
        values: 0,
        copied: 0,
    };
    let mut document = Node::new(Value::Null, source);
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => return Ok(document),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, origin) => {
                let node = reader.node(event, origin, 0)?;
                if document.is_null() {
                    document = node;
                } else if !node.is_null() {
                    let remark = node.origin.remark("a second YAML document starts here");
                    return Err(remark.hint("remove the `---` above it"));
                }
            }
        }
    }
}

/// Separates a key from the mark at its end. A key that is a spec may end in such a character.
pub fn split_key(key: &str) -> (&str, Merge) {
    let marks = [
        (':', Merge::Override),
        ('+', Merge::Prepend),
        ('-', Merge::Append),
    ];
    let marked = |(mark, merge)| Some((key.strip_suffix::<char>(mark)?, merge));
    let split = marks.into_iter().find_map(marked);
    split
        .filter(|(name, _)| !name.is_empty() && !name.contains(['@', '=']))
        .unwrap_or((key, Merge::Default))
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    source: &'a Origin,
    /// Each anchored node, with the number of values in it.
    anchors: FxHashMap<usize, (Node, usize)>,
    values: usize,
    copied: usize,
}

impl<'a> Reader<'a> {
    fn origin(&self, line: usize) -> Origin {
        Origin {
            file: self.source.file.clone(),
            line: line as u32,
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Origin)> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.origin(span.start.line()))),
            Some(Err(error)) => Err(self.syntax_error(&error)),
            None => Ok((Event::StreamEnd, self.source.clone())),
        }
    }

    fn syntax_error(&self, error: &ScanError) -> Remark {
        let number = error.marker().line();
        let line = self.text.lines().nth(number.saturating_sub(1));
        let line = line.unwrap_or_default();
        let shown: String = restored(line.trim()).chars().take(200).collect();
        let message = format!("this is not valid YAML: {}\n    {shown}", error.info());
        let remark = self.origin(number).remark(message.trim_end());
        let above = self.text.lines().nth(number.saturating_sub(2));
        let hint = match line.chars().nth(error.marker().col()) {
            _ if line.trim_start_matches(' ').starts_with('\t') => "indent with spaces, not tabs",
            _ if [line, above.unwrap_or_default()]
                .concat()
                .contains('\u{a0}') =>
            {
                NO_BREAK_HINT
            }
            Some('@' | '%') => "put quotes around a spec that starts with `@` or `%`",
            Some('`') if line.starts_with("```") => "remove the Markdown fence",
            _ => return remark,
        };
        remark.hint(hint)
    }

    fn node(&mut self, event: Event, origin: Origin, depth: usize) -> Result<Node> {
        if depth > limits::NESTING {
            return Err(too_deep(&origin));
        }
        if let Event::Scalar(.., Some(tag))
        | Event::SequenceStart(_, Some(tag))
        | Event::MappingStart(_, Some(tag)) = &event
        {
            // A `%TAG` line makes an alias for a prefix, which the parser copies at each use.
            self.count_copies(tag.handle.len() / limits::BYTES_OF_A_VALUE, &origin)?;
        }
        let before = self.values;
        self.values += 1;
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let is_text = style != ScalarStyle::Plain || tag.is_some_and(|t| t.suffix == "str");
                // Such a space after a colon, or as indentation, makes one scalar of separate things.
                if !is_text && text.contains('\u{a0}') && has_misplaced_space(&text) {
                    let remark = origin.remark("a no-break space stands where YAML needs a space");
                    return Err(remark.hint(NO_BREAK_HINT));
                }
                self.values += text.len() / limits::BYTES_OF_A_VALUE;
                (scalar(&restored(&text), is_text), anchor)
            }
            Event::SequenceStart(anchor, _) => (self.list(depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.map(depth)?, anchor),
            Event::Alias(anchor) => return self.alias(anchor, &origin, depth),
            _ => return Err(origin.remark("the YAML ends too early")),
        };
        let node = Node { value, origin };
        if anchor != 0 {
            let size = self.values - before;
            self.count_copies(size, &node.origin)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, origin: &Origin, depth: usize) -> Result<Node> {
        let Some((node, size)) = self.anchors.get(&anchor).cloned() else {
            let message = "an alias cannot stand inside the value that it names";
            return Err(origin.remark(message));
        };
        self.values += size;
        self.count_copies(size, origin)?;
        if depth + height(&node) > limits::NESTING {
            return Err(too_deep(origin));
        }
        Ok(node)
    }

    fn count_copies(&mut self, values: usize, origin: &Origin) -> Result<()> {
        self.copied += values;
        if self.copied > limits::ALIAS_VALUES {
            let limit = limits::ALIAS_VALUES;
            let message = format!("aliases expand to more than {limit} values");
            return Err(origin.remark(message));
        }
        Ok(())
    }

    fn list(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(Value::List(items)),
                (event, origin) => items.push(self.node(event, origin, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value> {
        let mut map = Map::default();
        let mut inherited = Vec::new();
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => break,
                (event, origin) => self.node(event, origin, depth + 1)?,
            };
            let (event, origin) = self.next()?;
            let node = self.node(event, origin, depth + 1)?;
            if matches!(&key.value, Value::Plain(text) if text == "<<") {
                inherited.push(node);
            } else {
                insert(&mut map, key, node)?;
            }
        }
        for source in inherited.iter().flat_map(Node::items) {
            let not_a_map = || source.origin.remark("`<<` can merge only mappings");
            for (key, entry) in source.as_map().ok_or_else(not_a_map)? {
                map.entry(key.clone()).or_insert_with(|| entry.clone());
            }
        }
        Ok(Value::Map(Box::new(map)))
    }
}

fn insert(map: &mut Map, key: Node, mut node: Node) -> Result<()> {
    let Some(text) = key.as_str() else {
        let remark = key.origin.remark("a key must be text");
        return Err(remark.hint("put quotes around text that starts with `{` or `[`"));
    };
    let (name, merge) = split_key(text);
    if node.is_null() {
        node.origin = key.origin.clone();
    }
    let entry = Entry {
        node,
        merge,
        origin: key.origin.clone(),
    };
    match map.get(name) {
        Some(first) if *first != entry => {
            let line = first.origin.line;
            let message = format!("`{name}` is given twice, with another value on line {line}");
            Err(key
                .origin
                .remark(message)
                .hint("join the two, or remove one"))
        }
        Some(_) => Ok(()),
        None => {
            map.insert(name.into(), entry);
            Ok(())
        }
    }
}

fn scalar(text: &str, is_text: bool) -> Value {
    match text {
        _ if is_text => Value::Text(SmolStr::new(text)),
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        _ => Value::Plain(SmolStr::new(text)),
    }
}

fn has_misplaced_space(text: &str) -> bool {
    text.starts_with('\u{a0}')
        || text.ends_with('\u{a0}')
        || text.contains(":\u{a0}")
        || text.starts_with("-\u{a0}")
}

fn height(node: &Node) -> usize {
    let below = match &node.value {
        Value::List(items) => items.iter().map(height).max(),
        _ => node.entries().map(|(_, node)| height(node)).max(),
    };
    below.map_or(0, |height| height + 1)
}

fn too_deep(origin: &Origin) -> Remark {
    let message = format!("values are nested more than {} deep", limits::NESTING);
    origin.remark(message)
}
