liblines.so: lines.c lines.h
	$(CC) -O2 -fPIC -shared -Wl,-soname,$@ -o $@ lines.c -ltext

install: liblines.so
	mkdir -p "$(PREFIX)/include" "$(PREFIX)/lib"
	cp lines.h "$(PREFIX)/include"
	cp liblines.so "$(PREFIX)/lib"
