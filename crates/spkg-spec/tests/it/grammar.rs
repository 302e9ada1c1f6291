use spkg_spec::Spec;

use crate::spec;

#[test]
fn canonical_text_reads_back() {
    for (text, canonical) in [
        (
            "hdf5 @1.14: api=v18 -fortran +mpi",
            "hdf5@1.14:~fortran+mpi api=v18",
        ),
        ("a ^z %gcc@12 ^b", "a ^b ^z %gcc@12"),
        ("a@1.2:cxxstd=17", "a@1.2: cxxstd=17"),
        ("a ++x y==1 z:=b,a w=* t=TRUE", "a+t++x w='*' y==1 z:=a,b"),
        (
            "a cflags=\"-O3 -g\" ldflags==-s +x",
            "a cflags='-O3 -g' ldflags==-s +x",
        ),
        (
            "a arch=linux-rhel9-zen4: /abc",
            "a platform=linux os=rhel9 target=zen4: /abc",
        ),
        ("a %%[virtuals=cxx,c] llvm", "a %%c,cxx=clang"),
        (
            "a ^[deptypes=link when='+x api=a,b'] mpi=mpich",
            "a ^[when='+x api=a,b' deptypes=link] mpi=mpich",
        ),
        ("a ^b@1: ^b+x %gcc", "a ^b@1:+x %gcc"),
        ("a@git.feature/x=1.2", "a@git.feature/x=1.2"),
        (
            "a amdgpu_target=gfx906:xnack-,gfx1010",
            "a amdgpu_target='gfx1010,gfx906:xnack-'",
        ),
        (r#"a note="it's \"so\"""#, r#"a note="it's \"so\"""#),
        ("", ""),
    ] {
        assert_eq!(spec(text).to_string(), canonical);
        assert_eq!(spec(canonical), spec(text), "{text}");
        let bytes = postcard::to_stdvec(&spec(text)).unwrap();
        assert_eq!(postcard::from_bytes::<Spec>(&bytes).unwrap(), spec(text));
    }
}

#[test]
fn versions_that_only_start_like_a_git_version_read_back() {
    let digits = "5".repeat(40);
    for (text, canonical) in [
        ("a@main,N5555555", "a@ N5555555,main"),
        ("a@git..1h,N5555555+h", "a@ N5555555,git..1h+h"),
        ("a@ git.main,infinity", "a@infinity,git.main"),
        ("a@ N:", "a@ N:"),
        ("a@ N:N", "a@ N:N"),
        ("a@N", "a@N"),
        ("a@=N5", "a@=N5"),
        ("a@1,N5", "a@1,N5"),
    ] {
        let [text, canonical] = [text, canonical].map(|it| it.replace('N', &digits));
        assert_eq!(spec(&text).to_string(), canonical);
        assert_eq!(spec(&canonical), spec(&text), "{text}");
    }
}

#[test]
fn an_error_points_at_its_cause() {
    let error = "hdf5@@1.14".parse::<Spec>().unwrap_err();
    assert_eq!(
        error.to_string(),
        "expected a version after `@`\n    hdf5@@1.14\n        ^"
    );
    for (text, culprit) in [
        ("a +x ~x", "~x"),
        ("a@1 @2", "@2"),
        ("a@3:1", "@3:1"),
        ("a ^b@1 ^b@2", "^b@2"),
        ("a ^[colour=red] b", "colour=red"),
        ("a os=x os=y", "os=y"),
        ("a target==zen", "target==zen"),
        ("a b", "b"),
        ("é", "é"),
        ("a ]", "]"),
    ] {
        assert_eq!(&text[text.parse::<Spec>().unwrap_err().span], culprit);
    }
}

#[test]
fn a_command_line_keeps_the_shells_grouping() {
    let args = [
        "site.zlib",
        "cflags=-O3 -g",
        "hdf5",
        "api=v18 +mpi",
        "/abc",
        "/def",
    ];
    let specs = Spec::parse_args(&args).unwrap();
    assert_eq!(
        specs,
        ["site.zlib cflags='-O3 -g'", "hdf5+mpi api=v18 /abc", "/def"].map(spec)
    );
    assert_eq!(specs[0].namespace.as_deref(), Some("site"));
}

#[test]
fn a_path_is_handed_to_the_caller() {
    let specs =
        Spec::parse_args_with_files(&["a", "^./b.json"], |path| Ok(Spec::named(&path[2..3])));
    assert_eq!(specs.unwrap(), [spec("a ^b")]);
}

#[test]
fn no_text_panics() {
    let pieces = [
        "a", "1.", "@", ":", "=", ",", " ", "^", "%", "[", "]", "'", "\\", "/", "-", "git.", "é",
        "when=", "*",
    ];
    let mut state = 1_usize;
    for _ in 0..20_000 {
        let mut next = || {
            state = state
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1);
            pieces[(state >> 33) % pieces.len()]
        };
        let text: String = (0..7).map(|_| next()).collect();
        if let Err(error) = Spec::parse_many(&text) {
            assert!(error.to_string().ends_with('^'));
        }
    }
}

#[test]
fn a_name_that_could_not_be_printed_is_refused() {
    for text in [
        "arch=linux-=x-zen3",
        "os='a b'",
        "target='=x'",
        "namespace='a]'",
    ] {
        let error = text.parse::<Spec>().unwrap_err();
        assert!(error.message.contains("is no valid"), "{error}");
    }
}

#[test]
fn a_condition_that_holds_quotes_reads_back() {
    let original = spec("a %[when=\"cflags='-O3 -g'\"] b");
    assert_eq!(spec(&original.to_string()), original);
}

#[test]
fn a_value_that_holds_brackets_reads_back() {
    let original = spec("a shape='x[1]' cflags='-DA[2]'");
    assert_eq!(spec(&original.to_string()), original);
    let split = ["a", "^[virtuals=mpi", "deptypes=link]", "b"].map(String::from);
    let whole = spec("a ^[virtuals=mpi deptypes=link] b");
    assert_eq!(Spec::parse_args(&split).unwrap(), [whole]);
}

#[test]
fn flags_that_are_no_options_read_back_apart() {
    let original = spec("a ldlibs=one.a ldlibs=two.a ldlibs=-lm");
    assert_eq!(spec(&original.to_string()), original);
}
