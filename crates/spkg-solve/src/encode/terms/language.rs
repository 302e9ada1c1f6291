//! The virtuals that compilers provide.

use spkg_spec::Name;

pub(crate) static LANGUAGES: [Name; 5] = [
    Name::new_inline("c"),
    Name::new_inline("cxx"),
    Name::new_inline("fortran"),
    Name::new_inline("cuda-lang"),
    Name::new_inline("hip-lang"),
];

/// The languages that go through the compiler wrapper.
pub(crate) const WRAPPED_LANGUAGES: [Language; 3] = [Language::C, Language::CXX, Language(2)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Language(pub(crate) usize);

impl Language {
    pub(crate) const C: Self = Self(0);
    pub(crate) const CXX: Self = Self(1);

    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        (0..LANGUAGES.len()).map(Self)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        LANGUAGES.iter().position(|it| it == name).map(Self)
    }

    pub(crate) fn name(self) -> &'static str {
        &LANGUAGES[self.0]
    }
}
