AC_DEFUN([CHECK_CUDA], [
  AC_ARG_WITH([cuda-include], [], [CPPFLAGS="-I$withval $CPPFLAGS"])
  AC_CHECK_HEADER([cuda.h], [], [AC_MSG_ERROR([no cuda.h])])
  AC_CHECK_LIB([cuda], [cuInit], [have_driver=yes], [have_driver=no])
  AS_IF([test "$have_driver" != yes], [AC_MSG_ERROR([no CUDA driver])])
])
