//! The lines that say which file a diff is about.

/// One side of a diff.
#[derive(Debug, Default)]
pub(super) struct Side {
    pub(super) name: Option<Vec<u8>>,
    /// The file does not exist on this side.
    pub(super) is_absent: bool,
    pub(super) mode: Option<u32>,
}

/// How the new file derives from the old one.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) enum Origin {
    #[default]
    Same,
    Renamed,
    Copied,
}

#[derive(Debug, Default)]
pub(super) struct Header {
    pub(super) old: Side,
    pub(super) new: Side,
    /// The name on an `Index:` line.
    pub(super) index: Option<Vec<u8>>,
    pub(super) origin: Origin,
    /// Any mode that git mentions, which tells a symbolic link from a file.
    pub(super) mode: Option<u32>,
    /// The patch was saved with DOS line endings, which are not part of its content.
    pub(super) is_dos: bool,
    /// Whether a name has been seen, without which a hunk is only prose.
    pub(super) is_started: bool,
    is_git: bool,
    /// In a context diff the `---` line is the new side, not the old.
    after_stars: bool,
}

impl Header {
    /// Takes note of a line that comes before the hunks. Prose is ignored.
    pub(super) fn read(&mut self, line: &[u8]) {
        let text = line.trim_ascii_end();
        let after_stars = std::mem::take(&mut self.after_stars);
        if let Some(rest) = text.strip_prefix(b"*** ") {
            self.old.read(rest);
            self.after_stars = true;
        } else if let Some(rest) = text.strip_prefix(b"--- ") {
            // Trimming would lose the tab that ends a name with spaces.
            let rest = if line[4 + rest.len()..].starts_with(b"\t") {
                &line[4..=4 + rest.len()]
            } else {
                rest
            };
            if after_stars {
                self.new.read(rest)
            } else {
                self.old.read(rest)
            }
        } else if let Some(rest) = line.strip_prefix(b"+++ ") {
            self.new.read(rest);
        } else if let Some(rest) = text.strip_prefix(b"Index:") {
            self.index = Some(rest.trim_ascii().to_vec());
        } else if let Some(rest) = text.strip_prefix(b"diff --git ") {
            *self = Self::from_git(rest);
        } else {
            return self.read_git_detail(text);
        }
        self.is_started = true;
        self.is_dos = line.ends_with(b"\r\n");
    }

    /// Whether git describes a change that needs no hunk, such as a rename or a new empty file.
    pub(super) fn stands_alone(&self) -> bool {
        self.is_git
            && (self.origin != Origin::Same || self.old.mode.is_some() || self.new.mode.is_some())
    }

    fn from_git(names: &[u8]) -> Self {
        let (old, new) = match names.windows(3).position(|window| window == b" b/") {
            Some(at) if !names.starts_with(b"\"") => {
                (names[..at].to_vec(), names[at + 1..].to_vec())
            }
            _ => {
                let (old, rest) = split_name(names);
                (old, split_name(rest).0)
            }
        };
        let side = |name| Side {
            name: Some(name),
            ..Side::default()
        };
        Self {
            old: side(old),
            new: side(new),
            is_git: true,
            ..Self::default()
        }
    }

    fn read_git_detail(&mut self, line: &[u8]) {
        if !self.is_git {
            return;
        }
        let line = String::from_utf8_lossy(line);
        let Some((label, last)) = line.rsplit_once(' ') else {
            return;
        };
        let mode = u32::from_str_radix(last, 8).ok();
        match label {
            "old mode" => self.old.mode = mode,
            "new mode" => self.new.mode = mode,
            "new file mode" => (self.new.mode, self.old.is_absent) = (mode, true),
            "deleted file mode" => (self.old.mode, self.new.is_absent) = (mode, true),
            _ if label.starts_with("index ") => {}
            _ if label.starts_with("rename from") => return self.origin = Origin::Renamed,
            _ if label.starts_with("copy from") => return self.origin = Origin::Copied,
            _ => return,
        }
        self.mode = mode;
    }
}

impl Side {
    fn read(&mut self, text: &[u8]) {
        let (name, time) = split_name(text);
        // `diff -N` dates a missing file at the epoch, in local time.
        let time = String::from_utf8_lossy(time);
        let is_epoch = |word: &str| ["1970-01-01", "1969-12-31", "1970", "1969"].contains(&word);
        self.is_absent = name == b"/dev/null" || time.split_whitespace().any(is_epoch);
        if name != b"/dev/null" {
            self.name = Some(name);
        }
    }
}

/// A name is quoted as in C, or ends at a tab, or if there is none at a space.
fn split_name(text: &[u8]) -> (Vec<u8>, &[u8]) {
    let text = text.trim_ascii_start();
    if let Some(quoted) = text.strip_prefix(b"\"") {
        return unquote(quoted);
    }
    let tab = text.iter().position(|&byte| byte == b'\t');
    let end = tab
        .or_else(|| text.iter().position(u8::is_ascii_whitespace))
        .unwrap_or(text.len());
    (text[..end].trim_ascii_end().to_vec(), &text[end..])
}

fn unquote(mut text: &[u8]) -> (Vec<u8>, &[u8]) {
    let mut name = Vec::new();
    loop {
        let (byte, rest) = match text {
            [] => return (name, text),
            [b'"', rest @ ..] => return (name, rest),
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                rest @ ..,
            ] => ((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'), rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
        };
        name.push(byte);
        text = rest;
    }
}
