// GHMM's C API. It gets only the non-zero transitions, and preallocated lattices where it takes
// them. It has no posterior call, so the driver multiplies its forward and backward variables; it
// has no diagonal Gaussian, so those are given, and re-estimated, as full matrices.
#include <ghmm/foba.h>
#include <ghmm/model.h>
#include <ghmm/reestimate.h>
#include <ghmm/sfoba.h>
#include <ghmm/smodel.h>
#include <ghmm/sreestimate.h>
#include <ghmm/sviterbi.h>
#include <ghmm/viterbi.h>

#include <cstdlib>

#include "harness.hpp"

// Exported by the library, but its header is not installed.
extern "C" int ighmm_invert_det(double* inverse, double* determinant, int size, double* matrix);

namespace {

using namespace bench;

void check(bool succeeded) {
  if (!succeeded) throw std::runtime_error("GHMM reported an error");
}

int to_int(size_t count) { return static_cast<int>(count); }

// A matrix with the table of row pointers that GHMM wants.
struct Rows {
  Rows(size_t count, size_t width) : cells(count * width), rows(count) {
    for (size_t i = 0; i < count; ++i) rows[i] = &cells[i * width];
  }
  Doubles cells;
  std::vector<double*> rows;
};

// One state's incoming or outgoing transitions.
struct Edges {
  std::vector<int> states;
  Doubles probabilities;
  double* first_class = nullptr;  // continuous models index these by transition class
};

// What the discrete and the continuous driver share. The model's structs point into these members.
template <class State, class Sequences, class Observation>
class Storage {
 protected:
  Storage(const Workload& w, const std::vector<Observation>& observations, size_t width)
      : w_(w),
        n_(w.model.states),
        states_(n_),
        alpha_(w.longest(), n_),
        beta_(w.longest(), n_),
        scales_(w.longest()),
        observations_(observations),
        in_(n_),
        out_(n_),
        weights_(w.sequences.size(), 1.0),
        posteriors_(w.steps() * n_) {
    for (size_t i = 0; i < n_; ++i) {
      for (size_t j = 0; j < n_; ++j) {
        if (const double p = w.model.transition[i * n_ + j]; p > 0) {
          out_[i].states.push_back(to_int(j));
          out_[i].probabilities.push_back(p);
          in_[j].states.push_back(to_int(i));
          in_[j].probabilities.push_back(p);
        }
      }
    }
    for (size_t i = 0; i < n_; ++i) {
      State& state = states_[i];
      state.pi = w.model.initial[i];
      attach(in_[i], state.in_states, state.in_id, state.in_a);
      attach(out_[i], state.out_states, state.out_id, state.out_a);
    }
    for (const Sequence s : w.sequences) {
      starts_.push_back(&observations_[s.start * width]);
      lengths_.push_back(to_int(s.length * width));
    }
    data_.seq = starts_.data();
    data_.seq_len = lengths_.data();
    data_.seq_w = weights_.data();
    data_.capacity = data_.seq_number = std::ssize(w.sequences);
    data_.total_w = static_cast<double>(data_.seq_number);
  }

  // Sums call(k, log_p) over the sequences.
  template <class Call>
  double total(Call call) {
    double sum = 0;
    for (size_t k = 0; k < w_.sequences.size(); ++k) {
      double log_p = 0;
      call(k, &log_p);
      sum += log_p;
    }
    return sum;
  }

  void multiply_lattices(Sequence s) {
    for (size_t k = 0; k < s.length * n_; ++k)
      posteriors_[s.start * n_ + k] = alpha_.cells[k] * beta_.cells[k];
  }

  const Workload& w_;
  size_t n_;
  std::vector<State> states_;
  Sequences data_{};
  Rows alpha_, beta_;
  Doubles scales_;

 private:
  template <class Pointer>
  static void attach(Edges& edges, int& count, int*& states, Pointer& probabilities) {
    count = to_int(edges.states.size());
    states = edges.states.data();
    edges.first_class = edges.probabilities.data();
    if constexpr (std::is_same_v<Pointer, double*>)
      probabilities = edges.first_class;
    else
      probabilities = &edges.first_class;
  }

  std::vector<Observation> observations_;
  std::vector<Edges> in_, out_;
  std::vector<Observation*> starts_;
  std::vector<int> lengths_;
  Doubles weights_, posteriors_;
};

class Discrete : Storage<ghmm_dstate, ghmm_dseq, int> {
 public:
  explicit Discrete(const Workload& w) : Storage(w, w.symbols, 1), probabilities_(w.model.probabilities) {
    for (size_t i = 0; i < n_; ++i) states_[i].b = &probabilities_[i * w.model.size];
    model_.N = to_int(n_);
    model_.M = to_int(w.model.size);
    model_.s = states_.data();
    model_.prior = -1;
    model_.model_type = GHMM_kDiscreteHMM;
    model_.pow_lookup = (powers_ = {1, model_.M}).data();
  }

  double score() {
    return total([&](size_t k, double* log_p) { forward(k, log_p); });
  }

  double viterbi() {
    return total([&](size_t k, double* log_p) {
      int length = 0;
      int* path = ghmm_dmodel_viterbi(&model_, data_.seq[k], data_.seq_len[k], &length, log_p);
      check(path != nullptr);
      std::free(path);
    });
  }

  double posterior() {
    return total([&](size_t k, double* log_p) {
      forward(k, log_p);
      check(ghmm_dmodel_backward(&model_, data_.seq[k], data_.seq_len[k], beta_.rows.data(),
                                 scales_.data()) == 0);
      multiply_lattices(w_.sequences[k]);
    });
  }

  double em() {
    const double start = now();
    check(ghmm_dmodel_baum_welch_nstep(&model_, &data_, em_iterations, 0) == 0);
    return now() - start;
  }

 private:
  void forward(size_t k, double* log_p) {
    check(ghmm_dmodel_forward(&model_, data_.seq[k], data_.seq_len[k], alpha_.rows.data(), scales_.data(),
                              log_p) == 0);
  }

  Doubles probabilities_;
  std::vector<int> powers_;
  ghmm_dmodel model_{};
};

class Continuous : Storage<ghmm_cstate, ghmm_cseq, double> {
 public:
  explicit Continuous(const Workload& w)
      : Storage(w, w.values, w.model.size),
        d_(w.model.size),
        means_(w.model.means),
        covariances_(n_, d_ * d_),
        inverses_(n_, d_ * d_),
        factors_(n_, d_ * d_),
        mixture_weights_(n_, 1.0),
        emissions_(n_),
        densities_(w.longest() * n_, 2),
        densities_by_step_(w.longest()) {
    if (w.model.emission == Emission::full)
      std::ranges::copy(w.model.covariances, covariances_.cells.begin());
    else
      for (size_t i = 0; i < n_; ++i)
        for (size_t r = 0; r < d_; ++r) covariances_.rows[i][r * d_ + r] = w.model.covariances[i * d_ + r];
    for (size_t i = 0; i < n_; ++i) {
      describe_emission(i);
      states_[i].M = 1;
      states_[i].c = &mixture_weights_[i];
      states_[i].e = &emissions_[i];
    }
    for (size_t t = 0; t < densities_by_step_.size(); ++t) densities_by_step_[t] = &densities_.rows[t * n_];
    model_.N = to_int(n_);
    model_.M = model_.cos = 1;
    model_.dim = data_.dim = to_int(d_);
    model_.prior = -1;
    model_.model_type = GHMM_kContinuousHMM | (d_ > 1 ? GHMM_kMultivariate : 0);
    model_.s = states_.data();
  }

  double score() {
    return total([&](size_t k, double* log_p) { forward(k, nullptr, log_p); });
  }

  double viterbi() {
    return total([&](size_t k, double* log_p) {
      int* path = ghmm_cmodel_viterbi(&model_, data_.seq[k], data_.seq_len[k], log_p);
      check(path != nullptr);
      std::free(path);
    });
  }

  // Evaluates the densities once for both passes. Slot 1, after the one mixture component, is
  // where GHMM looks for a state's total density.
  double posterior() {
    return total([&](size_t k, double* log_p) {
      double*** b = densities_by_step_.data();
      for (size_t t = 0; t < w_.sequences[k].length; ++t)
        for (size_t i = 0; i < n_; ++i) b[t][i][1] = ghmm_cmodel_calc_b(&states_[i], data_.seq[k] + t * d_);
      forward(k, b, log_p);
      check(ghmm_cmodel_backward(&model_, data_.seq[k], data_.seq_len[k], b, beta_.rows.data(),
                                 scales_.data()) == 0);
      multiply_lattices(w_.sequences[k]);
    });
  }

  // One call per iteration, because its convergence test cannot be switched off.
  double em() {
    double log_p = 0;
    ghmm_cmodel_baum_welch_context context{&model_, &data_, &log_p, /*eps=*/0, /*max_iter=*/1};
    const double start = now();
    for (int i = 0; i < em_iterations; ++i) check(ghmm_cmodel_baum_welch(&context) == 0);
    return now() - start;
  }

 private:
  void describe_emission(size_t i) {
    ghmm_c_emission& e = emissions_[i];
    e.dimension = to_int(d_);
    if (d_ == 1) {
      e.type = normal;
      e.mean.val = means_[i];
      e.variance.val = covariances_.cells[i];
    } else {
      e.type = multinormal;
      e.mean.vec = &means_[i * d_];
      e.variance.mat = covariances_.rows[i];
      e.sigmainv = inverses_.rows[i];
      e.sigmacd = factors_.rows[i];
      check(ighmm_invert_det(e.sigmainv, &e.det, to_int(d_), e.variance.mat) == 0);
    }
  }

  void forward(size_t k, double*** densities, double* log_p) {
    check(ghmm_cmodel_forward(&model_, data_.seq[k], data_.seq_len[k], densities, alpha_.rows.data(),
                              scales_.data(), log_p) == 0);
  }

  size_t d_;
  Doubles means_;
  Rows covariances_, inverses_, factors_;
  Doubles mixture_weights_;
  std::vector<ghmm_c_emission> emissions_;
  Rows densities_;
  std::vector<double**> densities_by_step_;
  ghmm_cmodel model_{};
};

}  // namespace

int main(int argc, char** argv) { return run<Discrete, Continuous, Continuous>(argc, argv); }
