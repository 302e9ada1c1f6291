//! The environment of one call.

use crate::Word;

pub(crate) struct Variables(Vec<(Word, Word)>);

impl FromIterator<(Word, Word)> for Variables {
    fn from_iter<I: IntoIterator<Item = (Word, Word)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}

impl Variables {
    /// A variable's value. As in a shell, unset and empty are the same.
    pub(crate) fn get(&self, name: &str) -> &[u8] {
        let found = self.0.iter().find(|(key, _)| key == name.as_bytes());
        found.map_or(&[], |(_, value)| value)
    }

    pub(crate) fn is_set(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    /// The items of a list separated by white space.
    pub(crate) fn words(&self, name: &str) -> Vec<Word> {
        self.split(name, u8::is_ascii_whitespace)
    }

    /// The items of a list separated by colons.
    pub(crate) fn paths(&self, name: &str) -> Vec<Word> {
        self.split(name, |&byte| byte == b':')
    }

    fn split(&self, name: &str, is_separator: fn(&u8) -> bool) -> Vec<Word> {
        let items = self.get(name).split(is_separator);
        items
            .filter(|item| !item.is_empty())
            .map(Word::from)
            .collect()
    }
}
