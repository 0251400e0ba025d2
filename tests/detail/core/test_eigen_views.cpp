// Every Eigen view is read as its copy is, or is rejected at compile time.
#include <hmmkit/hmmkit.hpp>

#include <string>
#include <vector>

#include "support/catch.hpp"

namespace test_eigen_views {

using Eigen::Dynamic;
using Eigen::MatrixXd;
using hmmkit::Index;
using RowMajorMatrix = hmmkit::StepMatrix<double>;

// Each level multiplies the types to compile by 18, so `tests/slow views` checks the nestings of most views.
#ifdef HMMKIT_ALL_NESTINGS
constexpr int nesting_depth = 1;
#else
constexpr int nesting_depth = 0;
#endif

/// Compares the entries at the addresses from which data, labels, inputs, lengths and pushes are all read.
void check_entries(const hmmkit::detail::StridedView<double>& view, const MatrixXd& copy) {
  REQUIRE((view.step_count == copy.rows() && view.dimension == copy.cols()));
  MatrixXd entries = copy;
  for (Index t = 0; t < view.step_count; ++t) {
    for (Index d = 0; d < view.dimension; ++d)
      entries(t, d) = view.data[t * view.step_stride + d * view.coordinate_stride];
  }
  CHECK(entries == copy);
}

/// Checks `view`, and if it is accepted, views of it that nest up to `Depth` levels deeper.
template <int Depth, class View>
void check_nestings(const std::string& name, const View& view) {
  if constexpr (hmmkit::Sequence<View>) {
    {
      INFO(name);
      check_entries(hmmkit::detail::make_strided_view(view), view.matrix());
    }
    if constexpr (Depth > 0) {
      const Index rows = view.rows();
      const Index cols = view.cols();
      const auto check = [&](const char* call, const auto& nested) {
        check_nestings<Depth - 1>(name + call, nested);
      };
      const auto even_rows = Eigen::seq(0, rows - 1, 2);
      const auto even_cols = Eigen::seq(0, cols - 1, 2);
      check(".block", view.block(rows / 3, cols / 3, rows - rows / 3, cols - cols / 3));
      check(".row", view.row(rows / 2));
      check(".col", view.col(cols / 2));
      check(".middleRows", view.middleRows(rows / 3, rows - rows / 3));
      check(".middleCols", view.middleCols(cols / 3, cols - cols / 3));
      check(".transpose", view.transpose());
      check(".reverse", view.reverse());
      check(".reshaped", view.reshaped());
      check(".reshaped<AutoOrder>", view.template reshaped<Eigen::AutoOrder>());
      const Index parts = view.size() % 2 == 0 ? 2 : 1;
      check(".reshaped(n, 2)", view.reshaped(view.size() / parts, parts));
      check(".reshaped<RowMajor>(n, 2)", view.template reshaped<Eigen::RowMajor>(view.size() / parts, parts));
      check("(seq, seq)", view(even_rows, even_cols));
      check("(seq, j)", view(even_rows, cols / 2));
      check("(i, seq)", view(rows / 2, even_cols));
      check("(descending seq, seq)", view(Eigen::seq(rows - 1, 0, -1), even_cols));
      check("(fixed seq, seq)", view(Eigen::seq(0, rows - 1, Eigen::fix<2>), Eigen::seq(0, cols - 1)));
      if constexpr (std::derived_from<View, Eigen::ArrayBase<View>>) {
        check(".matrix", view.matrix());
      } else {
        check(".array", view.array());
        if (cols > 1) check(".diagonal", view.diagonal(1));
      }
    }
  }
}

MatrixXd make_table() { return Eigen::VectorXd::LinSpaced(144, 0, 143).reshaped(12, 12); }

TEST_CASE("views of matrices and maps and blocks are read as their copies or rejected") {
  const MatrixXd columns = make_table();
  const RowMajorMatrix rows = columns;
  const auto check = [](const char* name, const auto& view) {
    static_assert(hmmkit::Sequence<decltype(view)>);
    check_nestings<nesting_depth>(name, view);
  };
  using Strides = Eigen::Stride<Dynamic, Dynamic>;
  check_nestings<1>("row-major", rows);
  check_nestings<1>("strided column", rows.col(1));
  check("column-major", columns);
  check("strided row", columns.row(1));
  check("block", rows.block(1, 2, 6, 4));
  check("diagonal", columns.diagonal());
  check("reshaped column", columns.col(1).reshaped(6, 2));
  check("map with two strides", Eigen::Map<const MatrixXd, 0, Strides>{columns.data(), 4, 6, Strides{20, 3}});
  check("map with an inner stride",
        Eigen::Map<const RowMajorMatrix, 0, Eigen::InnerStride<2>>{columns.data(), 4, 6});
  check("strided vector map", Eigen::Map<const Eigen::VectorXd, 0, Eigen::InnerStride<>>{
                                  columns.data(), 8, Eigen::InnerStride<>{3}});
  check("transposed block", columns.block(1, 2, 6, 4).transpose());
  check("reshaped strided vector", rows.col(1).reshaped());
  check("array of a block", columns.middleCols(2, 4).array());
  check_nestings<nesting_depth>("indexed view", rows(Eigen::seq(0, 11, 2), Eigen::seq(1, 11, 3)));
  check_nestings<nesting_depth>("indexed vector", columns(Eigen::seq(0, 11, 2), 1));
  check("Ref", Eigen::Ref<const MatrixXd>{columns.block(1, 2, 6, 4)});
}

TEST_CASE("a strided view is accepted as data or labels or mask or inputs or lengths or pushed step") {
  const hmmkit::StepMatrix<int> table{{0, 1, 1, 3}, {1, 0, 1, 0}, {1, 1, 0, 1}, {0, 1, 1, 0}};
  const hmmkit::SwitchedTransition transition{
      std::vector{MatrixXd{{0.7, 0.3}, {0.4, 0.6}}, MatrixXd{{0.1, 0.9}, {0.8, 0.2}}}};
  const hmmkit::Model model{Eigen::VectorXd{{0.6, 0.4}}, transition, hmmkit::Precomputed<double>{2}};
  const auto score = [&](const auto& data, const auto& lengths, const hmmkit::AllowedStates& allowed,
                         const auto& inputs) {
    return hmmkit::log_likelihood(
        model, hmmkit::with_inputs(hmmkit::constrained(hmmkit::Sequences{data, lengths}, allowed), inputs));
  };
  const Eigen::MatrixXi data{{1, 1}, {0, 1}, {1, 0}, {1, 1}};
  const std::vector lengths{3, 0, 1, 0};
  const std::vector inputs{1, 0, 1, 1};
  CHECK(score(table.middleCols(1, 2), table.col(3), table.col(0), table.col(1)) ==
        score(data, lengths, std::vector{0, 1, 1, 0}, inputs));
  CHECK(score(data, lengths, hmmkit::AllowedStates::mask(table.leftCols(2).rowwise().reverse()), inputs) ==
        score(data, lengths, hmmkit::AllowedStates::mask(Eigen::MatrixXi{{1, 0}, {0, 1}, {1, 1}, {1, 0}}),
              inputs));
  CHECK(hmmkit::Filter{model}.push(data.row(1), 0) == hmmkit::Filter{model}.push({0, 1}, 0));
}

}  // namespace test_eigen_views
