// Streamed cases. The peers work on the device's arrays as ever, and so give the expected results. Impel gets copies of
// those arrays in ordinary host memory, and a device with room for only a part of them.
#ifndef BENCH_STREAMED_H
#define BENCH_STREAMED_H

#include "trial.h"

// Stands in for the operation's `run`, and gives the time of Impel's call alone. The outputs end up on the device.
impel_status streamed_run(trial *stage, double *time_us);

// The time that the link takes for the input, from pinned memory. The output can travel meanwhile.
double link_floor_us(const trial *stage);

#endif
