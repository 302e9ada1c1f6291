# The site on which `run.py` builds the packages of probes.tsv. Its externals are Debian 12's.
spack:
  view: false
  concretizer:
    unify: true
    reuse: false
  packages:
    awk: {require: [gawk]}
    lua-lang: {require: [lua]}
    mpi: {require: [openmpi]}
    pkgconfig: {require: [pkgconf]}
    qmake: {require: [qt]}
    uuid: {require: [util-linux-uuid]}
    zlib-api: {require: [zlib]}

    py-flit-core: {require: ["@=3.12.0"]}
    py-pip: {require: ["@=25.1.1"]}
    py-setuptools: {require: ["@=79.0.1"]}
    py-six: {require: ["@=1.17.0"]}
    py-wheel: {require: ["@=0.45.1"]}

    gcc:
      buildable: false
      externals:
        - spec: gcc@12.2.0 languages:=c,c++,fortran
          prefix: /usr
          extra_attributes:
            compilers: {c: /usr/bin/gcc, cxx: /usr/bin/g++, fortran: /usr/bin/gfortran}
    apr: {buildable: false, externals: [{spec: apr@1.7.2, prefix: /usr}]}
    apr-util: {buildable: false, externals: [{spec: apr-util@1.6.3, prefix: /usr}]}
    aspell: {buildable: false, externals: [{spec: aspell@0.60.8, prefix: /usr}]}
    autoconf: {buildable: false, externals: [{spec: autoconf@2.71, prefix: /usr}]}
    automake: {buildable: false, externals: [{spec: automake@1.16.5, prefix: /usr}]}
    bison: {buildable: false, externals: [{spec: bison@3.8.2, prefix: /usr}]}
    bzip2: {buildable: false, externals: [{spec: bzip2@1.0.8, prefix: /usr}]}
    cmake: {buildable: false, externals: [{spec: cmake@3.25.1, prefix: /usr}]}
    flex: {buildable: false, externals: [{spec: flex@2.6.4, prefix: /usr}]}
    gawk: {buildable: false, externals: [{spec: gawk@5.2.1, prefix: /usr}]}
    gmake: {buildable: false, externals: [{spec: gmake@4.3, prefix: /usr}]}
    go: {buildable: false, externals: [{spec: go@1.19.8, prefix: /usr}]}
    gzip: {buildable: false, externals: [{spec: gzip@1.12, prefix: /usr}]}
    libassuan: {buildable: false, externals: [{spec: libassuan@2.5.5, prefix: /usr}]}
    libcap: {buildable: false, externals: [{spec: libcap@2.66, prefix: /usr}]}
    libgpg-error: {buildable: false, externals: [{spec: libgpg-error@1.46, prefix: /usr}]}
    libtool: {buildable: false, externals: [{spec: libtool@2.4.7, prefix: /usr}]}
    libxcrypt: {buildable: false, externals: [{spec: libxcrypt@4.4.33, prefix: /usr}]}
    lua: {buildable: false, externals: [{spec: lua@5.3.6, prefix: /usr}]}
    m4: {buildable: false, externals: [{spec: m4@1.4.19, prefix: /usr}]}
    meson: {buildable: false, externals: [{spec: meson@1.0.1, prefix: /usr}]}
    octave: {buildable: false, externals: [{spec: octave@7.3.0, prefix: /usr}]}
    openmpi: {buildable: false, externals: [{spec: openmpi@4.1.4, prefix: /usr}]}
    openssl: {buildable: false, externals: [{spec: openssl@3.0, prefix: /usr}]}
    perl: {buildable: false, externals: [{spec: perl@5.36.0, prefix: /usr}]}
    pkgconf: {buildable: false, externals: [{spec: pkgconf@1.8.1, prefix: /usr}]}
    python: {buildable: false, externals: [{spec: python@3.11.2+ctypes+pythoncmd, prefix: /usr}]}
    qt: {buildable: false, externals: [{spec: qt@5.15.8, prefix: /usr/lib/qt5}]}
    r: {buildable: false, externals: [{spec: r@4.2.2, prefix: /usr}]}
    ruby: {buildable: false, externals: [{spec: ruby@3.1.2, prefix: /usr}]}
    rust: {buildable: false, externals: [{spec: rust@1.63.0, prefix: /usr}]}
    scons: {buildable: false, externals: [{spec: scons@4.4.0, prefix: /usr}]}
    util-linux-uuid: {buildable: false, externals: [{spec: util-linux-uuid@2.38.1, prefix: /usr}]}
    zlib: {buildable: false, externals: [{spec: zlib@1.2.13, prefix: /usr}]}
