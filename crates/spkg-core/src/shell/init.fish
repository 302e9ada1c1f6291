# Most commands run as they are. Those that change the shell print code for it to evaluate.
function @NAME@
    if @PROGRAM@ shell evaluates -- $argv 2>/dev/null
        set -l code (SPKG_SHELL=fish SPKG_FUNCTION=@NAME@ @PROGRAM@ $argv); or return
        printf '%s\n' $code | source
    else
        @PROGRAM@ $argv
    end
end
function _spkg_complete
    set -l words (commandline -opc) (commandline -ct | string collect --allow-empty)
    @PROGRAM@ shell complete -- $words[2..] 2>/dev/null; or true
end
complete -c @NAME@ -a '(_spkg_complete)'
