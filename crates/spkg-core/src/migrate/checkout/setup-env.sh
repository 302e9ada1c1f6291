# Source this file in sh, bash or zsh to use the `spack` of this folder, which is spkg.

if [ -n "${BASH_VERSION-}" ]; then
    _spkg_shell=bash
    eval '_spkg_file=${BASH_SOURCE[0]}'
elif [ -n "${ZSH_VERSION-}" ]; then
    _spkg_shell=zsh
    eval '_spkg_file=${(%):-%x}'
else
    # Other shells do not say what they are reading, but they hold it open.
    _spkg_shell=sh
    _spkg_file=$(find "/proc/$$/fd" -lname '*/share/spack/setup-env.sh' 2>/dev/null | tail -n 1)
fi
_spkg_file=$(readlink -f -- "${_spkg_file:-${SPACK_ROOT-}/share/spack/setup-env.sh}") || :
_spkg_file=${_spkg_file%/share/spack/setup-env.sh}/bin/spack
if [ ! -x "$_spkg_file" ]; then
    echo "error: setup-env.sh cannot tell where it is; set SPACK_ROOT first" >&2
    unset _spkg_shell _spkg_file
    return 1
fi

_spkg_modules=
if [ -z "${SPACK_SKIP_MODULES+set}" ] && command -v module >/dev/null 2>&1; then
    _spkg_modules=--modules
fi
_spkg_setup=$("$_spkg_file" shell init "$_spkg_shell" --setup-env $_spkg_modules) || return
eval "$_spkg_setup"
unset _spkg_shell _spkg_file _spkg_modules _spkg_setup
