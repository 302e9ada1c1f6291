use spkg_spec::{Target, TargetRange};

#[test]
fn ancestry() {
    let zen4 = Target::new("zen4");
    assert_eq!(
        (zen4.family().name(), zen4.generic().name()),
        ("x86_64", "x86_64_v4")
    );
    assert!(zen4.can_run(&Target::new("zen")) && !zen4.can_run(&Target::new("haswell")));
    assert!(zen4.has_feature("avx512") && !zen4.has_feature("neon"));
    assert!(TargetRange::new("aarch64:,x86_64_v3:").contains(&zen4));
    assert!(!TargetRange::new(":zen3").contains(&zen4));
}

#[test]
fn flags_depend_on_the_compilers_version() {
    let flags = |target, compiler, version| {
        Target::new(target)
            .optimization_flags(compiler, version)
            .ok()
    };
    assert_eq!(
        flags("zen2", "gcc", "12.2.0").unwrap(),
        "-march=znver2 -mtune=znver2"
    );
    assert_eq!(flags("zen2", "gcc", "8.5.0-rh"), None);
    assert_eq!(flags("zen2", "unheard-of", "1").unwrap(), "");
}
