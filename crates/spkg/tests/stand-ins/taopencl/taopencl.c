int taopencl_answer(void) { return 42; }
