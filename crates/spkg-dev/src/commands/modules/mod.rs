//! Compares module trees with those that Spack wrote.

mod faults;
mod statements;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::isolated::output;
use crate::module_site::{Inputs, Site};
use crate::recorded;
use crate::tally::{require_agreement, tally};

/// Compare module files, and what they do, with those that Spack wrote
///
/// The store is made from the record, and the run environments come from the real recipes. The
/// external gcc's modules name the folders that this machine has below `/usr`.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: Inputs,

    /// Name each module in which a fault of Spack's is put right
    #[arg(short, long)]
    verbose: bool,
}

/// What Spack did under one configuration.
#[derive(Deserialize)]
struct Record {
    kind: String,
    files: BTreeMap<String, Module>,
    #[serde(default)]
    default_links: BTreeMap<String, String>,
    #[serde(default)]
    modulerc: BTreeMap<String, BTreeSet<String>>,
    /// The hashes that would share each file, if Spack refused.
    #[serde(default)]
    clashes: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Module {
    hash: String,
    name: String,
    ops: Vec<Value>,
}

/// What spkg wrote.
#[derive(Default)]
struct Tree {
    files: BTreeMap<String, Vec<Value>>,
    default_links: BTreeMap<String, String>,
    modulerc: BTreeMap<String, BTreeSet<String>>,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let (site, _) = Site::create(&args.inputs, 0)?;
    let mut differing = 0;
    for name in site.configurations()? {
        let record: Record =
            recorded::read_json(&site.record.join(format!("{name}.expected.json.gz")))?;
        differing += match record.clashes.is_empty() {
            true => compare(&site, &name, &record, args.verbose)?,
            false => tally(&name, [check_refusal(&site, &name, &record)]),
        };
    }
    require_agreement(differing)
}

fn refresh(site: &Site, name: &str, record: &Record) -> Result<std::process::Command> {
    site.spkg(name, &format!("module {} refresh -y", record.kind))
}

fn check_refusal(site: &Site, name: &str, record: &Record) -> Result<()> {
    let output = refresh(site, name, record)?.output()?;
    let message = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.code() == Some(1), "it was not refused");
    ensure!(!site.root(name).exists(), "something was written");
    let reported = message.matches("would share").count();
    ensure!(
        reported == record.clashes.len(),
        "other clashes:\n{message}"
    );
    for (file, hashes) in &record.clashes {
        let is_named = message.contains(file) && hashes.iter().all(|h| message.contains(&h[..7]));
        ensure!(is_named, "the clash in {file} is not shown:\n{message}");
    }
    Ok(())
}

/// Prints how many files agree, and returns how many do not.
fn compare(site: &Site, name: &str, record: &Record, verbose: bool) -> Result<usize> {
    output(&mut refresh(site, name, record)?)?;
    let mut tree = Tree::default();
    tree.read(site, &site.root(name), &site.root(name))?;
    let mut outcomes = Vec::new();
    let mut mended = BTreeMap::<&str, Vec<&str>>::new();
    for file in record.files.keys() {
        let ours = tree.files.remove(file).context("it is missing");
        let faults = ours.and_then(|ours| faults::account_for(site, record, file, &ours));
        for fault in faults.iter().flatten() {
            mended.entry(fault).or_default().push(file);
        }
        outcomes.push(faults.map(drop).with_context(|| file.clone()));
    }
    let extra = tree.files.keys();
    outcomes.extend(extra.map(|file| Err(anyhow::anyhow!("{file}: Spack has no such file"))));
    outcomes.extend(compare_maps(&tree.default_links, &record.default_links));
    outcomes.extend(compare_maps(&tree.modulerc, &record.modulerc));
    let differing = tally(name, outcomes);
    for (fault, files) in mended {
        println!(
            "  {} of them only once this is put right: {fault}",
            files.len()
        );
        for file in files.iter().filter(|_| verbose) {
            println!("    {file}");
        }
    }
    Ok(differing)
}

fn compare_maps<T: PartialEq + std::fmt::Debug>(
    ours: &BTreeMap<String, T>,
    theirs: &BTreeMap<String, T>,
) -> Vec<Result<()>> {
    let files: BTreeSet<&String> = ours.keys().chain(theirs.keys()).collect();
    let compare = |file: &String| {
        let (ours, theirs) = (ours.get(file), theirs.get(file));
        ensure!(ours == theirs, "{file}: {ours:?}, and Spack has {theirs:?}");
        Ok(())
    };
    files.into_iter().map(compare).collect()
}

impl Tree {
    fn read(&mut self, site: &Site, root: &Path, folder: &Path) -> Result<()> {
        let relative = |path: &Path| anyhow::Ok(path.strip_prefix(root)?.display().to_string());
        for entry in fs_err::read_dir(folder)? {
            let path = entry?.path();
            let file = relative(&path)?;
            if path.is_symlink() {
                let target = folder.join(fs_err::read_link(&path)?);
                self.default_links.insert(file, relative(&target)?);
            } else if path.is_dir() {
                self.read(site, root, &path)?;
            } else if file.contains(".modulerc") {
                self.modulerc
                    .insert(file, hidden_names(&fs_err::read_to_string(&path)?));
            } else if file != "module-index.yaml" {
                let operations = statements::read(&fs_err::read_to_string(&path)?);
                let json = serde_json::to_string(&operations.with_context(|| file.clone())?)?;
                let json = with_placeholders(site, root, json);
                self.files.insert(file, serde_json::from_str(&json)?);
            }
        }
        Ok(())
    }
}

fn with_placeholders(site: &Site, root: &Path, mut text: String) -> String {
    for hash in site.nodes.keys() {
        let prefix = site.prefix(hash, 0).display().to_string();
        if prefix.ends_with(hash) {
            text = text.replace(&prefix, &format!("{{prefix:{hash}}}"));
        }
    }
    text.replace(&root.display().to_string(), "{root}")
}

fn hidden_names(modulerc: &str) -> BTreeSet<String> {
    let name = |line: &str| {
        let lua = || line.strip_prefix("hide_version(\"")?.strip_suffix("\")");
        let tcl = line.strip_prefix("module-hide --soft --hidden-loaded ");
        tcl.or_else(lua).map(str::to_owned)
    };
    modulerc.lines().filter_map(name).collect()
}
