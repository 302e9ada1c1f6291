#include "words.h"
#include <ctype.h>

static int in_word(int byte) { return !isspace(byte); }

size_t words_count(const struct text *text) { return text_count_runs(text, in_word); }
