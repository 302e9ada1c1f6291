//! Retiring an installation in favour of another, without rebuilding what links to it.

use spkg_spec::{ConcreteSpec, DepTypes, Order, Spec};
use spkg_store::State;

use crate::installed::Selector;
use crate::{Context, Result, WithHint, Workspace, ensure};

/// An installation, and the one that is to stand in for it.
pub type Replacement = (ConcreteSpec, ConcreteSpec);

/// Pairs `old` with `new` and, with `dependencies`, each library that `old` links with the one of
/// the same name below `new`. Externals stay as they are.
pub fn plan(
    workspace: &Workspace,
    old: &Spec,
    new: &Spec,
    dependencies: bool,
) -> Result<Vec<Replacement>> {
    let own = |query, states: &'static [State]| {
        let selector = Selector::everywhere(workspace);
        let selector = selector.accepting(|it| it.upstream.is_none() && states.contains(&it.state));
        selector.one(query, None).map(|install| install.spec)
    };
    let old = own(old, &[State::Installed, State::Deprecated])?;
    let new = own(new, &[State::Installed])?;
    ensure!(old != new, "{} cannot replace itself", old.label());
    let followed = if dependencies {
        DepTypes::LINK
    } else {
        DepTypes::empty()
    };
    let needed = new.traverse(Order::Pre, DepTypes::LINK_RUN);
    let mut pairs = Vec::new();
    for spec in old.traverse(Order::Post, followed) {
        if spec.is_external() || *spec != old && needed.contains(&spec) {
            continue;
        }
        ensure!(
            !needed.contains(&spec),
            "{} needs {}",
            new.label(),
            old.label()
        );
        let namesake = needed.iter().copied().find(|it| it.name == spec.name);
        let replacement = (*spec == old).then_some(&new).or(namesake);
        let replacement = (replacement.filter(|it| !it.is_external()))
            .with_context(|| format!("{} has no built `{}` to offer", new.label(), spec.name))
            .hint("`--no-dependencies` replaces only the package named")?;
        pairs.push((spec.clone(), replacement.clone()));
    }
    Ok(pairs)
}

/// Replaces each, and brings the modules into line.
pub fn apply(workspace: &Workspace, pairs: &[Replacement]) -> Result<()> {
    let (store, mut retired) = (workspace.store()?, Vec::new());
    let outcome = pairs.iter().try_for_each(|(old, new)| {
        store
            .deprecate(old, new)
            .map(|()| retired.push(old.clone()))
    });
    workspace.after_uninstall(&retired, &[])?;
    Ok(outcome?)
}
