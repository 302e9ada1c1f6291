//! Takes the search paths out of a command line, so that they can be put back in a better order.

use crate::Word;
use crate::pattern::Pattern;
use crate::tool::Mode;
use crate::variables::Variables;

/// Where a folder is, in order of precedence on the final command line.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    /// In a store or a stage, or relative.
    Managed,
    Elsewhere,
    System,
}

/// Folders of one kind, in their original order.
pub(crate) type Folders = Vec<(Place, Word)>;

#[derive(Default)]
pub(crate) struct Arguments {
    pub(crate) includes: Folders,
    pub(crate) system_includes: Folders,
    pub(crate) libraries: Folders,
    pub(crate) run_paths: Folders,
    /// Everything else, in order, since the order of objects and `-l` matters.
    pub(crate) others: Vec<Word>,
}

/// The three ways to address the linker.
#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Wl,
    Xlinker,
    Direct,
}

impl Channel {
    fn spell(self, word: &[u8]) -> Vec<Word> {
        match self {
            Self::Wl => vec![[b"-Wl,", word].concat()],
            Self::Xlinker => vec![b"-Xlinker".into(), word.into()],
            Self::Direct => vec![word.into()],
        }
    }
}

pub(crate) struct Sorter<'a> {
    mode: Mode,
    managed: Pattern,
    system: Pattern,
    keep: Pattern,
    /// Pairs `old|new` of beginnings of flags.
    replacements: Vec<Word>,
    unwanted_dtags: &'a [u8],
}

/// The state of one pass over a command line.
#[derive(Default)]
struct Pass {
    sorted: Arguments,
    /// Channels whose last word was `-rpath`.
    awaiting_path: Vec<Channel>,
}

impl<'a> Sorter<'a> {
    pub(crate) fn new(mode: Mode, variables: &'a Variables) -> Self {
        Self {
            mode,
            managed: Pattern::parse(variables.get("SPACK_MANAGED_DIRS")),
            system: Pattern::parse(variables.get("SPACK_SYSTEM_DIRS")),
            keep: Pattern::parse(variables.get("SPACK_COMPILER_FLAGS_KEEP")),
            replacements: variables.words("SPACK_COMPILER_FLAGS_REPLACE"),
            unwanted_dtags: variables.get("SPACK_DTAGS_TO_STRIP"),
        }
    }

    pub(crate) fn sort(&self, words: &[Word]) -> Arguments {
        let mut pass = Pass::default();
        let mut rest = words.iter();
        while let Some(word) = rest.next() {
            if self.keep.matches(word) {
                pass.sorted.others.push(word.clone());
            } else {
                self.take(&self.replaced(word), &mut rest, &mut pass);
            }
        }
        // An `-rpath` with no path is left for the linker to complain about.
        for channel in pass.awaiting_path {
            pass.sorted.others.extend(channel.spell(b"-rpath"));
        }
        pass.sorted
    }

    fn replaced(&self, word: &[u8]) -> Word {
        self.replacements.iter().fold(word.into(), |word, pair| {
            let mut halves = pair.splitn(2, |&byte| byte == b'|');
            let (old, new) = (halves.next(), halves.next());
            match old.and_then(|old| word.strip_prefix(old)) {
                Some(tail) => [new.unwrap_or_default(), tail].concat(),
                None => word,
            }
        })
    }

    fn take(&self, word: &[u8], rest: &mut std::slice::Iter<Word>, pass: &mut Pass) {
        let mut value_of = |option: &[u8]| match word.strip_prefix(option)? {
            b"" => rest.next().cloned(),
            attached => Some(attached.into()),
        };
        if word.is_empty() || word == self.unwanted_dtags {
            return;
        }
        // Autoconf up to 2.69 mistakes this option of ifx for a library.
        if self.mode.links() && word.starts_with(b"-loopopt") {
            return;
        }
        if word.starts_with(b"-isystem-after") {
            pass.sorted.others.push(word.into());
        } else if let Some(folder) = value_of(b"-isystem") {
            self.add(folder, &mut pass.sorted.system_includes);
        } else if let Some(folder) = value_of(b"-I") {
            self.add(folder, &mut pass.sorted.includes);
        } else if let Some(folder) = value_of(b"-L") {
            self.add(folder, &mut pass.sorted.libraries);
        } else if let Some(library) = value_of(b"-l") {
            pass.sorted.others.push([b"-l", &library[..]].concat());
        } else if let Some(list) = word.strip_prefix(b"-Wl,") {
            self.take_list(word, list, pass);
        } else if word == b"-Xlinker"
            && let Some(next) = rest.next()
        {
            self.take_for_linker(next, Channel::Xlinker, pass);
        } else if self.mode == Mode::Link {
            self.take_for_linker(word, Channel::Direct, pass);
        } else {
            pass.sorted.others.push(word.into());
        }
    }

    fn take_list(&self, word: &[u8], list: &[u8], pass: &mut Pass) {
        let items = || list.split(|&byte| byte == b',');
        // NAG nests its linker options, as in `-Wl,-Wl,,-rpath,,/a`.
        if items().any(|item| item == b"-Wl") {
            pass.sorted.others.push(word.into());
            return;
        }
        for item in items().filter(|item| !item.is_empty()) {
            self.take_for_linker(item, Channel::Wl, pass);
        }
        // In `-Wl,-rpath,` the path is empty: the next linker option is not it.
        if list.ends_with(b",") {
            pass.awaiting_path.retain(|&other| other != Channel::Wl);
        }
    }

    fn take_for_linker(&self, word: &[u8], channel: Channel, pass: &mut Pass) {
        let option = word.strip_prefix(b"--").or(word.strip_prefix(b"-"));
        if pass.awaiting_path.contains(&channel) {
            pass.awaiting_path.retain(|&other| other != channel);
            self.add(word.into(), &mut pass.sorted.run_paths);
        } else if option == Some(b"rpath") {
            pass.awaiting_path.push(channel);
        } else if let Some(folder) = option.and_then(|option| option.strip_prefix(b"rpath=")) {
            self.add(folder.into(), &mut pass.sorted.run_paths);
        } else if word != self.unwanted_dtags {
            pass.sorted.others.extend(channel.spell(word));
        }
    }

    fn add(&self, folder: Word, folders: &mut Folders) {
        let place = match folder.first() {
            None => return,
            Some(_) if self.managed.matches(&folder) => Place::Managed,
            Some(_) if self.system.matches(&folder) => Place::System,
            Some(b'/') => Place::Elsewhere,
            Some(_) => Place::Managed,
        };
        folders.push((place, folder));
    }
}
