#pragma once
#include <text.h>

/* The number of lines that are not empty. */
size_t lines_count(const struct text *text);
