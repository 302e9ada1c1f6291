# Source this file in fish to use the `spack` of this folder, which is spkg.

set -l program (dirname (readlink -f -- (status filename)))/../../bin/spack
set -l modules
if not set -q SPACK_SKIP_MODULES; and type -q module
    set modules --modules
end
$program shell init fish --setup-env $modules | source
