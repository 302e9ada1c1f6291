//! A table that is derived from `index.json`, with which a few records can be read from a large one.
//!
//! The file starts with a signature and the length of its [`Head`]. Pages follow, each with a few
//! entries in postcard and a checksum, first in the order of hashes and then in that of names. The
//! table holds for just one state of `index.json`, so whatever Spack writes there outdates it. It
//! can be deleted at any time, and whoever cannot read it reads `index.json` instead.

use std::io::{self, Write};
use std::ops::{Range, RangeInclusive};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use spkg_host::{seal, unseal};
use spkg_spec::Name;

use super::index::{Facts, Record, Stamp};

/// The name of the table beside `index.json`.
pub(crate) const LOOKUP: &str = "spkg-lookup";
/// An `index.json` of fewer bytes than this is as quickly read whole.
pub(super) const WORTH_A_TABLE: u64 = 256 * 1024;

const SIGNATURE: &[u8] = b"spkg lookup 1\n";
const PREAMBLE: usize = SIGNATURE.len() + size_of::<u32>();
const ENTRIES_IN_A_PAGE: usize = 32;

/// A record without its spec.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) hash: Name,
    pub(super) name: Name,
    #[serde(with = "EveryFact")]
    pub(super) facts: Facts,
    /// Where the spec lies in `index.json`.
    pub(super) node: Range<usize>,
}

impl Entry {
    pub(super) fn new(hash: &Name, record: &Record, node: Range<usize>) -> Self {
        Self {
            hash: hash.clone(),
            name: record.name.clone(),
            facts: record.facts.clone(),
            node,
        }
    }
}

/// [`Facts`] with no field left out, which postcard could not read back.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Facts")]
struct EveryFact {
    ref_count: i64,
    path: Option<PathBuf>,
    installed: bool,
    explicit: bool,
    installation_time: f64,
    deprecated_for: Option<Name>,
    origin: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Head {
    stamp: Stamp,
    version: String,
    records: usize,
    by_hash: Vec<Page>,
    /// Pairs of a name and a hash.
    by_name: Vec<Page>,
    installed_names: Range<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Page {
    /// The lowest and the highest key of its entries.
    keys: (u32, u32),
    /// Counted from the end of the head.
    place: Range<u64>,
}

/// An open table. Its methods give `None` if it is damaged or can no longer be read.
#[derive(Debug)]
pub(super) struct Lookup {
    file: std::fs::File,
    head: Head,
    body: Range<u64>,
}

impl Lookup {
    /// The table at `path`, if it is that of the index with this stamp.
    pub(super) fn open(path: &Path, stamp: &Stamp) -> Option<Self> {
        let file = std::fs::File::open(path).ok()?;
        let size = file.metadata().ok()?.len();
        let preamble = read_range(&file, 0..PREAMBLE as u64, size)?;
        let length = u32::from_le_bytes(*preamble.strip_prefix(SIGNATURE)?.first_chunk()?);
        let body = PREAMBLE as u64 + u64::from(length)..size;
        let head = unseal(read_range(&file, PREAMBLE as u64..body.start, size)?)?;
        let head: Head = postcard::from_bytes(&head).ok()?;
        (head.stamp == *stamp).then_some(Self { file, head, body })
    }

    /// The version of the index's format.
    pub(super) fn version(&self) -> &str {
        &self.head.version
    }

    pub(super) fn record_count(&self) -> usize {
        self.head.records
    }

    /// The entries whose hashes begin with `start`, in the order of the index.
    pub(super) fn starting_with(&self, start: &str) -> Option<Vec<Entry>> {
        let keys = key(start, u8::MIN)..=key(start, u8::MAX);
        let mut entries: Vec<Entry> = self.read(&self.head.by_hash, keys)?;
        entries.retain(|entry| entry.hash.starts_with(start));
        entries.sort_by_cached_key(|entry| entry.node.start);
        Some(entries)
    }

    /// The hashes of the records of one package, in the order of the index.
    pub(super) fn named(&self, name: &str) -> Option<Vec<Name>> {
        let key = name_key(name);
        let pairs: Vec<(Name, Name)> = self.read(&self.head.by_name, key..=key)?;
        let own = pairs.into_iter().filter(|(found, _)| found == name);
        Some(own.map(|(_, hash)| hash).collect())
    }

    pub(super) fn installed_names(&self) -> Option<Vec<Name>> {
        decode(self.bytes(self.head.installed_names.clone())?)
    }

    /// The entries of all pages that may have one of `keys`.
    fn read<T: DeserializeOwned>(
        &self,
        pages: &[Page],
        keys: RangeInclusive<u32>,
    ) -> Option<Vec<T>> {
        let pages = &pages[pages.partition_point(|page| page.keys.1 < *keys.start())..];
        let pages = &pages[..pages.partition_point(|page| page.keys.0 <= *keys.end())];
        let (Some(first), Some(last)) = (pages.first(), pages.last()) else {
            return Some(Vec::new());
        };
        let bytes = self.bytes(first.place.start..last.place.end)?;
        let (mut entries, mut rest) = (Vec::new(), bytes.as_slice());
        for Page { place, .. } in pages {
            let page = rest.split_off(..place.end.checked_sub(place.start)? as usize)?;
            entries.extend(decode::<Vec<T>>(page.to_vec())?);
        }
        Some(entries)
    }

    fn bytes(&self, place: Range<u64>) -> Option<Vec<u8>> {
        let range = self.body.start + place.start..self.body.start + place.end;
        read_range(&self.file, range, self.body.end)
    }
}

/// Writes the table of the index with this stamp. `entries` are in the order of that index.
pub(super) fn write(
    file: &mut impl Write,
    (stamp, version): (&Stamp, &str),
    entries: &[Entry],
) -> io::Result<()> {
    let mut body = Vec::new();
    let by_hash = entries.iter().map(|it| (key(&it.hash, u8::MIN), it));
    let by_name = entries
        .iter()
        .map(|it| (name_key(&it.name), (&it.name, &it.hash)));
    let installed = entries.iter().filter(|it| it.facts.installed);
    let names: rustc_hash::FxHashSet<&Name> = installed.map(|it| &it.name).collect();
    let head = Head {
        stamp: stamp.clone(),
        version: version.to_owned(),
        records: entries.len(),
        by_hash: append_pages(&mut body, by_hash.collect())?,
        by_name: append_pages(&mut body, by_name.collect())?,
        installed_names: append(&mut body, &Vec::from_iter(names))?,
    };
    let head = encode(&head)?;
    let length = u32::try_from(head.len()).map_err(io::Error::other)?;
    file.write_all(&[SIGNATURE, &length.to_le_bytes(), &head].concat())?;
    file.write_all(&body)
}

fn append_pages<T: Serialize>(
    body: &mut Vec<u8>,
    mut keyed: Vec<(u32, T)>,
) -> io::Result<Vec<Page>> {
    keyed.sort_by_key(|(key, _)| *key);
    let page = |keyed: &[(u32, T)]| {
        let entries: Vec<&T> = keyed.iter().map(|(_, entry)| entry).collect();
        Ok(Page {
            keys: (keyed[0].0, keyed[keyed.len() - 1].0),
            place: append(body, &entries)?,
        })
    };
    keyed.chunks(ENTRIES_IN_A_PAGE).map(page).collect()
}

fn append(body: &mut Vec<u8>, value: &impl Serialize) -> io::Result<Range<u64>> {
    let start = body.len() as u64;
    body.extend(encode(value)?);
    Ok(start..body.len() as u64)
}

fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_stdvec(value)
        .map(seal)
        .map_err(io::Error::other)
}

fn decode<T: DeserializeOwned>(sealed: Vec<u8>) -> Option<T> {
    postcard::from_bytes(&unseal(sealed)?).ok()
}

/// The first letters of a hash as a number that sorts as they do. `filler` stands for missing ones.
fn key(hash: &str, filler: u8) -> u32 {
    let letter = |position| hash.as_bytes().get(position).copied().unwrap_or(filler);
    u32::from_be_bytes(std::array::from_fn(letter))
}

/// Names are scrambled, since thousands begin with the same letters.
fn name_key(name: &str) -> u32 {
    crc32fast::hash(name.as_bytes())
}

fn read_range(file: &std::fs::File, range: Range<u64>, size: u64) -> Option<Vec<u8>> {
    let length = range.end.checked_sub(range.start)?;
    let mut bytes = (range.end <= size).then(|| vec![0; length as usize])?;
    file.read_exact_at(&mut bytes, range.start).ok()?;
    Some(bytes)
}
