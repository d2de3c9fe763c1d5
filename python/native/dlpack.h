#pragma once

#include <cstdint>

// These have the layouts that the DLPack standard gives its structs, as far as a call needs them.
namespace warpsweep::dlpack {

inline constexpr int32_t kCuda = 2;

struct Device {
  int32_t type = 0;
  int32_t id = 0;
};

struct DataType {
  uint8_t code = 0;
  uint8_t bits = 0;
  uint16_t lanes = 0;
};

struct Tensor {
  void* data = nullptr;
  Device device;
  int32_t dimensions = 0;
  DataType type;
  int64_t* shape = nullptr;
  int64_t* strides = nullptr;  // These count elements. Null means C order.
  uint64_t byte_offset = 0;
};

// A library may offer this table, which describes an array without making any Python object. Its
// functions return 0, or set a Python exception.
struct ExchangeApi {
  uint32_t major;
  uint32_t minor;
  const void* previous;
  const void* allocate;
  const void* export_managed;
  const void* import_managed;
  int (*describe)(void* object, Tensor* out);  // This may be null.
  int (*current_stream)(int32_t device_type, int32_t device_id, void** out);
};

}  // namespace warpsweep::dlpack
