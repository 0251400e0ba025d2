// `load` either throws `InvalidFile` or returns a model that prints and round-trips through `save`.
#include <hmmkit/io/print.hpp>
#include <hmmkit/json.hpp>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <optional>
#include <sstream>

#include "fixtures/models.hpp"

namespace fuzz_load {

template <class M>
void check_load(const std::string& text) {
  std::optional<M> model;
  try {
    std::istringstream input{text};
    model = hmmkit::load<M>(input, {.max_bytes = 1 << 20});
  } catch (const hmmkit::InvalidFile&) {
    return;
  }
  std::stringstream first;
  std::stringstream second;
  hmmkit::save(*model, first);
  hmmkit::save(hmmkit::load<M>(first), second);
  if (first.str() != second.str()) std::abort();
  second << *model;
}

/// Each model type of the fixtures, with the name of its family.
std::map<void (*)(const std::string&), std::string> make_loaders() {
  std::map<void (*)(const std::string&), std::string> loaders;
  const auto add_loader = [&]<class M>(const std::string& /*file*/, const M& /*model*/) {
    loaders[check_load<M>] = hmmkit::Form<typename M::Emission>::name;
  };
  fixtures::for_each_model(add_loader);
  fixtures::for_each_varying_model(add_loader);
  add_loader("", fixtures::make_fixture_model(fixtures::make_fixture_discrete<float>()));
  return loaders;
}

}  // namespace fuzz_load

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto loaders = fuzz_load::make_loaders();
  const std::string text(data, data + size);
  for (const auto& [load, family] : loaders) {
    if (text.find(family) != std::string::npos) load(text);
  }
  return 0;
}
