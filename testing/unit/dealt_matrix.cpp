#include "dealt_matrix.hpp"

#include <cstring>

#include "runtime/backend.hpp"

namespace gabbro::testing::unit {

int call_with_parts(Arguments& x, int m, const Dealing& dealing, const PartsCall& call) {
  std::vector<void*> pointers(MagmaMaxGPUs);
  if (m < 0 || x.n < 0 || x.lda < std::max(m, 1) || x.ngpu < 1 || dealing.block < 1)
    return call({static_cast<void*>(pointers.data())}, 0);

  // MAGMA's rule, written apart from the library's.
  const Index nb = std::min(dealing.block, std::max({m, x.n, 1}));
  const auto local = [&](Index index) { return index / (nb * x.ngpu) * nb + index % nb; };
  const Index most = (1 + (dealing.by_rows ? m : x.n) / (nb * x.ngpu)) * nb;
  const Index rows = dealing.by_rows ? most : m + dealing.transposed_offset.value_or(0);
  const Index cols = dealing.by_rows ? x.n : most;
  const Index ld = (dealing.transposed_offset ? cols : rows) + 1;
  const Index size = element_size(x.precision);

  using Bytes = std::vector<unsigned char>;
  constexpr unsigned char kNan = 0xff;
  const Bytes guards((ld * (dealing.transposed_offset ? rows : cols) + 1) * size, kNan);
  std::vector<Bytes> parts(x.ngpu, guards);
  const auto each_entry = [&](const auto& visit) {
    for (Index j = 0; j < x.n; ++j) {
      for (Index i = 0; i < m; ++i) {
        const Index row = dealing.by_rows ? local(i) : i + dealing.transposed_offset.value_or(0);
        const Index col = dealing.by_rows ? j : local(j);
        visit(static_cast<unsigned char*>(x.A.address) + (i + j * x.lda) * size,
              &parts[(dealing.by_rows ? i : j) / nb % x.ngpu]
                    [(dealing.transposed_offset ? col + row * ld : row + col * ld) * size]);
      }
    }
  };
  each_entry([&](const void* whole, void* part) { std::memcpy(part, whole, size); });

  std::vector<runtime_test::OnDevice<unsigned char>> on_devices;
  for (int device = 0; device < x.ngpu; ++device) {
    const DeviceScope scope(device);
    pointers[device] = on_devices.emplace_back(parts[device]).data();
  }
  const int status = call({static_cast<void*>(pointers.data())}, static_cast<int>(ld));
  for (int device = 0; device < x.ngpu; ++device) parts[device] = on_devices[device].values();

  each_entry([&](void* whole, void* part) {
    std::memcpy(whole, part, size);
    std::memset(part, kNan, size);
  });
  for (const Bytes& part : parts) require_that(part == guards, "it wrote beside a part");
  return status;
}

}  // namespace gabbro::testing::unit
