#include "lib/twice.h"
kernel void k(global int *out) { out[0] = twice(BASE); }
