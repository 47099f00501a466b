#include "weights.h"

kernel void scale(global const float *in, global float *out, uint n, float2 by) {
  size_t i = get_global_id(0);
  if (i < n) out[i] = WEIGHT * in[i] * by.x + by.y + BIAS;
}
