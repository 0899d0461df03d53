#include "harness/launch.cuh"
#include "kgs/pointwise.hpp"

namespace slant::bench::pointwise {

template <class Body>
void for_each_on_gpu(const Device& device, Index count, const Body& body) {
  gpu::launch(device, count, body);
}

template void for_each_on_gpu(const Device&, Index, const ShiftRow<double>&);
template void for_each_on_gpu(const Device&, Index, const ShiftRow<Pair>&);
template void for_each_on_gpu(const Device&, Index, const LocateDiagonal&);
template void for_each_on_gpu(const Device&, Index, const KleinGordonRhs&);
template void for_each_on_gpu(const Device&, Index, const KleinGordonUpdate&);
template void for_each_on_gpu(const Device&, Index, const WriteDiagonal<double>&);
template void for_each_on_gpu(const Device&, Index, const WriteDiagonal<Pair>&);
template void for_each_on_gpu(const Device&, Index, const FinishSchroedingerProduct&);
template void for_each_on_gpu(const Device&, Index, const SchroedingerUpdate&);
template void for_each_on_gpu(const Device&, Index, const Combine<double>&);
template void for_each_on_gpu(const Device&, Index, const Combine<Pair>&);
template void for_each_on_gpu(const Device&, Index, const DivideByAffine<double>&);
template void for_each_on_gpu(const Device&, Index, const DivideByAffine<Pair>&);
template void for_each_on_gpu(const Device&, Index, const Relax&);
template void for_each_on_gpu(const Device&, Index, const RelaxFromZero&);
template void for_each_on_gpu(const Device&, Index, const AddScaled&);
template void for_each_on_gpu(const Device&, Index, const Convert<double, float>&);
template void for_each_on_gpu(const Device&, Index, const Convert<float, double>&);

}  // namespace slant::bench::pointwise
