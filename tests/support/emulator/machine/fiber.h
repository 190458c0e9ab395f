// Threads of control that take turns on one processor thread. A switch makes no system call.
#ifndef IMPEL_EMULATOR_FIBER_H
#define IMPEL_EMULATOR_FIBER_H

// Not a multiple of a page, or the tops of stacks that lie side by side would all compete for one cache set.
enum { FIBER_STACK_BYTES = (128 << 10) + 9 * 64 };

// The stack pointer of a fiber that is not running. Its registers are on its stack.
typedef void *fiber;

// A fiber that will begin in `start`, which must not return.
fiber fiber_prepare(char *stack, void (*start)(void));

// Saves the running fiber in *from and resumes `to`.
void fiber_switch(fiber *from, fiber to);

#endif
