// The trait behind the concept `AnyModel`.
#pragma once

namespace hmmkit::detail {

/// Specialised in model.hpp.
template <class T>
inline constexpr bool is_model = false;

}  // namespace hmmkit::detail
