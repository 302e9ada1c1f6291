# csh has no functions, so the alias sources a file. Its first argument is the alias's name,
# for the shortcuts that it defines. `eval` joins these lines, so each ends in a semicolon.
set _spkg_program = @PROGRAM@;
set _spkg_function = @FUNCTION@;
alias @NAME@ 'source $_spkg_function:q @NAME@ \!*';
complete @NAME@ 'p@*@`$_spkg_program:q shell complete`@';
