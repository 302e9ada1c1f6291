//! The faults in Spack's trees that spkg puts right, worked out from the record alone.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Module, Record};
use crate::module_site::Site;

const CYCLE: &str = "a core compiler puts its own folder on MODULEPATH";
const NESTED: &str = "a compiler evicts the one whose folder it lies in";
const EVICTION: &str = "autoloading a compiler evicts the user's";
const INVISIBLE: &str = "a dependency cannot be seen from the module's place";
const ORDER: &str = "a dependency is loaded before the MPI that makes it visible";

/// What a compiler that is only a dependency leaves to the user's own.
const COMPILER_VARIABLES: [&str; 4] = ["CC", "CXX", "F77", "FC"];

/// A recorded module, and the folder of the hierarchy that holds it.
#[derive(Clone, Copy)]
struct Placed<'a> {
    module: &'a Module,
    folder: &'a str,
}

/// The operations of one module as they should have been.
struct Repair<'a> {
    record: &'a Record,
    /// The hashes of all that the module's spec depends on.
    needed: BTreeSet<&'a str>,
    own: Placed<'a>,
    operations: Vec<&'a Value>,
    faults: BTreeSet<&'static str>,
}

/// The faults that explain why `ours` differs from the recorded module. With none, they are equal.
pub(super) fn account_for(
    site: &Site,
    record: &Record,
    file: &str,
    ours: &[Value],
) -> Result<BTreeSet<&'static str>> {
    let module = &record.files[file];
    if ours == module.ops {
        return Ok(BTreeSet::new());
    }
    let own = Placed::new(file, module);
    let (operations, faults) = Default::default();
    let mut repair = Repair {
        record,
        needed: site.below(&module.hash),
        own,
        operations,
        faults,
    };
    repair.run()?;
    let extra = ours.iter().filter(|op| !repair.operations.contains(op));
    let missing = repair
        .operations
        .iter()
        .copied()
        .filter(|op| !ours.contains(op));
    let (extra, missing): (Vec<_>, Vec<_>) = (extra.collect(), missing.collect());
    ensure!(
        extra.is_empty() && missing.is_empty(),
        "only spkg has {}, and only Spack {}",
        json!(extra),
        json!(missing)
    );
    let mut rest = ours.iter();
    let mut changes = module.ops.iter().filter(|op| is_own_change(op));
    let is_in_order = changes.all(|change| rest.any(|op| op == change));
    ensure!(
        is_in_order && !repair.faults.is_empty(),
        "the order differs"
    );
    Ok(repair.faults)
}

/// Whether an operation changes a variable, and has nothing to do with the hierarchy.
fn is_own_change(op: &Value) -> bool {
    let verb = op[0].as_str().unwrap_or_default();
    let variable = op[1].as_str().unwrap_or_default();
    (verb.ends_with("_path") || verb.ends_with("setenv"))
        && variable != "MODULEPATH"
        && !variable.starts_with("LMOD_")
}

impl<'a> Placed<'a> {
    fn new(file: &'a str, module: &'a Module) -> Self {
        let folder = file.strip_suffix(&format!("/{}.lua", module.name));
        Self {
            module,
            folder: folder.unwrap_or_default(),
        }
    }

    fn is_compiler(self) -> bool {
        self.module.ops.contains(&json!(["family", "compiler"]))
    }

    /// Each `name/version` in the folder, all of which must be loaded for it to be visible.
    fn levels(self) -> Vec<String> {
        let parts = self.folder.split('/');
        let parts: Vec<_> = parts
            .filter(|part| *part != "Core" && !part.starts_with("linux-"))
            .collect();
        parts.chunks(2).map(|pair| pair.join("/")).collect()
    }

    /// The operation that makes the module visible.
    fn opening(self) -> Value {
        json!([
            "prepend_path",
            "MODULEPATH",
            format!("{{root}}/{}", self.folder)
        ])
    }
}

impl<'a> Repair<'a> {
    fn run(&mut self) -> Result<()> {
        for op in &self.own.module.ops {
            if *op == self.own.opening() {
                self.faults.insert(CYCLE);
            } else if *op == json!(["family", "compiler"]) && !self.own.levels().is_empty() {
                self.faults.insert(NESTED);
            } else if op[0] == "depends_on" {
                self.depend(op)?;
            } else {
                self.operations.push(op);
            }
        }
        Ok(())
    }

    /// Keeps a `depends_on`, or puts what that module does in its place.
    fn depend(&mut self, op: &'a Value) -> Result<()> {
        let other = self
            .named_by(op)
            .with_context(|| format!("{op} names no one module"))?;
        let own_levels = self.own.levels();
        let is_visible = other
            .levels()
            .iter()
            .all(|level| own_levels.contains(level))
            || self.own.module.ops.contains(&other.opening());
        let mut loaded = self
            .own
            .module
            .ops
            .iter()
            .filter_map(|op| self.named_by(op));
        let is_opened =
            loaded.any(|by| !by.is_compiler() && by.module.ops.contains(&other.opening()));
        if !other.is_compiler() && (is_visible || is_opened) {
            self.faults.extend((!is_visible).then_some(ORDER));
            self.operations.push(op);
            return Ok(());
        }
        self.faults.insert(if other.is_compiler() {
            EVICTION
        } else {
            INVISIBLE
        });
        for op in &other.module.ops {
            let is_taken =
                other.is_compiler() && COMPILER_VARIABLES.iter().any(|name| op[1] == *name);
            if op[0] == "depends_on" {
                self.depend(op)?;
            } else if is_own_change(op) && !is_taken {
                self.operations.push(op);
            }
        }
        Ok(())
    }

    /// Of the modules with the name that a `depends_on` gives, the one whose spec is a dependency.
    fn named_by(&self, op: &Value) -> Option<Placed<'a>> {
        let mut files = self.record.files.iter().filter(|_| op[0] == "depends_on");
        let (file, module) =
            files.find(|(_, m)| op[1] == m.name && self.needed.contains(m.hash.as_str()))?;
        Some(Placed::new(file, module))
    }
}
