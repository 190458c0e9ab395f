#include "mpi/communicator.h"

#include <pthread.h>

// The attribute under this key is the duplicate's handle, which is an integer or a pointer in every MPI.
static int duplicate_key = MPI_KEYVAL_INVALID;

typedef union stored_handle {
  void *attribute;
  MPI_Comm comm;
} stored_handle;
_Static_assert(sizeof(stored_handle) == sizeof(void *), "a communicator's handle fits in an attribute");

static MPI_Comm duplicate_in(void *attribute) { return (stored_handle){attribute}.comm; }

static void *attribute_for(MPI_Comm duplicate) {
  stored_handle stored = {NULL};
  stored.comm = duplicate;
  return stored.attribute;
}

static int free_duplicate(MPI_Comm original IMPEL_UNUSED, int key IMPEL_UNUSED, void *attribute,
                          void *state IMPEL_UNUSED) {
  MPI_Comm duplicate = duplicate_in(attribute);
  return MPI_Comm_free(&duplicate);
}

static void make_key(void) { MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_duplicate, &duplicate_key, NULL); }

// Any thread may ask these two questions, whatever the level.
static bool thread_may_call_mpi(collective *c) {
  int level = MPI_THREAD_SINGLE, is_main = true;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main);
  return is_main || level >= MPI_THREAD_SERIALIZED ||
         refuse(c, IMPEL_ERROR_MPI,
                "only the thread that started MPI may call it. Call from that thread, or ask MPI_Init_thread for "
                "MPI_THREAD_SERIALIZED.");
}

static bool is_usable(collective *c, MPI_Comm original) {
  int has_started, has_ended, has_two_groups;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (!has_started || has_ended)
    return refuse(c, IMPEL_ERROR_MPI, "MPI is not running. Call this between MPI_Init and MPI_Finalize.");
  if (!thread_may_call_mpi(c)) return false;
  if (original == MPI_COMM_NULL)
    return refuse(c, IMPEL_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL. Call only on the ranks that it has.");
  if (!SHARED(c, MPI_Comm_test_inter(original, &has_two_groups))) return false;
  return !has_two_groups ||
         refuse(c, IMPEL_ERROR_ARGUMENT,
                "the communicator is an intercommunicator. Join its groups with MPI_Intercomm_merge.");
}

static bool find_duplicate(collective *c, MPI_Comm original) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_key);
  void *attribute;
  int is_found;
  if (!SHARED(c, MPI_Comm_get_attr(original, duplicate_key, &attribute, &is_found))) return false;
  if (is_found) c->comm = duplicate_in(attribute);
  return is_found || (SHARED(c, MPI_Comm_dup(original, &c->comm)) &&
                      SHARED(c, MPI_Comm_set_attr(original, duplicate_key, attribute_for(c->comm))));
}

void join_communicator(collective *c, MPI_Comm original) {
  c->is_over = !(is_usable(c, original) && find_duplicate(c, original) && SHARED(c, MPI_Comm_rank(c->comm, &c->rank)) &&
                 SHARED(c, MPI_Comm_size(c->comm, &c->ranks)));
}
