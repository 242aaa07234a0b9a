#include "testing/batched/workload.hpp"

#include <gtest/gtest.h>
#include <magma_v2.h>

namespace gabbro::testing::batched {
namespace {

TEST(BatchCheck, SeesOneWrongEntryInTheLastMember) {
  Device device;
  const Stopwatch stopwatch(device, 0, false);
  Workload workload(device);
  for (int routine = 0; routine <= static_cast<int>(Routine::gemm); ++routine) {
    const Job job{{static_cast<Routine>(routine)}, Precision::d, {{7, 7}}, 5, 2};
    SCOPED_TRACE(job.name());
    workload.prepare(job);
    const Call& call = workload.call();
    const Argument& result = only_factors(job.routine) ? call.a : is_product(job.routine) ? call.c : call.b;
    double* const entry = static_cast<double*>(result.base) + 4 * result.stride + 9;
    for (const double change : {0.0, 1e-9, double{NAN}}) {
      const auto spoil = [&] {
        workload.gabbro().run();
        double value = 0;
        magma_dgetvector(1, entry, 1, &value, 1, device.queue());
        value += change;
        magma_dsetvector(1, &value, 1, entry, 1, device.queue());
      };
      const Result measured = workload.measure(stopwatch, {"spoilt", spoil});
      EXPECT_EQ(within_tolerance(*measured.error, Precision::d), change == 0) << change;
    }
  }
}

}  // namespace
}  // namespace gabbro::testing::batched
