// Dust drifts through a field that diffuses over an irregular mesh. This is an ordinary program,
// which knows nothing of warpsweep. docs/capture.md tunes it.
//
//   nvcc -O3 -arch=native -o dust dust.cu && ./dust [side] [steps]

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <vector>

#define ROW_LANES 32
#define TILE 32
#define DUST_THREADS 64

constexpr int kRowThreads = 256;

// Multiplies a sparse matrix by a vector. LANES threads share each row.
template <int LANES>
__global__ void Diffuse(const int* starts, const int* columns, const float* weights,
                        const float* field, float* next, int rows) {
  const int row = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / LANES);
  const int lane = static_cast<int>(threadIdx.x % LANES);
  float sum = 0;
  if (row < rows) {
    for (int k = starts[row] + lane; k < starts[row + 1]; k += LANES)
      sum += weights[k] * field[columns[k]];
  }
  for (int distance = LANES / 2; distance > 0; distance /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, distance, LANES);
  if (row < rows && lane == 0) next[row] = sum;
}

__global__ void Mirror(const float* from, float* to, int side) {
  __shared__ float tile[TILE][TILE + 1];
  const int left = static_cast<int>(blockIdx.x * TILE);
  const int top = static_cast<int>(blockIdx.y * TILE);
  const int x = static_cast<int>(threadIdx.x);
  const int y = static_cast<int>(threadIdx.y);
  if (left + x < side && top + y < side) tile[y][x] = from[(top + y) * side + left + x];
  __syncthreads();
  if (top + x < side && left + y < side) to[(left + y) * side + top + x] = tile[x][y];
}

struct Dust {
  float* place;  // This runs from 0 to 1, along the mesh's points.
  float* speed;
  int count;
};

__global__ void Drift(Dust dust, const float* field, int points, float step) {
  const int i = static_cast<int>(blockIdx.x * DUST_THREADS + threadIdx.x);
  if (i >= dust.count) return;
  const int point = static_cast<int>(dust.place[i] * static_cast<float>(points - 1));
  const float speed = 0.9F * dust.speed[i] + field[point] - 0.5F;
  dust.speed[i] = speed;
  dust.place[i] = fminf(1, fmaxf(0, dust.place[i] + step * speed));
}

namespace {

void Check(cudaError_t code) {
  if (code == cudaSuccess) return;
  (void)std::fprintf(stderr, "dust: %s\n", cudaGetErrorString(code));
  std::exit(1);
}

template <typename T>
T* Upload(const std::vector<T>& values) {
  T* copy = nullptr;
  Check(cudaMalloc(&copy, values.size() * sizeof(T)));
  Check(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

double Mean(const float* values, int count) {
  std::vector<float> copy(count);
  Check(cudaMemcpy(copy.data(), values, count * sizeof(float), cudaMemcpyDeviceToHost));
  return std::accumulate(copy.begin(), copy.end(), 0.0) / count;
}

// Each point averages between 4 and 19 points around it.
struct Mesh {
  Mesh(int side, std::mt19937& random) {
    for (int point = 0; point < side * side; ++point) {
      const int neighbours = 4 + static_cast<int>(random() % 16);
      for (int k = 0; k < neighbours; ++k) {
        const int x = std::clamp(point % side + static_cast<int>(random() % 7) - 3, 0, side - 1);
        const int y = std::clamp(point / side + static_cast<int>(random() % 7) - 3, 0, side - 1);
        columns.push_back(y * side + x);
        weights.push_back(1 / static_cast<float>(neighbours));
      }
      starts.push_back(static_cast<int>(columns.size()));
    }
  }

  std::vector<int> starts{0};
  std::vector<int> columns;
  std::vector<float> weights;
};

}  // namespace

int main(int argc, char** argv) {
  const int side = argc > 1 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 1500;
  const int steps = argc > 2 ? static_cast<int>(std::strtol(argv[2], nullptr, 10)) : 200;
  if (side < 2 || side > 8192) Check(cudaErrorInvalidValue);
  const int points = side * side;
  std::mt19937 random(side);
  const auto noise = [&](int count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random() % 65536) / 65536;
    return values;
  };
  const Mesh mesh(side, random);
  const int* starts = Upload(mesh.starts);
  const int* columns = Upload(mesh.columns);
  const float* weights = Upload(mesh.weights);
  float* field = Upload(noise(points));
  float* next = Upload(noise(points));
  std::vector<float> places = noise(2 * points);
  std::sort(places.begin(), places.end());
  const Dust dust{Upload(places), Upload(noise(2 * points)), 2 * points};

  const int rows_per_block = kRowThreads / ROW_LANES;
  const dim3 tiles((side + TILE - 1) / TILE, (side + TILE - 1) / TILE);
  for (int step = 0; step < steps; ++step) {
    Diffuse<ROW_LANES><<<(points + rows_per_block - 1) / rows_per_block, kRowThreads>>>(
        starts, columns, weights, field, next, points);
    Mirror<<<tiles, dim3(TILE, TILE)>>>(next, field, side);
    Drift<<<(dust.count + DUST_THREADS - 1) / DUST_THREADS, DUST_THREADS>>>(dust, field, points,
                                                                            1e-5F);
    Check(cudaGetLastError());
  }
  std::printf("field %.4f, dust at %.4f\n", Mean(field, points), Mean(dust.place, dust.count));
}
