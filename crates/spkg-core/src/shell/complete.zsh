_spkg_complete() {
    local -a found
    found=(${(f)"$(@PROGRAM@ shell complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    if (( $#found )); then compadd -a found; else _files; fi
}
if (( $+functions[compdef] )); then compdef _spkg_complete @NAME@; fi
