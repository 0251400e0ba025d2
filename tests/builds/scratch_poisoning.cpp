// Under AddressSanitizer, exactly the live allocations of a `Scratch` are addressable.
#include <hmmkit/core/scratch.hpp>

#include <sanitizer/asan_interface.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

void check_poisoned(const double* address, bool expected, const char* description) {
  if ((__asan_address_is_poisoned(address) != 0) == expected) return;
  std::printf("%s is %s\n", description, expected ? "addressable" : "poisoned");
  std::exit(EXIT_FAILURE);
}

}  // namespace

int main() {
  hmmkit::Scratch scratch;
  const double* const outer = scratch.take<double>(3);
  // The second pass reuses the segments that the first allocated.
  for (int pass = 0; pass < 2; ++pass) {
    std::vector<const double*> allocations;
    {
      const hmmkit::Scratch::Scope scope{scratch};
      for (const hmmkit::Index count : {1, 8, 5, 2000, 16, 100'000, 7, 1'000'000, 3}) {
        const double* const items = allocations.emplace_back(scratch.take<double>(count, 1.0));
        check_poisoned(items - 1, true, "the item before an allocation");
        check_poisoned(items + count, true, "the item after an allocation");
      }
      const auto block = scratch.block<double>(64, 3);
      check_poisoned(&block(63, 1), false, "the last row of a block");
      check_poisoned(block.data(1) + 64, true, "the padding between columns");
      for (const double* const items : allocations) check_poisoned(items, false, "a live allocation");
    }
    for (const double* const items : allocations) check_poisoned(items, true, "a released allocation");
    check_poisoned(outer + 2, false, "an allocation before the scope");
  }
}
