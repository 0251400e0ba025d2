// Prints the seconds that the README's fit takes on its own ten values, and then on 2,000. It links nothing,
// so that bench/suite can build it with any flags.
#include <hmmkit/hmmkit.hpp>

#include <chrono>
#include <iostream>
#include <random>
#include <vector>

namespace {

double time_fit(const std::vector<double>& series) {
  const auto start = std::chrono::steady_clock::now();
  [[maybe_unused]] const volatile double log_likelihood =
      hmmkit::fit<hmmkit::Gaussian<double>>(series, {.states = 2}).log_likelihood;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return elapsed.count();
}

}  // namespace

int main() {
  std::mt19937 engine{1};
  std::normal_distribution<double> noise;
  std::vector<double> long_series(2000);
  for (std::size_t step = 0; step < long_series.size(); ++step)
    long_series[step] = noise(engine) + (step / 50 % 2 == 0 ? 0 : 3);
  std::cout << time_fit({0.1, -0.2, 0.0, 0.2, -0.1, 5.1, 4.8, 5.0, 5.2, 4.9}) << ' ' << time_fit(long_series)
            << '\n';
}
