//! The patterns of a shell's `case`, in which several `SPACK_*` variables are written.

/// Alternatives separated by `|`, where `*` is a wildcard unless it is quoted or escaped.
pub(crate) struct Pattern(Vec<Vec<Piece>>);

#[derive(Clone, Copy)]
enum Piece {
    Byte(u8),
    Anything,
}

impl Pattern {
    pub(crate) fn parse(text: &[u8]) -> Self {
        let mut alternatives = Vec::new();
        let mut pieces = Vec::new();
        let mut quoted = false;
        let mut bytes = text.iter().copied();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => quoted = !quoted,
                b'\\' => pieces.extend(bytes.next().map(Piece::Byte)),
                b'|' if !quoted => alternatives.push(std::mem::take(&mut pieces)),
                b'*' if !quoted => pieces.push(Piece::Anything),
                _ => pieces.push(Piece::Byte(byte)),
            }
        }
        alternatives.push(pieces);
        alternatives.retain(|pieces| !pieces.is_empty());
        Self(alternatives)
    }

    pub(crate) fn matches(&self, text: &[u8]) -> bool {
        self.0.iter().any(|pieces| matches(pieces, text))
    }
}

fn matches(mut pieces: &[Piece], mut text: &[u8]) -> bool {
    loop {
        match (pieces, text) {
            ([], _) => return text.is_empty(),
            ([Piece::Anything], _) => return true,
            ([Piece::Anything, rest @ ..], _) => {
                return (0..=text.len()).any(|skipped| matches(rest, &text[skipped..]));
            }
            ([Piece::Byte(wanted), rest @ ..], [found, others @ ..]) if wanted == found => {
                (pieces, text) = (rest, others);
            }
            _ => return false,
        }
    }
}
