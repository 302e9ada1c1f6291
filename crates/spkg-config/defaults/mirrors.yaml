mirrors:
  spack-public:
    url: https://mirror.spack.io
    binary: false
