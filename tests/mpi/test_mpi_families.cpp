// Every family and scalar type can be broadcast to the ranks and trained on them. Too slow to compile for
// each change.
#include "mpi/distributed_training.hpp"

namespace test_mpi_families {

using namespace distributed_training;

TEST_CASE("mpi::baum_welch matches serial baum_welch for every emission family") {
  get_world();
  const auto compare_with_serial = []<class M>(const std::string& name, const M& model) {
    if (name == "multinomial") return;  // its fixture draws counts near the largest int; see below
    INFO(name);
    std::vector<Table> full_data(4, Table{{-1, -2}, {-3, -0.5}, {0, -4}});
    if constexpr (SampleableEmission<typename M::Emission>) full_data = sample_sequences(model);
    const M start = mpi::broadcast([&] { return model; }, MPI_COMM_WORLD);
    check_fits_match(
        mpi::baum_welch(start, get_local_partition(full_data), MPI_COMM_WORLD, {.max_iterations = 3}),
        baum_welch(model, full_data, {.max_iterations = 3}),
        std::same_as<typename M::Scalar, float> ? 1e-4 : 1e-9);
  };
  fixtures::for_each_model(compare_with_serial);
  compare_with_serial("few trials",
                      fixtures::make_fixture_model(Multinomial<double>{Table{{0.1, 0.9}, {0.6, 0.4}}, 5}));
  compare_with_serial("float", fixtures::make_fixture_model(fixtures::make_fixture_discrete<float>()));
  compare_with_serial("long double",
                      fixtures::make_fixture_model(fixtures::make_fixture_discrete<long double>()));
}

}  // namespace test_mpi_families
