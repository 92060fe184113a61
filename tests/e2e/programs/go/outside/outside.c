// The C half of outside.go. It uses the frame pointer's register for other things, as optimised
// code does.
int c_left(void), c_right(void), c_calls_back(void), calledBack(void);

static volatile int sink;

static inline __attribute__((always_inline)) void spin(int step) {
    __asm__ volatile("mov $1, %%ebp" : : : "rbp");
    for (int i = 0; i < 100000; i++)
        sink += step;
}

int c_left(void) {
    spin(1);
    return sink;
}

int c_right(void) {
    spin(2);
    return sink;
}

int c_calls_back(void) { return calledBack() + sink; }
