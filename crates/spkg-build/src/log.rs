//! Reading build logs: the lines that explain a failure, and following a running build.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::io::{self, BufRead, Read};

/// Lines shown before and after an error.
const CONTEXT: usize = 3;
/// After the first few, errors are mostly consequences.
const MOST_ERRORS: usize = 6;
/// The end of the log is shown too, and more of it if no line looks like an error.
const TAIL: usize = 4;
const LONG_TAIL: usize = 20;
/// Compiler command lines run to thousands of characters.
const WIDEST_LINE: usize = 400;
const LONGEST_LINE_READ: u64 = 1 << 20;

/// In lower case.
const SIGNS_OF_ERROR: [&str; 16] = [
    "error:",
    "error[",
    "fatal:",
    "cmake error",
    "undefined reference to",
    "multiple definition of",
    "cannot find -l",
    "no rule to make target",
    "command not found",
    "no space left on device",
    "disk quota exceeded",
    "segmentation fault",
    "killed signal",
    ": *** ",
    "failed: ",
    "can't locate ",
];

/// Numbered lines of a log.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Excerpt(Vec<Line>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Line {
    number: usize,
    text: String,
    is_error: bool,
}

impl Excerpt {
    /// The first errors of the last command in the log with the lines around them, and the end.
    pub fn of(mut log: impl BufRead) -> io::Result<Self> {
        let mut shown: Vec<Line> = Vec::new();
        let mut recent: VecDeque<Line> = VecDeque::new();
        let (mut errors, mut show_until) = (0, 0);
        for number in 1.. {
            let Some(text) = next_line(&mut log)? else {
                break;
            };
            // Whatever an earlier command complained of, the build went on.
            if text.starts_with("==> [") {
                shown.clear();
                (errors, show_until) = (0, 0);
            }
            let is_error = looks_like_error(&text);
            let line = Line {
                number,
                text: shortened(text),
                is_error,
            };
            if is_error && errors < MOST_ERRORS {
                errors += 1;
                show_until = number + CONTEXT;
                shown.extend(recent.iter().rev().take(CONTEXT).cloned());
            }
            if number <= show_until {
                shown.push(line.clone());
            }
            recent.push_back(line);
            if recent.len() > LONG_TAIL {
                recent.pop_front();
            }
        }
        let tail = if errors == 0 { LONG_TAIL } else { TAIL };
        shown.extend(recent.into_iter().rev().take(tail));
        shown.sort_by_key(|line| line.number);
        shown.dedup();
        Ok(Self(shown))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self
            .0
            .last()
            .map_or(0, |line| line.number.to_string().len());
        let mut previous = None;
        for line in &self.0 {
            if previous.is_some_and(|previous| line.number > previous + 1) {
                writeln!(f, "     ...")?;
            }
            let mark = if line.is_error { ">>" } else { "" };
            writeln!(f, "  {mark:2} {:>width$}  {}", line.number, line.text)?;
            previous = Some(line.number);
        }
        Ok(())
    }
}

/// What to look for in a whole log.
#[derive(Debug, Clone, Copy)]
pub struct Search {
    pub errors: bool,
    pub warnings: bool,
    /// How many lines to show before and after each.
    pub context: usize,
    /// How many of the last lines to show too.
    pub tail: usize,
}

impl Search {
    /// The counts and then the passages, laid out as by `spack log-parse`.
    pub fn report(&self, mut log: impl BufRead) -> io::Result<String> {
        let mut shown = BTreeMap::new();
        let mut recent = VecDeque::new();
        let (mut errors, mut warnings, mut show_until) = (0, 0, 0);
        for number in 1_usize.. {
            let Some(text) = next_line(&mut log)? else {
                break;
            };
            let is_error = looks_like_error(&text);
            let is_warning = !is_error && looks_like_warning(&text);
            errors += usize::from(is_error);
            warnings += usize::from(is_warning);
            let is_wanted = is_error && self.errors || is_warning && self.warnings;
            let line = format!("{} {text}\n", if is_wanted { '>' } else { ' ' });
            if is_wanted {
                let unshown = recent.iter().rev().take_while(|(at, _)| *at > show_until);
                shown.extend(unshown.take(self.context).cloned());
                show_until = number.saturating_add(self.context);
            }
            if number <= show_until {
                shown.insert(number, line.clone());
            }
            recent.push_back((number, line));
            if recent.len() > self.context.max(self.tail) {
                recent.pop_front();
            }
        }
        shown.extend(recent.into_iter().rev().take(self.tail));
        let mut report = String::new();
        report.extend(self.errors.then(|| format!("{errors} errors\n")));
        report.extend(self.warnings.then(|| format!("{warnings} warnings\n")));
        for passage in Vec::from_iter(shown).chunk_by(|a, b| a.0 + 1 == b.0) {
            let first = passage[0].0;
            report += &format!("-- lines {first} to {} --\n", first + passage.len() - 1);
            report.extend(passage.iter().map(|(_, line)| line.as_str()));
        }
        Ok(report)
    }
}

fn looks_like_warning(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    ["warning:", "warning #", "cmake warning"]
        .iter()
        .any(|sign| line.contains(sign))
}

fn next_line(log: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    let length = log.take(LONGEST_LINE_READ).read_until(b'\n', &mut bytes)?;
    Ok((length > 0).then(|| String::from_utf8_lossy(&bytes).trim_end().to_owned()))
}

fn looks_like_error(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let harmless = line.starts_with("checking ") || line.ends_with("(ignored)");
    !harmless && SIGNS_OF_ERROR.iter().any(|sign| line.contains(sign))
}

fn shortened(mut line: String) -> String {
    if line.len() > WIDEST_LINE {
        line.truncate(line.floor_char_boundary(WIDEST_LINE));
        line.push_str(" ...");
    }
    line
}

/// Gives the lines of a growing log as they are completed.
pub struct Follower<R> {
    log: R,
    unfinished: Vec<u8>,
}

impl<R: Read> Follower<R> {
    pub fn new(log: R) -> Self {
        Self {
            log,
            unfinished: Vec::new(),
        }
    }

    /// The whole lines added since the last call.
    pub fn lines(&mut self) -> io::Result<String> {
        self.log.read_to_end(&mut self.unfinished)?;
        let last_break = self.unfinished.iter().rposition(|&byte| byte == b'\n');
        let rest = self.unfinished.split_off(last_break.map_or(0, |at| at + 1));
        let lines = std::mem::replace(&mut self.unfinished, rest);
        Ok(String::from_utf8_lossy(&lines).into_owned())
    }

    /// All that is left, once the build has ended.
    pub fn rest(mut self) -> io::Result<String> {
        self.log.read_to_end(&mut self.unfinished)?;
        Ok(String::from_utf8_lossy(&self.unfinished).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(special: &[(usize, &str)]) -> Vec<u8> {
        let line = |number| match special.iter().find(|(at, _)| *at == number) {
            Some((_, text)) => format!("{text}\n"),
            None => "fine\n".to_owned(),
        };
        (1..=100).map(line).collect::<String>().into_bytes()
    }

    fn numbers(log: &[u8]) -> Vec<usize> {
        Excerpt::of(log)
            .unwrap()
            .0
            .iter()
            .map(|line| line.number)
            .collect()
    }

    #[test]
    fn errors_of_the_last_command_are_shown_with_context() {
        let log = log(&[
            (5, "conftest.c:1: error: expected"),
            (10, "==> [12:00] 'make'"),
            (20, "make: [clean] Error 1 (ignored)"),
            (50, "a.c:3:1: error: unknown type"),
        ]);
        assert_eq!(numbers(&log), [47, 48, 49, 50, 51, 52, 53, 97, 98, 99, 100]);
        let text = Excerpt::of(&log[..]).unwrap().to_string();
        assert!(
            text.contains("  >>  50  a.c:3:1: error: unknown type\n"),
            "{text}"
        );
    }

    #[test]
    fn without_errors_the_end_is_shown() {
        assert_eq!(numbers(&log(&[])), (81..=100).collect::<Vec<_>>());
        assert!(Excerpt::of(&b""[..]).unwrap().is_empty());
    }

    #[test]
    fn long_lines_and_bad_bytes_are_tamed() {
        let mut log = "é".repeat(5000).into_bytes();
        log.extend(b"\n\xff error: x");
        let text = Excerpt::of(&log[..]).unwrap().to_string();
        assert!(text.len() < 500 && text.contains("error: x"));
    }
}
