// Tries every pair, with no grid.
__global__ void all_pairs(float* sums, const float* points, const float* x, int n, float cutoff) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double sum = 0;
  for (int j = 0; j < n; ++j) {
    const float dx = points[3 * j] - points[3 * i];
    const float dy = points[3 * j + 1] - points[3 * i + 1];
    const float dz = points[3 * j + 2] - points[3 * i + 2];
    const float squared = fmaf(dz, dz, fmaf(dy, dy, dx * dx));
    if (squared < cutoff * cutoff && j != i) sum += sqrt(static_cast<double>(squared)) * x[j];
  }
  sums[i] = static_cast<float>(sum);
}
