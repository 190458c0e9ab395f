// Under OMP_PROC_BIND, the threads that compile side by side must not all inherit the caller's one core.
#include "check.h"

#include "core/process/threads.h"

#include <omp.h>

static int cores_of_this_thread(void) {
  cpu_set_t cores;
  EXPECT_EQ(sched_getaffinity(0, sizeof cores, &cores), 0);
  return CPU_COUNT(&cores);
}

TEST(a_bound_thread_gets_all_cores_and_then_its_own_again) {
  SKIP_IF(omp_get_num_places() < 2, "it needs two cores");
  EXPECT_EQ(cores_of_this_thread(), 1);
  const cpu_set_t own = unbind_thread();
  EXPECT_EQ(cores_of_this_thread(), omp_get_num_places());
  rebind_thread(&own);
  EXPECT_EQ(cores_of_this_thread(), 1);
}
