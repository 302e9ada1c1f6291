//! `packages` before `externals` and `prefer`.

use super::{take, underlay};
use crate::{Node, Remark};

pub(super) fn translate(node: &mut Node, warnings: &mut Vec<Remark>) {
    for (name, entry) in node.as_map_mut().into_iter().flatten() {
        if name != "all" {
            externals(&mut entry.node);
            preference(&mut entry.node, "compiler", "%", warnings);
            preference(&mut entry.node, "target", "target=", warnings);
        } else {
            drop_empty(&mut entry.node);
        }
    }
}

/// `paths` and `modules` mapped each spec to its prefix or module.
fn externals(package: &mut Node) {
    for (old, new) in [("modules", "modules"), ("paths", "prefix")] {
        if package
            .get(old)
            .is_none_or(|value| value.as_map().is_none() && !value.is_null())
        {
            continue;
        }
        let Some(old) = take(package, old) else {
            continue;
        };
        let entries = old.node.as_map().into_iter().flatten();
        let externals = entries.map(|(spec, entry)| {
            let place = match new {
                "modules" => Node::list(entry.node.items().iter().cloned(), &entry.origin),
                _ => entry.node.clone(),
            };
            let spec = Node::text(spec.clone(), &entry.origin);
            Node::map([("spec", spec), (new, place)], &entry.origin)
        });
        underlay(
            package,
            Node::list(externals, &old.origin).under(&["externals"]),
        );
    }
}

/// A package's own order of compilers or targets. `prefer` has no order, so the first one counts.
fn preference(package: &mut Node, key: &str, sigil: &str, warnings: &mut Vec<Remark>) {
    let Some(old) = take(package, key) else {
        return;
    };
    let [first, rest @ ..] = old.node.items() else {
        return;
    };
    let spec = format!("{sigil}{}", first.as_str().unwrap_or_default().trim());
    if !rest.is_empty() {
        let message = format!("only the first item of a package's `{key}` has an effect");
        let hint = format!("write `prefer: ['{spec}']`, or `require` with `any_of` for an order");
        warnings.push(old.origin.remark(message).hint(hint));
    }
    let preferred = Node::list([Node::text(spec, &first.origin)], &old.origin);
    underlay(package, preferred.under(&["prefer"]));
}

/// `config get` used to print these under `all` too, with nothing in them.
fn drop_empty(all: &mut Node) {
    for key in ["modules", "paths"] {
        if all
            .get(key)
            .is_some_and(|value| value.entries().next().is_none())
        {
            take(all, key);
        }
    }
}
