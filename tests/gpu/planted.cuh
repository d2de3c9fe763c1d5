// Faulty stand-ins for scan's main kernel, appended to its device source. Each has its signature,
// and does its work on one thread.

namespace planted {

enum Fault { kNone, kHalfWritten, kOneWrong, kNan, kPastTheEnd, kBadAddress, kEndless };

template <Fault Planted>
__global__ void Scan(const float* in, float* out,
                     cub::detail::scan::tile_state_kernel_arg_t<cub::ScanTileState<float>, float>,
                     int, cuda::std::plus<>, cub::detail::InputValue<float>, unsigned count, int) {
  if (blockIdx.x != 0 || threadIdx.x != 0) return;
  if (Planted == kBadAddress) out[size_t{1} << 44] = 0;
  while (Planted == kEndless && clock64() != 0) {
  }
  double sum = 0;
  for (unsigned i = 0; i < (Planted == kHalfWritten ? count / 2 : count); ++i) {
    out[i] = static_cast<float>(sum);
    sum += in[i];
  }
  if (Planted == kOneWrong) out[count - 1] += 1;
  if (Planted == kNan) out[count / 3] = __int_as_float(0x7fc00000);
  if (Planted == kPastTheEnd) out[count] = 0;
}

}  // namespace planted
