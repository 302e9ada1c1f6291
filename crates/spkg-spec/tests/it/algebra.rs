use crate::spec;

#[test]
fn satisfies_is_implication() {
    for (narrow, wide) in [
        ("a@1.2+x", "a@1:"),
        ("a y:=p,q", "y=p"),
        ("a cflags='-g -O2'", "cflags=-g"),
        ("a target=zen4", "target=x86_64_v3:"),
        ("a %c=gcc@12", "^c"),
        ("a ^b+x", "a ^b"),
        ("a/abcdef", "/abc"),
    ] {
        assert!(spec(narrow).satisfies(&spec(wide)), "{narrow}");
        assert!(spec(narrow).intersects(&spec(wide)), "{narrow}");
    }
    for (wide, narrow) in [
        ("a@1:", "a@1.2"),
        ("y=p", "y:=p"),
        ("a", "a ^b"),
        ("a", "os=x"),
    ] {
        assert!(!spec(wide).satisfies(&spec(narrow)), "{wide}");
    }
}

#[test]
fn constrain_asks_for_both() {
    for (a, b, both) in [
        ("@1:", "a@:2+x", "a@1:2+x"),
        ("y=p", "y=q", "y=p,q"),
        (
            "target=x86_64_v2:",
            "target=:haswell",
            "target=x86_64_v2:haswell",
        ),
        (
            "platform=linux",
            "target=aarch64:",
            "platform=linux target=aarch64:",
        ),
        ("a ^b@1:", "%b@:2 ^c", "a %b@1:2 ^c"),
    ] {
        assert_eq!(spec(a).constrained(&spec(b)).unwrap().to_string(), both);
    }
}

#[test]
fn a_conflict_is_named_and_changes_nothing() {
    let mut request = spec("a ^b+x");
    let conflict = request.constrain(&spec("@2 ^b~x")).unwrap_err();
    assert_eq!(conflict.to_string(), "`b +x` conflicts with `b ~x`");
    assert_eq!(request, spec("a ^b+x"));
    assert!(!request.constrain(&spec("a")).unwrap());
}

#[test]
fn a_toolchain_stands_for_its_dependencies() {
    let mixed = spec("cflags=-g %[when=%c] c=llvm %[when=%fortran] fortran=gcc");
    let mut request = spec("a ^b %%mixed");
    request
        .expand_toolchains(&|name| (name == "mixed").then_some(&mixed))
        .unwrap();
    assert_eq!(
        request,
        spec("a ^b cflags=-g %%[when=%c] c=llvm %%[when=%fortran] fortran=gcc")
    );
}

#[test]
fn near_matches() {
    let near = |word| spkg_spec::near_match(word, ["hdf5", "py-numpy", "zlib", "zlib-ng"]);
    assert_eq!(
        ["hfd5", "numpy", "ZLIB_NG", "cmake"].map(near),
        [Some("hdf5"), Some("py-numpy"), Some("zlib-ng"), None]
    );
}
