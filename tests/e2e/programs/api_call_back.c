// A library with one function, whose frame has FRAME_BYTES.
#ifndef FRAME_BYTES
#define FRAME_BYTES 16
#endif

void call_back(void (*function)(void)) {
    char room[FRAME_BYTES];
    function();
    __asm__ volatile("" : : "r"(room) : "memory");
}
