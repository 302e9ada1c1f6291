//! The site's own modules, which externals name and their dependents need when they run.

use spkg_host::ModuleCommand;
use spkg_shell::{Changes, Variables, is_variable_name};

use super::Workspace;

/// The modules that spkg loaded, as opposed to those that the user had, separated by colons.
const LOADED_BY_US: &str = "SPKG_LOADED_MODULES";

impl Workspace {
    /// What loading those of `modules` that are not loaded yet does to a shell with `current`.
    /// The packages may well work without one, so a failure is only a warning.
    pub(crate) fn load_site_modules(&self, modules: &[String], current: &Variables) -> Changes {
        if modules.is_empty() {
            return Changes::new();
        }
        let (mut command, mut loaded) = (ModuleCommand::new(current.clone()), Vec::new());
        for module in modules {
            if command.loaded_as(module).is_none() {
                match command.load(module) {
                    Ok(()) => loaded.push(module),
                    Err(error) => self
                        .reporter()
                        .warn_of(format_args!("the module `{module}` is not loaded"), error),
                }
            }
        }
        let mut changes = difference(current, &command.into_variables());
        for module in loaded {
            changes.remove_path(LOADED_BY_US, module);
            changes.prepend_path(LOADED_BY_US, module);
        }
        changes
    }

    /// What unloading the modules that spkg loaded does, but for those that are still `needed`.
    pub(crate) fn unload_site_modules(&self, needed: &[String], current: &Variables) -> Changes {
        let Some(ours) = current.get(LOADED_BY_US) else {
            return Changes::new();
        };
        let (mut command, mut forgotten) = (ModuleCommand::new(current.clone()), Changes::new());
        for module in ours.split(':') {
            if !needed.iter().any(|other| other == module) {
                forgotten.remove_path(LOADED_BY_US, module);
                if let Err(error) = command.unload(module) {
                    let consequence = format_args!("the module `{module}` stays loaded");
                    self.reporter().warn_of(consequence, error);
                }
            }
        }
        let mut changes = difference(current, &command.into_variables());
        changes.extend(forgotten);
        changes
    }
}

/// What was put before a search path is given as just that, so that it can be taken off again.
fn difference(before: &Variables, after: &Variables) -> Changes {
    let mut changes = Changes::new();
    for name in before.keys().filter(|name| !after.contains_key(*name)) {
        changes.unset(name);
    }
    for (name, value) in after {
        let old = before.get(name);
        let added = old.and_then(|old| value.strip_suffix(old.as_str())?.strip_suffix(':'));
        match added {
            _ if old == Some(value) => {}
            Some(added) if name.ends_with("PATH") => changes.prepend_path(name, added),
            _ => changes.set(name, value),
        }
    }
    changes.0.retain(|change| is_variable_name(&change.name));
    changes
}
