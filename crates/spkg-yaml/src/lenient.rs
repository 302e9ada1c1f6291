//! What Spack's parser accepts and strict YAML does not.
//!
//! YAML wants a line that continues a bracket or a quote to be deeper than its key. Spack's parser
//! does not, so people write
//!
//! ```yaml
//! specs: [
//!   zlib,
//! ]
//! ```
//!
//! Leading spaces mean nothing on such a line, so adding some makes the text valid and changes
//! neither values nor line numbers.
//!
//! In brackets, Spack's parser also takes a colon before `,`, `]` or `}` as the end of a word, so
//! that `[4.1:]` holds a range of versions and not a mapping. Such a colon is disguised for the
//! strict parser.

use std::borrow::Cow;

/// Stands for a colon. Unicode reserves it for a program's internal use.
const DISGUISE: char = '\u{fdd0}';

const AFTER_ITEM: [char; 3] = [',', ']', '}'];

/// The characters of strict YAML that means what `text` does, each with its offset in `text`.
pub fn made_strict(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut lexer = Lexer::default();
    let mut start = 0;
    text.split_inclusive('\n').flat_map(move |line| {
        let offset = start;
        start += line.len();
        let spaces = std::iter::repeat_n((offset, ' '), lexer.spaces_before(line));
        let colons = std::mem::take(&mut lexer.colons);
        spaces.chain(
            line.char_indices()
                .enumerate()
                .map(move |(column, (at, c))| {
                    (
                        offset + at,
                        colons.binary_search(&column).map_or(c, |_| DISGUISE),
                    )
                }),
        )
    })
}

/// A piece of the text from [`made_strict`], as it was written.
pub fn restored(text: &str) -> Cow<'_, str> {
    if text.contains(DISGUISE) {
        return text.replace(DISGUISE, ":").into();
    }
    text.into()
}

/// Whether strict YAML might accept `text` with another meaning.
pub(crate) fn may_have_open_range(text: &str) -> bool {
    text.split(':')
        .skip(1)
        .any(|rest| rest.starts_with(AFTER_ITEM))
}

/// Deeper than any key is in practice, and short enough not to blow up a hostile file.
const MAX_SPACES: usize = 80;

#[derive(Default)]
struct Lexer {
    brackets: usize,
    quote: Option<char>,
    /// The column at which the open value started.
    column: usize,
    /// Lines deeper than this are the text of a `|` or `>` scalar.
    text_below: Option<usize>,
    /// The columns of the colons to disguise in the last line.
    colons: Vec<usize>,
}

impl Lexer {
    fn spaces_before(&mut self, line: &str) -> usize {
        let indent = line.len() - line.trim_start_matches(' ').len();
        if line.trim().is_empty() || self.text_below.is_some_and(|depth| indent > depth) {
            return 0;
        }
        self.text_below = None;
        let is_open = self.brackets > 0 || self.quote.is_some();
        let spaces = if is_open {
            self.column.min(MAX_SPACES).saturating_sub(indent)
        } else {
            0
        };
        self.scan(line, indent);
        spaces
    }

    fn scan(&mut self, line: &str, indent: usize) {
        let (mut at_value, mut previous) = (true, ' ');
        let mut chars = line.chars().enumerate().peekable();
        while let Some((column, c)) = chars.next() {
            let before_space = chars.peek().is_none_or(|(_, next)| next.is_whitespace());
            let ends_item = chars
                .peek()
                .is_some_and(|(_, next)| AFTER_ITEM.contains(next));
            if self.brackets == 0 && self.quote.is_none() {
                self.column = column;
            }
            match (self.quote, c) {
                (Some('"'), '\\') => drop(chars.next()),
                // A doubled single quote closes the text and opens it again.
                (Some(quote), _) if c == quote => (self.quote, at_value) = (None, true),
                (Some(_), _) => {}
                (None, '#') if previous.is_whitespace() => return,
                (None, '"' | '\'') if at_value => self.quote = Some(c),
                (None, '[' | '{') if at_value => self.brackets += 1,
                (None, ']' | '}') if self.brackets > 0 => self.brackets -= 1,
                (None, '|' | '>') if at_value && self.brackets == 0 => {
                    self.text_below = Some(indent)
                }
                (None, '&' | '!') if at_value => {
                    while chars.next_if(|(_, c)| !c.is_whitespace()).is_some() {}
                }
                (None, ',') => at_value = self.brackets > 0,
                (None, ':') if self.brackets > 0 && ends_item && !"'\"]}".contains(previous) => {
                    self.colons.push(column)
                }
                (None, ':') => at_value |= before_space,
                (None, '-') => at_value &= before_space,
                (None, _) => at_value &= c.is_whitespace(),
            }
            previous = c;
        }
    }
}
