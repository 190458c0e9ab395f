#include "machine/fiber.h"

#include <stdint.h>

// fiber_switch pops FRAME_WORDS words. It jumps where it could return, since a return here is always mispredicted.
#if defined(__x86_64__)
enum { FRAME_WORDS = 8, RESUME_WORD = 6 }; // the last word stands for the return address of `start`
__asm__(".text\n .globl fiber_switch\n .hidden fiber_switch\n fiber_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "pop %rax; jmp *%rax\n");
#elif defined(__aarch64__)
enum { FRAME_WORDS = 20, RESUME_WORD = 11 };
__asm__(".text\n .globl fiber_switch\n .hidden fiber_switch\n fiber_switch:\n"
        "stp x19, x20, [sp, #-160]!; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]; stp x25, x26, [sp, #48]\n"
        "stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]\n"
        "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]\n"
        "mov x2, sp; str x2, [x0]; mov sp, x1\n"
        "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]\n"
        "ldp x27, x28, [sp, #64]; ldp x29, x30, [sp, #80]\n"
        "ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]; ldp x25, x26, [sp, #48]; ldp x19, x20, [sp], #160\n"
        "ret\n");
#else
#error "The emulator switches fibers on x86-64 and AArch64 only."
#endif

fiber fiber_prepare(char *stack, void (*start)(void)) {
  uintptr_t *frame = (uintptr_t *)(void *)(stack + FIBER_STACK_BYTES) - FRAME_WORDS;
  for (int word = 0; word < FRAME_WORDS; word++) frame[word] = 0;
  frame[RESUME_WORD] = (uintptr_t)start;
  return frame;
}
