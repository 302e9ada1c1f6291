# No -I, -L or -rpath here: the compiler wrapper adds those of the dependencies.
tally: tally.c
	$(CC) -O2 -o $@ tally.c $(if $(WORDS),-DWORDS -lwords) -llines -ltext

install: tally
	mkdir -p "$(PREFIX)/bin"
	cp tally "$(PREFIX)/bin"
