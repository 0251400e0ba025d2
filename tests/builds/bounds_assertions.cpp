// Without NDEBUG, the views abort on an index that is out of bounds. The argument selects an access.
#include <hmmkit/core/block.hpp>
#include <hmmkit/detail/core/span.hpp>

#include <string>

int main(int /*argc*/, char** argv) {
  hmmkit::detail::CheckedVector<double> values(6);
  const hmmkit::Block<double> block{values.data(), 3, 2, 3};
  switch (std::stoi(argv[1])) {
    case 1:
      return &block(3, 0) == values.data();
    case 2:
      return &block(0, -1) == values.data();
    case 3:
      return block.middle_rows(1, 3).empty();
    case 4:
      return block.middle_cols(2, 1).empty();
    case 5:
      return &values[6] == values.data();
    case 6:
      return hmmkit::detail::Span{values}.subspan(4, 3).empty();
    default:
      return &block(2, 1) != &values[5];
  }
}
