// Finds when the yearly flow of the Nile changed, with two Gaussian states and no starting guess.
#include <hmmkit/hmmkit.hpp>

#include <cmath>
#include <iomanip>
#include <iostream>

#include "common/program.hpp"
#include "data/nile.hpp"

namespace {

void find_change(examples::CommandLine command) {
  examples::parse(command,
                  {.arguments = "",
                   .summary = "Finds the change in the flow of the Nile. For your own series, see regimes."});
  const auto fit = hmmkit::fit<hmmkit::Gaussian<double>>(nile::flow, {.states = 2});
  const auto& regimes = fit.model.emission();

  std::cout << std::fixed << std::setprecision(2) << "log-likelihood " << fit.log_likelihood << '\n'
            << std::setprecision(0);
  for (const auto& [state, begin, end] : hmmkit::runs(hmmkit::viterbi(fit.model, nile::flow).states)) {
    std::cout << nile::first_year + begin << '-' << nile::first_year + end - 1 << ": mean flow "
              << regimes.means()(state, 0) << ", standard deviation "
              << std::sqrt(regimes.variances()(state, 0)) << '\n';
  }
}

}  // namespace

int main(int argc, const char** argv) { return examples::run(find_change, argc, argv); }
