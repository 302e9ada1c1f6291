use spkg_spec::{Cover, DepTypes, InstallStatus, Order, Tree};

use crate::{hdf5, spec};

#[test]
fn a_graph_satisfies_what_it_reaches() {
    let hdf5 = hdf5();
    let by_hash = format!("/{}", hdf5.short_hash());
    for text in [
        "hdf5@1.14+mpi",
        "langs=c",
        "%clang@19",
        "%c=llvm",
        "^mpi",
        "^mpich %perl",
        "^[when=~mpi] x",
        &by_hash,
    ] {
        assert!(hdf5.satisfies(&spec(text)), "{text}");
    }
    for text in [
        "langs:=c",
        "+absent",
        "^perl",
        "%fortran=llvm",
        "++shared",
        "^mpi@3",
        "/0",
        "^[deptypes=run] zlib",
    ] {
        assert!(!hdf5.satisfies(&spec(text)), "{text}");
    }
    assert!(hdf5.satisfies_with(&spec("^mpi@3"), &|node, _| node.name == "mpich"));
}

#[test]
fn traversal_orders() {
    let hdf5 = hdf5();
    let names = |order, types| {
        hdf5.traverse(order, types)
            .iter()
            .map(|s| s.name.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        names(Order::Pre, DepTypes::ALL),
        "hdf5 llvm mpich perl zlib"
    );
    assert_eq!(
        names(Order::Post, DepTypes::ALL),
        "llvm perl zlib mpich hdf5"
    );
    assert_eq!(
        names(Order::Breadth, DepTypes::ALL),
        "hdf5 llvm mpich zlib perl"
    );
    assert_eq!(
        names(Order::Topological, DepTypes::ALL),
        "hdf5 llvm mpich perl zlib"
    );
    assert_eq!(names(Order::Pre, DepTypes::LINK_RUN), "hdf5 mpich zlib");
    assert_eq!(hdf5.find("mpi").unwrap().name, "mpich");
    assert_eq!(hdf5.find("perl"), None);
}

#[test]
fn a_shared_node_hangs_from_its_nearest_parent() {
    let tree = Tree {
        format: "{name}",
        show_types: true,
        status: Some(&|_| InstallStatus::Installed),
        ..Tree::default()
    };
    let expected = "\
[+]  [    ]  hdf5
[+]  [b   ]      ^llvm
[+]  [ l  ]      ^mpich
[+]  [b   ]          ^perl
[+]  [bl  ]      ^zlib
";
    assert_eq!(tree.render([&hdf5()]).unwrap(), expected);
    let edges = Tree {
        cover: Cover::Edges,
        ..tree
    }
    .render([&hdf5()])
    .unwrap();
    assert_eq!(edges.matches("^zlib").count(), 2);
}

#[test]
fn lanes_join_each_node_to_its_dependencies() {
    let picture = spkg_spec::draw::lanes(&hdf5(), DepTypes::ALL);
    let rows: Vec<&str> = picture
        .lines()
        .map(|row| row.split('@').next().unwrap())
        .collect();
    assert_eq!(
        rows,
        [
            "o-+-+-+  hdf5",
            "  o | |  llvm",
            "+---o-+  mpich",
            "o     |  perl",
            "      o  zlib"
        ]
    );
}

#[test]
fn dot_shows_edge_types_in_color() {
    let dot = spkg_spec::draw::Dot::of_specs(&[hdf5()], DepTypes::ALL, true).to_string();
    assert_eq!(dot.matches(" -> ").count(), 5);
    assert_eq!(dot.matches("coral").count(), 2);
    assert!(
        dot.contains(r#"[color="crimson" xlabel="virtuals=mpi"]"#),
        "{dot}"
    );
}

#[test]
fn a_difference_can_ignore_a_dependency() {
    let app = |zlib| crate::node("app@1", &[(&crate::node(zlib, &[]), "link", "zlib-api")]);
    let (old, new) = (app("zlib@1.2"), app("zlib@1.3"));
    let changed =
        |ignored: &[&str]| spkg_spec::Difference::between(&old, &new, ignored).only_second;
    assert!(changed(&[]).contains(&("version", "zlib 1.3".to_owned())));
    assert_eq!(
        changed(&["zlib-api"]),
        [("hash", format!("app {}", new.dag_hash()))]
    );
}
