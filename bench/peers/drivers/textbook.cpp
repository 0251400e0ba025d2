// The baseline: Rabiner's scaled forward-backward and log-space Viterbi as plain dense loops, with
// the number of states known only at run time. Inner loops run over contiguous states so that the
// compiler can vectorise them; buffers and logarithm tables are prepared outside the timed calls.
#include <numbers>

#include "harness.hpp"

namespace {

using namespace bench;

Doubles transposed(const Doubles& matrix, size_t rows) {
  const size_t columns = matrix.size() / rows;
  Doubles result(matrix.size());
  for (size_t i = 0; i < rows; ++i)
    for (size_t j = 0; j < columns; ++j) result[j * rows + i] = matrix[i * columns + j];
  return result;
}

Doubles logarithms(Doubles values) {
  for (double& value : values) value = std::log(value);
  return values;
}

// Scales to sum one and returns the former sum.
double normalise(double* values, size_t n) {
  const double sum = std::accumulate(values, values + n, 0.0);
  const double inverse = 1 / sum;
  for (size_t i = 0; i < n; ++i) values[i] *= inverse;
  return sum;
}

// out = vector * matrix
void multiply(const double* vector, const double* matrix, size_t n, double* __restrict out) {
  for (size_t j = 0; j < n; ++j) out[j] = vector[0] * matrix[j];
  for (size_t i = 1; i < n; ++i)
    for (size_t j = 0; j < n; ++j) out[j] += vector[i] * matrix[i * n + j];
}

// An emission gives all states' likelihoods of step t, and re-estimates itself from posteriors.
// likelihoods() may write to `buffer` and may move a common factor's logarithm to `log_factor`.
class Discrete {
 public:
  explicit Discrete(const Workload& w)
      : n_(w.model.states),
        symbols_(w.symbols.data()),
        table_(transposed(w.model.probabilities, n_)),
        log_table_(logarithms(table_)),
        counts_(table_.size()) {}

  const double* log_likelihoods(size_t t, double*) { return &log_table_[row_of(t)]; }

  const double* likelihoods(size_t t, double*, double&) { return &table_[row_of(t)]; }

  void accumulate(size_t t, const double* posterior) {
    double* counts = &counts_[row_of(t)];
    for (size_t i = 0; i < n_; ++i) counts[i] += posterior[i];
  }

  // Leaves log_table_ stale: nothing decodes after training.
  void maximise() {
    Doubles totals(n_);
    for (size_t row = 0; row < counts_.size(); row += n_)
      for (size_t i = 0; i < n_; ++i) totals[i] += counts_[row + i];
    for (size_t row = 0; row < counts_.size(); row += n_)
      for (size_t i = 0; i < n_; ++i) table_[row + i] = counts_[row + i] / totals[i];
    std::ranges::fill(counts_, 0.0);
  }

 private:
  size_t row_of(size_t t) const { return static_cast<size_t>(symbols_[t]) * n_; }

  size_t n_;
  const std::int32_t* symbols_;
  Doubles table_, log_table_, counts_;  // symbols x states
};

// All parameter arrays have the state as their last, contiguous index.
template <bool full>
class Gaussian {
 public:
  explicit Gaussian(const Workload& w)
      : n_(w.model.states),
        d_(w.model.size),
        values_(w.values.data()),
        means_(transposed(w.model.means, n_)),
        covariances_(transposed(w.model.covariances, n_)),
        factors_(covariances_.size()),
        constants_(n_),
        whitened_(means_.size()),
        weights_(n_),
        sums_(means_.size()),
        products_(covariances_.size()) {
    factorise();
  }

  const double* log_likelihoods(size_t t, double* __restrict buffer) {
    const double* x = values_ + t * d_;
    for (size_t i = 0; i < n_; ++i) buffer[i] = constants_[i];
    for (size_t r = 0; r < d_; ++r) {
      const double* mean = &means_[r * n_];
      const double* scale = &factors_[at(r, r)];
      if constexpr (full) {  // forward substitution
        double* __restrict z = &whitened_[r * n_];
        for (size_t i = 0; i < n_; ++i) z[i] = x[r] - mean[i];
        for (size_t c = 0; c < r; ++c)
          for (size_t i = 0; i < n_; ++i) z[i] -= factors_[at(r, c) + i] * whitened_[c * n_ + i];
        for (size_t i = 0; i < n_; ++i) {
          z[i] *= scale[i];
          buffer[i] -= 0.5 * z[i] * z[i];
        }
      } else {
        for (size_t i = 0; i < n_; ++i) {
          const double z = (x[r] - mean[i]) * scale[i];
          buffer[i] -= 0.5 * z * z;
        }
      }
    }
    return buffer;
  }

  const double* likelihoods(size_t t, double* buffer, double& log_factor) {
    log_likelihoods(t, buffer);
    const double largest = *std::max_element(buffer, buffer + n_);
    for (size_t i = 0; i < n_; ++i) buffer[i] = std::exp(buffer[i] - largest);
    log_factor += largest;
    return buffer;
  }

  void accumulate(size_t t, const double* posterior) {
    const double* x = values_ + t * d_;
    const auto add = [&](double* __restrict totals, double value) {
      for (size_t i = 0; i < n_; ++i) totals[i] += value * posterior[i];
    };
    add(weights_.data(), 1);
    for (size_t r = 0; r < d_; ++r) {
      add(&sums_[r * n_], x[r]);
      for (size_t c = first(r); c <= r; ++c) add(&products_[at(r, c)], x[r] * x[c]);
    }
  }

  void maximise() {
    for (size_t r = 0; r < d_; ++r) {
      for (size_t i = 0; i < n_; ++i) means_[r * n_ + i] = sums_[r * n_ + i] / weights_[i];
      for (size_t c = first(r); c <= r; ++c)
        for (size_t i = 0; i < n_; ++i)
          covariances_[at(r, c) + i] =
              products_[at(r, c) + i] / weights_[i] - means_[r * n_ + i] * means_[c * n_ + i];
    }
    for (Doubles* totals : {&weights_, &sums_, &products_}) std::ranges::fill(*totals, 0.0);
    factorise();
  }

 private:
  // Row r of a covariance is stored from column first(r); entry (r, c) begins at at(r, c).
  static size_t first(size_t r) { return full ? 0 : r; }
  size_t at(size_t r, size_t c) const { return (full ? r * d_ + c : r) * n_; }

  // Cholesky factors, with reciprocals on the diagonal.
  void factorise() {
    for (size_t i = 0; i < n_; ++i) {
      constants_[i] = -0.5 * static_cast<double>(d_) * std::log(2 * std::numbers::pi);
      for (size_t r = 0; r < d_; ++r) {
        for (size_t c = first(r); c <= r; ++c) {
          double rest = covariances_[at(r, c) + i];
          for (size_t k = first(r); k < c; ++k) rest -= factors_[at(r, k) + i] * factors_[at(c, k) + i];
          factors_[at(r, c) + i] = c < r ? rest * factors_[at(c, c) + i] : 1 / std::sqrt(rest);
        }
        constants_[i] += std::log(factors_[at(r, r) + i]);
      }
    }
  }

  size_t n_, d_;
  const double* values_;
  Doubles means_, covariances_, factors_, constants_, whitened_;
  Doubles weights_, sums_, products_;
};

template <class Emitter>
class Textbook {
 public:
  explicit Textbook(const Workload& w)
      : w_(w),
        n_(w.model.states),
        emission_(w),
        initial_(w.model.initial),
        transition_(w.model.transition),
        reversed_(transposed(transition_, n_)),
        log_initial_(logarithms(initial_)),
        log_transition_(logarithms(transition_)),
        previous_(n_),
        current_(n_),
        buffers_(w.longest() * n_),
        likelihoods_(w.longest()),
        scales_(w.longest()),
        posteriors_(w.steps() * n_),
        pairs_(n_ * n_),
        back_(w.longest() * n_),
        path_(w.steps()) {}

  double score() {
    double total = 0;
    for (const Sequence s : w_.sequences) {
      for (size_t t = 0; t < s.length; ++t) {
        const double* b = emission_.likelihoods(s.start + t, buffers_.data(), total);
        total += std::log(advance(t ? previous_.data() : nullptr, b, current_.data()));
        previous_.swap(current_);
      }
    }
    return total;
  }

  double viterbi() {
    double total = 0;
    for (const Sequence s : w_.sequences) total += decode(s);
    return total;
  }

  double posterior() {
    double total = 0;
    for (const Sequence s : w_.sequences) total += smooth<false>(s, &posteriors_[s.start * n_]);
    return total;
  }

  double em() {
    const double start = now();
    for (int iteration = 0; iteration < em_iterations; ++iteration) {
      Doubles first(n_);
      std::ranges::fill(pairs_, 0.0);
      for (const Sequence s : w_.sequences) {
        double log_likelihood = smooth<true>(s, posteriors_.data());
        keep(log_likelihood);  // a real trainer needs it to test convergence
        for (size_t i = 0; i < n_; ++i) first[i] += posteriors_[i];
        for (size_t t = 0; t < s.length; ++t) emission_.accumulate(s.start + t, &posteriors_[t * n_]);
      }
      initial_ = first;
      normalise(initial_.data(), n_);
      for (size_t k = 0; k < n_ * n_; ++k) transition_[k] *= pairs_[k];
      for (size_t i = 0; i < n_; ++i) normalise(&transition_[i * n_], n_);
      reversed_ = transposed(transition_, n_);
      emission_.maximise();
    }
    return now() - start;
  }

 private:
  // One forward step from `before`, or from the initial distribution; returns its scale.
  double advance(const double* before, const double* b, double* __restrict alpha) const {
    if (before)
      multiply(before, transition_.data(), n_, alpha);
    else
      std::ranges::copy(initial_, alpha);
    for (size_t j = 0; j < n_; ++j) alpha[j] *= b[j];
    return normalise(alpha, n_);
  }

  // Fills `gamma` with the forward variables, then multiplies the backward ones in.
  template <bool count_pairs>
  double smooth(Sequence s, double* gamma) {
    const size_t n = n_;
    double total = 0;
    for (size_t t = 0; t < s.length; ++t) {
      likelihoods_[t] = emission_.likelihoods(s.start + t, &buffers_[t * n], total);
      scales_[t] = advance(t ? gamma + (t - 1) * n : nullptr, likelihoods_[t], gamma + t * n);
      total += std::log(scales_[t]);
    }
    double* __restrict beta = current_.data();
    double* __restrict weighted = previous_.data();
    std::fill_n(beta, n, 1.0);
    for (size_t t = s.length - 1; t > 0; --t) {
      const double* b = likelihoods_[t];
      const double inverse = 1 / scales_[t];
      for (size_t j = 0; j < n; ++j) weighted[j] = b[j] * inverse * beta[j];
      double* __restrict alpha = gamma + (t - 1) * n;
      if constexpr (count_pairs) {
        double* __restrict pairs = pairs_.data();
        for (size_t i = 0; i < n; ++i)
          for (size_t j = 0; j < n; ++j) pairs[i * n + j] += alpha[i] * weighted[j];
      }
      multiply(weighted, reversed_.data(), n, beta);
      for (size_t i = 0; i < n; ++i) alpha[i] *= beta[i];
    }
    return total;
  }

  double decode(Sequence s) {
    const size_t n = n_;
    const double* log_b = emission_.log_likelihoods(s.start, buffers_.data());
    for (size_t j = 0; j < n; ++j) previous_[j] = log_initial_[j] + log_b[j];
    for (size_t t = 1; t < s.length; ++t) {
      double* __restrict best = current_.data();
      std::int32_t* __restrict from = &back_[t * n];
      for (size_t j = 0; j < n; ++j) {
        best[j] = previous_[0] + log_transition_[j];
        from[j] = 0;
      }
      for (size_t i = 1; i < n; ++i) {
        const double before = previous_[i];
        const double* row = &log_transition_[i * n];
        for (size_t j = 0; j < n; ++j) {
          const double candidate = before + row[j];
          const bool better = candidate > best[j];
          from[j] = better ? static_cast<std::int32_t>(i) : from[j];
          best[j] = better ? candidate : best[j];
        }
      }
      log_b = emission_.log_likelihoods(s.start + t, buffers_.data());
      for (size_t j = 0; j < n; ++j) previous_[j] = best[j] + log_b[j];
    }
    const auto last = std::ranges::max_element(previous_);
    auto state = static_cast<std::int32_t>(last - previous_.begin());
    for (size_t t = s.length; t-- > 0; state = back_[t * n + static_cast<size_t>(state)])
      path_[s.start + t] = state;
    return *last;
  }

  const Workload& w_;
  size_t n_;
  Emitter emission_;
  Doubles initial_, transition_, reversed_, log_initial_, log_transition_;
  Doubles previous_, current_, buffers_;
  std::vector<const double*> likelihoods_;
  Doubles scales_, posteriors_, pairs_;
  std::vector<std::int32_t> back_, path_;
};

}  // namespace

int main(int argc, char** argv) {
  return run<Textbook<Discrete>, Textbook<Gaussian<false>>, Textbook<Gaussian<true>>>(argc, argv);
}
