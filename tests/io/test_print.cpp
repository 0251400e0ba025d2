// Models as text.
#include <hmmkit/hmmkit.hpp>

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <string>
#include <vector>

#include "fixtures/custom_policy.hpp"
#include "fixtures/models.hpp"
#include "support/catch.hpp"

namespace test_print {

using namespace hmmkit;
using fixtures::make_fixture_discrete;
using fixtures::make_fixture_model;
using fixtures::Table;

std::string print_to_string(const auto& value) {
  std::ostringstream stream;
  stream << value;
  return stream.str();
}

struct PolicyWithoutForm : fixtures::Uniform {};
struct StreamablePolicy : fixtures::Uniform {
  friend std::ostream& operator<<(std::ostream& stream, const StreamablePolicy& /*emission*/) {
    return stream << "flat";
  }
};

TEST_CASE("operator<< uses the stream's precision and preserves its flags") {
  std::ostringstream stream;
  stream << std::hex << std::setprecision(3) << std::setfill('*');
  const auto flags = stream.flags();
  stream << make_fixture_model(make_fixture_discrete()).with_final(from_logs, Table{{-2000, 0}});
  CHECK(stream.str() == R"(hidden Markov model with 2 states
initial: 0.25  0.75
transition:
  [0] 0.875  0.125
  [1] 0.5    0.5
final: exp(-2e+03)  1
emission: discrete
  probabilities:
    [0] 0.333  0.667  0
    [1] 0.5    0.125  0.375)");
  CHECK((stream.flags() == flags && stream.precision() == 3 && stream.fill() == '*'));
}

TEST_CASE("operator<< prints nested and user-defined emissions") {
  const Gaussian<double> noise = Gaussian<double>::full(Table{{1}}, {Table{{2}}});
  CHECK(print_to_string(Product{Autoregressive<double>{{Table{{0.5, -1}}}, noise},
                                Multinomial<double>{Table{{1}}, 12}}) ==
        R"(product
parts[0]: autoregressive
  coefficients[0]:
    [0] 0.5  -1
  noise: gaussian
    covariance_type: full
    means:
      [0] 1
    covariances[0]:
      [0] 2
parts[1]: multinomial
  probabilities:
    [0] 1
  trials: 12)");
  const fixtures::Uniform uniform{Table{{1.5}, {4}}};
  CHECK(print_to_string(make_fixture_model(uniform)).ends_with("emission: uniform\n  widths: 1.5  4"));
  CHECK(print_to_string(make_fixture_model(PolicyWithoutForm{uniform})).ends_with("emission: custom"));
  CHECK(print_to_string(make_fixture_model(StreamablePolicy{uniform})).ends_with("emission: flat"));
}

TEST_CASE("operator<< prints time-varying transitions") {
  const Table unit_matrix{{1}};
  const auto print_transition = [&](const auto& transition) {
    const std::string text = print_to_string(Model{unit_matrix, transition, Discrete<double>{unit_matrix}});
    return text.substr(0, text.find("\nemission")).substr(text.find("transition"));
  };
  CHECK(print_transition(SwitchedTransition{std::vector<Table>{unit_matrix}}) ==
        "transition: switched\n  matrices[0]: dense\n    probabilities:\n      [0] 1");
  CHECK(print_transition(LogitTransition{unit_matrix, std::vector<Table>{Table{{2.5}}}})
            .ends_with("\n  slopes[0]:\n    [0] 2.5"));
  CHECK(print_transition(StepTransition<double>{1, [&](Index) -> const Table& { return unit_matrix; }}) ==
        "transition: callable");
}

TEST_CASE("operator<< abbreviates a large model to its size and its first and last entries") {
  Table rates(1000, 50);
  std::iota(rates.data(), rates.data() + rates.size(), 0);
  const std::string text = print_to_string(Poisson<double>{rates});
  CHECK(text.starts_with(
      "poisson\nrates (1000 x 50):\n  [0]   0    1000  2000  3000  4000  5000  ...  49000\n"));
  CHECK(text.ends_with("\n  ...\n  [999] 999  1999  2999  3999  4999  5999  ...  49999"));
  CHECK(std::ranges::count(text, '\n') == 13);
  const Mixture<Poisson<double>> mixture{Table::Ones(500, 1), std::vector(500, Poisson<double>{Table{{2}}})};
  CHECK(print_to_string(mixture).ends_with("[0] 2\n...\ncomponents[499]: poisson\n  rates:\n    [0] 2"));
}

}  // namespace test_print
