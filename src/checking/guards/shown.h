// The CUDA allocations of others that Impel was shown, by a wrap or a capture. Guards let functions touch them.
#ifndef IMPEL_CHECKING_GUARDS_SHOWN_H
#define IMPEL_CHECKING_GUARDS_SHOWN_H

#include "device.h"

// As cuda_find_allocation, but what it finds does not count as shown.
bool driver_find_allocation(const void *address, allocation_extent *found);

// It replaces any that it overlaps. If there is no memory for the record, the allocation stays unknown.
void shown_add(const allocation_extent *extent);

// Asks the driver which of them are still there, and shows `visit` each. It calls nothing of this file.
typedef void shown_visitor(const allocation_extent *extent, bool is_freed, void *context);
void shown_visit(shown_visitor *visit, void *context);

#endif
