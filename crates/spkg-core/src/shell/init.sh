# Most commands run as they are. Those that change the shell print code for it to evaluate.
@NAME@() {
    if @PROGRAM@ shell evaluates -- "$@" 2>/dev/null; then
        _spkg_code=$(SPKG_SHELL=sh SPKG_FUNCTION=@NAME@ @PROGRAM@ "$@") || return
        set -- "$_spkg_code"
        unset _spkg_code
        eval "$1"
    else
        @PROGRAM@ "$@"
    fi
}
