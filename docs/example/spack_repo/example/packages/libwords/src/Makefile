libwords.so: words.c words.h
	$(CC) -O2 -fPIC -shared -Wl,-soname,$@ -o $@ words.c -ltext

install: libwords.so
	mkdir -p "$(PREFIX)/include" "$(PREFIX)/lib"
	cp words.h "$(PREFIX)/include"
	cp libwords.so "$(PREFIX)/lib"
