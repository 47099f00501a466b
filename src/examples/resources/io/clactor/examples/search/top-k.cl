// The K rows with the largest dot product with each query. SearchIndex defines DIM, K and TILE.

// A score and its row as one number, which orders by score and then by the lower row.
long key_of(float score, int row) {
  int bits = as_int(score);
  return upsample(bits < 0 ? bits ^ INT_MAX : bits, ~(uint) row);
}

// Keeps the K largest keys, largest first.
void keep(long *best, long key) {
  if (key <= best[K - 1]) return;
  int i = K - 1;
  for (; i > 0 && best[i - 1] < key; i--) best[i] = best[i - 1];
  best[i] = key;
}

// A work-item scores one part of the rows against TILE queries, so a batch shares each row it reads.
kernel void score(global const float *matrix, int rows, global const float *queries, int count,
                  global long *out, int parts) {
  int part = get_global_id(0), first = get_global_id(1) * TILE;
  if (part >= parts) return;
  long best[TILE][K];
  for (int t = 0; t < TILE; t++)
    for (int i = 0; i < K; i++) best[t][i] = LONG_MIN;
  for (int row = part; row < rows; row += parts) {
    float4 sum[TILE];
    for (int t = 0; t < TILE; t++) sum[t] = 0;
    for (int d = 0; d < DIM / 4; d++) {
      float4 m = ((global const float4 *) matrix)[(long) row * (DIM / 4) + d];
#pragma unroll
      for (int t = 0; t < TILE; t++)
        sum[t] += m * ((global const float4 *) queries)[min(first + t, count - 1) * (DIM / 4) + d];
    }
#pragma unroll
    for (int t = 0; t < TILE; t++)
      keep(best[t], key_of(sum[t].x + sum[t].y + sum[t].z + sum[t].w, row));
  }
  for (int t = 0; t < TILE && first + t < count; t++)
    for (int i = 0; i < K; i++) out[((long) (first + t) * K + i) * parts + part] = best[t][i];
}

// Narrows each query's keys from K for each of `from` parts to K for each of `parts`.
kernel void narrow(global const long *in, int from, global long *out, int parts) {
  int part = get_global_id(0);
  long query = get_global_id(1);
  if (part >= parts) return;
  long best[K];
  for (int i = 0; i < K; i++) best[i] = LONG_MIN;
  for (int i = part; i < from * K; i += parts) keep(best, in[query * from * K + i]);
  for (int i = 0; i < K; i++) out[(query * K + i) * parts + part] = best[i];
}
