# Most commands run as they are. Those that change the shell print code for it to evaluate, which
# goes through a file since backquotes would lose its line ends.
set _spkg_name = $argv[1]
shift
if ( { $_spkg_program:q shell evaluates -- $argv:q } ) then
    set _spkg_code = "`mktemp`"
    env SPKG_SHELL=csh SPKG_FUNCTION=$_spkg_name $_spkg_program:q $argv:q >! $_spkg_code:q && source $_spkg_code:q
    set _spkg_status = $status
    /bin/rm -f $_spkg_code:q
else
    $_spkg_program:q $argv:q
    set _spkg_status = $status
endif
# `endif` has cleared the status.
/bin/sh -c "exit $_spkg_status"
