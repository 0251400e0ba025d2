// Everything in hmmkit that needs only Eigen.
#pragma once

#include <hmmkit/baum_welch.hpp>
#include <hmmkit/emission/discrete.hpp>
#include <hmmkit/emission/gaussian.hpp>
#include <hmmkit/emission/poisson.hpp>
#include <hmmkit/forward_backward.hpp>
#include <hmmkit/learn/batches.hpp>
#include <hmmkit/learn/conjugate.hpp>
#include <hmmkit/learn/fit.hpp>
#include <hmmkit/learn/online.hpp>
#include <hmmkit/learn/progress_line.hpp>
#include <hmmkit/learn/selection.hpp>
#include <hmmkit/learn/viterbi_training.hpp>
#include <hmmkit/pairwise.hpp>
#include <hmmkit/posterior_decode.hpp>
#include <hmmkit/sample.hpp>
#include <hmmkit/viterbi.hpp>
