// Round trips of saved models, and the files of format version 1.
#include <hmmkit/hmmkit.hpp>
#include <hmmkit/json.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <type_traits>

#include "fixtures/custom_policy.hpp"
#include "fixtures/models.hpp"
#include "io/json_text.hpp"
#include "support/catch.hpp"
#include "support/scratch_directory.hpp"
#include "support/thrown.hpp"

namespace test_json {

using namespace hmmkit;
using fixtures::make_fixture_discrete;
using fixtures::make_fixture_model;
using fixtures::Table;
using json_text::check_rejected;
using json_text::get_fixture_path;
using json_text::load_from_string;
using json_text::make_minimal_json;
using json_text::replace_first;
using json_text::save_to_string;
using support::check_message;
using SymbolModel = Model<double, Discrete<double>>;
using SparseSymbolModel = Model<double, Discrete<double>, SparseTransition<double>>;

template <class Values>
bool are_identical(const Values& a, const Values& b) {
  return std::equal(a.data(), a.data() + a.size(), b.data(), b.data() + b.size(),
                    [](auto x, auto y) { return x == y && std::signbit(x) == std::signbit(y); });
}

template <class M>
void check_round_trip(const M& model) {
  const M reloaded = load_from_string<M>(save_to_string(model));
  CHECK(are_identical(reloaded.initial(), model.initial()));
  CHECK(are_identical(reloaded.log_initial(), model.log_initial()));
  if constexpr (std::same_as<M, SparseSymbolModel>) {
    CHECK(are_identical(reloaded.transition().coeffs(), model.transition().coeffs()));
    CHECK(are_identical(reloaded.log_transition().coeffs(), model.log_transition().coeffs()));
  } else {
    CHECK(are_identical(reloaded.transition(), model.transition()));
    CHECK(are_identical(reloaded.log_transition(), model.log_transition()));
  }
  CHECK(are_identical(reloaded.final_weights(), model.final_weights()));
  CHECK(are_identical(reloaded.log_final_weights(), model.log_final_weights()));
  CHECK(are_identical(reloaded.emission().probabilities(), model.emission().probabilities()));
  CHECK(are_identical(reloaded.emission().log_probabilities(), model.emission().log_probabilities()));
}

TEST_CASE("load reads every version 1 fixture and every emission family round-trips") {
  fixtures::for_each_model([]<class M>(const std::string& name, const M& model) {
    INFO(name);
    const M loaded_model = load<M>(get_fixture_path(name));
    const Table data = Table::Ones(3, model.emission().dimension());
    const double expected = log_likelihood(model, data);
    CHECK(std::abs(log_likelihood(loaded_model, data) - expected) <= 1e-14 * std::abs(expected));
    CHECK(save_to_string(loaded_model) == support::read_file_contents(get_fixture_path(name)));
    CHECK(log_likelihood(load_from_string<M>(save_to_string(model)), data) == expected);
  });
  CHECK(load<Model<double, Multinomial<double>>>(get_fixture_path("multinomial")).emission().trials() ==
        2'000'000'001);
}

TEST_CASE("load reads the version 1 time-varying transitions and they round-trip") {
  fixtures::for_each_varying_model([]<class M>(const std::string& name, const M& model) {
    INFO(name);
    // A matrix that depends on every transition parameter.
    const auto compute_matrix = [](const M& input_model) {
      if constexpr (requires { input_model.transition().covariates(); }) {
        return Table{input_model.transition().at(Eigen::Vector2d{0.5, -1})};
      } else {
        return Table{Table{input_model.transition().at(1)} + 2 * Table{input_model.transition().at(0)}};
      }
    };
    const M loaded_model = load<M>(get_fixture_path(name));
    CHECK(compute_matrix(loaded_model).isApprox(compute_matrix(model), 1e-14));
    CHECK(save_to_string(loaded_model) == support::read_file_contents(get_fixture_path(name)));
    CHECK(compute_matrix(load_from_string<M>(save_to_string(model))) == compute_matrix(model));
  });
  using Logit = Model<double, Discrete<double>, LogitTransition<double, SparseTransition<double>>>;
  check_rejected<Logit>(support::read_file_contents(get_fixture_path("logit")),
                        {R"(model.transition.base.type is "dense")"});
  std::string text = support::read_file_contents(get_fixture_path("logit_sparse"));
  check_rejected<Logit>(text.replace(text.rfind("[1, 0, 1]"), 9, "[1, 0, 2]"),
                        {"model.transition.to[2] is 2"});
}

TEMPLATE_TEST_CASE("probabilities and logarithms round-trip bit for bit", "", float, double, long double) {
  using S = TestType;
  using Limits = std::numeric_limits<S>;
  const Matrix<S> extreme_probabilities{{1, Limits::denorm_min(), -S{0}},
                                        {Limits::min(), 1, Limits::min() / 3}};
  check_round_trip(make_fixture_model(Discrete<S>{extreme_probabilities})
                       .with_final(Matrix<S>{{Limits::max(), Limits::denorm_min()}}));
  const Matrix<S> extreme_logs{{0, Limits::lowest()}, {-Limits::infinity(), -Limits::denorm_min()}};
  check_round_trip(
      Model{from_logs, Matrix<S>{{-20000, 0}}, extreme_logs, Discrete<S>::unnormalised(extreme_logs)}
          .with_final(from_logs, Matrix<S>{{-30000, -40000}}));

  std::mt19937_64 random{1};
  for (int trial = 0; trial < 40; ++trial) {
    const auto draw_stochastic_rows = [&](Index count, Index size) {
      Matrix<S> table(count, size);
      for (S& p : table.reshaped()) p = std::exp(std::uniform_real_distribution<S>{-50, 0}(random));
      // In odd trials the row sums differ from 1 by enough to be renormalised.
      for (auto row : table.rowwise()) row /= row.sum() * static_cast<S>(1 + 5e-6 * (trial % 2));
      return table;
    };
    const auto compute_logs = [](const Matrix<S>& table) -> Matrix<S> {
      return table.unaryExpr([](S p) { return std::log(p); });
    };
    check_round_trip(Model{draw_stochastic_rows(1, 5), draw_stochastic_rows(5, 5),
                           Discrete<S>{draw_stochastic_rows(5, 30)}});
    check_round_trip(Model{from_logs, compute_logs(draw_stochastic_rows(1, 5)),
                           compute_logs(draw_stochastic_rows(5, 5)),
                           Discrete<S>{from_logs, compute_logs(draw_stochastic_rows(5, 30))}});
  }
}

TEST_CASE("fitted and sparse models round-trip bit for bit") {
  std::mt19937_64 random{2};
  const auto data = sample(make_fixture_model(make_fixture_discrete()), 300, random).observations;
  check_round_trip(
      baum_welch(make_fixture_model(make_fixture_discrete()), data, {.max_iterations = 20}).model);
  Eigen::SparseMatrix<double> logs(2, 2);
  logs.insert(0, 0) = -std::numeric_limits<double>::infinity();
  logs.insert(0, 1) = 3e-6;
  logs.insert(1, 0) = -0.0;
  logs.insert(1, 1) = -3000;
  check_round_trip(Model{from_logs, Table{{0, -800}}, logs, make_fixture_discrete()});
}

TEST_CASE("load keeps stored logarithms that another build rounded differently") {
  const double log = std::nextafter(std::nextafter(std::log(0.6), 0.0), 0.0);
  const std::string logs = nlohmann::json{log, std::log(0.4)}.dump();
  const auto model = load_from_string<SymbolModel>(
      replace_first(make_minimal_json(), "\"initial\"", "\"log_initial\": " + logs + ", \"initial\""));
  CHECK(model.initial()(0) == 0.6);
  CHECK(model.log_initial()(0) == log);
}

TEST_CASE("load converts a file to another scalar type") {
  using FloatModel = Model<float, Discrete<float>>;
  for (const char* name : {"float", "discrete", "long_double"}) {
    CHECK(load<FloatModel>(get_fixture_path(name)).emission().probabilities()(0, 0) == 1.0F / 3);
    const auto long_double_model = load<Model<long double, Discrete<long double>>>(get_fixture_path(name));
    CHECK(std::abs(long_double_model.emission().probabilities()(0, 0) - 1.0L / 3) <
          (name[0] == 'f' ? 1e-7L : 1e-16L));
    CHECK(std::abs(long_double_model.log_transition()(1, 0) + std::numbers::ln2_v<long double>) <=
          std::numeric_limits<long double>::epsilon());
  }
  CHECK(load<FloatModel>(get_fixture_path("deep_logs")).log_transition()(1, 0) == -1e4F);
  const auto underflow_model = load_from_string<FloatModel>(
      save_to_string(make_fixture_model(Discrete<double>{Table{{1, 1e-60}, {0.5, 0.5}}})));
  CHECK(underflow_model.emission().log_probabilities()(0, 1) == static_cast<float>(std::log(1e-60)));
  check_rejected<FloatModel>(replace_first(make_minimal_json(), "0.7", "1e60"),
                             {"line 3", "transition[0][0]", "overflows float", "1e+60"});
}

TEST_CASE("a user-defined policy round-trips through its Form") {
  using fixtures::Uniform;
  const auto model = make_fixture_model(Product{Uniform{Table{{1.5}, {4}}}, make_fixture_discrete()});
  using M = std::remove_const_t<decltype(model)>;
  CHECK(load_from_string<M>(save_to_string(model)).emission().part<0>().widths == Eigen::Vector2d{1.5, 4});
  check_rejected<M>(replace_first(save_to_string(model), "1.5", "-1.5"),
                    {"model.emission.parts[0]", "a width is negative"});
  check_message<InvalidModel>([] { save_to_string(make_fixture_model(Uniform{Table{{-1}, {4}}})); },
                              {"cannot save", "a width is negative"});
  check_message<InvalidModel>([] { save_to_string(make_fixture_model(Uniform{Table{{NAN}, {4}}})); },
                              {"cannot save", "widths contains nan"});
}

}  // namespace test_json
