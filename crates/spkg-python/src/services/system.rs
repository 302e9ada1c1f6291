//! What recipes ask of the machine: ELF files, the module system, and scripts' first lines.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;
use spkg_elf::{Edit, Elf, Image};
use spkg_host::{ModuleCommand, RocmTree, shorten_shebang};
use spkg_shell::Variables;

use super::Answer;

/// The paths of ELF files come as bytes, since any file of the machine may be looked at.
#[derive(Deserialize)]
#[serde(tag = "question", content = "arguments", rename_all = "snake_case")]
pub(super) enum Question {
    Elf {
        path: Vec<u8>,
    },
    RemoveSearchPaths {
        path: Vec<u8>,
    },
    RemoveNeeded {
        path: Vec<u8>,
        library: Vec<u8>,
    },
    Module {
        arguments: Vec<String>,
        variables: Variables,
    },
    LoadModules {
        names: Vec<String>,
        variables: Variables,
    },
    ShortenShebang {
        path: PathBuf,
        sbang: PathBuf,
    },
    RocmTree {
        path: PathBuf,
    },
}

pub(super) fn answer(question: Question) -> Answer {
    Ok(match question {
        Question::Elf { path } => json!(Elf::read(as_path(&path))?.map(facts)),
        Question::RemoveSearchPaths { path } => edit(&path, |image| image.remove_search_paths())?,
        Question::RemoveNeeded { path, library } => {
            edit(&path, |image| image.remove_needed(&library))?
        }
        Question::Module {
            arguments,
            variables,
        } => {
            let mut command = ModuleCommand::new(variables);
            let output = command.run_unchecked(&arguments)?;
            json!({ "variables": command.into_variables(), "output": output })
        }
        Question::LoadModules { names, variables } => {
            let mut command = ModuleCommand::new(variables);
            names.iter().try_for_each(|name| command.load(name))?;
            json!({ "variables": command.into_variables(), "output": "" })
        }
        Question::ShortenShebang { path, sbang } => json!(shorten_shebang(&path, &sbang)?),
        Question::RocmTree { path } => serde_json::to_value(RocmTree::around(&path))?,
    })
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

fn facts(elf: Elf) -> serde_json::Value {
    let bytes = |text: Option<&OsStr>| text.unwrap_or_default().as_bytes().to_vec();
    let needed = elf.needed.iter().map(OsString::as_os_str);
    json!({
        "is_64_bit": elf.machine.is_64_bit,
        "is_little_endian": elf.machine.is_little_endian,
        "is_linked": elf.is_linked,
        "processor": elf.machine.processor,
        "interpreter": bytes(elf.interpreter.as_deref()),
        "soname": bytes(elf.soname.as_deref()),
        "needed": needed.map(OsStr::as_bytes).collect::<Vec<_>>(),
        "search_path": bytes(elf.search_path()),
    })
}

/// The answer is null if the file is no ELF file.
fn edit(path: &[u8], plan: impl FnOnce(&Image) -> Vec<Edit>) -> Answer {
    let edits = spkg_elf::with_image(as_path(path), plan)?;
    spkg_elf::apply(as_path(path), edits.as_deref().unwrap_or_default())?;
    Ok(json!(edits.map(|edits| !edits.is_empty())))
}
