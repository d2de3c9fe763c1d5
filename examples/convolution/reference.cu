// One thread for each output, in double precision.
__global__ void reference(float* output, const float* input, const float* filter, int width,
                          int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  double sum = 0;
  for (int k = 0; k < 15 * 15; ++k) {
    sum += static_cast<double>(input[(y + k / 15) * (width + 14) + x + k % 15]) * filter[k];
  }
  output[y * width + x] = static_cast<float>(sum);
}
