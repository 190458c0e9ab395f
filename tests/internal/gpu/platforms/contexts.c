// Machines with several GPUs, which other processes may have taken.
#include "platforms.h"

static bool is_open(int device) {
  unsigned flags;
  int is_active;
  CUDA(cuDevicePrimaryCtxGetState, device, &flags, &is_active);
  return is_active;
}

static void expect_pinned_memory_to_work(impel_place device) {
  const impel_range pinned = owned(impel_clone(impel_pinned(), impel_iota(100)));
  int64_t sum = 0;
  OK(impel_reduce(&sum, pinned, .on = device));
  EXPECT_EQ(sum, 4950);
}

TEST(pinning_uses_a_device_of_impels) {
  OK(impel_validate(owned(impel_alloc(impel_device(1), int, 1))));
  expect_pinned_memory_to_work(impel_device(1));
  EXPECT(!is_open(0));
}

TEST(pinning_uses_a_device_of_the_applications) {
  enter_device(1);
  expect_pinned_memory_to_work(impel_device(1));
  EXPECT(!is_open(0));
}

// There are three devices, and another process has the first.
TEST(the_best_device_is_a_free_one) {
  EXPECT(place.kind == IMPEL_PLACE_DEVICE && place.device == 1);
  expect_pinned_memory_to_work(place);
  EXPECT(!is_open(2));
  REFUSED(impel_validate(impel_alloc(impel_device(0), int, 1)), NO_DEVICE, "another has it");
  EXPECT_EQ(impel_shard_count(owned(impel_alloc(impel_sharded(), int, 100))), 2);
}

TEST(no_device_can_be_had) {
  EXPECT(place.kind == IMPEL_PLACE_HOST);
  REFUSED(impel_validate(impel_alloc(impel_device(0), int, 1)), NO_DEVICE, "Use another GPU");
  REFUSED(impel_validate(impel_alloc(impel_pinned(), int, 1)), NO_DEVICE, "Use another GPU");
}

TEST(a_stream_of_another_context_is_refused) {
  cuda_context context;
  cuda_stream stream;
  CUDA(cuCtxCreate_v2, &context, 0, 0);
  CUDA(cuStreamCreate, &stream, NON_BLOCKING_STREAM);
  CUDA(cuCtxPopCurrent_v2, &context);
  impel_queue *queue;
  REFUSED(impel_queue_wrap(&queue, impel_device(0), stream), PLACE, "green context", "primary context of device 0");
}
