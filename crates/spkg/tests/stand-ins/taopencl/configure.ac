AC_INIT([stand-in], [0])
AM_INIT_AUTOMAKE([foreign])
LT_INIT([disable-static])
AC_ARG_WITH([opencl-lib])
AC_ARG_WITH([opencl-include])
echo "$ac_configure_args" | xargs -n 1 > arguments
./record start
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
