AC_INIT([stand-in], [0])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([foreign])
LT_INIT
CHECK_CUDA
echo "$ac_configure_args" | xargs -n 1 > arguments
./record start
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
