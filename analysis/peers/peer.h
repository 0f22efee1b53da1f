/* What the peer programs share. Each is started as
 *
 *     PROGRAM complex|real REPEAT N0 N1 [N2]
 *
 * and prints one JSON object. Its time is the mean of a forward and an inverse transform in single
 * precision, unscaled, on random data. */
#ifndef PEER_H
#define PEER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REPEATS = 1000 };

struct request {
    bool real;
    int repeat, dims;
    ptrdiff_t length[3];
    double cells;
};

static inline struct request parse_request(int argc, char **argv)
{
    struct request request = {false, 0, argc - 3, {1, 1, 1}, 1};
    bool valid = request.dims == 2 || request.dims == 3;
    if (valid) {
        request.real = strcmp(argv[1], "real") == 0;
        request.repeat = (int)strtol(argv[2], NULL, 10);
        valid = request.repeat >= 1 && request.repeat <= MOST_REPEATS;
    }
    for (int axis = 0; valid && axis < request.dims; axis++) {
        request.length[axis] = strtol(argv[3 + axis], NULL, 10);
        request.cells *= (double)request.length[axis];
        valid = request.length[axis] >= 2;
    }
    if (!valid) {
        fprintf(stderr, "usage: %s complex|real REPEAT N0 N1 [N2], with 1 to %d repeats\n", argv[0],
                MOST_REPEATS);
        exit(2);
    }
    return request;
}

static inline int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static inline double median(double *values, int count)
{
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static inline void print_result(double milliseconds, size_t peak_bytes)
{
    printf("{\"median_ms\": %.6g, \"peak_bytes\": %zu}\n", milliseconds, peak_bytes);
}

#endif
