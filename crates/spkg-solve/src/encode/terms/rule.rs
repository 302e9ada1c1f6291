//! Requirements, preferences and conflicts in one form.

use spkg_config::Requirement;
use spkg_recipe::Place;
use spkg_spec::{ConcreteSpec, Spec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuleKind {
    Require,
    Prefer,
    Conflict,
    /// `%%` in a request: a preference that weighs double.
    Inherit,
    Develop,
    /// An assumption of [`Problem::pins`](crate::Problem::pins).
    Pin,
}

/// Alternatives of which one must hold. Each costs its position.
///
/// A preference is a rule whose second alternative is "anything". So is a conflict, which holds
/// because only one of its alternatives may.
#[derive(Clone)]
pub(crate) struct Rule {
    pub(crate) kind: RuleKind,
    pub(crate) when: Spec,
    pub(crate) members: Vec<Spec>,
    pub(crate) only_one: bool,
    pub(crate) message: Option<String>,
    pub(crate) at: Option<Place>,
}

impl Rule {
    pub(crate) fn new(kind: RuleKind, spec: Spec) -> Self {
        let mut members = vec![spec];
        if matches!(
            kind,
            RuleKind::Prefer | RuleKind::Conflict | RuleKind::Inherit
        ) {
            members.push(Spec::default());
        }
        let only_one = kind == RuleKind::Conflict;
        Self {
            kind,
            when: Spec::default(),
            members,
            only_one,
            message: None,
            at: None,
        }
    }

    pub(crate) fn configured(kind: RuleKind, entry: &Requirement) -> Self {
        let mut rule = Self::new(kind, Spec::default());
        rule.members.splice(..1, entry.specs.iter().cloned());
        rule.only_one |= kind == RuleKind::Require && entry.policy == spkg_config::Policy::OneOf;
        rule.when = entry.when.clone().unwrap_or_default();
        rule.message.clone_from(&entry.message);
        rule.at = Some(Place {
            file: entry.origin.file.to_path_buf(),
            line: entry.origin.line,
        });
        rule
    }

    /// The first alternative of a virtual's rule that `provider` could meet.
    pub(crate) fn first_member_for(&self, name: &str, provider: &str) -> Option<usize> {
        self.members
            .iter()
            .position(|it| ["", name, provider].contains(&it.name_or_empty()))
    }

    /// What a concrete provider of the virtual `name` pays, or `None` if it breaks the rule.
    pub(crate) fn weight_of(&self, name: &str, provider: &ConcreteSpec) -> Option<u32> {
        if !provider.satisfies(&self.when) {
            return Some(0);
        }
        let holds = |member: &Spec| member.name_or_empty() == name || provider.satisfies(member);
        let mut held = (0..).zip(&self.members).filter(|(_, member)| holds(member));
        let (first, _) = held.next()?;
        (!self.only_one || held.next().is_none()).then_some(first)
    }
}
