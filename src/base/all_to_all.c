/* The all-to-all of lists that world.h declares. */
#include <stdlib.h>
#include <string.h>

#include "src/base/allocation.h"
#include "src/base/world.h"

/* MPI counts with an int, so a longer list travels in several messages. */
#define MESSAGE_BYTES SB_GIB

/* Returns where each rank's items start, followed by their total. */
static int64_t *find_starts(const int64_t *counts, int ranks)
{
    int64_t *starts = sb_allocate((ranks + 1) * (int64_t)sizeof *starts);
    for (int rank = 0; rank < ranks; rank++)
        starts[rank + 1] = starts[rank] + counts[rank];
    return starts;
}

/* The items for or from rank r lie between entries r and r + 1 of the starts. MPI_Alltoallv() would
 * limit the starts to an int too. */
static void exchange(const char *from, const int64_t *from_starts, char *to,
                     const int64_t *to_starts, int64_t bytes_each)
{
    const struct sb_world *world = sb_world();
    int64_t bytes = (from_starts[world->ranks] + to_starts[world->ranks]) * bytes_each;
    int64_t most = bytes / MESSAGE_BYTES + 2 * (int64_t)world->ranks;
    MPI_Request *requests = sb_allocate(most * (int64_t)sizeof(MPI_Request));
    int count = 0;
    for (int rank = 0; rank < world->ranks; rank++) {
        int64_t end = to_starts[rank + 1] * bytes_each;
        for (int64_t at = to_starts[rank] * bytes_each; at < end; at += MESSAGE_BYTES)
            MPI_Irecv(to + at, (int)sb_min(MESSAGE_BYTES, end - at), MPI_BYTE, rank, 0, world->all,
                      &requests[count++]);
    }
    for (int turn = 0; turn < world->ranks; turn++) {
        int rank = (world->rank + turn) % world->ranks;
        int64_t end = from_starts[rank + 1] * bytes_each;
        for (int64_t at = from_starts[rank] * bytes_each; at < end; at += MESSAGE_BYTES)
            MPI_Isend(from + at, (int)sb_min(MESSAGE_BYTES, end - at), MPI_BYTE, rank, 0,
                      world->all, &requests[count++]);
    }
    for (int i = 0; i < count; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    free(requests);
}

struct sb_all_to_all sb_all_to_all(const void *items, const int *ranks, int64_t count,
                                   int bytes_each)
{
    const struct sb_world *world = sb_world();
    int64_t *sent = sb_allocate(2 * (int64_t)world->ranks * (int64_t)sizeof *sent);
    int64_t *received = sent + world->ranks;
    int64_t *places = sb_allocate(count * (int64_t)sizeof *places);
    for (int64_t i = 0; i < count; i++)
        places[i] = sent[ranks[i]]++;
    MPI_Alltoall(sent, 1, MPI_INT64_T, received, 1, MPI_INT64_T, world->all);
    struct sb_all_to_all result = {
        .send_starts = find_starts(sent, world->ranks),
        .receive_starts = find_starts(received, world->ranks),
        .places = places,
    };
    free(sent);

    char *sorted = sb_allocate(count * bytes_each);
    for (int64_t i = 0; i < count; i++) {
        places[i] += result.send_starts[ranks[i]];
        memcpy(sorted + places[i] * bytes_each, (const char *)items + i * bytes_each, bytes_each);
    }
    result.count = result.receive_starts[world->ranks];
    result.received = sb_allocate(result.count * bytes_each);
    exchange(sorted, result.send_starts, result.received, result.receive_starts, bytes_each);
    free(sorted);
    return result;
}

void sb_reply_to_all(const struct sb_all_to_all *lists, const int64_t *answers, int64_t *replies)
{
    int64_t count = lists->send_starts[sb_world()->ranks];
    int64_t *sorted = sb_allocate(count * (int64_t)sizeof *sorted);
    exchange((const char *)answers, lists->receive_starts, (char *)sorted, lists->send_starts,
             sizeof *sorted);
    for (int64_t i = 0; i < count; i++)
        replies[i] = sorted[lists->places[i]];
    free(sorted);
}

void sb_free_all_to_all(struct sb_all_to_all *lists)
{
    free(lists->received);
    free(lists->places);
    free(lists->send_starts);
    free(lists->receive_starts);
}
