//! Changes to environment variables, as `env_vars`, compilers and module rules write them.

use spkg_shell::{Change, Changes, Op};

use crate::Node;

/// The changes in the order written. `expand` is applied to each value.
pub fn environment_changes(node: &Node, expand: impl Fn(&str) -> String) -> Changes {
    let mut changes = Changes::new();
    for (operation, operands) in node.entries() {
        let op = match operation {
            "set" => Op::Set,
            "prepend_path" => Op::PrependPath,
            "append_path" => Op::AppendPath,
            "remove_path" => Op::RemovePath,
            _ => {
                let names = operands.items().iter().filter_map(Node::as_str);
                names.for_each(|name| changes.unset(name));
                continue;
            }
        };
        for (name, value) in operands.entries() {
            changes.push(Change::new(
                op,
                name,
                expand(value.as_str().unwrap_or_default()),
            ));
        }
    }
    changes
}
