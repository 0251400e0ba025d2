// A model as bytes for another rank.
#pragma once

#include <hmmkit/detail/serialization/model_form.hpp>

namespace hmmkit::detail {

/// Calls `archive.visit_size(container)` and `archive.visit_data(first, count)`.
template <class Container, class Archive>
void visit_container(Container& container, Archive& archive) {
  archive.visit_size(container);
  archive.visit_data(container.data(), static_cast<std::size_t>(container.size()));
}

/// Passes to `archive` every member of `field` and its descendants that `FieldReader` needs.
template <class Scalar, class Archive>
void visit_field_tree(Field<Scalar>& field, Archive& archive) {
  archive.visit_data(&field.kind, 1);
  visit_container(field.key, archive);
  visit_container(field.text, archive);
  visit_container(field.shape, archive);
  visit_container(field.numbers, archive);
  archive.visit_size(field.children);
  for (Field<Scalar>& child : field.children) visit_field_tree(child, archive);
}

struct OutputArchive {
  std::string bytes;

  template <class T>
  void visit_data(const T* first, std::size_t count) {
    bytes.append(reinterpret_cast<const char*>(first), count * sizeof(T));
  }
  void visit_size(const auto& container) {
    const std::size_t count = container.size();
    visit_data(&count, 1);
  }
};

struct InputArchive {
  std::string_view bytes;

  template <class T>
  void visit_data(T* first, std::size_t count) {
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(first), count * sizeof(T)));
  }
  void visit_size(auto& container) {
    std::size_t count = 0;
    visit_data(&count, 1);
    container.resize(count);
  }
};

template <AnyModel M>
std::string pack_model(const M& model) {
  Field<typename M::Scalar> root = make_field_tree(model);
  OutputArchive archive;
  visit_field_tree(root, archive);
  return std::move(archive.bytes);
}

template <AnyModel M>
M unpack_model(std::string_view bytes) {
  using Scalar = typename M::Scalar;
  Field<Scalar> root;
  InputArchive archive{bytes};
  visit_field_tree(root, archive);
  ReadContext context{.source_name = "the broadcast model",
                      .max_bytes = std::numeric_limits<std::size_t>::max(),
                      .precision = std::numeric_limits<Scalar>::digits};
  return FieldReader<Scalar>{root, "model", context}.template read_object<M>();
}

}  // namespace hmmkit::detail
