concretizer:
  reuse: true
  unify: true
  compiler_mixing: true
  timeout: 0
  targets:
    granularity: microarchitectures
    host_compatible: true
  externals:
    completion: default_variants
  duplicates:
    strategy: minimal
    max_dupes:
      default: 1
      c: 2
      cxx: 2
      fortran: 1
      cmake: 2
      gcc: 2
      gmake: 2
      llvm: 2
      py-cython: 2
      py-flit-core: 2
      py-pip: 2
      py-setuptools: 2
      py-versioneer: 2
      py-wheel: 2
      python: 2
      python-venv: 2
      xcb-proto: 2
