// Frames that are hard to find without tables, for step-program. The functions must stay in this
// order, with nothing between them.
#include <alloca.h>
#include <signal.h>
#include <unistd.h>

#define APART __attribute__((noinline))
// Puts a function's prologue far behind.
#define MUCH_CODE() __asm__ volatile("jmp 1f\n.fill 1000, 1, 0xcc\n1:")

long seven(long a, long b, long c, long d, long e, long f, long g);
void leaf(long number);

static volatile long sink = 1;

APART void leaf(long number) { sink += number; }

APART long seven(long a, long b, long c, long d, long e, long f, long g) {
    return sink += a + b + c + d + e + f + g;
}

APART static void grow(long bytes) {
    volatile char *room = alloca((size_t)bytes);
    room[0] = 1;
    leaf(room[0]);
    sink++;
}

static void (*volatile next)(long) = grow;

APART static void choose(long number) {
    switch (number) {
    case 0:
        leaf(sink);
        break;
    case 1:
        sink *= 3;
        return;
    case 2:
        next(100);
        return;
    case 3:
        grow(40);
        break;
    case 4:
        sink = seven(1, 2, 3, 4, 5, 6, number);
        break;
    default:
        sink--;
    }
    leaf(number);
}

// The padding above the argument holds the return address of the call before.
APART _Noreturn static void serve(void) {
    for (long round = 0;; round++) {
        MUCH_CODE();
        if (round == 6)
            _exit(0);
        choose(round);
        seven(1, 2, 3, 4, 5, 6, sink);
    }
}

_Noreturn static void prepare(void);

// Its last instruction calls the next one.
APART _Noreturn static void begin(void) { prepare(); }

APART _Noreturn static void prepare(void) {
    leaf(1);
    serve();
}

int main(void) {
    raise(SIGTRAP);
    begin();
}
