_spkg_complete() {
    mapfile -t COMPREPLY < <(command spkg shell complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _spkg_complete spkg
