int tacuda_answer(void) { return 42; }
