#include "text.h"
#include <stdlib.h>

int text_read(FILE *stream, struct text *text) {
    *text = (struct text){NULL, 0};
    while (!feof(stream) && !ferror(stream)) {
        char *larger = realloc(text->bytes, text->length + BUFSIZ);
        if (!larger)
            return -1;
        text->bytes = larger;
        text->length += fread(larger + text->length, 1, BUFSIZ, stream);
    }
    return ferror(stream) ? -1 : 0;
}

size_t text_count_runs(const struct text *text, int (*belongs)(int)) {
    size_t runs = 0;
    int inside = 0;
    for (size_t i = 0; i < text->length; i++) {
        int now = belongs((unsigned char)text->bytes[i]) != 0;
        runs += now && !inside;
        inside = now;
    }
    return runs;
}
