//! All printing. Data goes to standard output, everything else to standard error.
//!
//! The macros cannot fail: a reader that has gone (`spkg list | head`) is not an error, and any
//! other failure to write is reported once, by [`finish`].

use std::fmt::{self, Display};
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use anstyle::{AnsiColor, Style};
use spkg_core::{Context, Error, Result, bail};
use spkg_host::time;

/// Prints data, like `print!`.
#[macro_export]
macro_rules! out {
    ($($arg:tt)*) => { $crate::output::write_data(format_args!($($arg)*)) };
}

/// Prints a line of data, like `println!`.
#[macro_export]
macro_rules! outln {
    () => { $crate::out!("\n") };
    ($($arg:tt)*) => { $crate::out!("{}\n", format_args!($($arg)*)) };
}

/// Prints a plain line to standard error, like `eprintln!`.
#[macro_export]
macro_rules! errln {
    ($($arg:tt)*) => { $crate::output::write_message(format_args!($($arg)*)) };
}

/// Tells the user what is happening: `==> text`.
#[macro_export]
macro_rules! status {
    ($($arg:tt)*) => {
        $crate::errln!("{} {}{}", $crate::output::paint_err($crate::output::ACCENT, "==>"), $crate::output::timestamp(), format_args!($($arg)*))
    };
}

/// Prints `warning: text`.
#[macro_export]
macro_rules! warning {
    ($($arg:tt)*) => {
        $crate::errln!("{} {}", $crate::output::paint_err($crate::output::WARNING, "warning:"), format_args!($($arg)*))
    };
}

/// Prints `debug: text` if the user has asked for details.
#[macro_export]
macro_rules! debug {
    ($($arg:tt)*) => {
        if $crate::output::debugging() {
            $crate::errln!("{} {}", $crate::output::paint_err($crate::output::DIM, "debug:"), format_args!($($arg)*))
        }
    };
}

pub const ACCENT: Style = AnsiColor::Blue.on_default().bold();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = AnsiColor::BrightBlack.on_default();
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const HINT: Style = AnsiColor::Cyan.on_default().bold();
pub const SUCCESS: Style = AnsiColor::Green.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// What the user has asked of all output.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Whether to use colour. By default only a terminal gets it.
    pub color: Option<bool>,
    /// Show the details that help to find a fault.
    pub debug: bool,
    /// Show the output of builds.
    pub verbose: bool,
    /// Put the time before each message.
    pub timestamp: bool,
    /// The user knows this program as `spack`, so that is what the commands in messages start with.
    pub as_spack: bool,
}

#[derive(Clone, Copy, Default)]
struct Mode {
    color_data: bool,
    color_messages: bool,
    options: Options,
}

struct Data {
    writer: BufWriter<Stdout>,
    failure: Option<io::Error>,
}

static MODE: OnceLock<Mode> = OnceLock::new();
static DATA: LazyLock<Mutex<Data>> = LazyLock::new(|| {
    Mutex::new(Data {
        writer: BufWriter::with_capacity(64 * 1024, io::stdout()),
        failure: None,
    })
});

impl Data {
    fn lock() -> MutexGuard<'static, Self> {
        DATA.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn attempt(&mut self, write: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) {
        if self.failure.is_none() {
            self.failure = write(&mut self.writer).err();
        }
    }
}

/// Decides on colour and debugging, once.
pub fn init(options: Options) {
    let unwanted = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    let colored = |terminal: bool| options.color.unwrap_or(terminal && !unwanted);
    MODE.get_or_init(|| Mode {
        color_data: colored(io::stdout().is_terminal()),
        color_messages: colored(io::stderr().is_terminal()),
        options,
    });
}

fn mode() -> Mode {
    MODE.get().copied().unwrap_or_default()
}

/// Whether standard output takes colour.
pub fn color() -> bool {
    mode().color_data
}

/// Whether standard error takes colour.
pub fn color_err() -> bool {
    mode().color_messages
}

/// See [`Options::debug`].
pub fn debugging() -> bool {
    mode().options.debug
}

/// See [`Options::verbose`].
pub fn verbose() -> bool {
    mode().options.verbose
}

/// What [`Options::timestamp`] puts before a message.
pub fn timestamp() -> String {
    match mode().options.timestamp {
        true => format!("[{}] ", time::format_time(time::now())),
        false => String::new(),
    }
}

/// `text` in a style, if standard output takes colour.
pub fn paint(style: Style, text: impl Display) -> impl Display {
    styled(color(), style, text)
}

/// `text` in a style, if standard error takes colour.
pub fn paint_err(style: Style, text: impl Display) -> impl Display {
    styled(color_err(), style, text)
}

fn styled(enabled: bool, style: Style, text: impl Display) -> impl Display {
    let style = if enabled { style } else { Style::new() };
    fmt::from_fn(move |f| {
        write!(f, "{style}")?;
        text.fmt(f)?;
        write!(f, "{style:#}")
    })
}

/// What [`out!`] calls.
pub fn write_data(text: fmt::Arguments) {
    Data::lock().attempt(|writer| writer.write_fmt(text));
}

/// Prints data that need not be text.
pub fn write_bytes(bytes: &[u8]) {
    Data::lock().attempt(|writer| writer.write_all(bytes));
}

/// Sends buffered data on. Call it before a long wait, and before a child inherits the stream.
pub fn flush() {
    Data::lock().attempt(Write::flush);
}

/// What [`errln!`] calls. Messages quote files and other programs, so any may hold a password.
pub fn write_message(text: fmt::Arguments) {
    let mut text = format!("{text}\n");
    if mode().options.as_spack {
        text = in_spack_words(&text);
    }
    write_unterminated(&spkg_host::secrets::redact(&text));
}

/// `text` with `spack` at the start of each command that it quotes.
pub fn in_spack_words(text: &str) -> String {
    text.replace("`spkg ", "`spack ")
        .replace("$(spkg ", "$(spack ")
}

fn write_unterminated(text: &str) {
    // On a terminal the two streams must appear in the order they were written.
    flush();
    // There is nowhere left to report that standard error is broken.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Flushes the data, and fails if any of it was lost.
pub fn finish() -> Result<()> {
    flush();
    match Data::lock().failure.take() {
        Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(error).context("cannot write to standard output")
        }
        _ => Ok(()),
    }
}

/// Asks before a step that cannot be undone, and fails unless the answer is yes.
///
/// `yes` is the command's `--yes-to-all`. The answer may come from a pipe, as with `yes | spkg`.
pub fn confirm(question: &str, yes: bool) -> Result<()> {
    if yes {
        return Ok(());
    }
    write_unterminated(&format!("{} {question} [y/N] ", paint_err(ACCENT, "==>")));
    let mut answer = String::new();
    let length = io::stdin().read_line(&mut answer)?;
    if length == 0 || !io::stdin().is_terminal() {
        write_unterminated("\n");
    }
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ if length == 0 => {
            Err(Error::refused("no answer, so nothing was changed").hint("pass `-y` to say yes"))
        }
        _ => bail!("nothing was changed"),
    }
}

/// Whether a person reads standard output, rather than a program.
pub fn is_terminal() -> bool {
    io::stdout().is_terminal()
}

/// How many characters fit on a line, if standard output is a terminal.
fn terminal_width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into())
}

/// Prints `start` and then the words of `text`, in lines of which the later have an `indent`.
pub fn wrap(start: &str, indent: usize, text: &str) {
    let width = terminal_width().unwrap_or(80);
    let (mut current, mut is_bare) = (start.to_owned(), true);
    for word in text.split_whitespace() {
        if !is_bare && current.chars().count() + word.chars().count() >= width {
            outln!("{}", current.trim_end());
            current = " ".repeat(indent);
        }
        current = current + word + " ";
        is_bare = false;
    }
    outln!("{}", current.trim_end());
}

/// [`columns`] for anything that can be printed.
pub fn list(items: impl IntoIterator<Item = impl Display>, indent: usize) {
    let words: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    columns(&words, indent);
}

/// Prints words in as many columns as the terminal has room for, or one a line into a pipe.
pub fn columns(words: &[String], indent: usize) {
    const GAP: usize = 2;
    let room = terminal_width().unwrap_or(0);
    let widths: Vec<usize> = words.iter().map(|word| visible_width(word)).collect();
    let layout = |rows: usize| -> Vec<usize> {
        widths
            .chunks(rows)
            .map(|column| column.iter().max().map_or(0, |width| width + GAP))
            .collect()
    };
    let fits = |&rows: &usize| indent + layout(rows).iter().sum::<usize>() <= room;
    let mut choices = (1..=room / (GAP + 1))
        .rev()
        .map(|count| words.len().div_ceil(count).max(1));
    let rows = choices.find(fits).unwrap_or(words.len().max(1));
    let layout = layout(rows);
    for row in 0..rows.min(words.len()) {
        let mut line = " ".repeat(indent);
        for (index, width) in (row..words.len()).step_by(rows).zip(&layout) {
            line.extend([&words[index], &" ".repeat(width - widths[index])].map(String::as_str));
        }
        outln!("{}", line.trim_end());
    }
}

/// The width of a column that holds these texts.
pub fn widest(texts: impl IntoIterator<Item = impl AsRef<str>>) -> usize {
    let widths = texts.into_iter().map(|text| visible_width(text.as_ref()));
    widths.max().unwrap_or(0)
}

/// The number of characters, leaving out those that set colours.
pub fn visible_width(text: &str) -> usize {
    let mut parts = text.split('\x1b');
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| part.split_once('m').map_or(part, |(_, shown)| shown));
    [first]
        .into_iter()
        .chain(rest)
        .map(|part| part.chars().count())
        .sum()
}
