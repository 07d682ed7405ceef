#include <gtest/gtest.h>

#include "tests/support/kernel_run.hpp"

namespace archsim::test {
namespace {

// The body is line 2.
Finished run_body(const std::string& body, const std::string& fields = "grid=2 block=64") {
  return KernelRun(
             "__global__ void k(float* a, int n) { __shared__ float s[64]; const int t = "
             "threadIdx.x;\n" +
                 body + "\n}",
             "array name=a count=100 init=iota\nkernel file=k.cu args=\"a 1\" " + fields)
      .finished;
}

TEST(KernelFaults, EachNamesItsLineAndThread) {
  for (const auto& [body, message] : std::vector<std::pair<std::string, std::string>>{
           {"a[blockIdx.x * 64 + t] = 0;",
            "thread 36 of block 1 writes 4 bytes out of bounds, at byte 400 of a, which has 400"},
           {"a[0] = a[t - n];", "thread 0 of block 0 reads 4 bytes out of bounds, at byte -4 of a"},
           {"s[t + n] = 1; __syncthreads(); a[t] = s[t];",
            "thread 63 of block 0 writes 4 bytes out of bounds, at byte 256 of s"},
           {"*(float*)(size_t)(4 * n) = 0;", "which is in no array"},
           {"*(double*)(a + n) = 0;", "thread 0 of block 0 writes 8 bytes misaligned"},
           {"s[t] = a[t]; a[t] = s[63 - t];", "is in a race"},
           {"s[t] = 0; __syncthreads(); s[n] += 1; __syncthreads(); a[t] = s[t];", "is in a race"},
           {"s[t] = 0; __syncthreads(); a[t] = s[0]; if (t == 62 + n) s[0] = t;", "is in a race"},
           {"if (t < 16) __syncthreads(); a[t] = 1;",
            "thread 16 of block 0 does not reach this barrier"},
           {"if (t < 32) __syncthreads(); a[t] = 1;",
            "thread 32 of block 0 does not reach this barrier"},
           {"assert(t != 5 * n);", "thread 5 of block 0 fails the assertion 't != 5 * n'"}}) {
    const Finished run = run_body(body);
    EXPECT_EQ(run.status, 1) << body;
    EXPECT_CONTAINS(run.err, "k.cu:2: ");
    EXPECT_CONTAINS(run.err, message);
  }
}

TEST(KernelFaults, WhatWorksOnTheChipIsNoFault) {
  for (const char* body :
       {"if (t >= 40) return; s[t] = t; __syncthreads(); a[t] = s[39 - t];",
        "if (t >= 40) { a[t] = 7; return; } s[t] = t; __syncthreads(); a[t] = s[39 - t] + a[t];",
        "s[0] = n; __syncthreads(); a[t] = s[t % 2];",
        "s[t] = 0; __syncthreads(); atomicAdd(&s[n], 1); __syncthreads(); a[t] = s[t];"}) {
    EXPECT_EQ(run_body(body).err, "") << body;
  }
}

TEST(KernelFaults, TheLastBlockOfALargeGridIsRun) {
  EXPECT_CONTAINS(run_body("a[t + blockIdx.x / 999999 * 50] = 0;", "grid=1000000 block=64").err,
                  "of block 999999 writes");
}

TEST(KernelFaults, WhatCannotRunIsRefusedByNameAndLine) {
  for (const auto& [body, message] : std::vector<std::pair<std::string, std::string>>{
           {"a[t] = b;", "k.cu:2:8: error: use of undeclared identifier 'b'"},
           {"asm volatile(\"pmevent 1;\");",
            "k.cu:2: archsim cannot run the instruction 'pmevent'"},
           {"*(void**)a = malloc(n);", "k.cu:2: archsim cannot run the function 'malloc'"}}) {
    const Finished run = run_body(body);
    EXPECT_EQ(run.status, 2) << body;
    EXPECT_CONTAINS(run.err, message);
  }
  for (const auto& [fields, message] : std::vector<std::pair<std::string, std::string>>{
           {"grid=1 block=64x32", "2048 threads"},
           {"grid=1 block=1 entry=j", "unknown kernel 'j'"},
           {"grid=1 block=1024 registers=128", "too little room for a block's registers"},
           {"grid=1 block=1 defines=\"-o/x\"", "a define is NAME or NAME=VALUE"}}) {
    const Finished run = run_body("a[0] = n;", fields);
    EXPECT_CONTAINS(run.err, "t.trace:2: ");
    EXPECT_CONTAINS(run.err, message);
  }
}

}  // namespace
}  // namespace archsim::test
