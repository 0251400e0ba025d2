// Restores the macros that push_macros.hpp suspended.

#pragma pop_macro("min")
#pragma pop_macro("max")
