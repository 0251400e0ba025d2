// Training on any number of ranks. Every rank runs every test.
#include "mpi/distributed_training.hpp"
#include "support/thrown.hpp"

namespace test_mpi {

using namespace distributed_training;
using support::check_message;
using GaussianModel = Model<double, Gaussian<double>>;

GaussianModel make_gaussian_model(double offset = 0) {
  const Table covariance{{1, 0.3}, {0.3, 2}};
  return {Table{{0.5, 0.3, 0.2}}, Table{{0.8, 0.1, 0.1}, {0.2, 0.7, 0.1}, {0.3, 0, 0.7}},
          Gaussian<double>::full(Table{{0, 0}, {3, 1}, {-2, 4}}.array() + offset,
                                 {covariance, covariance, covariance})};
}

auto make_sparse_model() {
  const Eigen::SparseMatrix<double> transition =
      Table{{0.9, 0.1, 0}, {0, 0.8, 0.2}, {0.3, 0, 0.7}}.sparseView();
  return Model{Table{{1, 0, 0}}, transition,
               Discrete<double>{Table{{0.7, 0.2, 0.1, 0}, {0.1, 0.8, 0.1, 0}, {0.2, 0.2, 0.6, 0}}}};
}

template <class M>
Fit<M> train_distributed(const M& model, const std::vector<Table>& local_data,
                         const BaumWelchOptions& options = {}) {
  get_world();
  return mpi::baum_welch(model, local_data, MPI_COMM_WORLD, options);
}

template <class M>
void compare_with_serial(const M& model, const std::vector<Table>& full_data, const BaumWelchOptions& options,
                         int idle_rank = -1) {
  BaumWelchOptions local_options = options;
  local_options.weights = get_local_partition(options.weights, idle_rank);
  check_fits_match(train_distributed(model, get_local_partition(full_data, idle_rank), local_options),
                   baum_welch(model, full_data, options));
}

std::string format_last_rank_prefix() { return "rank " + std::to_string(get_world().size - 1) + ": "; }

TEST_CASE("mpi::baum_welch matches serial baum_welch even if one rank has no data") {
  for (const int idle_rank : {-1, 0, get_world().size - 1}) {
    compare_with_serial(make_gaussian_model(), sample_sequences(make_gaussian_model(0.5)),
                        {.tolerance = 1e-3}, idle_rank);
    compare_with_serial(make_sparse_model(), sample_sequences(make_sparse_model()), {.max_iterations = 6},
                        idle_rank);
  }
  compare_with_serial(make_gaussian_model(), sample_sequences(make_gaussian_model()), {.max_iterations = 0});
}

TEST_CASE("mpi::baum_welch avoids cancellation in the moments of data with a large offset") {
  const std::vector<Table> full_data = sample_sequences(make_gaussian_model(1e8));
  // The data themselves are rounded by 1e-8. Raw moments would lose every digit of a variance.
  check_fits_match(
      train_distributed(make_gaussian_model(1e8), get_local_partition(full_data), {.max_iterations = 3}),
      baum_welch(make_gaussian_model(1e8), full_data, {.max_iterations = 3}), 1e-6);
}

TEST_CASE("mpi::baum_welch applies priors and constraints and weights once to the full data") {
  const std::vector<Table> full_data = sample_sequences(make_gaussian_model(0.5));
  compare_with_serial(make_gaussian_model(), full_data,
                      {.prior = {.initial = 2, .stay = 30, .emission = 200}, .max_iterations = 4}, 1);
  compare_with_serial(make_gaussian_model(), full_data,
                      {.frozen = {{"means", {1}}, {"transition", {0}}}, .max_iterations = 4});
  // This update searches by comparing scores, which locates a maximum only to the square root of their
  // rounding error.
  const BaumWelchOptions stationary{.stationary = true, .max_iterations = 4};
  check_fits_match(train_distributed(make_gaussian_model(), get_local_partition(full_data), stationary),
                   baum_welch(make_gaussian_model(), full_data, stationary),
                   std::sqrt(std::numeric_limits<double>::epsilon()));
  compare_with_serial(make_gaussian_model(), full_data,
                      {.tied = {{0, 2}}, .frozen = {{"covariances"}}, .max_iterations = 4});
  const std::vector<double> weights{0, 0, 0, 0, 2, 0.5, 1, 8, 3};
  compare_with_serial(make_gaussian_model(), full_data,
                      {.prior = {.emission = 50}, .weights = weights, .max_iterations = 4});
  compare_with_serial(make_sparse_model(), sample_sequences(make_sparse_model()),
                      {.smoothing = 0.01, .weights = weights, .max_iterations = 4});
}

TEST_CASE("mpi::baum_welch applies each rank's labels to its local data") {
  const std::vector<Table> full_data = sample_sequences(make_gaussian_model());
  std::vector<std::vector<int>> labels;
  for (const Table& sequence : full_data) labels.emplace_back(sequence.rows(), missing)[7] = 1;
  check_fits_match(train_distributed(make_gaussian_model(), get_local_partition(full_data, 1),
                                     {.labels = get_local_partition(labels, 1), .max_iterations = 4}),
                   baum_welch(make_gaussian_model(), full_data, {.labels = labels, .max_iterations = 4}));
}

TEST_CASE("mpi::baum_welch treats a column as constant only if it is constant across all ranks") {
  for (const double later_value : {2.0, 3.0}) {
    std::vector<Table> full_data = sample_sequences(make_gaussian_model());
    for (Index s = 0; s < 9; ++s) full_data.data()[s].col(1).setConstant(s < 4 ? 2 : later_value);
    full_data[0].col(1).head(30).setConstant(missing_as<double>);
    compare_with_serial(make_gaussian_model(), full_data, {.max_iterations = 2});
  }
}

TEST_CASE("a progress callback on one rank receives the global log-likelihood and cancels all ranks") {
  const std::vector<Table> full_data = sample_sequences(make_gaussian_model(0.5));
  std::vector<double> reported_log_likelihoods;
  const ProgressCallback callback = [&](const Progress& progress) {
    reported_log_likelihoods.push_back(progress.log_likelihood);
    return progress.iteration < 2;
  };
  const auto fit = train_distributed(make_gaussian_model(), get_local_partition(full_data),
                                     {.progress = get_world().is_last_rank() ? callback : nullptr});
  CHECK(fit.stop == Stop::cancelled);
  CHECK(reported_log_likelihoods == (get_world().is_last_rank() ? fit.history : std::vector<double>{}));
  check_fits_match(fit, baum_welch(make_gaussian_model(), full_data, {.progress = callback}));
}

TEST_CASE("an exception on one rank is thrown on every rank") {
  const bool is_last_rank = get_world().is_last_rank();
  const std::vector<Table> local_data = get_local_partition(sample_sequences(make_gaussian_model()));
  std::vector<Table> invalid_data = local_data;
  if (is_last_rank) invalid_data[0](5, 1) = std::numeric_limits<double>::infinity();
  check_message<InvalidData>([&] { return train_distributed(make_gaussian_model(), invalid_data); },
                             {format_last_rank_prefix(), "inf"});
  check_message<InvalidData>(
      [&] {
        return train_distributed(make_gaussian_model(),
                                 get_world().rank == 0 ? std::vector<Table>{Table::Ones(9, 3)} : local_data);
      },
      {"rank 0: ", "3"});
  check_message<InvalidData>([&] { return train_distributed(make_gaussian_model(), {}); }, {"no steps"});
  check_message<InvalidData>(
      [&] {
        return train_distributed(make_gaussian_model(), local_data,
                                 {.labels = is_last_rank ? std::vector{0} : AllowedStates{}});
      },
      {format_last_rank_prefix(), "labels"});
  check_message<InvalidOption>(
      [&] {
        return train_distributed(make_gaussian_model(), local_data,
                                 {.weights = std::vector<double>(local_data.size(), is_last_rank ? -1 : 1)});
      },
      {format_last_rank_prefix(), "weights[0]"});
  const auto throw_on_last_rank = [&](const Progress& progress) {
    return !is_last_rank || progress.iteration < 1 ? true : throw std::runtime_error{"callback failed"};
  };
  check_message<std::runtime_error>(
      [&] { return train_distributed(make_gaussian_model(), local_data, {.progress = throw_on_last_rank}); },
      {"callback failed"});

  std::vector<Table> symbols = sample_sequences(make_sparse_model());
  symbols[7](4, 0) = 3;
  const auto impossible = support::capture_exception<ImpossibleSequence>(
      [&] { return train_distributed(make_sparse_model(), get_local_partition(symbols)); });
  CHECK((impossible.sequence() == 7 && impossible.step() == 4));

  if (get_world().size == 1) return;
  check_message<InvalidModel>(
      [&] { return train_distributed(make_gaussian_model(is_last_rank ? 1e-9 : 0), local_data); },
      {"different models"});
  check_message<InvalidOption>(
      [&] {
        return train_distributed(make_gaussian_model(), local_data, {.max_iterations = is_last_rank ? 2 : 3});
      },
      {"different options"});
  check_message<Error>(
      [&] {
        return is_last_rank ? mpi::broadcast([] { return make_gaussian_model(); }, MPI_COMM_WORLD)
                            : train_distributed(make_gaussian_model(), local_data).model;
      },
      {});
}

TEST_CASE("mpi::broadcast constructs the model on root and copies it to all ranks") {
  const int root = get_world().size - 1;
  int call_count = 0;
  const auto model = mpi::broadcast(
      [&] { return ++call_count, make_sparse_model().with_final(from_logs, Table{{0, -2000, 1}}); },
      MPI_COMM_WORLD, root);
  CHECK(call_count == (get_world().is_last_rank() ? 1 : 0));
  CHECK(Table{model.log_transition()} == Table{make_sparse_model().log_transition()});
  CHECK(model.emission().probabilities() == make_sparse_model().emission().probabilities());
  CHECK(model.log_final_weights()(1) == -2000);
  const auto make_invalid_model = [] { return make_gaussian_model(missing_as<double>); };
  check_message<InvalidModel>([&] { return mpi::broadcast(make_invalid_model, MPI_COMM_WORLD, root); },
                              {format_last_rank_prefix(), "means"});
  check_message<InvalidOption>([&] { return mpi::broadcast(make_invalid_model, MPI_COMM_WORLD, root + 1); },
                               {"root is"});
  check_message<InvalidOption>([&] { return mpi::broadcast(make_invalid_model, MPI_COMM_NULL); },
                               {"MPI_COMM_NULL"});
}

}  // namespace test_mpi
