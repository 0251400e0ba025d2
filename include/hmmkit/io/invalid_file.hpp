// The exception for errors in the contents of a model file.
#pragma once

#include <hmmkit/core/error.hpp>

namespace hmmkit {

/// A file that does not contain a valid model of the requested type.
class InvalidFile : public Error {
 public:
  using Error::Error;
};

}  // namespace hmmkit
