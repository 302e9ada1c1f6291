#include "lines.h"

static int in_line(int byte) { return byte != '\n' && byte != '\r'; }

size_t lines_count(const struct text *text) { return text_count_runs(text, in_line); }
