use crate::command::{path_without_wrappers, rewrite};
use crate::pattern::Pattern;
use crate::variables::Variables;

const BUILD: [(&str, &str); 16] = [
    ("SPACK_COMPILER_WRAPPER_PATH", "/w/gcc:/w"),
    ("SPACK_SHORT_SPEC", "foo@1.0"),
    (
        "SPACK_SYSTEM_DIRS",
        r#""/usr/include"|"/usr/lib"|"/usr/lib/""#,
    ),
    ("SPACK_MANAGED_DIRS", r#""/store/"*|"/stage/"*"#),
    ("SPACK_CC", "real-cc"),
    ("SPACK_CC_LINKER_ARG", "-Wl,"),
    ("SPACK_CC_RPATH_ARG", "-Wl,-rpath,"),
    ("SPACK_FC", "nagfor"),
    ("SPACK_FC_LINKER_ARG", "-Wl,-Wl,,"),
    ("SPACK_FC_RPATH_ARG", "-Wl,-Wl,,-rpath,,"),
    ("SPACK_DTAGS_TO_STRIP", "--enable-new-dtags"),
    ("SPACK_COMPILER_FLAGS_KEEP", ""),
    ("SPACK_COMPILER_FLAGS_REPLACE", ""),
    ("SPACK_DTAGS_TO_ADD", ""),
    ("SPACK_ADD_DEBUG_FLAGS", ""),
    ("PATH", "/w/gcc/:/w:.::/usr/bin:/bin"),
];

const DEPENDENCIES: [(&str, &str); 8] = [
    ("SPACK_STORE_INCLUDE_DIRS", "/store/z/include"),
    ("SPACK_INCLUDE_DIRS", "/opt/x/include"),
    ("SPACK_STORE_LINK_DIRS", "/store/z/lib"),
    ("SPACK_LINK_DIRS", "/opt/x/lib"),
    ("SPACK_STORE_RPATH_DIRS", "/store/foo/lib"),
    ("SPACK_RPATH_DIRS", "/opt/x/lib"),
    ("SPACK_COMPILER_IMPLICIT_RPATHS", "/opt/gcc/lib"),
    ("SPACK_DTAGS_TO_ADD", "--disable-new-dtags"),
];

fn variables(extra: &[(&str, &str)]) -> Variables {
    let all = extra.iter().chain(&BUILD);
    all.map(|&(name, value)| (name.into(), value.into()))
        .collect()
}

fn try_run(line: &str, extra: &[(&str, &str)]) -> Result<String, String> {
    let (name, rest) = line.split_once(' ').unwrap();
    let arguments: Vec<_> = rest.split(' ').map(Vec::from).collect();
    let call = rewrite(name, &arguments, &variables(extra))?;
    Ok(String::from_utf8(call.words.join(&b' ')).unwrap())
}

fn run(line: &str, extra: &[(&str, &str)]) -> String {
    try_run(line, extra).unwrap()
}

#[test]
fn compiling_adds_only_headers_and_puts_the_system_last() {
    assert_eq!(
        run("cc -I/usr/include -I /opt/own -c a.c -Iinc", &DEPENDENCIES),
        "real-cc -Iinc -I/store/z/include -I/opt/own -I/opt/x/include -I/usr/include -c a.c"
    );
}

#[test]
fn dependencies_follow_a_package_that_uses_isystem() {
    assert_eq!(
        run("gcc -isystem/usr/include -I. -E a.c", &DEPENDENCIES),
        "real-cc -I. -isystem /store/z/include -isystem /opt/x/include -isystem /usr/include -E a.c"
    );
}

#[test]
fn linking_adds_libraries_and_run_paths() {
    assert_eq!(
        run(
            "cc a.o -L/usr/lib -l z -Wl,--enable-new-dtags",
            &DEPENDENCIES
        ),
        "real-cc -I/store/z/include -I/opt/x/include -L/store/z/lib -L/opt/x/lib -L/usr/lib \
         -Wl,--disable-new-dtags -Wl,-rpath,/store/foo/lib -Wl,-rpath,/opt/x/lib \
         -Wl,-rpath,/opt/gcc/lib a.o -lz"
    );
    assert_eq!(
        run("ld a.o -rpath /usr/lib --rpath=/stage/a", &DEPENDENCIES),
        "ld -L/store/z/lib -L/opt/x/lib --disable-new-dtags -rpath /stage/a -rpath /store/foo/lib \
         -rpath /opt/x/lib -rpath /opt/gcc/lib -rpath /usr/lib a.o"
    );
}

#[test]
fn every_spelling_of_a_run_path_is_understood() {
    assert_eq!(
        run(
            "cc -Wl,-z,now,-rpath,/a -Wl,--rpath x.o -Wl,/b -Xlinker -rpath -Xlinker /c \
             -Wl,-rpath=/d -Xlinker --as-needed -Wl,-rpath= -Wl,-rpath, -Wl,-O1",
            &[]
        ),
        "real-cc -Wl,-rpath,/a -Wl,-rpath,/b -Wl,-rpath,/c -Wl,-rpath,/d -Wl,-z -Wl,now x.o \
         -Xlinker --as-needed -Wl,-O1"
    );
}

#[test]
fn options_without_their_value_reach_the_compiler() {
    for option in ["-I", "-L", "-l", "-isystem", "-Xlinker", "-Wl,-rpath"] {
        let line = format!("a.c {option}");
        assert_eq!(run(&format!("cc {line}"), &[]), format!("real-cc {line}"));
    }
}

#[test]
fn a_compiler_has_its_own_spelling_for_the_linker() {
    assert_eq!(
        run("f90 -Wl,-Wl,,-z,,now a.o -loopopt=0", &DEPENDENCIES[4..5]),
        "nagfor -Wl,-Wl,,-rpath,,/store/foo/lib -Wl,-Wl,,-z,,now a.o"
    );
}

#[test]
fn flags_of_the_spec_follow_the_packages_and_the_target_precedes_them() {
    let flags = [
        ("SPACK_TARGET_ARGS_CC", "-march=x -mtune=y"),
        ("SPACK_CPPFLAGS", "-DA -I/opt/flag"),
        ("SPACK_ALWAYS_CFLAGS", "-always"),
        ("SPACK_CFLAGS", "-O3"),
        ("SPACK_FFLAGS", "-free"),
        ("SPACK_LDFLAGS", "-static"),
        ("SPACK_LDLIBS", "-lm dl"),
    ];
    assert_eq!(
        run("cc -O1 -I/opt/own a.c", &flags),
        "real-cc -march=x -mtune=y -I/opt/flag -I/opt/own -O1 a.c -DA -always -O3 -static -lm -ldl"
    );
    assert_eq!(
        run("fc -c a.f", &flags),
        "nagfor -I/opt/flag -c a.f -free -DA"
    );
    assert_eq!(run("cpp a.c", &flags), "cpp -I/opt/flag a.c -DA");
    assert_eq!(run("cc --version", &flags), "real-cc -always --version");
}

#[test]
fn werror_is_disarmed_unless_kept() {
    let replace = (
        "SPACK_COMPILER_FLAGS_REPLACE",
        "-Werror-|-Wno-error= -Werror|-Wno-error -x|",
    );
    let keep = ("SPACK_COMPILER_FLAGS_KEEP", "-Werror-*|-Werror=*");
    let line = "cc -c -Werror -Werror=a -Werror-b -x";
    assert_eq!(
        run(line, &[replace]),
        "real-cc -c -Wno-error -Wno-error=a -Wno-error=b"
    );
    assert_eq!(
        run(line, &[replace, keep]),
        "real-cc -c -Wno-error -Werror=a -Werror-b"
    );
}

#[test]
fn the_random_seed_depends_on_file_names_only() {
    let seed = [("SPACK_CC_HAS_FRANDOM_SEED", "1")];
    assert_eq!(
        run("cc -c /stage/x/a.c -o a.o", &seed),
        "real-cc -frandom-seed=a.c -c /stage/x/a.c -o a.o"
    );
    assert_eq!(
        run("cc -c a.c -frandom-seed=1", &seed),
        "real-cc -c a.c -frandom-seed=1"
    );
}

#[test]
fn ccache_serves_c_but_not_fortran() {
    let ccache = [("SPACK_CCACHE_BINARY", "/bin/ccache")];
    assert_eq!(run("cc -c a.c", &ccache), "/bin/ccache real-cc -c a.c");
    assert_eq!(run("fc -c a.f", &ccache), "nagfor -c a.f");
}

#[test]
fn arguments_keep_their_spaces_and_bytes() {
    let given = [
        b"-DNAME=\"a b\"".to_vec(),
        b"caf\xe9.c".to_vec(),
        b"-v".to_vec(),
    ];
    for count in [2, 3] {
        let call = rewrite("cc", &given[..count], &variables(&[])).unwrap();
        assert_eq!(call.words[1..], given[..count]);
    }
}

#[test]
fn mistakes_are_explained() {
    let error = |line, extra| try_run(line, extra).unwrap_err();
    assert!(error("g++ a.cc", &[]).contains(r#"depends_on("cxx", type="build")"#));
    assert!(error("cc a.c", &[("SPACK_SHORT_SPEC", "")]).contains("only inside a build"));
    assert!(error("tcc a.c", &[]).contains("`tcc` is not a known compiler"));
}

#[test]
fn the_real_tool_cannot_find_the_wrapper() {
    assert_eq!(path_without_wrappers(&variables(&[])), b"/usr/bin:/bin");
}

#[test]
fn quotes_make_a_pattern_literal() {
    let pattern = Pattern::parse(br#""/a|b*/"*|-x*y"#);
    assert!(pattern.matches(b"/a|b*/lib") && pattern.matches(b"-xyzy"));
    assert!(!pattern.matches(b"/a|bc/lib") && !pattern.matches(b"-xyz"));
    assert!(!Pattern::parse(b"").matches(b""));
}
