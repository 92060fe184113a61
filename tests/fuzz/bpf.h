// Runs a seccomp filter as the kernel would, as a reference for the code that only predicts that.
#ifndef TESTS_FUZZ_BPF_H
#define TESTS_FUZZ_BPF_H

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdint.h>

// False when the run meets something for which the kernel would have refused the filter.
bool bpf_run(const struct sock_fprog *filter, const struct seccomp_data *call, uint32_t *verdict);

#endif
