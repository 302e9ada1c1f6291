//! Tests of the spec crate, a module per topic.
#![allow(clippy::unwrap_used)]

mod algebra;
mod files;
mod formats;
mod grammar;
mod graphs;
mod splices;
mod targets;
mod versions;

use spkg_spec::{ConcreteSpec, DepTypes, Dependency, Node, Spec, VariantValue};

fn spec(text: &str) -> Spec {
    text.parse().unwrap()
}

/// A node from `name@version` and variants, with edges of `(node, deptypes, virtuals)`.
fn node(text: &str, edges: &[(&ConcreteSpec, &str, &str)]) -> ConcreteSpec {
    let spec = spec(text);
    let (version, arch) = (
        spec.versions.as_version().unwrap().clone(),
        "linux-debian12-zen2".parse().unwrap(),
    );
    let mut node = Node::new(spec.name.unwrap(), "builtin", version, arch);
    node.flags = spec.flags;
    for mut variant in spec.variants.iter().cloned() {
        if let VariantValue::AtLeast(values) = &variant.value {
            variant.value = VariantValue::Single(values[0].clone());
        }
        node.variants.insert(variant);
    }
    for (spec, deptypes, virtuals) in edges {
        let virtuals = virtuals.split_terminator(',').map(Into::into).collect();
        let deptypes: DepTypes = deptypes.parse().unwrap();
        node.dependencies.push(Dependency {
            virtuals,
            ..Dependency::new((*spec).clone(), deptypes)
        });
    }
    ConcreteSpec::new(node)
}

/// hdf5 links mpich and zlib, and is built by llvm; mpich links zlib and is built with perl.
fn hdf5() -> ConcreteSpec {
    let (zlib, perl, llvm) = (
        node("zlib@1.3+shared", &[]),
        node("perl@5.40~shared", &[]),
        node("llvm@19.1", &[]),
    );
    let mpich = node("mpich@4.2", &[(&zlib, "link", ""), (&perl, "build", "")]);
    let edges = [
        (&zlib, "build,link", ""),
        (&mpich, "link", "mpi"),
        (&llvm, "build", "cxx,c"),
    ];
    node(
        "hdf5@1.14.6 cflags='-O3 -g' +mpi api=v18 langs:=c,f",
        &edges,
    )
}
