#include <lines.h>
#include <stdlib.h>
#ifdef WORDS
#include <words.h>
#endif

int main(void) {
    struct text text;
    if (text_read(stdin, &text) != 0) {
        perror("tally");
        return 1;
    }
    printf("%zu lines\n", lines_count(&text));
#ifdef WORDS
    printf("%zu words\n", words_count(&text));
#endif
    free(text.bytes);
    return 0;
}
