#compdef spkg
local -a found
found=(${(f)"$(command spkg shell complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if (( $#found )); then compadd -a found; else _files; fi
