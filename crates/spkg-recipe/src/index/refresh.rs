//! Rewrites an index, loading only the recipes that changed.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::format::{Facts, Head, IndexFile, Stretch, Tables};
use super::inputs::Input;
use super::load::{self, Loaded};
use super::place::Place;
use super::rows::{Lengths, Part, Row};
use super::scan::Scan;
use super::stamp::{Stamp, digest_of_path};
use super::{Context, needs, recipe_file, setters};
use crate::{Error, Repository, bundled};

/// Reading this many recipes on each run costs less than a copy of a site's index for each user.
const MOST_TO_READ_AGAIN: usize = 256;

/// A row of the new index, with its encoded parts.
struct Draft<'a> {
    row: Row,
    facts: Facts,
    parts: Stretch<'a>,
}

impl Draft<'_> {
    fn without_recipe(row: &Row) -> Self {
        Self {
            row: row.clone(),
            facts: Facts::default(),
            parts: Stretch::New(Vec::new().into()),
        }
    }
}

/// The index as it was, and which of it still holds.
#[derive(Default)]
struct Previous {
    file: Option<Arc<IndexFile>>,
    /// By folder, each with whether its stamp is in doubt.
    rows: FxHashMap<SmolStr, (Row, bool)>,
    /// The inputs that have not changed, by id.
    inputs: BTreeMap<u64, Input>,
}

/// What is known about the state of the file that is to be replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Health {
    /// Parts are kept without a look. Any damage stays with them, for a reader to find.
    Presumed,
    /// A reader has found damage, so every part is checked.
    Damaged,
}

pub(super) fn refresh(
    place: &Place,
    context: &Context,
    position: usize,
    health: Health,
) -> Result<Arc<IndexFile>, Error> {
    let repository = &context.repositories[position];
    let path = &place.own;
    let _turn = wait_for_turn(path).map_err(Error::Cache)?;
    bundled::mend(repository);
    let started = SystemTime::now();
    let mut files = place.newest_first().into_iter();
    let found = files.find_map(|file| Some((Arc::new(IndexFile::open(&file)?), file != *path)));
    let (old, is_the_sites) = found.unzip();
    let previous = old
        .as_ref()
        .map(|file| Previous::examine(file, repository, context));
    let previous = previous.transpose()?.unwrap_or_default();

    let is_sound = |draft: &Draft| match (&draft.parts, health) {
        (Stretch::Kept(file, _), Health::Damaged) => file.is_sound(&draft.row),
        _ => true,
    };
    let (mut drafts, mut stale) = (Vec::new(), Vec::new());
    for row in list_folders(repository)? {
        match previous.keep(&row, repository, started).filter(is_sound) {
            Some(draft) => drafts.push(draft),
            None => stale.push(row),
        }
    }
    let loaded = load::load(&stale, context, position)?;
    let mut inputs = previous.inputs.clone();
    for (row, loaded) in stale.into_iter().zip(&loaded) {
        drafts.push(adopt(row, loaded, &mut inputs, repository, started));
    }

    let folder_stamp = Stamp::settled(&repository.packages, started);
    let sealed = context.settings.sealed_around(repository);
    let checkout_stamp =
        sealed.map_or(Stamp::UNSURE, |it| Stamp::settled(&it.git_index(), started));
    let (head, rows, body) = assemble(drafts, inputs, (folder_stamp, checkout_stamp), repository);
    let may_stay = loaded.is_empty() && health == Health::Presumed;
    if let Some(old) = old.filter(|old| {
        may_stay
            && (is_same(old, &head, &rows)
                || is_the_sites == Some(true) && is_quick_to_confirm(old, &rows))
    }) {
        return Ok(old);
    }
    IndexFile::write(path, &head, &rows, &body).map_err(Error::Cache)?;
    IndexFile::open(path)
        .map(Arc::new)
        .ok_or_else(|| Error::DamagedIndex(path.to_owned()))
}

/// Keeps processes from all indexing the same recipes at once. Where the file system has no locks
/// they do, which is only slower.
fn wait_for_turn(index: &Path) -> std::io::Result<fs_err::File> {
    if let Some(folder) = index.parent() {
        spkg_host::create_shared_folder(folder)?;
    }
    let path = index.with_added_extension("lock");
    let lock = spkg_host::open_to_group_at_once(&path, || fs_err::File::create(&path))?;
    // Only its maker can share it, and has done so if that was somebody else.
    let _ = spkg_host::share_with_group(&path);
    let _ = lock.file().lock();
    Ok(lock)
}

fn list_folders(repository: &Repository) -> Result<Vec<Row>, Error> {
    let mut rows = Vec::new();
    for entry in fs_err::read_dir(&repository.packages)? {
        if let Some(folder) = entry?
            .file_name()
            .to_str()
            .filter(|name| !name.starts_with('.'))
        {
            let name = repository.package_name(folder);
            rows.push(Row {
                name,
                folder: folder.into(),
                stamp: Stamp::ABSENT,
                start: 0,
                lengths: Lengths::default(),
            });
        }
    }
    rows.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(rows)
}

impl Previous {
    fn examine(
        file: &Arc<IndexFile>,
        repository: &Repository,
        context: &Context,
    ) -> Result<Self, Error> {
        let head = &file.head;
        let packages = fs_err::File::open(&repository.packages)?;
        let scan = Scan::start(
            Arc::clone(file),
            Arc::new(packages),
            context.settings.threads,
            (0..file.rows.len()).collect(),
        );
        let suspects: HashSet<_> = scan.suspects().iter().copied().collect();
        let rows = file.rows.iter().enumerate();
        let inputs = head
            .inputs
            .iter()
            .filter_map(|input| input.confirmed(context));
        Ok(Self {
            file: Some(Arc::clone(file)),
            rows: rows
                .map(|(at, row)| (row.folder.clone(), (row, suspects.contains(&at))))
                .collect(),
            inputs: inputs.map(|input| (input.id(), input)).collect(),
        })
    }

    /// What the new index has for a folder, unless its recipe must be loaded.
    fn keep(&self, listed: &Row, repository: &Repository, now: SystemTime) -> Option<Draft<'_>> {
        let file = || recipe_file(&repository.packages, &listed.folder);
        let Some((old, is_suspect)) = self
            .rows
            .get(&listed.folder)
            .filter(|(row, _)| row.has_recipe())
        else {
            let is_absent = Stamp::ABSENT.matches(&file());
            return is_absent.then(|| Draft::without_recipe(listed));
        };
        let index = self.file.as_deref()?;
        let facts: Facts = index.decode(old, Part::Facts)?;
        let mut row = old.clone();
        if *is_suspect {
            if Stamp::ABSENT.matches(&file()) {
                return Some(Draft::without_recipe(listed));
            }
            if digest_of_path(&file()) != facts.digest {
                return None;
            }
            row.stamp = Stamp::after_reading(&file(), facts.digest.as_deref(), now);
        }
        let holds = facts.inputs.iter().all(|id| self.inputs.contains_key(id));
        holds.then_some(Draft {
            row,
            facts,
            parts: Stretch::Kept(index, old.whole_range()),
        })
    }
}

/// Makes a row of a recipe that was just loaded, and notes its inputs.
fn adopt<'a>(
    mut row: Row,
    loaded: &'a Loaded,
    inputs: &mut BTreeMap<u64, Input>,
    repository: &Repository,
    read_at: SystemTime,
) -> Draft<'a> {
    let file = recipe_file(&repository.packages, &row.folder);
    row.stamp = Stamp::after_reading(&file, loaded.facts.digest.as_deref(), read_at);
    row.lengths = loaded.lengths;
    for (id, input) in loaded.facts.inputs.iter().zip(&loaded.inputs) {
        inputs.entry(*id).or_insert_with(|| {
            let mut input = input.clone();
            input.settle(read_at);
            input
        });
    }
    Draft {
        row,
        facts: loaded.facts.clone(),
        parts: Stretch::New(loaded.parts.as_slice().into()),
    }
}

fn assemble<'a>(
    mut drafts: Vec<Draft<'a>>,
    mut inputs: BTreeMap<u64, Input>,
    (folder_stamp, checkout_stamp): (Stamp, Stamp),
    repository: &Repository,
) -> (Head, Vec<Row>, Vec<Stretch<'a>>) {
    // Of two folders for one name, the one that is spelled as it should be counts.
    let is_misnamed = |row: &Row| row.folder != repository.folder_name(&row.name);
    drafts.sort_by(|a, b| {
        let by_spelling = || is_misnamed(&a.row).cmp(&is_misnamed(&b.row));
        a.row.name.cmp(&b.row.name).then_with(by_spelling)
    });
    let used: HashSet<u64> = drafts
        .iter()
        .flat_map(|draft| &draft.facts.inputs)
        .copied()
        .collect();
    inputs.retain(|id, _| used.contains(id));

    let setters = setters::table(drafts.iter().map(|draft| draft.facts.settings.as_slice()));
    let mut tables = Tables::default();
    for draft in &drafts {
        tables.add(&draft.row.name, &draft.facts);
    }
    let packages = (drafts.iter()).map(|it| (&it.row.name, it.facts.dependencies.as_slice()));
    let needs = needs::table(packages, &tables.providers);
    let (mut rows, mut body, mut start) = (Vec::new(), Vec::new(), 0);
    for Draft { row, parts, .. } in drafts {
        rows.push(Row { start, ..row });
        start += parts.len();
        body.push(parts);
    }
    let [setters, needs] = [setters, needs].map(|table| {
        let table = spkg_host::seal(table);
        let range = start..start + table.len() as u64;
        start = range.end;
        body.push(Stretch::New(table.into()));
        range
    });
    let writable = (0..rows.len()).filter(|&at| !rows[at].stamp.is_read_only());
    (
        Head {
            folder_stamp,
            checkout_stamp,
            writable: writable.collect(),
            inputs: inputs.into_values().collect(),
            tables,
            setters,
            needs,
        },
        rows,
        body,
    )
}

/// True where files were merely too recent to be trusted by their stamps, and still are.
fn is_same(file: &IndexFile, new: &Head, rows: &[Row]) -> bool {
    let old = &file.head;
    (old.folder_stamp, old.checkout_stamp) == (new.folder_stamp, new.checkout_stamp)
        && file.rows.iter().eq(rows.iter().cloned())
        && old.inputs == new.inputs
}

/// True where the same recipes are there, and the stamps of only a few have changed, as after a
/// `chmod`. It holds only if no recipe had to be loaded.
fn is_quick_to_confirm(old: &IndexFile, rows: &[Row]) -> bool {
    let mut pairs = old.rows.iter().zip(rows);
    old.rows.len() == rows.len()
        && pairs.clone().filter(|(a, b)| a.stamp != b.stamp).count() <= MOST_TO_READ_AGAIN
        && pairs.all(|(a, b)| a.folder == b.folder && a.lengths == b.lengths)
}
