//! Specs and versions.

use spkg_spec::{Spec, Version, VersionList};

use crate::Subject;

/// A spec prints as text that parses back to it, and it satisfies itself.
pub const SPEC: Subject = Subject {
    name: "spec",
    samples: &[
        b"hdf5@1.12:1.14,=2.0 +mpi ~cxx api=v18 ^openmpi@4 fabrics:=ucx,ofi %gcc@12",
        b"builtin.zlib cflags='-O3 -g' ldflags==\"-s\" ++pic arch=linux-rhel9-zen3",
        b"a ^[deptypes=build,link virtuals=mpi] mpich %c,cxx=llvm target=x86_64_v3:",
        b"a@git.main=1.2 %[when='+x'] b /abcdefg os=debian12 patches=* %%gcc",
    ],
    check: |input| {
        let Ok(spec) = String::from_utf8_lossy(input).parse::<Spec>() else {
            return false;
        };
        let text = spec.to_string();
        let again = text.parse::<Spec>().expect(&text);
        assert_eq!(again.to_string(), text);
        // As in Spack, the text leaves namespaces out.
        assert!(again == spec || has_namespace(&spec), "{text}");
        assert!(spec.satisfies(&spec), "{text}");
        true
    },
};

/// The input is two lists and a version, between spaces. Lists parse back, and act as sets.
pub const VERSION: Subject = Subject {
    name: "version",
    samples: &[
        b"1.2:1.4,2.0 1.3.1: 1.3.5",
        b"=1.2,develop :1.2.0-rc1 1.2",
        b"2020a:main 3_1,=2021.01 2021.1",
    ],
    check: |input| {
        let text = String::from_utf8_lossy(input);
        let [first, second, version] = text.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return false;
        };
        let lists = [first, second].map(str::parse::<VersionList>);
        let ([Ok(a), Ok(b)], Ok(version)) = (lists, Version::parse(version)) else {
            return false;
        };
        assert_eq!(a.to_string().parse::<VersionList>().unwrap(), a);
        assert_eq!(Version::parse(version.as_str()).unwrap(), version);
        let (both, either) = (a.intersection(&b), a.union(&b));
        let (in_a, in_b) = (a.contains(&version), b.contains(&version));
        assert_eq!(both.contains(&version), in_a && in_b);
        assert_eq!(either.contains(&version), in_a || in_b);
        assert_eq!(a.intersects(&b), !both.is_empty());
        assert!(a.satisfies(&either) && b.satisfies(&either));
        true
    },
};

fn has_namespace(spec: &Spec) -> bool {
    let mut below = spec
        .dependencies
        .iter()
        .flat_map(|edge| [&edge.spec].into_iter().chain(edge.when.as_deref()));
    spec.namespace.is_some() || below.any(has_namespace)
}
