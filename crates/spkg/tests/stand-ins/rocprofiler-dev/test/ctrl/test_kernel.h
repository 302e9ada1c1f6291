#include <string.h>
#include <map>
