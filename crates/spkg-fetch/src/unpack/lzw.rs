//! The `.Z` format of Unix `compress`.

use std::io::{self, BufRead, Read};

/// In block mode, the code that empties the table.
const CLEAR: usize = 256;

pub(super) struct Decoder<R> {
    input: R,
    widest: u32,
    block_mode: bool,
    width: u32,
    /// Codes come in groups of eight; a change of width discards the rest of a group.
    group: u128,
    codes_in_group: u32,
    /// For each code, the code of all but its last byte, and that byte.
    table: Vec<(u16, u8)>,
    previous: Option<(u16, u8)>,
    /// Decoded bytes that wait to be read, last first.
    pending: Vec<u8>,
}

impl<R: BufRead> Decoder<R> {
    pub(super) fn new(mut input: R) -> io::Result<Self> {
        let mut header = [0; 3];
        input.read_exact(&mut header)?;
        let widest = u32::from(header[2] & 0x1f);
        if !(9..=16).contains(&widest) {
            return Err(damaged());
        }
        let mut decoder = Self {
            input,
            widest,
            block_mode: header[2] & 0x80 != 0,
            width: 9,
            group: 0,
            codes_in_group: 0,
            table: Vec::new(),
            previous: None,
            pending: Vec::new(),
        };
        decoder.reset();
        Ok(decoder)
    }

    fn reset(&mut self) {
        self.table = (0..=255).map(|byte| (0, byte)).collect();
        self.table
            .resize(CLEAR + usize::from(self.block_mode), (0, 0));
        (self.width, self.codes_in_group, self.previous) = (9, 0, None);
    }

    fn next_code(&mut self) -> io::Result<Option<usize>> {
        if self.table.len() >= 1 << self.width && self.width < self.widest {
            (self.width, self.codes_in_group) = (self.width + 1, 0);
        }
        if self.codes_in_group == 0 {
            let mut bytes = [0; 16];
            let length = io::copy(
                &mut (&mut self.input).take(self.width.into()),
                &mut &mut bytes[..],
            )?;
            (self.group, self.codes_in_group) =
                (u128::from_le_bytes(bytes), length as u32 * 8 / self.width);
            if self.codes_in_group == 0 {
                return Ok(None);
            }
        }
        let code = self.group as usize & ((1 << self.width) - 1);
        self.group >>= self.width;
        self.codes_in_group -= 1;
        Ok(Some(code))
    }

    fn expand(&mut self, code: usize) -> io::Result<()> {
        let mut link = code;
        if code >= self.table.len() {
            // The code that is being defined: the previous string and its own first byte.
            let (previous, first) = self
                .previous
                .filter(|_| code == self.table.len())
                .ok_or_else(damaged)?;
            self.pending.push(first);
            link = previous.into();
        }
        while link > 255 {
            let (rest, last) = self.table[link];
            self.pending.push(last);
            link = rest.into();
        }
        let first = link as u8;
        self.pending.push(first);
        if let Some((previous, _)) = self
            .previous
            .filter(|_| self.table.len() < 1 << self.widest)
        {
            self.table.push((previous, first));
        }
        self.previous = Some((code as u16, first));
        Ok(())
    }
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.pending.is_empty() {
            match self.next_code()? {
                None => return Ok(0),
                Some(CLEAR) if self.block_mode => self.reset(),
                Some(code) => self.expand(code)?,
            }
        }
        let length = buffer.len().min(self.pending.len());
        buffer[..length].fill_with(|| self.pending.pop().unwrap_or_default());
        Ok(length)
    }
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "damaged `.Z` data")
}
