// Arithmetic. A function of CUDA's library, such as exp, becomes one instruction that only archsim has.
#pragma once

#define ARCHSIM_OF_ONE(Out, out, name, In, in, instruction) \
  ARCHSIM_DEVICE Out name(In a) { Out r; asm(instruction " %0, %1;" : "=" out(r) : in(a)); return r; }
#define ARCHSIM_OF_TWO(T, t, name, instruction) \
  ARCHSIM_DEVICE T name(T a, T b) { T r; asm(instruction " %0, %1, %2;" : "=" t(r) : t(a), t(b)); return r; }
#define ARCHSIM_OF_THREE(T, t, name, instruction) \
  ARCHSIM_DEVICE T name(T a, T b, T c) { T r; asm(instruction " %0, %1, %2, %3;" : "=" t(r) : t(a), t(b), t(c)); return r; }

#define ARCHSIM_IN_STD(name) namespace std { using ::name; using ::name##f; }
#define ARCHSIM_UNARY(name, for_float, for_double) \
  ARCHSIM_OF_ONE(float, "f", name##f, float, "f", for_float) \
  ARCHSIM_OF_ONE(float, "f", name, float, "f", for_float) \
  ARCHSIM_OF_ONE(double, "d", name, double, "d", for_double) \
  ARCHSIM_IN_STD(name)
#define ARCHSIM_LIBRARY(name, instruction) ARCHSIM_UNARY(name, instruction ".f32", instruction ".f64")
#define ARCHSIM_BINARY(name, instruction) \
  ARCHSIM_OF_TWO(float, "f", name##f, instruction ".f32") \
  ARCHSIM_OF_TWO(float, "f", name, instruction ".f32") \
  ARCHSIM_OF_TWO(double, "d", name, instruction ".f64") \
  ARCHSIM_IN_STD(name)
#define ARCHSIM_BUILT_IN(name) \
  ARCHSIM_DEVICE float name##f(float a) { return __builtin_##name##f(a); } \
  ARCHSIM_DEVICE float name(float a) { return __builtin_##name##f(a); } \
  ARCHSIM_DEVICE double name(double a) { return __builtin_##name(a); } \
  ARCHSIM_IN_STD(name)

ARCHSIM_BUILT_IN(fabs)
ARCHSIM_BUILT_IN(floor)
ARCHSIM_BUILT_IN(ceil)
ARCHSIM_BUILT_IN(trunc)
ARCHSIM_BUILT_IN(rint)
ARCHSIM_BUILT_IN(nearbyint)
ARCHSIM_BUILT_IN(round)
ARCHSIM_LIBRARY(sqrt, "sqrt.rn")
ARCHSIM_LIBRARY(rsqrt, "rsqrt.approx")
ARCHSIM_LIBRARY(cbrt, "cbrt")
ARCHSIM_LIBRARY(exp, "exp")
ARCHSIM_LIBRARY(exp2, "ex2")
ARCHSIM_LIBRARY(exp10, "exp10")
ARCHSIM_LIBRARY(expm1, "expm1")
ARCHSIM_LIBRARY(log, "log")
ARCHSIM_LIBRARY(log2, "lg2")
ARCHSIM_LIBRARY(log10, "log10")
ARCHSIM_LIBRARY(log1p, "log1p")
ARCHSIM_LIBRARY(sin, "sin")
ARCHSIM_LIBRARY(cos, "cos")
ARCHSIM_LIBRARY(tan, "tan")
ARCHSIM_LIBRARY(asin, "asin")
ARCHSIM_LIBRARY(acos, "acos")
ARCHSIM_LIBRARY(atan, "atan")
ARCHSIM_LIBRARY(sinh, "sinh")
ARCHSIM_LIBRARY(cosh, "cosh")
ARCHSIM_LIBRARY(tanh, "tanh")
ARCHSIM_LIBRARY(asinh, "asinh")
ARCHSIM_LIBRARY(acosh, "acosh")
ARCHSIM_LIBRARY(atanh, "atanh")
ARCHSIM_LIBRARY(erf, "erf")
ARCHSIM_LIBRARY(erfc, "erfc")
ARCHSIM_LIBRARY(tgamma, "tgamma")
ARCHSIM_BINARY(pow, "pow")
ARCHSIM_BINARY(atan2, "atan2")
ARCHSIM_BINARY(hypot, "hypot")
ARCHSIM_BINARY(fmod, "fmod")
ARCHSIM_BINARY(remainder, "remainder")
ARCHSIM_BINARY(fmin, "min")
ARCHSIM_BINARY(fmax, "max")
ARCHSIM_DEVICE float pow(float a, int b) { return powf(a, b); }
ARCHSIM_DEVICE double pow(double a, int b) { return pow(a, double(b)); }
ARCHSIM_DEVICE float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
ARCHSIM_DEVICE float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
ARCHSIM_DEVICE double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
ARCHSIM_DEVICE float copysignf(float a, float b) { return __builtin_copysignf(a, b); }
ARCHSIM_DEVICE double copysign(double a, double b) { return __builtin_copysign(a, b); }
ARCHSIM_DEVICE float ldexpf(float a, int power) { return a * exp2(double(power)); }
ARCHSIM_DEVICE double ldexp(double a, int power) { return a * exp2(double(power)); }
ARCHSIM_DEVICE float fdividef(float a, float b) { return a / b; }
ARCHSIM_DEVICE float normcdff(float a) { return 0.5f * erfcf(-a * 0.70710678f); }
ARCHSIM_DEVICE float sinpif(float a) { return sinf(a * 3.14159265f); }
ARCHSIM_DEVICE float cospif(float a) { return cosf(a * 3.14159265f); }
ARCHSIM_DEVICE long lrintf(float a) { return rintf(a); }
ARCHSIM_DEVICE long lroundf(float a) { return roundf(a); }
ARCHSIM_DEVICE void sincosf(float a, float* sine, float* cosine) { *sine = sinf(a), *cosine = cosf(a); }
ARCHSIM_DEVICE void sincos(double a, double* sine, double* cosine) { *sine = sin(a), *cosine = cos(a); }

#define ARCHSIM_CLASSIFY(name) \
  ARCHSIM_DEVICE bool name(float a) { return __builtin_##name(a); } \
  ARCHSIM_DEVICE bool name(double a) { return __builtin_##name(a); }
ARCHSIM_CLASSIFY(isnan)
ARCHSIM_CLASSIFY(isinf)
ARCHSIM_CLASSIFY(isfinite)
ARCHSIM_CLASSIFY(signbit)

#define ARCHSIM_ABS(T, name) ARCHSIM_DEVICE T name(T a) { return a < 0 ? -a : a; }
ARCHSIM_ABS(int, abs)
ARCHSIM_ABS(long, abs)
ARCHSIM_ABS(long long, abs)
ARCHSIM_ABS(long, labs)
ARCHSIM_ABS(long long, llabs)
ARCHSIM_DEVICE float abs(float a) { return fabsf(a); }
ARCHSIM_DEVICE double abs(double a) { return fabs(a); }
namespace std {
using ::abs, ::fma, ::isfinite, ::isinf, ::isnan, ::signbit;
}

#define ARCHSIM_ORDER(T, A, B) \
  static ARCHSIM_BOTH T min(A a, B b) { return (T)a < (T)b ? (T)a : (T)b; } \
  static ARCHSIM_BOTH T max(A a, B b) { return (T)a > (T)b ? (T)a : (T)b; }
#define ARCHSIM_ORDERS(T) \
  ARCHSIM_ORDER(T, T, T) \
  ARCHSIM_ORDER(unsigned T, unsigned T, unsigned T) \
  ARCHSIM_ORDER(unsigned T, T, unsigned T) \
  ARCHSIM_ORDER(unsigned T, unsigned T, T)
#define ARCHSIM_REAL_ORDER(T, A, B, suffix) \
  static ARCHSIM_BOTH T min(A a, B b) { return __builtin_fmin##suffix(a, b); } \
  static ARCHSIM_BOTH T max(A a, B b) { return __builtin_fmax##suffix(a, b); }
ARCHSIM_ORDERS(int)
ARCHSIM_ORDERS(long)
ARCHSIM_ORDERS(long long)
ARCHSIM_REAL_ORDER(float, float, float, f)
ARCHSIM_REAL_ORDER(double, double, double, )
ARCHSIM_REAL_ORDER(double, float, double, )
ARCHSIM_REAL_ORDER(double, double, float, )
static ARCHSIM_BOTH unsigned umin(unsigned a, unsigned b) { return min(a, b); }
static ARCHSIM_BOTH unsigned umax(unsigned a, unsigned b) { return max(a, b); }

// The intrinsics: quick approximations, and single instructions.
ARCHSIM_OF_ONE(float, "f", __expf, float, "f", "exp.approx.f32")
ARCHSIM_OF_ONE(float, "f", __exp10f, float, "f", "exp10.approx.f32")
ARCHSIM_OF_ONE(float, "f", __logf, float, "f", "log.approx.f32")
ARCHSIM_OF_ONE(float, "f", __log2f, float, "f", "lg2.approx.f32")
ARCHSIM_OF_ONE(float, "f", __log10f, float, "f", "log10.approx.f32")
ARCHSIM_OF_ONE(float, "f", __sinf, float, "f", "sin.approx.f32")
ARCHSIM_OF_ONE(float, "f", __cosf, float, "f", "cos.approx.f32")
ARCHSIM_OF_ONE(float, "f", __tanf, float, "f", "tan.approx.f32")
ARCHSIM_OF_ONE(float, "f", __saturatef, float, "f", "cvt.sat.f32.f32")
ARCHSIM_OF_ONE(float, "f", __frsqrt_rn, float, "f", "rsqrt.approx.f32")
ARCHSIM_OF_TWO(float, "f", __powf, "pow.approx.f32")
ARCHSIM_OF_TWO(float, "f", __fdividef, "div.approx.f32")
ARCHSIM_DEVICE void __sincosf(float a, float* sine, float* cosine) { *sine = __sinf(a), *cosine = __cosf(a); }

#define ARCHSIM_ROUNDED(suffix, mode) \
  ARCHSIM_OF_TWO(float, "f", __fadd_##suffix, "add." mode ".f32") \
  ARCHSIM_OF_TWO(float, "f", __fsub_##suffix, "sub." mode ".f32") \
  ARCHSIM_OF_TWO(float, "f", __fmul_##suffix, "mul." mode ".f32") \
  ARCHSIM_OF_TWO(float, "f", __fdiv_##suffix, "div." mode ".f32") \
  ARCHSIM_OF_TWO(double, "d", __dadd_##suffix, "add." mode ".f64") \
  ARCHSIM_OF_TWO(double, "d", __dmul_##suffix, "mul." mode ".f64") \
  ARCHSIM_OF_TWO(double, "d", __ddiv_##suffix, "div." mode ".f64") \
  ARCHSIM_OF_THREE(float, "f", __fmaf_##suffix, "fma." mode ".f32") \
  ARCHSIM_OF_THREE(double, "d", __fma_##suffix, "fma." mode ".f64") \
  ARCHSIM_OF_ONE(float, "f", __frcp_##suffix, float, "f", "rcp." mode ".f32") \
  ARCHSIM_OF_ONE(float, "f", __fsqrt_##suffix, float, "f", "sqrt." mode ".f32") \
  ARCHSIM_OF_ONE(double, "d", __drcp_##suffix, double, "d", "rcp." mode ".f64") \
  ARCHSIM_OF_ONE(double, "d", __dsqrt_##suffix, double, "d", "sqrt." mode ".f64") \
  ARCHSIM_OF_ONE(int, "r", __float2int_##suffix, float, "f", "cvt." mode "i.s32.f32") \
  ARCHSIM_OF_ONE(unsigned, "r", __float2uint_##suffix, float, "f", "cvt." mode "i.u32.f32") \
  ARCHSIM_OF_ONE(int, "r", __double2int_##suffix, double, "d", "cvt." mode "i.s32.f64") \
  ARCHSIM_OF_ONE(float, "f", __int2float_##suffix, int, "r", "cvt." mode ".f32.s32") \
  ARCHSIM_OF_ONE(float, "f", __uint2float_##suffix, unsigned, "r", "cvt." mode ".f32.u32") \
  ARCHSIM_OF_ONE(float, "f", __double2float_##suffix, double, "d", "cvt." mode ".f32.f64")
ARCHSIM_ROUNDED(rn, "rn")
ARCHSIM_ROUNDED(rz, "rz")
ARCHSIM_ROUNDED(rd, "rm")
ARCHSIM_ROUNDED(ru, "rp")

#define ARCHSIM_AS(To, name, From) ARCHSIM_DEVICE To name(From a) { return __builtin_bit_cast(To, a); }
ARCHSIM_AS(int, __float_as_int, float)
ARCHSIM_AS(unsigned, __float_as_uint, float)
ARCHSIM_AS(float, __int_as_float, int)
ARCHSIM_AS(float, __uint_as_float, unsigned)
ARCHSIM_AS(long long, __double_as_longlong, double)
ARCHSIM_AS(double, __longlong_as_double, long long)
ARCHSIM_OF_ONE(int, "r", __popc, unsigned, "r", "popc.b32")
ARCHSIM_OF_ONE(int, "r", __popcll, unsigned long long, "l", "popc.b64")
ARCHSIM_OF_ONE(int, "r", __clz, int, "r", "clz.b32")
ARCHSIM_OF_ONE(int, "r", __clzll, long long, "l", "clz.b64")
ARCHSIM_OF_ONE(unsigned, "r", __brev, unsigned, "r", "brev.b32")
ARCHSIM_OF_TWO(int, "r", __mul24, "mul24.lo.s32")
ARCHSIM_OF_TWO(unsigned, "r", __umul24, "mul24.lo.u32")
ARCHSIM_OF_TWO(int, "r", __mulhi, "mul.hi.s32")
ARCHSIM_OF_TWO(unsigned, "r", __umulhi, "mul.hi.u32")
ARCHSIM_OF_TWO(unsigned long long, "l", __umul64hi, "mul.hi.u64")
ARCHSIM_OF_THREE(unsigned, "r", __byte_perm, "prmt.b32")
ARCHSIM_OF_THREE(unsigned, "r", __funnelshift_l, "shf.l.wrap.b32")
ARCHSIM_OF_THREE(unsigned, "r", __funnelshift_r, "shf.r.wrap.b32")
ARCHSIM_OF_THREE(unsigned, "r", __usad, "sad.u32")
ARCHSIM_OF_THREE(int, "r", __sad, "sad.s32")
ARCHSIM_OF_THREE(int, "r", __dp4a, "dp4a.s32.s32")
ARCHSIM_OF_THREE(unsigned, "r", __dp4a, "dp4a.u32.u32")
ARCHSIM_DEVICE int __ffs(int a) { return 32 - __clz(a & -unsigned(a)); }
ARCHSIM_DEVICE int __ffsll(long long a) { return 64 - __clzll(a & -(unsigned long long)a); }

#ifndef INFINITY
#define INFINITY (__builtin_inff())
#endif
#define CUDART_INF_F INFINITY
#define CUDART_PI_F 3.141592654f
