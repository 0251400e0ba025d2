// Single-state count models, and their reference scores at large counts.
#pragma once

#include <hmmkit/hmmkit.hpp>

#include <utility>
#include <vector>

namespace count_models {

using namespace hmmkit;

template <class S = double>
Matrix<S> make_entry(double value) {
  return Matrix<S>::Constant(1, 1, static_cast<S>(value));
}

template <class E, class S = typename E::Scalar>
Model<S, E> make_model(E emission) {
  return {make_entry<S>(1), make_entry<S>(1), std::move(emission)};
}

// The expected values are from mpmath, with 60 digits. A shape of 0 denotes the Poisson distribution.
struct Reference {
  double mean;
  double shape;
  int count;
  double log_probability;
};
inline const std::vector<Reference> references{{2e+09, 0, 2000050000, -12.252152333575038},
                                               {2e+09, 0, 0, -2000000000.0},
                                               {9000, 0, 3, -8974.476819900274},
                                               {1e+06, 0, 999000, -8.326360395486802},
                                               {8000, 0, 8100, -6.041170479913718},
                                               {2e+09, 1e+20, 2000050000, -12.252152333572539},
                                               {2e+09, 2e+09, 1999900000, -13.22371238243054},
                                               {2e+09, 1e+07, 2001000000, -15.522663822997037},
                                               {1e+09, 5, 700000000, -20.78082988284307},
                                               {1e+09, 10000, 64, -114744.86053024564},
                                               {10000, 10000, 10, -6861.399787682692},
                                               {10000, 1e+20, 2000000000, -22412155302.667492},
                                               {8000, 1e+20, 8100, -6.041170479913718},
                                               {4, 1e+20, 3, -1.6328763858683832},
                                               {50, 1e+20, 70, -6.597433185806728}};

}  // namespace count_models
