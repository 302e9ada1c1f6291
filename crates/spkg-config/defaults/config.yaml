config:
  install_tree:
    root: $spkg/opt/spack
    projections:
      all: '{architecture.platform}-{architecture.target}/{name}-{version}-{hash}'
  environments_root: $spkg/var/spack/environments
  source_cache: $spkg/var/spack/cache
  license_dir: $spkg/etc/spack/licenses
  misc_cache: $user_cache_path
  build_stage:
  - $tempdir/$user/spack-stage
  - $user_cache_path/stage
  stage_name: spack-stage-{name}-{version}-{hash}
  test_stage: $user_cache_path/test
  connect_timeout: 30
  verify_ssl: true
  ssl_certs: $SSL_CERT_FILE
  checksum: true
  deprecated: false
  dirty: false
  build_language: C
  build_jobs: 16
  concurrent_packages: 0
  ccache: false
  locks: true
  db_lock_timeout: 60
  allow_sgid: true
  install_status: true
  binary_index_ttl: 600
  keep_generations: 2
  flags:
    keep_werror: none
  shared_linking:
    type: rpath
    bind: false
    missing_library_policy: ignore
  sandbox:
    enable: false
    allow_network: true
    allow_read: []
    allow_write: []
  aliases:
    compilers: compiler list
    concretise: concretize
