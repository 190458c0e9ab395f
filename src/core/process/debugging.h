// The settings for debuggers and profilers. Each is read once, at its first use.
#ifndef IMPEL_CORE_PROCESS_DEBUGGING_H
#define IMPEL_CORE_PROCESS_DEBUGGING_H

#include <stdbool.h>

// Whether IMPEL_DEBUG asks for kernels that a debugger can step through.
bool wants_debug_info(void);

// Whether that or IMPEL_LINE_INFO asks for kernels that a profiler can trace to the user's lines.
bool wants_line_info(void);

#endif
