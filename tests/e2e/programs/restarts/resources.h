// What the process holds, in all its threads, as the kernel shows it.
#ifndef RESOURCES_H
#define RESOURCES_H

// Prints one JSON object on a line.
void print_resources(const char *when);

#endif
