#include "../thousand.h"
#define BASE (7 * THOUSAND)
