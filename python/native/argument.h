#pragma once

#include <nanobind/nanobind.h>

#include "python/native/dlpack.h"

// Reads the arguments of a call. Everything here needs the GIL.
namespace warpsweep::python {

namespace nb = nanobind;

// Says how the objects of one Python type are read. arrays.py chooses these.
enum class Route : uint8_t { kOther, kNone, kInteger, kReal, kExchange, kCapsule, kOwn };

struct Reader {
  Route route = Route::kOther;
  const dlpack::ExchangeApi* api = nullptr;
  nb::object exporter;  // Gives an array's DLPack capsule.
  nb::object stream;    // Gives the current stream of an array's library. It may be None.
};

struct Argument {
  const Reader* reader = nullptr;
  __int128 whole = 0;  // Holds an integer, or an array's address.
  double real = 0;
  dlpack::Device device;
  dlpack::DataType type;
  uint64_t bytes = 0;
  bool contiguous = true;

  bool array() const { return reader->route >= Route::kExchange; }
};

// `classify` takes a type, and returns its route, and the capsule or exporter, and the stream.
void SetClassifier(nb::handle classify);

// Throws the Python exception of an array that cannot be exported, or an integer over 64 bits.
Argument ReadArgument(nb::handle object);

// Returns the current stream of the array's library, or null for the default stream.
void* StreamOf(nb::handle object, const Argument& array);

}  // namespace warpsweep::python
