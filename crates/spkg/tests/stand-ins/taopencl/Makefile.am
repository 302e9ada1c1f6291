lib_LTLIBRARIES = libtaopencl.la
libtaopencl_la_SOURCES = taopencl.c

install-exec-hook:
	./record end $(prefix)
