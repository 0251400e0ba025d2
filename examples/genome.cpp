// Learns a two-state model of a genome and cuts the genome into AT-rich and GC-rich segments.
#include <hmmkit/hmmkit.hpp>

#include <bit>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "common/formula.hpp"
#include "common/program.hpp"
#include "genome/fasta.hpp"
#include "genome/picture.hpp"
#include "genome/segments.hpp"

namespace {

namespace fs = std::filesystem;

/// Reports iterations 0, 1, 2, 4, 8 and so on, and at least one a second.
auto progress_printer() {
  using Clock = std::chrono::steady_clock;
  return [printed = Clock::now()](const hmmkit::Progress& progress) mutable {
    if (std::popcount(static_cast<unsigned>(progress.iteration)) <= 1 ||
        Clock::now() - printed > std::chrono::seconds(1)) {
      std::cerr << "iteration " << progress.iteration << ": log-likelihood " << progress.log_likelihood
                << '\n';
      printed = Clock::now();
    }
    return true;
  };
}

/// The table is unquoted, but a spreadsheet removes the quotation marks from a cell such as `"=1+1"`.
std::string escape_record_name(const std::string& name) {
  std::string unquoted = name;
  if (name.starts_with('"')) std::erase(unquoted, '"');
  return examples::escape_formula(unquoted) == unquoted ? name : '\'' + name;
}

void print_segments(const genome::Genome& dna, const genome::States& states,
                    const std::vector<genome::Segment>& segments) {
  std::cout << "record\tfirst\tlast\tstate\tgc\n";
  for (const auto& [record, offset, bases, state] : segments) {
    std::cout << escape_record_name(dna.names[record]) << '\t' << offset + 1 << '\t' << offset + bases.size()
              << '\t';
    if (state) {
      std::cout << states.name(*state) << '\t' << genome::Composition(bases).gc_share() << '\n';
    } else {
      std::cout << "unknown\tNA\n";
    }
  }
}

/// For example "7 segments" or "8 segments, 1 gap (5000 bases)".
std::string summarise_segments(const std::vector<genome::Segment>& segments) {
  using examples::counted;
  std::size_t gap_count = 0;
  std::size_t gap_base_count = 0;
  for (const genome::Segment& segment : segments) {
    if (segment.state) continue;
    ++gap_count;
    gap_base_count += segment.bases.size();
  }
  std::string summary = counted(segments.size() - gap_count, "segment");
  if (gap_count > 0)
    summary += ", " + counted(gap_count, "gap") + " (" + counted(gap_base_count, "base") + ')';
  return summary;
}

std::string get_default_svg_path(const fs::path& fasta) {
  if (fasta == "-") return "stdin.segments.svg";
  const std::string extension = examples::lower_case(fasta.extension().string());
  return (extension == ".gz" || extension == ".bgz" ? fasta.stem() : fasta).stem().string() + ".segments.svg";
}

void segment(examples::CommandLine command) {
  std::string svg;
  int min_gap_length = 10;
  const auto arguments = examples::parse(
      command,
      {.arguments = "[FASTA]",
       .summary = "Prints and draws the AT-rich and GC-rich segments of a plain or gzipped FASTA\n"
                  "file (- is standard input), or else of phage lambda.",
       .most = 1},
      {{"svg", &svg, "FILE", "the picture (default: NAME.segments.svg, in this directory)"},
       {"min-gap", &min_gap_length, "LENGTH",
        "the shortest run of N or other ambiguity codes that is a gap (default: 10)"}});
  if (min_gap_length < 1) examples::fail("--min-gap must be at least 1, not ", min_gap_length);
  const fs::path fasta = arguments.empty() ? HMMKIT_LAMBDA_GENOME : arguments.front();
  const std::string input_name = fasta == "-" ? "standard input" : fasta.filename().string();
  if (svg.empty()) svg = get_default_svg_path(fasta);
  examples::keep_input(fasta, svg, "--svg");
  std::cout << std::fixed << std::setprecision(4);
  std::cerr << std::fixed << std::setprecision(4);

  const genome::Genome dna = genome::read_fasta(fasta.string());
  const auto regions = genome::split_at_gaps(dna, static_cast<std::size_t>(min_gap_length));
  const auto contigs = genome::get_contigs(regions);
  std::size_t contig_base_count = 0;
  for (const genome::Bases contig : contigs) contig_base_count += contig.size();
  std::cerr << "Learning from " << contig_base_count << " bases of " << input_name << '\n';

  // Two sticky states over A, C, G and T: one leans to A and T, the other to C and G.
  const hmmkit::Model start{
      Eigen::Vector2d{0.5, 0.5}, Eigen::Matrix2d{{0.999, 0.001}, {0.001, 0.999}},
      hmmkit::Discrete<double>{Eigen::MatrixXd{{0.3, 0.2, 0.2, 0.3}, {0.2, 0.3, 0.3, 0.2}}}};
  const auto fit = hmmkit::baum_welch(start, contigs, {.progress = progress_printer()});
  const auto path = hmmkit::viterbi(fit.model, contigs);

  const Eigen::MatrixXd emissions = fit.model.emission().probabilities();
  const Eigen::VectorXd gc = emissions.col(genome::g) + emissions.col(genome::c);
  const genome::States states{{gc(0), gc(1)}};
  const auto segments = genome::find_segments(regions, path.states);
  print_segments(dna, states, segments);

  const std::string summary = summarise_segments(segments);
  std::cout << "# " << summary << '\n';
  std::cout << "# log-likelihood " << fit.log_likelihood << " after " << fit.iterations << " iterations ("
            << (fit.stop == hmmkit::Stop::converged ? "converged" : "not converged") << ")\n";
  for (const int state : {0, 1}) {
    std::cout << "# " << states.name(state) << " state: gc " << states.share(state) << ", stay probability "
              << std::setprecision(6) << fit.model.transition()(state, state) << std::setprecision(4) << '\n';
  }
  examples::flush_output();

  examples::write_file(svg, "the picture", [&](std::ostream& out) {
    using examples::counted;
    examples::Svg picture(
        out, 400, input_name,
        counted(dna.bases.size(), "base") + ", " + counted(dna.names.size(), "record") + ", " + summary);
    genome::Picture(picture, dna, states).draw(segments);
  });
}

}  // namespace

int main(int argc, const char** argv) { return examples::run(segment, argc, argv); }
