#pragma once

namespace gabbro {

/// Whether nothing has asked for the back end, by a call or by GABBRO_BACKEND, and the process has not
/// started CUDA either. All its memory is then the CPU's. This starts neither.
bool is_dormant();

/// The back end calls it as it starts.
void end_dormancy() noexcept;

}  // namespace gabbro
