lib_LTLIBRARIES = libtacuda.la
libtacuda_la_SOURCES = tacuda.c

install-exec-hook:
	./record end $(prefix)
