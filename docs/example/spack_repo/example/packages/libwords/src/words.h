#pragma once
#include <text.h>

/* The number of words, which white space separates. */
size_t words_count(const struct text *text);
