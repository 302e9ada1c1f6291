# csh has no functions, so the alias sources a file. The dash is there because, given no arguments,
# that file would see its caller's. `eval` joins these lines, so each ends in a semicolon.
set _spkg_program = @PROGRAM@;
set _spkg_function = @FUNCTION@;
alias @NAME@ 'source $_spkg_function:q - \!*';
complete @NAME@ 'p@*@`$_spkg_program:q shell complete`@';
