//! The changes that one module makes to the environment.

use spkg_shell::{Change, Changes, Op};
use spkg_spec::{ConcreteSpec, DepTypes, Order};

use crate::autoload::Needs;
use crate::render::syntax::is_passable;
use crate::run::{self, RecipeEnvironments};
use crate::settings::{ChangePattern, pattern};
use crate::{Kind, Module, Modules, Result, Warning};

/// A compiler that is only a dependency must not take these from the user's own.
const COMPILER_VARIABLES: [&str; 4] = ["CC", "CXX", "F77", "FC"];

/// Why no module file can make a change, if that is so.
fn flaw(change: &Change) -> Option<&'static str> {
    let is_passed = match change.op {
        Op::Set => !change.value.contains('\0'),
        _ => is_passable(&change.value) && is_passable(&change.separator),
    };
    if !spkg_shell::is_variable_name(&change.name) {
        Some("no shell takes that as a name")
    } else if !is_passed {
        Some("the value has a control character, which would not reach the shell as text")
    } else {
        None
    }
}

/// Whether a value has a quote beside Lua's `..`. Spack writes that into the file unescaped.
fn is_spliced(value: &str) -> bool {
    let tight = value.replace(' ', "");
    tight.contains("\"..") && tight.contains("..\"")
}

impl Modules<'_> {
    /// The changes of the modules that `module` has absorbed, then its own.
    pub(crate) fn changes(
        &self,
        module: &Module,
        needs: &mut Needs,
        recipes: &RecipeEnvironments,
    ) -> Result<Changes> {
        let mut changes = Changes::new();
        for absorbed in &needs.absorbed {
            let is_compiler = self.site.recipes.is_compiler(&absorbed.spec.name);
            let stays = |c: &Change| !is_compiler || !COMPILER_VARIABLES.contains(&c.name.as_str());
            changes.extend(
                self.own_changes(absorbed, recipes)?
                    .into_iter()
                    .filter(stays),
            );
        }
        changes.extend(self.own_changes(module, recipes)?);
        changes.0.retain(|change| {
            if self.set.kind == Kind::Lmod && is_spliced(&change.value) {
                let variable = change.name.clone();
                needs.warnings.push(Warning::Spliced { variable });
            }
            let flaw = flaw(change);
            needs.warnings.extend(flaw.map(|reason| Warning::BadChange {
                module: module.file.clone(),
                variable: change.name.clone(),
                reason,
            }));
            flaw.is_none() && !module.rule.excluded_variables.contains(&change.name)
        });
        Ok(changes)
    }

    fn own_changes(&self, module: &Module, recipes: &RecipeEnvironments) -> Result<Changes> {
        let Module { spec, rule, .. } = module;
        let mut changes = self.set.inspections.of(&self.site.installs.prefix(spec)?);
        if let Some(answer) = recipes.get(spec.dag_hash()) {
            let added = answer.from_dependencies.iter().map(|(_, changes)| changes);
            changes.extend(added.chain([&answer.own]).flatten().cloned());
        }
        if let Some(view) = self.site.view.filter(|view| view(spec).is_some()) {
            let specs: Vec<_> = spec
                .traverse(Order::Pre, DepTypes::LINK_RUN)
                .into_iter()
                .cloned()
                .collect();
            run::project(&mut changes, &specs, self.site.installs, view)?;
        }
        for configured in &rule.environment {
            let value = self.fill(&configured.value, spec)?;
            changes.push(Change::new(
                configured.op,
                self.variable_name(configured, spec)?,
                value,
            ));
        }
        for change in &mut changes.0 {
            change.name = change.name.replace(['-', '.'], "_");
        }
        changes
            .0
            .retain(|change| !rule.excluded_variables.contains(&change.name));
        Ok(changes)
    }

    /// In `{name}_root`, only what the braces stand for is put in capitals.
    fn variable_name(&self, change: &ChangePattern, spec: &ConcreteSpec) -> Result<String> {
        let mut name = String::new();
        for piece in change.name.split_inclusive('}') {
            let (literal, field) = piece.split_at(piece.find('{').unwrap_or(piece.len()));
            name += literal;
            name += &self
                .fill(&pattern(field, &change.name.origin)?, spec)?
                .to_uppercase();
        }
        Ok(name)
    }
}
