#include "mpi/transport.h"

enum { TAG = 0 };

// What is left to move of some range.
typedef struct flow {
  impel_range rest;
  int rank;
  const impel_range *buffer; // null if MPI can reach the elements themselves
} flow;

static size_t element_size(impel_range elements) { return impel_type_size(impel_element_type(elements)); }

static size_t piece_length(impel_range elements) {
  return impel_length(elements) ? least(impel_length(elements), PIECE_BYTES / element_size(elements)) : 0;
}

// Takes the next piece off the front of `rest`.
static impel_range next_piece(impel_range *rest) {
  const size_t length = piece_length(*rest);
  const impel_range piece = impel_slice(*rest, 0, length);
  *rest = impel_slice(*rest, length, impel_length(*rest));
  return piece;
}

static int bytes_in(impel_range piece) { return (int)(impel_length(piece) * element_size(piece)); }

// The host memory that stands for a piece.
static impel_range in_transit(const flow *moving, impel_range piece) {
  return moving->buffer ? impel_slice(*moving->buffer, 0, impel_length(piece)) : piece;
}

// Sends and receives at once, so that a ring of ranks cannot block.
static void trade(collective *c, flow out, flow in) {
  while (!c->is_over && impel_length(out.rest) + impel_length(in.rest) > 0) {
    const impel_range leaving = next_piece(&out.rest), arriving = next_piece(&in.rest);
    const impel_range sent = in_transit(&out, leaving), received = in_transit(&in, arriving);
    const int sent_bytes = bytes_in(sent), received_bytes = bytes_in(received);
    if (out.buffer && sent_bytes) deliver(c, &sent, &leaving);
    SHARED(c, MPI_Sendrecv(impel_address(sent), sent_bytes, MPI_BYTE, sent_bytes ? out.rank : MPI_PROC_NULL, TAG,
                           impel_address(received), received_bytes, MPI_BYTE, received_bytes ? in.rank : MPI_PROC_NULL,
                           TAG, c->comm, MPI_STATUS_IGNORE));
    if (in.buffer && received_bytes) deliver(c, &arriving, &received);
  }
}

void send_to(collective *c, int rank, impel_range elements) { trade(c, (flow){elements, rank, NULL}, (flow){0}); }
void receive_from(collective *c, int rank, impel_range elements) { trade(c, (flow){0}, (flow){elements, rank, NULL}); }

void broadcast(collective *c, impel_range elements) {
  while (!c->is_over && impel_length(elements) > 0) {
    const impel_range piece = next_piece(&elements);
    SHARED(c, MPI_Bcast(impel_address(piece), bytes_in(piece), MPI_BYTE, ROOT, c->comm));
  }
}

void add_up(collective *c, impel_range counts) {
  while (!c->is_over && impel_length(counts) > 0) {
    const impel_range piece = next_piece(&counts);
    SHARED(c,
           MPI_Allreduce(MPI_IN_PLACE, impel_address(piece), (int)impel_length(piece), MPI_UINT64_T, MPI_SUM, c->comm));
  }
}

static const impel_range *buffer_for(collective *c, impel_range elements) {
  const impel_place_kind kind = impel_place_of(elements).kind;
  const bool is_on_device = kind == IMPEL_PLACE_DEVICE || kind == IMPEL_PLACE_MANAGED;
  if (impel_length(elements) == 0 || (impel_address(elements) && !is_on_device)) return NULL;
  return scratch_on(c, is_on_device ? impel_pinned() : impel_host(), impel_element_type(elements),
                    piece_length(elements));
}

// MPI is about to read these elements itself. To ask for their address waits for any queue that still writes them.
static void wait_for_writers(collective *c, const impel_range *elements) {
  const void *address;
  if (impel_length(*elements) > 0)
    LOCAL(c, (impel_host_pointer)(&address, impel_element_type(*elements), true, elements, &c->given.site));
}

static impel_range part_for(parts all, int rank) {
  return impel_slice(*all.elements, all.offsets[rank], all.offsets[rank + 1]);
}

bool exchange(collective *c, parts to, parts from) {
  const impel_range *outbox = buffer_for(c, *from.elements), *inbox = buffer_for(c, *to.elements);
  if (!outbox) wait_for_writers(c, from.elements);
  if (!agree(c)) return false;
  const impel_range kept = part_for(from, c->rank), room = part_for(to, c->rank);
  deliver(c, &room, &kept);
  // In each round all ranks send to different ones.
  for (int round = 1; round < c->ranks; round++) {
    const int receiver = (c->rank + round) % c->ranks, sender = (c->rank - round + c->ranks) % c->ranks;
    trade(c, (flow){part_for(from, receiver), receiver, outbox}, (flow){part_for(to, sender), sender, inbox});
  }
  return !c->is_over;
}
