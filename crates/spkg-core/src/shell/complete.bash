# Scripts that this shell starts get the function too, as they do with Spack.
export -f @NAME@
_spkg_complete() {
    mapfile -t COMPREPLY < <(@PROGRAM@ shell complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _spkg_complete @NAME@
