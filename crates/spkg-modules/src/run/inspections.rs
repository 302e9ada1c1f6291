//! `prefix_inspections`: the variables that each folder of a prefix belongs in.

use std::path::Path;

use spkg_config::{Config, Node, Section};
use spkg_shell::{Changes, is_system_path, normalize_path};

use crate::Result;

/// Folders, relative to a prefix, each with the search paths that it is put first in.
#[derive(Clone, Debug, Default)]
pub struct Inspections(Vec<(String, Vec<String>)>);

impl Inspections {
    /// Those that hold for every module set, for `load` and for views.
    pub fn read(config: &Config) -> Result<Self> {
        Ok(Self::default().overlaid_with(config.section(Section::Modules)?))
    }

    /// Lays the `prefix_inspections` of `section` over these, as a higher scope would be.
    pub(crate) fn overlaid_with(mut self, section: &Node) -> Self {
        let mut merged = Vec::new();
        for (folder, variables) in section.get_entries("prefix_inspections") {
            let mut names = variables.strings();
            if let Some(position) = self.0.iter().position(|(lower, _)| lower == folder) {
                let mut lower = self.0.remove(position).1;
                lower.retain(|name| !names.contains(name));
                names.extend(lower);
            }
            merged.push((folder.to_owned(), names));
        }
        merged.extend(self.0);
        Self(merged)
    }

    /// The changes for the folders that `prefix` has. The system's own are left out.
    pub fn of(&self, prefix: &Path) -> Changes {
        self.changes(prefix, |folder| {
            prefix.is_absolute() && !is_system_path(folder) && Path::new(folder).is_dir()
        })
    }

    /// The changes for every folder, since a view gains folders while it is active.
    pub fn of_view(&self, root: &Path) -> Changes {
        self.changes(root, |_| true)
    }

    fn changes(&self, prefix: &Path, counts: impl Fn(&str) -> bool) -> Changes {
        let mut changes = Changes::new();
        for (relative, variables) in &self.0 {
            let folder = prefix.join(normalize_path(relative));
            let folder = folder.to_string_lossy();
            if counts(&folder) {
                variables
                    .iter()
                    .for_each(|name| changes.prepend_path(name, folder.as_ref()));
            }
        }
        changes
    }
}
