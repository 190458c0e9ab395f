// Posts Init Op In[0] Op In[1] ... Under a limit there is Empty, for when that leaves nothing.
#include "parts/fold.cuh"

using T = In::Element;

template <class Otherwise> INLINE T result_of(Context context, const streamed_parameters &job, const T &total) {
  if constexpr (is_present<Otherwise>)
    if (job.length == 0) return Otherwise::read(context);
  return after_init<Init>(context, total, combine_by<Op>(context));
}

extern "C" __global__ void __launch_bounds__(THREADS)
    impel_reduce(const __grid_constant__ Bindings bindings, const streamed_parameters whole) {
  const Context context = begin_kernel(bindings);
  const streamed_parameters job = within_limit<Limit>(context, whole);
  const auto combine = combine_by<Op>(context);
  fold_view<In, Op::commutes>(context, job, combine, combine, [&](const T &total) {
    post_result<Result>(context, result_of<Empty>(context, job, total));
  });
}
