#include "python/native/argument.h"

#include <unordered_map>

namespace warpsweep::python {
namespace {

// The state is never destroyed, since its objects must not be released after Python has ended.
struct Readers {
  nb::object classify;
  std::unordered_map<PyTypeObject*, Reader> by_type;
};

Readers& TheReaders() {
  static auto* const kReaders = new Readers;
  return *kReaders;
}

const Reader& ReaderOf(nb::handle object) {
  auto& known = TheReaders().by_type;
  if (const auto found = known.find(Py_TYPE(object.ptr())); found != known.end())
    return found->second;
  const nb::object answer = TheReaders().classify(object.type());
  Reader reader{static_cast<Route>(nb::cast<int>(answer[0])), nullptr, answer[1], answer[2]};
  if (reader.route == Route::kExchange) {
    reader.api = static_cast<const dlpack::ExchangeApi*>(
        PyCapsule_GetPointer(reader.exporter.ptr(), "dlpack_exchange_api"));
    if (reader.api == nullptr) throw nb::python_error();
    if (reader.api->major != 1 || reader.api->describe == nullptr) {
      reader.route = Route::kCapsule;
      reader.exporter = answer[3];
    }
  }
  object.type().inc_ref();  // Another type must never get this one's address.
  return known.emplace(Py_TYPE(object.ptr()), std::move(reader)).first->second;
}

void Take(const dlpack::Tensor& tensor, Argument& argument) {
  argument.whole = reinterpret_cast<uintptr_t>(tensor.data) + tensor.byte_offset;
  argument.device = tensor.device;
  argument.type = tensor.type;
  int64_t count = 1;
  for (int32_t d = tensor.dimensions; d-- > 0; count *= tensor.shape[d]) {
    if (tensor.strides != nullptr && tensor.shape[d] > 1 && tensor.strides[d] != count)
      argument.contiguous = false;
  }
  argument.contiguous = argument.contiguous || count == 0;
  argument.bytes = count * tensor.type.lanes * tensor.type.bits / 8;
}

__int128 ReadInteger(nb::handle object) {
  const nb::object number = nb::steal(PyNumber_Index(object.ptr()));
  if (!number.is_valid()) throw nb::python_error();
  int overflow = 0;
  const int64_t small = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (overflow == 0) return small;
  const uint64_t large = PyLong_AsUnsignedLongLong(number.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return large;
}

}  // namespace

void SetClassifier(nb::handle classify) { TheReaders().classify = nb::borrow(classify); }

Argument ReadArgument(nb::handle object) {
  const Reader& reader = ReaderOf(object);
  Argument argument{&reader};
  if (reader.route == Route::kInteger) {
    argument.whole = ReadInteger(object);
    argument.real = static_cast<double>(argument.whole);
  } else if (reader.route == Route::kReal) {
    argument.real = PyFloat_AsDouble(object.ptr());
    if (argument.real == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  } else if (reader.route == Route::kExchange) {
    dlpack::Tensor tensor;
    if (reader.api->describe(object.ptr(), &tensor) != 0) throw nb::python_error();
    Take(tensor, argument);
  } else if (reader.route == Route::kCapsule) {
    // The capsule stays unconsumed, so it releases the tensor itself. The array keeps the memory.
    const nb::object capsule = reader.exporter(object);
    const void* tensor = PyCapsule_GetPointer(capsule.ptr(), "dltensor");
    if (tensor == nullptr) throw nb::python_error();
    Take(*static_cast<const dlpack::Tensor*>(tensor), argument);
  } else if (reader.route == Route::kOwn) {
    const nb::object view = object.attr("view");
    argument.whole = nb::cast<uint64_t>(view[0]);
    argument.bytes = nb::cast<uint64_t>(view[1]);
    argument.type = {nb::cast<uint8_t>(view[2]), nb::cast<uint8_t>(view[3]), 1};
    argument.device = {dlpack::kCuda, nb::cast<int32_t>(view[4])};
  }
  return argument;
}

void* StreamOf(nb::handle object, const Argument& array) {
  void* stream = nullptr;
  if (array.reader->route == Route::kExchange) {
    if (array.reader->api->current_stream(array.device.type, array.device.id, &stream) != 0)
      throw nb::python_error();
  } else if (!array.reader->stream.is_none()) {
    stream = PyLong_AsVoidPtr(array.reader->stream(object).ptr());
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
  }
  return stream;
}

}  // namespace warpsweep::python
