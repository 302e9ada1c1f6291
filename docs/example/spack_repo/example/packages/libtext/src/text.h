#pragma once
#include <stdio.h>

struct text {
    char *bytes;
    size_t length;
};

/* Reads the rest of `stream`. Returns 0, or -1 with errno set. The caller frees `bytes`. */
int text_read(FILE *stream, struct text *text);

/* The number of runs of bytes that `belongs` accepts. */
size_t text_count_runs(const struct text *text, int (*belongs)(int));
