// The MPI operations of one collective call, synchronised so that an error on one rank is thrown on all.
#pragma once

#include <mpi.h>

#include <array>
#include <cassert>
#include <cstdint>
#include <exception>
#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/core/span.hpp>
#include <vector>

namespace hmmkit::detail {

/// Every operation begins with the same small reduction, `synchronize_ranks`. A rank that throws anywhere in
/// `run_collective` calls it once more, which matches whichever operation the other ranks begin next. Nothing
/// between that reduction and the end of its operation may throw, so memory is allocated before it.
class Communicator {
 public:
  /// Duplicates `communicator`, so that these messages never match the caller's.
  explicit Communicator(MPI_Comm communicator) {
    int is_initialized = 0;
    int is_finalized = 0;
    MPI_Initialized(&is_initialized);
    MPI_Finalized(&is_finalized);
    if (is_initialized == 0 || is_finalized != 0)
      throw_error<InvalidOption>("MPI is not running: call MPI_Init_thread first");
    if (communicator == MPI_COMM_NULL) throw_error<InvalidOption>("communicator is MPI_COMM_NULL");
    if (MPI_Comm_dup(communicator, &handle_) != MPI_SUCCESS)
      throw_error<Error>("MPI_Comm_dup failed for communicator");
    MPI_Comm_set_errhandler(handle_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(handle_, &rank_);
    MPI_Comm_size(handle_, &rank_count_);
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() { MPI_Comm_free(&handle_); }

  [[nodiscard]] int get_rank() const { return rank_; }
  [[nodiscard]] int get_rank_count() const { return rank_count_; }

  /// Returns the result of `function` on every rank, or throws on every rank.
  template <class Function>
  auto run_collective(const Function& function) {
    try {
      auto result = function();
      synchronize_ranks(Operation::finish);
      return result;
    } catch (...) {
      if (!is_throwing_on_all_ranks_) synchronize_ranks(Operation::finish, 0, std::current_exception());
      throw;
    }
  }

  /// Throws `Exception` on every rank unless the low 63 bits of `value` are equal on all.
  template <class Exception>
  void check_equal(std::uint64_t value, const char* message) {
    if (synchronize_ranks(Operation::compare, static_cast<std::int64_t>(value << 1 >> 1)).is_uniform) return;
    is_throwing_on_all_ranks_ = true;
    throw_error<Exception>(message);
  }

  bool is_true_on_all_ranks(bool condition) {
    return synchronize_ranks(Operation::logical_and, condition ? 1 : 0).min_value == 1;
  }

  /// The values of all ranks, in rank order.
  template <class Value>
  CheckedVector<Value> all_gather(const Value& local_value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    CheckedVector<Value> values(rank_count_);
    const int byte_count = begin_transfer(sizeof local_value);
    MPI_Allgather(&local_value, byte_count, MPI_BYTE, values.data(), byte_count, MPI_BYTE, handle_);
    return values;
  }

  /// Leaves the same bits on every rank, on any network: `merge(values, received)` combines adjacent ranks in
  /// a fixed binary tree, and rank 0 broadcasts the result. `MPI_Allreduce` guarantees neither property.
  template <class Sum, class Merge>
  void all_reduce(std::vector<Sum>& values, const Merge& merge) {
    MPI_Datatype type = std::same_as<Sum, double> ? MPI_DOUBLE : MPI_LONG_DOUBLE;
    std::vector<Sum> received(rank_ % 2 == 0 ? values.size() : 0);
    const int count = begin_transfer(values.size());
    int stride = 1;
    for (; stride < rank_count_ && (rank_ & stride) == 0; stride *= 2) {
      if (rank_ + stride >= rank_count_) continue;
      MPI_Recv(received.data(), count, type, rank_ + stride, 0, handle_, MPI_STATUS_IGNORE);
      merge(values.data(), received.data());
    }
    if (rank_ > 0) MPI_Send(values.data(), count, type, rank_ - stride, 0, handle_);
    MPI_Bcast(values.data(), count, type, 0, handle_);
  }

  void broadcast_bytes(std::string& bytes, int root) {
    assert(root >= 0 && root < rank_count_);
    bytes.resize(all_gather(bytes.size())[root]);
    const int count = begin_transfer(bytes.size());
    MPI_Bcast(bytes.data(), count, MPI_BYTE, root, handle_);
  }

 private:
  enum class Operation { compare, logical_and, finish };
  struct ReducedValue {
    std::int64_t min_value;
    bool is_uniform;
  };

  /// An exception, in a fixed size so that it can be broadcast in one message.
  struct SerializedError {
    static constexpr std::size_t message_capacity = 1024;  // longer messages are truncated
    enum class Kind { other, model, data, option, impossible } kind = Kind::other;
    Index sequence_index = 0;
    Index step_index = 0;
    ImpossibleSequence::Cause cause = ImpossibleSequence::Cause::step;
    std::array<char, message_capacity> message{};
  };
  using ErrorKind = SerializedError::Kind;

  /// Checks that all ranks transfer `count` elements, and returns it as MPI's type.
  int begin_transfer(std::size_t count) {
    if (count > std::numeric_limits<int>::max())
      throw_error<InvalidModel>("the model is too large for one MPI message");
    check_equal<InvalidModel>(count, "the ranks have models of different shapes");
    return static_cast<int>(count);
  }

  /// Reduces `value` over the ranks. Throws on all if any has an `error`, or if they differ in `operation`.
  ReducedValue synchronize_ranks(Operation operation, std::int64_t value = 0,
                                 const std::exception_ptr& error = nullptr) {
    const auto code = static_cast<std::int64_t>(operation);
    std::array<std::int64_t, 5> minima{error ? rank_ : rank_count_, code, -code, value, -value};
    MPI_Allreduce(MPI_IN_PLACE, minima.data(), static_cast<int>(minima.size()), MPI_INT64_T, MPI_MIN,
                  handle_);
    const auto [failed_rank, min_code, negated_max_code, min_value, negated_max_value] = minima;
    is_throwing_on_all_ranks_ = failed_rank < rank_count_ || min_code != -negated_max_code;
    if (failed_rank < rank_count_) broadcast_error(static_cast<int>(failed_rank), error);
    if (is_throwing_on_all_ranks_)
      throw_error<Error>("the ranks are in different collective operations; all must make the same call");
    return {min_value, min_value == -negated_max_value};
  }

  /// Every rank throws the error of `failed_rank`. One that is not hmmkit's keeps its type only on that rank.
  [[noreturn]] void broadcast_error(int failed_rank, const std::exception_ptr& error) const {
    SerializedError serialized = rank_ == failed_rank ? serialize_error(error) : SerializedError{};
    MPI_Bcast(&serialized, sizeof serialized, MPI_BYTE, failed_rank, handle_);
    if (serialized.kind == ErrorKind::impossible)
      throw ImpossibleSequence{serialized.sequence_index, serialized.step_index, serialized.cause};
    const std::string message = format_text("rank ", failed_rank, ": ", serialized.message.data());
    if (serialized.kind == ErrorKind::model) throw InvalidModel{message};
    if (serialized.kind == ErrorKind::data) throw InvalidData{message};
    if (serialized.kind == ErrorKind::option) throw InvalidOption{message};
    if (rank_ == failed_rank) std::rethrow_exception(error);
    throw Error{message};
  }

  static SerializedError serialize_error(const std::exception_ptr& error) {
    assert(error);
    const auto make_error = [](ErrorKind kind, std::string_view message) {
      SerializedError serialized{kind};
      message.copy(serialized.message.data(), serialized.message.size() - 1);
      return serialized;
    };
    try {
      std::rethrow_exception(error);
    } catch (const ImpossibleSequence& impossible) {
      return {ErrorKind::impossible, impossible.sequence(), impossible.step(), impossible.get_cause()};
    } catch (const InvalidModel& invalid) {
      return make_error(ErrorKind::model, invalid.what());
    } catch (const InvalidData& invalid) {
      return make_error(ErrorKind::data, invalid.what());
    } catch (const InvalidOption& invalid) {
      return make_error(ErrorKind::option, invalid.what());
    } catch (const std::exception& other) {
      return make_error(ErrorKind::other, other.what());
    } catch (...) {
      return make_error(ErrorKind::other, "an unknown exception");
    }
  }

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int rank_count_ = 1;
  bool is_throwing_on_all_ranks_ = false;
};

}  // namespace hmmkit::detail
