#include <linux/cyclades.h>
