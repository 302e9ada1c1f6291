//! Scripts whose first line is longer than the kernel reads are started through `sbang`.

use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use fs_err as fs;
use spkg_host::{AtomicFile, FileMode};
use spkg_store::Store;

use super::{for_each_file, while_writable};
use crate::{Error, Result};

const SCRIPT: &str = include_str!("sbang.sh");

/// A first line longer than this is not an interpreter line.
const LONGEST_LINE: u64 = 4096;

/// A store's `sbang`.
pub(crate) struct Sbang {
    path: PathBuf,
    /// The longest first line that works, with its line break.
    limit: usize,
}

impl Sbang {
    pub(crate) fn of(store: &Store) -> io::Result<Self> {
        let kernel = nix::sys::utsname::uname()?
            .release()
            .to_string_lossy()
            .into_owned();
        let numbers = kernel.split(['.', '-']).map_while(|part| part.parse().ok());
        let is_recent = numbers.collect::<Vec<u32>>() >= vec![5, 1];
        Ok(Self {
            path: store.unpadded_root().join("bin/sbang"),
            limit: if is_recent { 255 } else { 127 },
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Writes the script, unless the store has one.
    pub(crate) fn install(&self) -> io::Result<()> {
        let Some(folder) = self.path.parent().filter(|_| !self.path.exists()) else {
            return Ok(());
        };
        spkg_store::create_like_parent(folder)?;
        replace(&self.path, 0o755, SCRIPT.as_bytes())
    }

    /// Rewrites the executable files of a prefix whose first line is too long.
    pub(crate) fn shorten_all(&self, prefix: &Path) -> Result<()> {
        for_each_file(prefix, |file, found| match file.parent() {
            Some(folder) if found.mode() & 0o111 != 0 => {
                while_writable(folder, || self.shorten(file))
            }
            _ => Ok(()),
        })
    }

    fn shorten(&self, script: &Path) -> Result<()> {
        let mut rest = BufReader::new(fs::File::open(script)?);
        let mut line = Vec::new();
        rest.by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)?;
        if line.len() <= self.limit || line.len() as u64 == LONGEST_LINE {
            return Ok(());
        }
        let Some(command) = line.strip_prefix(b"#!").map(<[u8]>::trim_ascii) else {
            return Ok(());
        };
        let first = [b"#!/bin/sh ", self.path.as_os_str().as_bytes(), b"\n"].concat();
        if first.len() > self.limit {
            return Err(Error::LongFirstLine {
                script: script.to_owned(),
                sbang: self.path.clone(),
            });
        }
        let head = [first, as_comment(command)].concat();
        Ok(replace(
            script,
            fs::metadata(script)?.mode(),
            head.chain(rest),
        )?)
    }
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

fn replace(path: &Path, mode: u32, mut content: impl Read) -> io::Result<()> {
    let mut aside = AtomicFile::with_mode(path, FileMode::Exactly(mode))?;
    io::copy(&mut content, &mut aside)?;
    aside.rename()
}
