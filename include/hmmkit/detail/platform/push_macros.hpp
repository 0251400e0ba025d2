// Suspends the macros of <windows.h> that collide with the standard library, until pop_macros.hpp. Each
// header that users include has this pair, so neither has an include guard. The other macros in
// tests/builds/run are avoided as identifiers.

#include <hmmkit/detail/platform/requirements.hpp>

// The first header of libstdc++ undefines min and max permanently, and its later headers rely on that.
#include <version>

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
