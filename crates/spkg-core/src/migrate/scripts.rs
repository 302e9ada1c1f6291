//! Finding what a shell script, a makefile or a CI file asks of Spack. Nothing is run.

use std::iter::Peekable;
use std::str::Chars;

/// Stands in a word for text that is known only when the script runs.
pub const UNKNOWN: char = '\u{fffd}';

/// Words after which the next one is still the command.
const LEADERS: [&str; 22] = [
    "!", "-", "{", "@", "RUN", "command", "do", "elif", "else", "env", "eval", "exec", "if",
    "nice", "nohup", "run:", "script:", "sudo", "then", "time", "until", "while",
];
/// Substitutions nest no deeper than this in any real script.
const DEEPEST: usize = 32;

/// One use of Spack.
#[derive(Debug, PartialEq, Eq)]
pub struct Use {
    /// The line on which the command starts, from 1.
    pub line: usize,
    pub kind: Kind,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Kind {
    /// It runs `spack` with these arguments.
    Command(Vec<String>),
    /// It uses Spack's own Python source.
    Source,
    /// It clones Spack.
    Clone,
}

/// A word as it was written, and as the command will get it.
#[derive(Default)]
struct Word {
    written: String,
    value: String,
}

/// The uses in `text`, in order.
pub fn uses_in(text: &str) -> Vec<Use> {
    let mut lines = text.trim_start_matches('\u{feff}').lines().enumerate();
    let mut uses = Vec::new();
    while let Some((index, first)) = lines.next() {
        let mut whole = first.to_owned();
        while whole.ends_with('\\') {
            whole.pop();
            whole += lines.next().map_or("", |(_, next)| next);
        }
        let mut commands = Vec::new();
        read_commands(&mut whole.chars().peekable(), None, 0, &mut commands);
        let kinds = commands.iter().filter_map(|words| classify(words));
        let line = index + 1;
        uses.extend(kinds.map(|kind| Use { line, kind }));
    }
    uses
}

fn classify(words: &[Word]) -> Option<Kind> {
    let is_spack = |word: &Word| {
        let name = word.written.trim_matches(['"', '\'', '@']);
        let variable = name.strip_prefix('$').unwrap_or_default();
        name == "spack"
            || name.ends_with("/bin/spack")
            || ["SPACK", "SPACK_EXE"].contains(&variable.trim_matches(['{', '}', '(', ')']))
    };
    let leads = |word: &Word| {
        let assigned = word.written.split_once('=');
        LEADERS.contains(&word.written.as_str())
            || assigned.is_some_and(|(name, _)| spkg_shell::is_variable_name(name))
            || (word.value.chars().eq([UNKNOWN]) && !is_spack(word))
    };
    let has = |wanted: fn(&str) -> bool| words.iter().any(|word| wanted(&word.value));
    let start = words.iter().position(|word| !leads(word));
    if let Some(start) = start.filter(|&start| is_spack(&words[start])) {
        let arguments = words[start + 1..].iter().map(|word| word.value.clone());
        Some(Kind::Command(arguments.collect()))
    } else if has(|word| word == "clone")
        && has(|word| word.trim_end_matches(".git").ends_with("spack/spack"))
    {
        Some(Kind::Clone)
    } else {
        let is_source = |word: &str| word.contains("/lib/spack") && !word.contains("/var/lib/");
        has(is_source).then_some(Kind::Source)
    }
}

/// Reads simple commands up to `closer`, those inside substitutions included.
fn read_commands(
    text: &mut Peekable<Chars>,
    closer: Option<char>,
    depth: usize,
    commands: &mut Vec<Vec<Word>>,
) {
    let mut words = Vec::new();
    let mut is_redirected = false;
    while let Some(&next) = text.peek() {
        if Some(next) == closer || next == '#' || depth > DEEPEST {
            break;
        }
        if next.is_whitespace() || ";|&()<>".contains(next) {
            text.next();
            if "<>".contains(next) {
                text.next_if(|&c| c == '&' || c == '|');
                is_redirected = true;
            } else if !next.is_whitespace() {
                commands.push(std::mem::take(&mut words));
                is_redirected = false;
            }
            continue;
        }
        let word = read_word(text, closer, depth, commands);
        let is_descriptor = word.written.len() == 1 && matches!(text.peek(), Some('<' | '>'));
        if !std::mem::take(&mut is_redirected) && !is_descriptor {
            words.push(word);
        }
    }
    text.next();
    commands.push(words);
}

fn read_word(
    text: &mut Peekable<Chars>,
    closer: Option<char>,
    depth: usize,
    commands: &mut Vec<Vec<Word>>,
) -> Word {
    let (mut word, mut quote) = (Word::default(), None);
    let ends = |c: char| c.is_whitespace() || ";|&()<>".contains(c) || Some(c) == closer;
    while let Some(next) = text.next_if(|&c| quote.is_some() || !ends(c)) {
        word.written.push(next);
        match (next, quote) {
            ('\'' | '"', None) => quote = Some(next),
            _ if quote == Some(next) => quote = None,
            (_, Some('\'')) => word.value.push(next),
            ('\\', _) => word.value.extend(text.next()),
            ('`', _) => {
                read_commands(text, Some('`'), depth + 1, commands);
                word.value.push(UNKNOWN);
            }
            ('$', _) => {
                word.written += &read_expansion(text, depth, commands);
                word.value.push(UNKNOWN);
            }
            // A template's `{{ name }}`.
            ('{', _) if text.peek() == Some(&'{') => {
                text.find(|&c| c == '}');
                text.next_if_eq(&'}');
                word.value.push(UNKNOWN);
            }
            _ => word.value.push(next),
        }
    }
    word
}

/// Reads what follows a dollar sign, and gives the variable's name if it is one.
fn read_expansion(
    text: &mut Peekable<Chars>,
    depth: usize,
    commands: &mut Vec<Vec<Word>>,
) -> String {
    // A makefile doubles the sign that is meant for the shell.
    text.next_if_eq(&'$');
    if text.next_if_eq(&'(').is_some() {
        read_commands(text, Some(')'), depth + 1, commands);
        // A makefile's variable looks like a command of one word.
        let variable = commands.pop_if(|words| words.len() == 1);
        return variable
            .into_iter()
            .flatten()
            .map(|it| it.written)
            .collect();
    }
    if text.next_if_eq(&'{').is_some() {
        let name = text.take_while(|&c| c != '}').collect();
        text.next_if_eq(&'}');
        return name;
    }
    let is_name = |c: &char| c.is_ascii_alphanumeric() || "_@*".contains(*c);
    std::iter::from_fn(|| text.next_if(is_name)).collect()
}
