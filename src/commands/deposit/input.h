/* Opens the particles of deposit, and streams them onto the grid. Every function is collective
 * unless it says otherwise. */
#ifndef SB_COMMANDS_DEPOSIT_INPUT_H
#define SB_COMMANDS_DEPOSIT_INPUT_H

#include "src/commands/deposit/header.h"
#include "src/methods/deposit/deposit.h"

enum sb_particle_field { SB_POSITIONS, SB_VELOCITIES, SB_WEIGHTS, SB_PARTICLE_FIELDS };

struct sb_particle_input {
    struct sb_input *fields[SB_PARTICLE_FIELDS]; /* Those that are not needed are NULL. */
    int64_t count;
    bool is_snapshot;
    struct sb_header header; /* A catalogue has only its `box_size`. */
    double shift;            /* Box lengths moved in redshift space per unit of velocity. */
};

/* Opens the positions, and any velocities and weights. If --box-len is not given, it sets that
 * option from the input. */
struct sb_particle_input sb_open_particle_input(struct sb_job *job);

/* Returns the bytes that one particle takes in a batch. Not collective. */
int64_t sb_particle_bytes(const struct sb_particle_input *input);

/* Reads all weights and sums them. Refuses weights whose sum is not clearly positive. Call this
 * before sb_stream_particles(). */
struct sb_weight_sums sb_weigh_particles(struct sb_job *job, const struct sb_particle_input *input,
                                         const struct sb_grid_deposit *deposit);

/* Allocates the grid, and then reads and deposits the particles, one batch at a time. */
void sb_stream_particles(struct sb_job *job, struct sb_particle_input input,
                         const struct sb_weight_sums *weights, struct sb_grid_deposit *deposit);

#endif
