//! Rewriting files of older Spacks in today's format, and undoing that.

use std::path::{Path, PathBuf};

use crate::scope::Source;
use crate::yaml::{self, Entry, read_text};
use crate::{Config, Document, Node, Origin, Result, Scope, Section, legacy};

/// A file whose text is to be replaced.
#[derive(Debug)]
pub struct Rewrite {
    pub file: PathBuf,
    before: String,
    after: String,
}

/// Where a file's text from before an update is kept. It is Spack's name for it.
pub fn backup_of(file: &Path) -> PathBuf {
    file.with_added_extension("bkp")
}

impl Config {
    /// The files of `scope` that have any of `sections` in an older format.
    pub fn outdated(&self, scope: &Scope, sections: &[Section]) -> Result<Vec<Rewrite>> {
        let mut sections = sections.to_vec();
        // The roots of module trees used to be in `config`, and must not be lost on the way.
        if sections.contains(&Section::Config)
            && (scope.written(Section::Config)?)
                .is_some_and(|it| it.node.get("module_roots").is_some())
        {
            sections.push(Section::Modules);
        }
        let mut rewrites: Vec<Rewrite> = Vec::new();
        if let Source::Manifest(file, top, body) = &scope.source {
            let before = read_text(file)?;
            let after = updated_manifest(&before, file, top, body)?;
            let file = file.clone();
            rewrites.push(Rewrite {
                file,
                before,
                after,
            });
        }
        for section in sections {
            let written = |section| scope.written(section);
            let today = legacy::section(written, section, self.paths(), &mut Vec::new())?;
            let old = written(section)?;
            let (Some(today), Some(file)) =
                (today.filter(|it| Some(it) != old), scope.file_of(section))
            else {
                continue;
            };
            // This warns of whatever cannot be said in today's format.
            scope.section(section, self.paths())?;
            let mut rewrite = match rewrites.pop_if(|last| last.file == file) {
                Some(begun) => begun,
                None => Rewrite::of(file)?,
            };
            let base = if matches!(scope.source, Source::Manifest(..)) {
                &["spack"][..]
            } else {
                &[]
            };
            let mut document = Document::new(rewrite.after, Origin::new(&rewrite.file), base)?;
            conform(&mut document, &[section.name()], &today)?;
            rewrite.after = document.text().to_owned();
            rewrites.push(rewrite);
        }
        rewrites.retain(|rewrite| rewrite.before != rewrite.after);
        for Rewrite { file, .. } in &rewrites {
            if backup_of(file).exists() {
                let remark = Origin::new(backup_of(file)).remark("an earlier backup is in the way");
                return Err(remark.hint("move it, or delete it").into());
            }
        }
        Ok(rewrites)
    }

    /// Keeps a backup of the file, and replaces it.
    pub fn rewrite(
        &self,
        Rewrite {
            file,
            before,
            after,
        }: &Rewrite,
    ) -> Result<()> {
        let transaction = self.lock_for(file)?;
        if Rewrite::of(file.clone())?.before != *before {
            let remark = Origin::new(file).remark("another program has just changed it");
            return Err(remark.hint("run the command again").into());
        }
        if file.exists() {
            fs_err::copy(file, backup_of(file))?;
        }
        transaction.write(file, after.clone().into())
    }

    /// Puts a file's backup in its place.
    pub fn revert(&self, file: &Path) -> Result<()> {
        let transaction = self.lock_for(file)?;
        transaction.write(file, fs_err::read(backup_of(file))?)?;
        Ok(fs_err::remove_file(backup_of(file))?)
    }
}

impl Rewrite {
    /// One that changes nothing yet.
    fn of(file: PathBuf) -> Result<Self> {
        let before = if file.exists() {
            read_text(&file)?
        } else {
            String::new()
        };
        let after = before.clone();
        Ok(Self {
            file,
            before,
            after,
        })
    }
}

/// A manifest's text with today's keys at its top. `body` has been translated already.
fn updated_manifest(text: &str, file: &Path, top: &str, body: &Node) -> Result<String> {
    let origin = Origin::new(file);
    let renamed = |line: &str| match line.strip_prefix(top).filter(|rest| rest.starts_with(':')) {
        Some(rest) => format!("spack{rest}"),
        None => line.to_owned(),
    };
    let mut text: String = text.split_inclusive('\n').map(renamed).collect();
    if yaml::parse(&text, &origin)?.get(top).is_some() && top != "spack" {
        text = yaml::block_text(&body.clone().under(&["spack"]), 0) + "\n";
    }
    let mut body = body.clone();
    if let Some(old) = body
        .as_map_mut()
        .and_then(|map| map.shift_remove("include_concrete"))
    {
        let lockfile = |folder: &str| match Path::new(folder).ends_with("spack.lock") {
            true => Node::from(folder),
            false => Node::from(&*Path::new(folder).join("spack.lock").to_string_lossy()),
        };
        let lockfiles = old
            .node
            .items()
            .iter()
            .filter_map(Node::as_str)
            .map(lockfile);
        let all = Node::list(lockfiles.chain(body.get_items("include").to_vec()), &origin);
        body.as_map_mut()
            .map(|map| map.insert("include".into(), Entry::new(all)));
    }
    let mut document = Document::new(text, origin, &[])?;
    conform(&mut document, &["spack"], &Entry::new(body))?;
    Ok(document.text().to_owned())
}

/// Gives a key this value by the smallest changes, so that the comments around them stay.
fn conform(document: &mut Document, keys: &[&str], new: &Entry) -> Result<()> {
    let old = document.get(keys).cloned().unwrap_or_default();
    let (Some(before), Some(after)) = (old.as_map(), new.node.as_map()) else {
        return match old == new.node {
            true => Ok(()),
            false => document.set_marked(keys, new),
        };
    };
    // Further down, keys may be specs, whose order matters.
    if keys.len() > 2 && after.keys().any(|key| !before.contains_key(key)) {
        return document.set(keys, new.node.clone());
    }
    for (key, entry) in after.iter() {
        conform(document, &[keys, &[key.as_str()]].concat(), entry)?;
    }
    for key in before.keys().filter(|key| !after.contains_key(*key)) {
        document.remove(&[keys, &[key.as_str()]].concat())?;
    }
    Ok(())
}
