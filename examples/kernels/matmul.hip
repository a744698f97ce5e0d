// z = x y, a tile of z for each block. The block stages `depth` columns of x and rows of y at a
// time, and each thread sums `rows` by `columns` elements in registers. Which sizes are best
// depends on the GPU, so `hipkiln tune` chooses them.
#pragma hipkiln type     T f16 bf16 f32
#pragma hipkiln input    x T[m, k]
#pragma hipkiln input    y T[k, n]
#pragma hipkiln output   z T[m, n]
#pragma hipkiln constant height = 64
#pragma hipkiln constant width = 64
#pragma hipkiln constant depth = 16
#pragma hipkiln constant rows = 4
#pragma hipkiln constant columns = 4
#pragma hipkiln tune     height 32 64 128
#pragma hipkiln tune     width 32 64 128
#pragma hipkiln tune     depth 8 16 32
#pragma hipkiln tune     rows 2 4 8
#pragma hipkiln tune     columns 2 4 8
#pragma hipkiln dynamic  m
#pragma hipkiln require  height / rows * width / columns <= 1024
#pragma hipkiln launch   blocks=ceil_div(m, height), ceil_div(n, width) threads=width / columns, height / rows

extern "C" __global__ void matmul(const Args a) {
  constexpr int kAcross = Args::width / Args::columns;
  constexpr int kDown = Args::height / Args::rows;
  __shared__ float left[Args::depth][Args::height + 1];  // Padded against bank conflicts.
  __shared__ float right[Args::depth][Args::width];
  const int64_t first_row = blockIdx.x * a.height;
  const int64_t first_column = blockIdx.y * a.width;
  const int thread = threadIdx.y * kAcross + threadIdx.x;

  float sums[Args::rows][Args::columns] = {};
  for (int64_t first = 0; first < a.k; first += a.depth) {
    for (int i = thread; i < a.height * a.depth; i += kAcross * kDown) {
      const int64_t row = first_row + i / a.depth;
      const int64_t step = first + i % a.depth;
      left[i % a.depth][i / a.depth] = row < a.m && step < a.k ? float(a.x(row, step)) : 0;
    }
    for (int i = thread; i < a.depth * a.width; i += kAcross * kDown) {
      const int64_t step = first + i / a.width;
      const int64_t column = first_column + i % a.width;
      right[i / a.width][i % a.width] = step < a.k && column < a.n ? float(a.y(step, column)) : 0;
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < a.depth; ++step) {
#pragma unroll
      for (int i = 0; i < a.rows * a.columns; ++i) {
        sums[i / a.columns][i % a.columns] += left[step][threadIdx.y + i / a.columns * kDown] *
                                              right[step][threadIdx.x + i % a.columns * kAcross];
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < a.rows * a.columns; ++i) {
    const int64_t row = first_row + threadIdx.y + i / a.columns * kDown;
    const int64_t column = first_column + threadIdx.x + i % a.columns * kAcross;
    if (row < a.m && column < a.n) a.z(row, column) = sums[i / a.columns][i % a.columns];
  }
}
