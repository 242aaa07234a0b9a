/// Stands in for the cuda/ folder in a build that has only the host back end.
#include <stdexcept>

#include "testing/harness/gpu.hpp"
#include "testing/harness/peer.hpp"

namespace gabbro::testing {
namespace {

[[noreturn]] void refuse() { throw std::runtime_error("this build has no CUDA back end"); }

}  // namespace

void synchronize_gpu() { refuse(); }
void run_on_gpu(const Kernel& /*kernel*/, Index /*rows*/, Index /*cols*/) { refuse(); }
void multiply_on_gpu(const View& /*a*/, const View& /*b*/, const View& /*c*/, magma_queue* /*queue*/) {
  refuse();
}
void copy_on_gpu(const void* /*from*/, void* /*to*/, std::size_t /*bytes*/) { refuse(); }
std::unique_ptr<Peer> make_peer() { refuse(); }

}  // namespace gabbro::testing
