// This follows a user's source, and lets either compiler write down a function's parameters and a
// struct's layout as constants. It needs only C++11 and no header. Its names have a prefix, since
// the user's macros apply to it.

// NOLINTBEGIN: it must suit old standards and NVRTC, and names the toolkit's own types.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct CUtensorMap_st;
struct CUstream_st;

namespace warpsweep_probe {

// clang-format off
template <class WsT> struct WsBare { typedef WsT ws_type; };
template <class WsT> struct WsBare<const WsT> : WsBare<WsT> {};
template <class WsT> struct WsBare<volatile WsT> : WsBare<WsT> {};
template <class WsT> struct WsBare<const volatile WsT> : WsBare<WsT> {};
template <class WsT> struct WsBare<WsT&> : WsBare<WsT> {};
template <class WsT> struct WsBare<WsT&&> : WsBare<WsT> {};
template <class WsT> struct WsBare<WsT* __restrict__> { typedef WsT* ws_type; };

// The numbers are those of spec::SlotKind, and the sizes those of scalar types.
template <int WsNumber, int WsBytes> struct WsKindIs {
  static constexpr unsigned long long ws_kind = WsNumber;
  static constexpr unsigned long long ws_bytes = WsBytes;
};
template <class WsT, bool = __is_enum(WsT)> struct WsKind : WsKindIs<0, 0> {};
template <class WsT> struct WsInteger : WsKindIs<(WsT(-1) < WsT(1) ? 1 : 2), sizeof(WsT)> {};
template <class WsT> struct WsKind<WsT, true> : WsKind<__underlying_type(WsT)> {};
template <> struct WsKind<char> : WsInteger<char> {};
template <> struct WsKind<signed char> : WsInteger<signed char> {};
template <> struct WsKind<unsigned char> : WsInteger<unsigned char> {};
template <> struct WsKind<short> : WsInteger<short> {};
template <> struct WsKind<unsigned short> : WsInteger<unsigned short> {};
template <> struct WsKind<int> : WsInteger<int> {};
template <> struct WsKind<unsigned> : WsInteger<unsigned> {};
template <> struct WsKind<long> : WsInteger<long> {};
template <> struct WsKind<unsigned long> : WsInteger<unsigned long> {};
template <> struct WsKind<long long> : WsInteger<long long> {};
template <> struct WsKind<unsigned long long> : WsInteger<unsigned long long> {};
template <> struct WsKind<bool> : WsKindIs<3, 1> {};
template <> struct WsKind<float> : WsKindIs<4, 4> {};
template <> struct WsKind<double> : WsKindIs<4, 8> {};
template <> struct WsKind<__half> : WsKindIs<4, 2> {};
template <> struct WsKind<__nv_bfloat16> : WsKindIs<5, 2> {};
template <> struct WsKind<__nv_fp8_e4m3> : WsKindIs<6, 1> {};
template <> struct WsKind<__nv_fp8_e5m2> : WsKindIs<7, 1> {};
template <class WsT> struct WsKind<WsT*, false> : WsKindIs<8, 0> {};
template <> struct WsKind<CUtensorMap_st> : WsKindIs<9, 0> {};
template <> struct WsKind<CUstream_st*> : WsKindIs<10, 0> {};

template <class WsT> struct WsPointee : WsKindIs<0, 0> {};
template <class WsT> struct WsPointee<WsT*> : WsKind<typename WsBare<WsT>::ws_type> {};

template <class WsT> struct WsReadOnly : WsKindIs<0, 0> {};
template <class WsT> struct WsReadOnly<const WsT*> : WsKindIs<1, 0> {};

// From the lowest byte: the kind, the pointee's kind, the pointee's size with a top bit for const,
// and then its own size.
template <class WsGiven, class WsT = typename WsBare<WsGiven>::ws_type> struct WsSlot {
  static constexpr unsigned long long ws_code = WsKind<WsT>::ws_kind | WsPointee<WsT>::ws_kind << 8 |
                                                WsPointee<WsT>::ws_bytes << 16 | WsReadOnly<WsT>::ws_kind << 23 |
                                                sizeof(WsT) << 24;
};

// Its variables start with a 1, so that they are never empty or left without bytes in the binary.
template <class... WsA> struct WsSignature {
  unsigned long long ws_codes[1 + sizeof...(WsA)] = {1, WsSlot<WsA>::ws_code...};
};
template <class WsR, class... WsA> __host__ __device__ WsSignature<WsA...> WsSignatureOf(WsR (*)(WsA...));

// The type of an argument, counted as the spec does: a launcher's stream takes none.
template <int WsN, bool WsLauncher, class WsList> struct WsArgument;
template <int WsN, bool WsLauncher> struct WsArgument<WsN, WsLauncher, WsSignature<> > {
  static_assert(WsN < 0, "the spec gives more arguments than the function takes");
};
template <bool WsHere, class WsT, class WsRest> struct WsPick : WsRest {};
template <class WsT, class WsRest> struct WsPick<true, WsT, WsRest> : WsBare<WsT> {};
template <int WsN, bool WsLauncher, class WsT, class... WsA>
struct WsArgument<WsN, WsLauncher, WsSignature<WsT, WsA...> >
    : WsPick<WsN == 0 && !(WsLauncher && (WsSlot<WsT>::ws_code & 255) == 10), WsT,
             WsArgument<WsN - !(WsLauncher && (WsSlot<WsT>::ws_code & 255) == 10), WsLauncher,
                        WsSignature<WsA...> > > {};

// A struct's default value, where the compiler can work it out.
template <class WsT, bool = true> struct WsDefault { char ws_zero; };
template <class WsT> struct WsDefault<WsT, ((void)WsT{}, true)> { WsT ws_value{}; };
// clang-format on

}  // namespace warpsweep_probe
// NOLINTEND
