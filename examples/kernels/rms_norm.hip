#pragma hipkiln type     T f16 bf16 f32
#pragma hipkiln input    x      T[rows, n]
#pragma hipkiln input    weight T[n]
#pragma hipkiln output   y      T[rows, n]
#pragma hipkiln scalar   eps    f32 = 1e-6
#pragma hipkiln constant block = 256
#pragma hipkiln tune     block 64 128 256 512 1024
#pragma hipkiln dynamic  rows
#pragma hipkiln launch   blocks=rows threads=block

extern "C" __global__ void rms_norm(const Args a) {
  __shared__ float partial[Args::block];
  const unsigned row = blockIdx.x, me = threadIdx.x;
  partial[me] = 0;
  for (int j = me; j < a.n; j += a.block) partial[me] += float(a.x(row, j)) * float(a.x(row, j));
  for (unsigned step = a.block / 2; step > 0; step /= 2) {
    __syncthreads();
    if (me < step) partial[me] += partial[me + step];
  }
  __syncthreads();
  const float scale = rsqrtf(partial[0] / a.n + a.eps);
  for (int j = me; j < a.n; j += a.block) a.y(row, j) = T(float(a.x(row, j)) * scale * float(a.weight(j)));
}
