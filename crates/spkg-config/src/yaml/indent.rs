//! Lines that continue a bracket or a quote without being indented.
//!
//! YAML wants them deeper than their key. Spack's parser does not, so people write
//!
//! ```yaml
//! specs: [
//!   zlib,
//! ]
//! ```
//!
//! Leading spaces mean nothing on such a line, so adding some makes the text valid and changes
//! neither values nor line numbers.

/// The characters of `text` with those spaces added, each with its offset in `text`.
pub(crate) fn indented(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut lexer = Lexer::default();
    let mut start = 0;
    text.split_inclusive('\n').flat_map(move |line| {
        let offset = start;
        start += line.len();
        let spaces = std::iter::repeat_n((offset, ' '), lexer.spaces_before(line));
        spaces.chain(line.char_indices().map(move |(at, c)| (offset + at, c)))
    })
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
                (None, ':') => at_value |= before_space,
                (None, '-') => at_value &= before_space,
                (None, _) => at_value &= c.is_whitespace(),
            }
            previous = c;
        }
    }
}
