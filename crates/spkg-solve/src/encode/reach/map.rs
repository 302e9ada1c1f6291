//! The packages and virtuals of the simpler problem, the steps between them, and what those set.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spkg_recipe::{Dependency, Recipe};
use spkg_spec::{DepTypes, Name, Spec};

use crate::encode::Encoder;
use crate::encode::terms::{Language, NodeId, PackageId, VariantId, VirtualId};
use crate::encode::variants::setters::{Holder, variants_that_need};
use crate::sat::Values;

/// A package or a virtual, which need not have been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct NameId(pub(super) usize);

/// A virtual, or one copy of a package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub(super) name: NameId,
    pub(super) copy: usize,
}

/// A value of a package's variant, or [`ANY_VALUE`] of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SettingId(pub(super) usize);

pub(super) const ANY_VALUE: &str = "";

pub(super) type Settings = SmallVec<[SettingId; 2]>;

#[derive(Clone, Copy)]
pub(super) enum Subject {
    Package(PackageId),
    Virtual(VirtualId),
    /// It has no recipe that loads.
    Nothing,
}

pub(super) struct Entry<'a> {
    name: &'a str,
    subject: Option<Subject>,
    pub(super) steps: Option<Rc<[Step<'a>]>>,
}

pub(super) struct Setting<'a> {
    pub(super) package: NameId,
    pub(super) variant: &'a str,
    pub(super) value: &'a str,
    /// The settings that give this one for free, itself among them. Filled when it is asked for.
    pub(super) sources: Settings,
    /// The steps of the package that it helps to take, by their index.
    pub(super) needed_by: Vec<usize>,
    /// What must be set or paid for before a node can have it. Filled when it is asked for.
    pub(super) takes: Option<Settings>,
}

/// One way from a package or virtual to another.
pub(super) struct Step<'a> {
    pub(super) to: NameId,
    pub(super) types: DepTypes,
    pub(super) kind: StepKind<'a>,
    /// The values, other than free ones, that the package must have to take the step.
    pub(super) needs: Settings,
    /// What the step sets on the package that it leads to.
    pub(super) sets: Settings,
}

pub(super) enum StepKind<'a> {
    Directive(Directive<'a>),
    /// An edge of the concrete specs with these values.
    Reused {
        values: Values,
        virtuals: &'a [Name],
    },
    Provider {
        is_first_choice: bool,
        may_cost_nothing: bool,
    },
    /// A `^` or `%` inside a directive. It sets variants of a package, but does not bring that in.
    Aside(Holder<'a>),
    /// A requirement, or the condition of a value, that sets variants of the package itself.
    Own,
}

pub(super) struct Directive<'a> {
    /// An index into [`Encoder::dependencies`].
    pub(super) index: usize,
    pub(super) dependency: &'a Dependency,
    /// Set if the step leads to a compiler for this language.
    pub(super) language: Option<Language>,
    /// The versions of the package at which it may apply.
    pub(super) applies_to: OnceCell<Values>,
    /// The values of the dependency that it may accept.
    pub(super) accepts: OnceCell<Values>,
}

#[derive(Default)]
pub(super) struct Map<'a> {
    names: FxHashMap<&'a str, NameId>,
    pub(super) entries: Vec<Entry<'a>>,
    setting_ids: FxHashMap<(NameId, &'a str, &'a str), SettingId>,
    pub(super) settings: Vec<Setting<'a>>,
}

impl<'a> Map<'a> {
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn name(&self, id: NameId) -> &'a str {
        self.entries[id.0].name
    }

    pub(super) fn id_of(&mut self, name: &'a str) -> NameId {
        *self.names.entry(name).or_insert_with(|| {
            self.entries.push(Entry {
                name,
                subject: None,
                steps: None,
            });
            NameId(self.entries.len() - 1)
        })
    }

    pub(super) fn setting(
        &mut self,
        package: NameId,
        variant: &'a str,
        value: &'a str,
    ) -> SettingId {
        let key = (package, variant, value);
        *self.setting_ids.entry(key).or_insert_with(|| {
            self.settings.push(Setting {
                package,
                variant,
                value,
                sources: Settings::new(),
                needed_by: Vec::new(),
                takes: None,
            });
            SettingId(self.settings.len() - 1)
        })
    }

    /// A step that sets the variants of `spec`, and needs none.
    pub(super) fn step(
        &mut self,
        (to, spec): (&'a str, &'a Spec),
        types: DepTypes,
        kind: StepKind<'a>,
    ) -> Step<'a> {
        let to = self.id_of(to);
        let mut sets = Settings::new();
        for variant in spec.variants.iter() {
            let values = variant.value.values().iter().map(Name::as_str);
            for value in values.chain([ANY_VALUE]) {
                sets.push(self.setting(to, &variant.name, value));
            }
        }
        Step {
            sets,
            ..Step::plain(to, types, kind)
        }
    }

    /// The setting for a step that needs `value`, or with none, that the variant be set.
    pub(super) fn needed(
        &mut self,
        recipe: &'a Recipe,
        variant: &'a str,
        value: Option<&'a str>,
    ) -> SettingId {
        let sources = self.sources(recipe, variant, value);
        let own = sources[0];
        self.settings[own.0].sources = sources;
        own
    }

    /// The settings of which any gives the variant `value`, or with none, some value.
    fn sources(
        &mut self,
        recipe: &'a Recipe,
        variant: &'a str,
        value: Option<&'a str>,
    ) -> Settings {
        let package = self.id_of(&recipe.name);
        let mut sources = Settings::new();
        sources.push(self.setting(package, variant, value.unwrap_or(ANY_VALUE)));
        for other in variants_that_need(recipe, variant, value) {
            sources.push(self.setting(package, other, ANY_VALUE));
        }
        sources
    }
}

impl<'a> Step<'a> {
    pub(super) fn plain(to: NameId, types: DepTypes, kind: StepKind<'a>) -> Self {
        Self {
            to,
            types,
            kind,
            needs: Settings::new(),
            sets: Settings::new(),
        }
    }

    /// Whether the step only sets variants, and brings nothing in.
    pub(super) fn is_aside(&self) -> bool {
        matches!(self.kind, StepKind::Own | StepKind::Aside(_))
    }

    pub(super) fn language(&self) -> Option<Language> {
        match &self.kind {
            StepKind::Directive(directive) => directive.language,
            _ => None,
        }
    }

    /// Whether the step is an edge of a concrete spec for this virtual.
    pub(super) fn provides(&self, name: &str) -> bool {
        matches!(&self.kind, StepKind::Reused { virtuals, .. } if virtuals.iter().any(|it| it == name))
    }
}

impl<'a> Encoder<'a> {
    pub(super) fn subject(&mut self, id: NameId) -> Subject {
        let Entry { name, subject, .. } = self.reach.map.entries[id.0];
        if let Some(known) = subject {
            return known;
        }
        // A recipe that does not load leads nowhere. It is reported if a graph needs it.
        let subject = match self.virtual_named(name) {
            Some(id) => Subject::Virtual(id),
            None if self.problem.recipes.recipe(name, None).is_err() => Subject::Nothing,
            None => self
                .package(name)
                .map_or(Subject::Nothing, Subject::Package),
        };
        *self.reach.map.entries[id.0].subject.insert(subject)
    }

    pub(super) fn place_of(&mut self, node: NodeId) -> Place {
        let name = self.name_of(node);
        Place {
            name: self.reach.map.id_of(name),
            copy: self.graph.nodes[node.0].copy,
        }
    }

    pub(super) fn sources_of_value(&mut self, id: VariantId, value: Option<usize>) -> Settings {
        let variant = &self.variants.stated[id.0];
        let (name, recipe) = (
            &variant.definitions[0].name,
            self.package_of(variant.node).recipe,
        );
        let value = value.map(|at| variant.values[at].as_str());
        self.reach.map.sources(recipe, name, value)
    }
}
