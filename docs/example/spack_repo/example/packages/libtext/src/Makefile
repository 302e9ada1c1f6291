libtext.so: text.c text.h
	$(CC) -O2 -fPIC -shared -Wl,-soname,$@ -o $@ text.c

install: libtext.so
	mkdir -p "$(PREFIX)/include" "$(PREFIX)/lib"
	cp text.h "$(PREFIX)/include"
	cp libtext.so "$(PREFIX)/lib"
