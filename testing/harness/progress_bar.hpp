/// Shows long factorisations on a terminal.
#pragma once

#include <gabbro/gabbro.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace gabbro::testing {

/// While one exists, a factorisation on this thread that lasts long enough draws a bar on standard error, if
/// that is a terminal, and erases it at the end.
class ProgressBar {
 public:
  ProgressBar() {
    if (isatty(STDERR_FILENO) != 0) gabbro_set_progress(report, this);
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    gabbro_set_progress(nullptr, nullptr);
    erase();
  }

 private:
  static void report(double fraction, void* bar) { static_cast<ProgressBar*>(bar)->draw(fraction); }

  void draw(double fraction) {
    if (fraction <= last_fraction_) started_ = magma_wtime();
    last_fraction_ = fraction;
    const auto percent = static_cast<int>(100 * fraction);
    if (percent == 100) return erase();
    if (percent == shown_ || magma_wtime() - started_ < kPatienceSeconds) return;
    shown_ = percent;
    std::fprintf(stderr, "\r[%-50s] %2d%%", std::string(percent / 2, '#').c_str(), percent);
  }

  void erase() {
    if (shown_ >= 0) std::fputs("\r\33[K", stderr);
    shown_ = -1;
  }

  static constexpr double kPatienceSeconds = 0.5;

  double started_ = 0;
  double last_fraction_ = 1;
  int shown_ = -1;
};

}  // namespace gabbro::testing
