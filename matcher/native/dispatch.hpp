// Vector instructions, chosen at run time. Every version of a function rounds alike, so answers do not depend on them.
#pragma once
#include <cstdint>  // which defines __GLIBC__

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define WIDE __attribute__((flatten, target_clones("default", "avx2", "arch=x86-64-v4")))
#else
#define WIDE
#endif
