// The extension point for serialization. One `Form` serves to print, save and broadcast a type.
#pragma once

namespace hmmkit {

template <class T>
struct Form;

template <class T>
  requires requires { typename T::Form; }
struct Form<T> : T::Form {};

/// Has a nested `struct Form`, or a specialisation of `hmmkit::Form`, with these static members:
///
/// - `name`, the value of its "type" key in a file;
/// - `void write(const T&, FieldWriter<Scalar>&)`, which is sufficient for printing;
/// - `T read(FieldReader<Scalar>&)`, for saving and loading. It throws `Error` if the fields are invalid.
template <class T>
concept HasForm = requires { Form<T>::name; };

}  // namespace hmmkit
