function _spkg_complete
    set -l words (commandline -opc) (commandline -ct | string collect --allow-empty)
    command spkg shell complete -- $words[2..] 2>/dev/null; or true
end
complete -c spkg -a '(_spkg_complete)'
