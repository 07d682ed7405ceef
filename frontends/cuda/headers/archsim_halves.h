// A type of 16 bits and its pairs. cuda_fp16.h and cuda_bf16.h each include this once, having
// defined ARCHSIM_HALF and ARCHSIM_PAIR as the types, ARCHSIM_PTX as PTX's name for the first,
// and ARCHSIM_NAME(before, after) as the name of a conversion.

struct __align__(2) ARCHSIM_HALF {
  ARCHSIM_HALF() = default;
  template <class Number, class = char[!__is_class(Number) && !__is_pointer(Number)]>
  ARCHSIM_BOTH ARCHSIM_HALF(Number number) : bits(ARCHSIM_NAME(archsim_to_, )(float(number))) {}
  ARCHSIM_BOTH operator float() const { return ARCHSIM_NAME(archsim_from_, )(bits); }
  unsigned short bits;
};
struct __align__(4) ARCHSIM_PAIR {
  ARCHSIM_PAIR() = default;
  ARCHSIM_BOTH ARCHSIM_PAIR(ARCHSIM_HALF low, ARCHSIM_HALF high) : x(low), y(high) {}
  ARCHSIM_HALF x, y;
};

static ARCHSIM_BOTH ARCHSIM_HALF ARCHSIM_NAME(__float2, )(float a) { return a; }
static ARCHSIM_BOTH ARCHSIM_HALF ARCHSIM_NAME(__float2, _rn)(float a) { return a; }
static ARCHSIM_BOTH ARCHSIM_HALF ARCHSIM_NAME(__int2, _rn)(int a) { return a; }
static ARCHSIM_BOTH float ARCHSIM_NAME(__, 2float)(ARCHSIM_HALF a) { return a; }
static ARCHSIM_BOTH float2 ARCHSIM_NAME(__, 22float2)(ARCHSIM_PAIR a) { return {a.x, a.y}; }
static ARCHSIM_BOTH ARCHSIM_PAIR ARCHSIM_NAME(__floats2, 2_rn)(float a, float b) { return {a, b}; }
static ARCHSIM_BOTH ARCHSIM_PAIR ARCHSIM_NAME(__float2, 2_rn)(float a) { return {a, a}; }
static ARCHSIM_BOTH ARCHSIM_PAIR ARCHSIM_NAME(__float22, 2_rn)(float2 a) { return {a.x, a.y}; }
static ARCHSIM_BOTH ARCHSIM_PAIR ARCHSIM_NAME(__halves2, 2)(ARCHSIM_HALF a, ARCHSIM_HALF b) { return {a, b}; }
static ARCHSIM_BOTH ARCHSIM_PAIR ARCHSIM_NAME(make_, 2)(ARCHSIM_HALF a, ARCHSIM_HALF b) { return {a, b}; }
static ARCHSIM_BOTH ARCHSIM_HALF ARCHSIM_NAME(__low2, )(ARCHSIM_PAIR a) { return a.x; }
static ARCHSIM_BOTH ARCHSIM_HALF ARCHSIM_NAME(__high2, )(ARCHSIM_PAIR a) { return a.y; }
static ARCHSIM_BOTH float __low2float(ARCHSIM_PAIR a) { return a.x; }
static ARCHSIM_BOTH float __high2float(ARCHSIM_PAIR a) { return a.y; }
ARCHSIM_AS(unsigned short, ARCHSIM_NAME(__, _as_ushort), ARCHSIM_HALF)
ARCHSIM_AS(ARCHSIM_HALF, ARCHSIM_NAME(__ushort_as_, ), unsigned short)

#ifndef ARCHSIM_ON_BITS
#define ARCHSIM_BITS(Word, value) __builtin_bit_cast(Word, value)
#define ARCHSIM_ON_BITS(T, Word, t, signature, instruction, ...) \
  ARCHSIM_DEVICE T signature { Word r; asm(instruction : "=" t(r) : __VA_ARGS__); return __builtin_bit_cast(T, r); }
#define ARCHSIM_ONE_HALF(T, Word, t, name, instruction) \
  ARCHSIM_ON_BITS(T, Word, t, name(T a), instruction " %0, %1;", t(ARCHSIM_BITS(Word, a)))
#define ARCHSIM_TWO_HALVES(T, Word, t, name, instruction) \
  ARCHSIM_ON_BITS(T, Word, t, name(T a, T b), instruction " %0, %1, %2;", t(ARCHSIM_BITS(Word, a)), t(ARCHSIM_BITS(Word, b)))
#define ARCHSIM_HALF_OPERATOR(T, Word, t, sign, assign, name, instruction) \
  ARCHSIM_TWO_HALVES(T, Word, t, name, instruction) \
  ARCHSIM_DEVICE T operator sign(T a, T b) { return name(a, b); } \
  ARCHSIM_DEVICE T& operator assign(T& a, T b) { return a = name(a, b); }
#define ARCHSIM_HALF_ARITHMETIC(T, Word, t, two, type) \
  ARCHSIM_HALF_OPERATOR(T, Word, t, +, +=, __hadd##two, "add." type) \
  ARCHSIM_HALF_OPERATOR(T, Word, t, -, -=, __hsub##two, "sub." type) \
  ARCHSIM_HALF_OPERATOR(T, Word, t, *, *=, __hmul##two, "mul." type) \
  ARCHSIM_HALF_OPERATOR(T, Word, t, /, /=, __h##two##div, "div." type) \
  ARCHSIM_TWO_HALVES(T, Word, t, __hmax##two, "max." type) \
  ARCHSIM_TWO_HALVES(T, Word, t, __hmin##two, "min." type) \
  ARCHSIM_ONE_HALF(T, Word, t, __hneg##two, "neg." type) \
  ARCHSIM_ONE_HALF(T, Word, t, operator-, "neg." type) \
  ARCHSIM_ONE_HALF(T, Word, t, __habs##two, "abs." type) \
  ARCHSIM_ONE_HALF(T, Word, t, h##two##exp, "exp.approx." type) \
  ARCHSIM_ONE_HALF(T, Word, t, h##two##log, "log.approx." type) \
  ARCHSIM_ONE_HALF(T, Word, t, h##two##sqrt, "sqrt.approx." type) \
  ARCHSIM_ONE_HALF(T, Word, t, h##two##rsqrt, "rsqrt.approx." type) \
  ARCHSIM_ONE_HALF(T, Word, t, h##two##rcp, "rcp.approx." type) \
  ARCHSIM_ON_BITS(T, Word, t, __hfma##two(T a, T b, T c), "fma.rn." type " %0, %1, %2, %3;", t(ARCHSIM_BITS(Word, a)), \
                  t(ARCHSIM_BITS(Word, b)), t(ARCHSIM_BITS(Word, c))) \
  ARCHSIM_DEVICE T atomicAdd(T* place, T value) { \
    Word r; \
    asm volatile("atom.add.noftz." type " %0, [%1], %2;" : "=" t(r) : "l"(place), t(ARCHSIM_BITS(Word, value)) : "memory"); \
    return __builtin_bit_cast(T, r); \
  }
#define ARCHSIM_HALF_COMPARISON(name, sign) ARCHSIM_DEVICE bool name(ARCHSIM_HALF a, ARCHSIM_HALF b) { return float(a) sign float(b); }
#endif

ARCHSIM_HALF_ARITHMETIC(ARCHSIM_HALF, unsigned short, "h", , ARCHSIM_PTX)
ARCHSIM_HALF_ARITHMETIC(ARCHSIM_PAIR, unsigned, "r", 2, ARCHSIM_PTX "x2")
ARCHSIM_HALF_COMPARISON(__heq, ==)
ARCHSIM_HALF_COMPARISON(__hne, !=)
ARCHSIM_HALF_COMPARISON(__hlt, <)
ARCHSIM_HALF_COMPARISON(__hle, <=)
ARCHSIM_HALF_COMPARISON(__hgt, >)
ARCHSIM_HALF_COMPARISON(__hge, >=)

#undef ARCHSIM_HALF
#undef ARCHSIM_PAIR
#undef ARCHSIM_PTX
#undef ARCHSIM_NAME
