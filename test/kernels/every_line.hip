#pragma hipkiln type      T f16 f32
#pragma hipkiln type      Count
#pragma hipkiln input     x       T[rows..., n] align=16
#pragma hipkiln input     bias    Count[width] optional
#pragma hipkiln inout     state   i32[rows]
#pragma hipkiln workspace doubled f32[rows, n]
#pragma hipkiln output    y       T[rows..., n] inplace=x
#pragma hipkiln output    head    f64[min(k, n), ceil_div(steps, 2)]
#pragma hipkiln output    total   f32[]
#pragma hipkiln scalar    factor  T = 2.0f
#pragma hipkiln scalar    steps   i16
#pragma hipkiln constant  block = 2 * 16
#pragma hipkiln dynamic   rows x.stride(0)
#pragma hipkiln require   x.stride(1) == 1
#pragma hipkiln require   bias.stride(0) == 1
#pragma hipkiln require   n % k == 0
#pragma hipkiln launch    first blocks=rows threads=block shared=4 * n
#pragma hipkiln launch    blocks=min(rows, 1) \
                          threads=1

extern "C" __global__ void first(const Args a) {
  static_assert(Args::n > 0 && a.block == 32 && a.x.stride(1) == 1 && a.y.stride(0) == a.n);
  static_assert(!a.bias.present && a.x.present);
  extern __shared__ float staged[];
  for (int j = threadIdx.x; j < a.n; j += a.block) staged[j] = a.x(blockIdx.x, j) * a.factor;
  __syncthreads();
  for (int j = threadIdx.x; j < a.n; j += a.block) a.doubled(blockIdx.x, j) = staged[a.n - 1 - j];
}

extern "C" __global__ void every_line(const Args a) {
  a.total() = 0;
  for (int row = 0; row < a.rows; ++row) {
    a.state(row) += a.steps;
    for (int j = 0; j < a.n; ++j) a.total() += a.y(row, j) = a.doubled.data[row * a.n + j];
  }
  for (int i = 0; i < a.k; ++i) a.head(i, 0) = a.x.stride(0);
}
