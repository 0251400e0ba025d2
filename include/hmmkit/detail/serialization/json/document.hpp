// A model as a complete JSON document, with the top-level keys of docs/file-format.md.
#pragma once

#include <hmmkit/detail/serialization/json/parse.hpp>
#include <hmmkit/detail/serialization/json/write.hpp>
#include <hmmkit/detail/serialization/model_form.hpp>
#include <sstream>

namespace hmmkit::detail {

inline constexpr const char* file_format = "hmmkit";
inline constexpr int file_version = 1;

template <AnyModel M>
M read_json_model(std::streambuf& source, std::string source_name, std::size_t max_bytes) {
  using Scalar = typename M::Scalar;
  ReadContext context{std::move(source_name), max_bytes};
  const Field<Scalar> root = parse_json<Scalar>(source, context);
  FieldReader<Scalar> in{root, "", context};
  if (in.word("format") != file_format) {
    in.reject_key("format", " is \"", make_excerpt(in.word("format")), "\", not \"", file_format, "\"");
  }
  if (const int version = in.whole("version"); version != file_version) {
    in.reject_key("version", " is ", version, ", but this release reads only version ", file_version,
                  version > file_version ? "; the file needs a newer hmmkit" : "");
  }
  if (in.has("precision")) context.precision = in.whole("precision");
  if (constexpr int min_precision = std::numeric_limits<float>::digits; context.precision < min_precision) {
    in.reject_key("precision", " is ", context.precision, ", below ", min_precision);
  }
  in.ignore_key("about");
  M model = in.template part<M>("model");
  in.reject_unknown_keys();
  return model;
}

template <AnyModel M>
std::string format_json_model(const M& model) {
  using Scalar = typename M::Scalar;
  Field<Scalar> root;
  FieldWriter<Scalar> out{root};
  out.word("format", file_format);
  out.whole("version", file_version);
  out.whole("precision", std::numeric_limits<Scalar>::digits);
  root.children.emplace_back(make_field_tree(model)).key = "model";
  return JsonWriter<Scalar>{}(root);
}

/// Reads the text back before returning it, so nothing is saved that `load` would reject.
template <AnyModel M>
std::string format_verified_json_model(const M& model, const std::string& destination_name,
                                       std::size_t max_bytes) {
  try {
    std::stringbuf text{format_json_model(model)};
    static_cast<void>(read_json_model<M>(text, "load would reject the output", max_bytes));
    return std::move(text).str();
  } catch (const Error& error) {
    throw_error<InvalidModel>("cannot save ", destination_name, ": ", error.what());
  }
}

}  // namespace hmmkit::detail
