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

use rustc_hash::FxHashSet;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use spkg_host::{seal, unseal};
use spkg_spec::Name;

use super::index::{Facts, Record, Stamp};

/// The name of the table beside `index.json`.
pub(crate) const LOOKUP: &str = "spkg-lookup";
/// An `index.json` of fewer bytes than this is as quickly read whole.
pub(super) const WORTH_A_TABLE: u64 = 256 * 1024;

const SIGNATURE: &[u8] = b"spkg lookup 2\n";
const PREAMBLE: usize = SIGNATURE.len() + size_of::<u32>();
const ENTRIES_IN_A_PAGE: usize = 32;

/// A record without its spec.
#[derive(Clone, Debug, Serialize, Deserialize)]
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

/// What a page holds.
trait Paged: Clone + Serialize + DeserializeOwned {
    /// Its place in the order of pages.
    fn key(&self) -> u32;
    fn hash(&self) -> &Name;
}

impl Paged for Entry {
    fn key(&self) -> u32 {
        key(&self.hash, u8::MIN)
    }

    fn hash(&self) -> &Name {
        &self.hash
    }
}

/// A name and a hash.
impl Paged for (Name, Name) {
    fn key(&self) -> u32 {
        name_key(&self.0)
    }

    fn hash(&self) -> &Name {
        &self.1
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
    /// The [`path_keys`] of all that is installed.
    installed_paths: Range<u64>,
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

    pub(super) fn get(&self, hash: &str) -> Option<Option<Entry>> {
        let mut entries = self.starting_with(hash)?.into_iter();
        Some(entries.find(|entry| entry.hash == hash))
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

    /// False if surely nothing is installed below `folder`, nor at any of `prefixes`.
    pub(super) fn may_have_paths(&self, folder: &Path, prefixes: &[&Path]) -> Option<bool> {
        let keys: Vec<u32> = decode(self.bytes(self.head.installed_paths.clone())?)?;
        let own_key = |path: &Path| path_keys(path).last().unwrap_or_default();
        let has_prefix = prefixes.iter().any(|it| keys.contains(&own_key(it)));
        Some(has_prefix || keys.contains(&!own_key(folder)))
    }

    /// Writes the table of the index with this stamp, which is ours but for some entries. The pages
    /// that have none of those are copied as they are.
    pub(super) fn write_amended(
        &self,
        file: &mut impl Write,
        stamp: &Stamp,
        changed: &[Entry],
        added: &[Entry],
    ) -> io::Result<()> {
        let old = self.bytes(0..self.body.end - self.body.start);
        let old = old.ok_or(io::ErrorKind::InvalidData)?;
        let (mut body, entries) = (Vec::with_capacity(old.len()), [changed, added].concat());
        let head = &self.head;
        let mut names: Vec<Name> = decode_at(&old, &head.installed_names)?;
        let mut paths: Vec<u32> = decode_at(&old, &head.installed_paths)?;
        add_installed(&mut names, &mut paths, &entries);
        let pairs = added.iter().map(|it| (it.name.clone(), it.hash.clone()));
        let head = Head {
            stamp: stamp.clone(),
            version: head.version.clone(),
            records: head.records + added.len(),
            by_hash: amend_pages(&mut body, (&old, &head.by_hash), entries)?,
            by_name: amend_pages(&mut body, (&old, &head.by_name), pairs.collect())?,
            installed_names: append(&mut body, &names)?,
            installed_paths: append(&mut body, &paths)?,
        };
        write_parts(file, &head, &body)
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
    let by_hash = entries.iter().map(|it| (it.key(), it));
    let by_name = entries
        .iter()
        .map(|it| (name_key(&it.name), (&it.name, &it.hash)));
    let (mut names, mut paths) = Default::default();
    add_installed(&mut names, &mut paths, entries);
    let head = Head {
        stamp: stamp.clone(),
        version: version.to_owned(),
        records: entries.len(),
        by_hash: append_pages(&mut body, by_hash.collect())?,
        by_name: append_pages(&mut body, by_name.collect())?,
        installed_names: append(&mut body, &names)?,
        installed_paths: append(&mut body, &paths)?,
    };
    write_parts(file, &head, &body)
}

/// Adds the names and the [`path_keys`] of those entries that are installed, each once.
fn add_installed(names: &mut Vec<Name>, paths: &mut Vec<u32>, entries: &[Entry]) {
    let installed = entries.iter().filter(|it| it.facts.installed);
    let mut new_names: FxHashSet<&Name> = installed.clone().map(|it| &it.name).collect();
    let prefixes = installed.filter_map(|it| it.facts.path.as_deref());
    let mut new_paths: FxHashSet<u32> = prefixes.flat_map(path_keys).collect();
    names.retain(|name| !new_names.contains(name));
    names.extend(new_names.drain().cloned());
    paths.retain(|key| !new_paths.contains(key));
    paths.extend(new_paths.drain());
}

/// The checksum of each folder above `path` with its bits turned over, and then that of `path`.
fn path_keys(path: &Path) -> impl Iterator<Item = u32> {
    let (mut sum, mut names) = (crc32fast::Hasher::new(), path.iter().peekable());
    std::iter::from_fn(move || {
        sum.update(names.next()?.as_encoded_bytes());
        sum.update(b"/");
        let key = sum.clone().finalize();
        Some(if names.peek().is_some() { !key } else { key })
    })
}

fn write_parts(file: &mut impl Write, head: &Head, body: &[u8]) -> io::Result<()> {
    let head = encode(head)?;
    let length = u32::try_from(head.len()).map_err(io::Error::other)?;
    file.write_all(&[SIGNATURE, &length.to_le_bytes(), &head].concat())?;
    file.write_all(body)
}

/// Appends the `pages` of the `old` body, with `entries` in place of any that have their hashes.
fn amend_pages<T: Paged>(
    body: &mut Vec<u8>,
    (old, pages): (&[u8], &[Page]),
    mut entries: Vec<T>,
) -> io::Result<Vec<Page>> {
    entries.sort_by_key(T::key);
    let (mut amended, mut rest) = (Vec::new(), entries.as_slice());
    for (position, Page { keys, place }) in pages.iter().enumerate() {
        // Neighbours may share a key. Its new entries go to the last of them.
        let is_before_next =
            |it: &T| (pages.get(position + 1)).is_none_or(|to| it.key() < to.keys.0);
        let replacing = &rest[..rest.partition_point(|it| it.key() <= keys.1)];
        let arriving;
        (arriving, rest) = rest.split_at(rest.partition_point(is_before_next));
        if replacing.is_empty() && arriving.is_empty() {
            let start = body.len() as u64;
            body.extend(part(old, place)?);
            amended.push(Page {
                keys: *keys,
                place: start..body.len() as u64,
            });
            continue;
        }
        let mut page: Vec<T> = decode_at(old, place)?;
        page.retain(|kept| !replacing.iter().any(|it| it.hash() == kept.hash()));
        let keyed = page.iter().chain(arriving).map(|it| (it.key(), it));
        amended.extend(append_pages(body, keyed.collect())?);
    }
    Ok(amended)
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
    // A page that has gained entries is split only once it can fill two.
    let pages = (keyed.len() / ENTRIES_IN_A_PAGE).max(1);
    let length = keyed.len().div_ceil(pages).max(1);
    keyed.chunks(length).map(page).collect()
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

fn decode_at<T: DeserializeOwned>(body: &[u8], place: &Range<u64>) -> io::Result<T> {
    Ok(decode(part(body, place)?.to_vec()).ok_or(io::ErrorKind::InvalidData)?)
}

fn part<'a>(body: &'a [u8], place: &Range<u64>) -> io::Result<&'a [u8]> {
    let part = body.get(place.start as usize..place.end as usize);
    Ok(part.ok_or(io::ErrorKind::InvalidData)?)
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
