# Source this file in csh or tcsh to use the `spack` of this folder, which is spkg.

# The shell does not say what it is reading, but it holds it open.
set _spkg_file = "`find /proc/$$/fd -lname '*/share/spack/setup-env.csh' -printf '%l' -quit`"
if ( "$_spkg_file" == "" && $?SPACK_ROOT ) then
    set _spkg_file = "$SPACK_ROOT/share/spack/setup-env.csh"
endif
set _spkg_file = "$_spkg_file:h:h:h/bin/spack"

set _spkg_modules = ()
if ( ! $?SPACK_SKIP_MODULES ) set _spkg_modules = --modules
eval "`'$_spkg_file' shell init tcsh --setup-env $_spkg_modules`"
unset _spkg_file _spkg_modules
