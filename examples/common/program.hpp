// What each example does as a program: read its options, write its files, and report errors.
#pragma once

#include <popt.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "text.hpp"

namespace examples {

struct Usage {
  std::string arguments;
  std::string summary;
  std::size_t fewest = 0;  ///< arguments
  std::size_t most = 0;
};

struct Option {
  const char* name;
  /// Holds the default. A vector collects every use of the option.
  std::variant<bool*, int*, double*, std::string*, std::vector<std::string>*> target;
  const char* value;  ///< its name in the help, or null for a switch
  const char* help;

  void store(const std::string& text) const {
    std::visit(
        [&]<class Value>(Value* place) {
          if constexpr (std::same_as<Value, bool>) {
            *place = true;
          } else if constexpr (std::same_as<Value, std::string>) {
            *place = text;
          } else if constexpr (std::same_as<Value, std::vector<std::string>>) {
            place->push_back(text);
          } else if (const auto number = to_number<Value>(text);
                     number && std::isfinite(static_cast<double>(*number))) {
            *place = *number;
          } else {
            fail("--", name, " needs a ", std::integral<Value> ? "whole " : "", "number, not ",
                 in_quotes(text));
          }
        },
        target);
  }
};

using CommandLine = std::span<const char*>;

/// Stores the options, and returns the other arguments. With --help it prints the help and exits.
inline std::vector<std::string> parse(CommandLine command, const Usage& usage,
                                      const std::vector<Option>& options = {}) {
  std::vector<poptOption> table;
  for (const Option& option : options) {
    const unsigned kind = option.value != nullptr ? POPT_ARG_STRING : POPT_ARG_NONE;
    const int code = static_cast<int>(table.size()) + 1;
    table.push_back({option.name, '\0', kind, nullptr, code, option.help, option.value});
  }
  const int help = static_cast<int>(table.size()) + 1;
  table.push_back({"help", 'h', POPT_ARG_NONE, nullptr, help, "show this help", nullptr});
  table.emplace_back();

  const std::shared_ptr<poptContext_s> context(
      poptGetContext(nullptr, static_cast<int>(command.size()), command.data(), table.data(), 0),
      poptFreeContext);
  for (int code = 0; (code = poptGetNextOpt(context.get())) != -1;) {
    if (code < 0) fail(poptBadOption(context.get(), 0), ": ", poptStrerror(code), "; see --help");
    if (code == help) {
      const std::string heading = "[OPTION...] " + usage.arguments + "\n\n" + usage.summary + '\n';
      poptSetOtherOptionHelp(context.get(), heading.c_str());
      poptPrintHelp(context.get(), stdout, 0);
      std::exit(0);
    }
    const std::unique_ptr<char, void (*)(void*)> value(poptGetOptArg(context.get()), std::free);
    options[static_cast<std::size_t>(code - 1)].store(value ? value.get() : "");
  }

  std::vector<std::string> arguments;
  while (const char* argument = poptGetArg(context.get())) arguments.emplace_back(argument);
  if (arguments.size() < usage.fewest) fail("expected ", usage.arguments, "; see --help");
  if (arguments.size() > usage.most) fail("unexpected argument ", arguments[usage.most], "; see --help");
  return arguments;
}

/// The position of `value` among the `choices`.
inline int choice(std::string_view what, const std::string& value, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, lower_case(value));
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  std::string list;
  for (const std::string& each : choices) list += (list.empty() ? "" : ", ") + each;
  fail(what, " is ", in_quotes(value), ", not one of: ", list);
}

/// Throws if the output is the input under any name. `option` names another output.
inline void keep_input(const std::filesystem::path& input, const std::filesystem::path& output,
                       std::string_view option) {
  if (std::error_code absent;
      std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, absent)) {
    fail(output.string(), " would overwrite the input ", input.string(), "; give another name with ", option);
  }
}

void write_file(const std::filesystem::path& path, std::string_view what, const auto& write) {
  std::ofstream file(path, std::ios::binary);
  write(file);
  if (!file.flush()) fail("cannot write ", what, " to ", path.string());
  std::cerr << "Wrote " << path.string() << '\n';
}

inline void flush_output() {
  if (!std::cout.flush()) fail("cannot write to standard output");
}

/// The body of `main`. An exception becomes a message and the exit status 1.
inline int run(void (*program)(CommandLine), int argc, const char** argv) {
  try {
    std::ios::sync_with_stdio(false);
    program({argv, static_cast<std::size_t>(argc)});
    flush_output();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}

}  // namespace examples
