#include <memory>

#include "typed_model.hpp"

template std::unique_ptr<support::AnyModel> support::make_model<long double>(const Parameters&, Storage);
