# An environment with one program and the three libraries beneath it.
spack:
  specs:
    - tally
  repos::
    example: ./spack_repo/example
    builtin: $bundled
  # Everything that it installs stays in this folder.
  config:
    install_tree:
      root: ./.spack-env/store
  view: ./view
