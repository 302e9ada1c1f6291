//! Scripts whose first line is longer than the kernel reads are started through `sbang`, a script
//! in the store that reads the real interpreter from the second line.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use spkg_spec::Hinted;

use crate::{AtomicFile, FileMode};

/// A first line longer than this is not an interpreter line.
const LONGEST_LINE: u64 = 4096;

/// The longest first line that this kernel honours, with its line break. Linux 5.1 doubled it.
static LIMIT: LazyLock<usize> = LazyLock::new(|| {
    let is_recent = nix::sys::utsname::uname().is_ok_and(|system| {
        let release = system.release().to_string_lossy();
        let numbers = release.split(['.', '-']).map_while(|it| it.parse().ok());
        numbers.collect::<Vec<u32>>() >= vec![5, 1]
    });
    if is_recent { 255 } else { 127 }
});

/// Why a script cannot be handed to `sbang`.
#[derive(Debug, thiserror::Error)]
pub enum ShebangError {
    #[error(
        "the first line of {} is too long, and so is the path of {}, which would run it",
        script.display(),
        sbang.display()
    )]
    LongSbang { script: PathBuf, sbang: PathBuf },
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Hinted for ShebangError {
    fn hints(&self) -> Vec<String> {
        match self {
            Self::LongSbang { .. } => vec!["choose a shorter `config:install_tree:root`".into()],
            Self::Io(_) => Vec::new(),
        }
    }
}

/// Hands a script to `sbang` if its first line is too long, and tells whether it did.
pub fn shorten_shebang(script: &Path, sbang: &Path) -> Result<bool, ShebangError> {
    let mut rest = BufReader::new(fs_err::File::open(script)?);
    let mut line = Vec::new();
    let mut start = rest.by_ref().take(LONGEST_LINE);
    start.read_until(b'\n', &mut line)?;
    let is_too_long = line.len() > *LIMIT && (line.len() as u64) < LONGEST_LINE;
    let Some(command) = line.strip_prefix(b"#!").filter(|_| is_too_long) else {
        return Ok(false);
    };
    let first = [b"#!/bin/sh ", sbang.as_os_str().as_bytes(), b"\n"].concat();
    if first.len() > *LIMIT {
        return Err(ShebangError::LongSbang {
            script: script.to_owned(),
            sbang: sbang.to_owned(),
        });
    }
    let head = [first, as_comment(command.trim_ascii())].concat();
    let mode = FileMode::Exactly(fs_err::metadata(script)?.mode());
    let mut aside = AtomicFile::with_mode(script, mode)?;
    io::copy(&mut head.chain(rest), &mut aside)?;
    aside.rename()?;
    Ok(true)
}

/// The interpreter line as a second line that the interpreter ignores.
fn as_comment(command: &[u8]) -> Vec<u8> {
    let interpreter = command.split(u8::is_ascii_whitespace).next();
    let name = interpreter.and_then(|path| path.rsplit(|&byte| byte == b'/').next());
    let (open, close): (&[u8], &[u8]) = match name {
        Some(b"lua" | b"luajit") => (b"--!", b"\n"),
        Some(b"node") => (b"//!", b"\n"),
        Some(b"php") => (b"<?php #!", b" ?>\n"),
        _ => (b"#!", b"\n"),
    };
    [open, command, close].concat()
}
